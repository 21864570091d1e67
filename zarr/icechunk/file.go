package icechunk

import (
	"bytes"
	"context"
	"encoding/base32"
	"errors"
	"fmt"
	"strings"

	"github.com/klauspost/compress/zstd"

	"github.com/zarrq/zarrq/zarr"
	"github.com/zarrq/zarrq/zarr/internal/refs"
)

// An id names a snapshot, a manifest or a file of chunks.
type id [12]byte

var crockford = base32.NewEncoding("0123456789ABCDEFGHJKMNPQRSTVWXYZ").WithPadding(base32.NoPadding)

func (i id) String() string { return crockford.EncodeToString(i[:]) }

func parseID(text string) (id, bool) {
	text = strings.ToUpper(text)
	b, err := crockford.DecodeString(text)
	return idOf(b), err == nil && idOf(b).String() == text
}

func idOf(b []byte) (i id) {
	copy(i[:], b)
	return i
}

// The types of file.
const (
	snapshotFile = 1
	manifestFile = 2
	repoFile     = 6
)

const (
	magic = "ICE🧊CHUNK"
	// The magic is followed by the writer's name, and a byte each for the version, the type and the compression.
	headerBytes = len(magic) + 24 + 3

	// maxFileBytes is the most that a FlatBuffer can hold.
	maxFileBytes = 1<<31 - 1
	// A file may decode to freeBytes, and to maxRatio times its size beyond that. Manifests reach a ratio of about 20.
	freeBytes, maxRatio = 64 << 20, 1000
)

// readFile has parse read the contents of a metadata file. Its error names the file.
func readFile[T any](ctx context.Context, store zarr.Store, key string, kind byte, parse func([]byte) (T, error)) (value T, err error) {
	obj, err := refs.Get(ctx, store, key, zarr.Request{Limit: maxFileBytes})
	if err == nil {
		obj.Data, err = unpack(obj.Data, kind)
	}
	if err == nil {
		value, err = parse(obj.Data)
	}
	if err != nil {
		return value, fmt.Errorf("the Icechunk file %q: %w", key, err)
	}
	return value, nil
}

// unpack returns the FlatBuffer in a file.
func unpack(file []byte, kind byte) ([]byte, error) {
	if len(file) <= headerBytes || !bytes.HasPrefix(file, []byte(magic)) {
		return nil, errors.New("it is damaged: it is too short, or does not start as such a file does")
	}
	body := file[headerBytes:]
	switch version, found, compression := file[headerBytes-3], file[headerBytes-2], file[headerBytes-1]; {
	case version != 1 && version != 2:
		return nil, fmt.Errorf("it is in version %d of the format, and only 1 and 2 are read: %w", version, errors.ErrUnsupported)
	case found != kind:
		return nil, fmt.Errorf("it is of type %d, where %d is expected", found, kind)
	case compression == 0:
		return body, nil
	case compression != 1:
		return nil, fmt.Errorf("compression %d: %w", compression, errors.ErrUnsupported)
	}
	limit := min(freeBytes+maxRatio*uint64(len(body)), maxFileBytes)
	decoder, err := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(limit))
	if err != nil {
		return nil, err
	}
	defer decoder.Close()
	body, err = decoder.DecodeAll(body, make([]byte, 0, min(4*uint64(len(body)), limit)))
	if errors.Is(err, zstd.ErrDecoderSizeExceeded) || errors.Is(err, zstd.ErrWindowSizeExceeded) {
		return nil, fmt.Errorf("decoded, it is %w of %d bytes", zarr.ErrTooLarge, limit)
	} else if err != nil {
		return nil, fmt.Errorf("it is damaged: zstd: %w", err)
	}
	return body, nil
}
