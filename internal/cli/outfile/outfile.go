// Package outfile writes a file so that it appears only when it is complete.
package outfile

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"golang.org/x/term"
)

// A File collects what will replace the contents of a path.
type File struct {
	name   string // as the user gave it
	file   *os.File
	target string // what Commit replaces; "" if file is written directly
	sync   bool

	unwatch func() bool
	finish  sync.Mutex
	done    bool
}

// Create starts a file. If name is, or will be, a regular file, the bytes go
// to a temporary file beside it, which is removed when ctx ends before Commit.
// A symbolic link is followed, and a file that is replaced passes on its
// permissions. A pipe, a device or a name for an open descriptor, such as
// /dev/stdout, is written directly.
func Create(ctx context.Context, name string) (*File, error) {
	f := &File{name: name}
	if err := f.open(); err != nil {
		return nil, f.describe(err)
	}
	f.unwatch = context.AfterFunc(ctx, f.discard)
	return f, nil
}

func (f *File) open() error {
	old, err := os.Stat(f.name)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	target, descriptor, err := resolve(f.name)
	if err != nil {
		return err
	}
	switch {
	case descriptor:
		// A shell may have opened it to append, or have written to it.
		f.file, err = os.OpenFile(f.name, os.O_WRONLY|os.O_APPEND, 0)
		return err
	case old == nil:
		return f.openTemporary(target, 0o666)
	case !old.Mode().IsRegular():
		f.file, err = os.OpenFile(f.name, os.O_WRONLY, 0)
		return err
	}

	// A rename would also replace a file that is protected from writing.
	probe, err := os.OpenFile(target, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	if err := probe.Close(); err != nil {
		return err
	}
	if err := f.openTemporary(target, 0o600); err != nil {
		return err
	}
	// Both fail on file systems without owners or modes, and leave it private.
	copyOwner(f.file, old)
	_ = f.file.Chmod(old.Mode().Perm())
	// A crash soon after the rename must not lose both old and new contents.
	f.sync = old.Size() > 0
	return nil
}

// openTemporary differs from os.CreateTemp in that it lets the umask decide.
func (f *File) openTemporary(target string, perm fs.FileMode) (err error) {
	name := filepath.Join(filepath.Dir(target), fmt.Sprintf(".zarrq-%016x.tmp", rand.Uint64()))
	f.target = target
	f.file, err = os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
	return err
}

// resolve follows symbolic links to a path that need not exist. It stops at
// one that names an open descriptor.
func resolve(path string) (target string, descriptor bool, err error) {
	const maxLinks = 255
	for range maxLinks {
		// Cleaning the path first would misread ".." after a link.
		dir, base := filepath.Split(path)
		if dir == "" {
			dir = "."
		}
		resolved, err := filepath.EvalSymlinks(dir)
		if err != nil {
			if strings.HasPrefix(path, `\\.\`) { // a Windows device or pipe
				return path, true, nil
			}
			return "", false, err
		}
		path = filepath.Join(resolved, base)
		if resolved == "/dev/fd" || strings.HasPrefix(resolved, "/proc/") && strings.HasSuffix(resolved, "/fd") {
			return path, true, nil
		}
		link, isLink := readLink(path)
		if !isLink {
			return path, false, nil
		}
		if path = link; !filepath.IsAbs(link) {
			path = resolved + string(filepath.Separator) + link
		}
	}
	return "", false, errors.New("too many symbolic links")
}

func readLink(path string) (string, bool) {
	link, err := os.Readlink(path)
	return link, err == nil
}

// IsTerminal reports whether the file is a terminal.
func (f *File) IsTerminal() bool { return f.target == "" && term.IsTerminal(int(f.file.Fd())) }

// Write implements io.Writer.
func (f *File) Write(p []byte) (int, error) {
	n, err := f.file.Write(p)
	return n, f.describe(err)
}

// Commit closes the file and puts it in place. If it fails, the old file stays.
func (f *File) Commit() error {
	f.unwatch()
	f.finish.Lock()
	defer f.finish.Unlock()
	if f.done {
		return f.describe(fs.ErrClosed)
	}
	f.done = true
	var err error
	if f.sync {
		err = f.file.Sync()
	}
	if closeErr := f.file.Close(); err == nil {
		err = closeErr
	}
	if f.target == "" {
		return f.describe(err)
	}
	if err == nil {
		err = os.Rename(f.file.Name(), f.target)
	}
	if err != nil {
		_ = os.Remove(f.file.Name())
	}
	return f.describe(err)
}

// Discard closes the file and removes what was written, unless that went to a
// pipe or device. After Commit it does nothing.
func (f *File) Discard() {
	f.unwatch()
	f.discard()
}

func (f *File) discard() {
	f.finish.Lock()
	defer f.finish.Unlock()
	if f.done {
		return
	}
	f.done = true
	_ = f.file.Close()
	if f.target != "" {
		_ = os.Remove(f.file.Name())
	}
}

// describe names the user's path in place of the temporary one.
func (f *File) describe(err error) error {
	if err == nil {
		return nil
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	} else if linkErr, ok := errors.AsType[*os.LinkError](err); ok {
		err = linkErr.Err
	}
	return fmt.Errorf("cannot write %s: %w", f.name, err)
}
