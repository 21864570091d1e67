// Package storekind is how package zarr tells package reader that a location
// holds references to chunks, which another package reads.
package storekind

import (
	"context"
	"errors"
	"os"
	"path"
	"strings"

	"github.com/zarrq/zarrq/internal/location"
)

// A Kind is a format that keeps references in place of chunks.
type Kind uint8

// The kinds that are recognised.
const (
	Icechunk Kind = iota + 1
	KerchunkFile
	KerchunkFolder
)

// The files that an Icechunk repository is read from first, in versions 2 and 1 of its format.
const (
	IcechunkRepo = "repo"
	IcechunkMain = "refs/branch.main/ref.json"
)

// IsKerchunkFile reports whether a path or URL is named as a JSON file of references is: it ends in
// .json, perhaps followed by .gz, .zst or .zstd, and is neither a zarr.json nor a local folder.
func IsKerchunkFile(loc string) bool {
	name := strings.ToLower(path.Base(location.Redact(loc)))
	if ext := path.Ext(name); ext == ".gz" || ext == ".zst" || ext == ".zstd" {
		name = strings.TrimSuffix(name, path.Ext(name))
	}
	if path.Ext(name) != ".json" || name == "zarr.json" || strings.HasSuffix(location.Redact(loc), "/") {
		return false
	}
	file, isLocal := location.LocalPath(loc)
	if !isLocal {
		return true
	}
	info, err := os.Stat(file)
	return err == nil && !info.IsDir()
}

// An Error says what was found in place of a plain store. It wraps errors.ErrUnsupported.
type Error struct {
	Kind Kind
	// Read has the files that were read to tell, so that none is asked for twice. One that is absent is nil.
	Read map[string][]byte
}

func (e *Error) Error() string {
	switch e.Kind {
	case Icechunk:
		return "an Icechunk repository, which package zarr/icechunk opens"
	case KerchunkFile:
		return "a Kerchunk file of references, which package zarr/kerchunk opens"
	}
	return "a Kerchunk folder of references, which package zarr/kerchunk opens"
}

func (*Error) Unwrap() error { return errors.ErrUnsupported }

type readKey struct{}

// WithRead returns a context in which a store of references is opened with the files of [Error.Read] at hand.
func WithRead(ctx context.Context, read map[string][]byte) context.Context {
	return context.WithValue(ctx, readKey{}, read)
}

// Read returns a file of [WithRead], which is nil if it is known to be absent.
func Read(ctx context.Context, key string) (data []byte, known bool) {
	read, _ := ctx.Value(readKey{}).(map[string][]byte)
	data, known = read[key]
	return data, known
}
