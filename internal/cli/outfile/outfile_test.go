//go:build unix

package outfile

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func start(ctx context.Context, t *testing.T, name string) *File {
	t.Helper()
	f, err := Create(ctx, name)
	check(t, err)
	_, err = f.Write([]byte("new"))
	check(t, err)
	return f
}

func wantText(t *testing.T, name, want string) {
	t.Helper()
	if got, err := os.ReadFile(name); err != nil || string(got) != want {
		t.Errorf("%s holds %q (%v), want %q", name, got, err, want)
	}
}

func entries(t *testing.T) int {
	t.Helper()
	list, err := os.ReadDir(".")
	check(t, err)
	return len(list)
}

func TestAFileChangesOnlyOnCommit(t *testing.T) {
	t.Chdir(t.TempDir())
	check(t, os.WriteFile("out", []byte("old"), 0o600))
	check(t, os.Chmod("out", 0o646))

	start(t.Context(), t, "out").Discard()
	f := start(t.Context(), t, "out")
	wantText(t, "out", "old")
	check(t, f.Commit())
	f.Discard()
	wantText(t, "out", "new")
	if info, _ := os.Stat("out"); info.Mode() != 0o646 || entries(t) != 1 {
		t.Errorf("mode %v, %d files", info.Mode(), entries(t))
	}
}

func TestANewFileFollowsTheUmask(t *testing.T) {
	t.Chdir(t.TempDir())
	defer syscall.Umask(syscall.Umask(0o027))
	name := strings.Repeat("n", 255)
	check(t, start(t.Context(), t, name).Commit())
	if info, _ := os.Stat(name); info.Mode() != 0o640 {
		t.Errorf("mode %v", info.Mode())
	}
}

func TestCancellingRemovesTheTemporaryFile(t *testing.T) {
	t.Chdir(t.TempDir())
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		f := start(ctx, t, "out")
		cancel()
		synctest.Wait()
		if left, err := entries(t), f.Commit(); left != 0 || err == nil {
			t.Errorf("%d files are left, and Commit gives %v", left, err)
		}
	})
}

func TestLinksAreFollowed(t *testing.T) {
	t.Chdir(t.TempDir())
	check(t, os.MkdirAll("a/b", 0o777))
	check(t, os.Symlink("a/b", "folder"))
	check(t, os.Symlink("../real", "a/b/second"))
	check(t, os.Symlink("folder/second", "first"))
	for range 2 { // the link dangles the first time
		check(t, start(t.Context(), t, "first").Commit())
		wantText(t, "a/real", "new")
		if link, err := os.Readlink("first"); link != "folder/second" {
			t.Errorf("the link is now %q, %v", link, err)
		}
	}
}

func TestAPipeIsWrittenDirectly(t *testing.T) {
	t.Chdir(t.TempDir())
	check(t, syscall.Mkfifo("pipe", 0o600))
	done := make(chan struct{})
	go func() {
		defer close(done)
		wantText(t, "pipe", "new")
	}()
	check(t, start(t.Context(), t, "pipe").Commit())
	<-done
	if info, _ := os.Lstat("pipe"); info.Mode().Type() != fs.ModeNamedPipe {
		t.Errorf("the pipe is now %v", info.Mode())
	}
}

func TestAnOpenDescriptorKeepsItsFile(t *testing.T) {
	name := filepath.Join(t.TempDir(), "log")
	log, err := os.Create(name)
	check(t, err)
	defer log.Close()
	_, err = log.WriteString("old ")
	check(t, err)
	check(t, start(t.Context(), t, fmt.Sprintf("/dev/fd/%d", log.Fd())).Commit())
	wantText(t, name, "old new")
}

func TestErrorsNameTheUsersPath(t *testing.T) {
	t.Chdir(t.TempDir())
	check(t, os.Mkdir("folder", 0o777))
	check(t, os.Symlink("loop", "loop"))
	check(t, os.WriteFile("kept", []byte("old"), 0o444))
	cases := map[string]error{"nowhere/out": fs.ErrNotExist, "folder": syscall.EISDIR, "loop": syscall.ELOOP}
	if os.Geteuid() != 0 {
		cases["kept"] = fs.ErrPermission
	}
	for name, want := range cases {
		if _, err := Create(t.Context(), name); !errors.Is(err, want) || !strings.HasPrefix(err.Error(), "cannot write "+name+": ") {
			t.Errorf("%s: %v, want %v", name, err, want)
		}
	}
}
