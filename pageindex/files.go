package pageindex

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// Files reads the files of an index folder, wherever it is. It must be safe for concurrent use.
type Files interface {
	// ReadRange returns length bytes of a file from offset on, or fewer if the
	// file ends first. The length is above 0, and may be far more than the file
	// has. The name has slashes. If the file does not exist, the error wraps fs.ErrNotExist.
	//
	// The caller may keep the bytes, and never modifies them.
	ReadRange(ctx context.Context, name string, offset, length int64) ([]byte, error)
}

// Dir returns the files of a local folder, which need not exist.
func Dir(path string) Files { return localDir(path) }

type localDir string

func (d localDir) ReadRange(ctx context.Context, name string, offset, length int64) ([]byte, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	local, err := filepath.Localize(name)
	if err != nil || offset < 0 || length <= 0 {
		return nil, &fs.PathError{Op: "read", Path: name, Err: fs.ErrInvalid}
	}
	// Without O_NONBLOCK a named pipe would hang here.
	f, err := os.OpenFile(filepath.Join(string(d), local), os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if errors.Is(err, syscall.ENOTDIR) {
		return nil, fmt.Errorf("%w: %w", fs.ErrNotExist, err)
	} else if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", f.Name())
	}
	data := make([]byte, min(length, max(0, info.Size()-offset)))
	n, err := f.ReadAt(data, offset)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	return data[:n], nil
}

func checksum(data []byte) uint32 { return crc32.Checksum(data, crc32.MakeTable(crc32.Castagnoli)) }
