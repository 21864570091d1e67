package kerchunk

import (
	"bytes"
	"context"
	"errors"
	"io"
	"path"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/zarrq/zarrq/zarr"
	"github.com/zarrq/zarrq/zarr/internal/refs"
)

// The bytes of a file that one request reads. A set can be far larger as text than as references.
const localPiece, remotePiece = 1 << 20, 32 << 20

var decompressors = map[string]func(io.Reader) (io.ReadCloser, error){
	".gz":  func(r io.Reader) (io.ReadCloser, error) { return gzip.NewReader(r) },
	".zst": openZstd, ".zstd": openZstd,
}

func openZstd(r io.Reader) (io.ReadCloser, error) {
	decoder, err := zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(128<<20))
	if err != nil {
		return nil, err
	}
	return decoder.IOReadCloser(), nil
}

// withText has use read a file as UTF-8.
func withText(ctx context.Context, store zarr.Store, key string, use func(io.Reader) error) error {
	var file io.Reader = &pieceReader{ctx: ctx, store: store, key: key}
	if decompress := decompressors[strings.ToLower(path.Ext(key))]; decompress != nil {
		// A server may have called the compression its own Content-Encoding, which the store has undone.
		var first [1]byte
		n, err := io.ReadFull(file, first[:])
		if err != nil && err != io.EOF {
			return err
		}
		if file = io.MultiReader(bytes.NewReader(first[:n]), file); first[0] != '{' {
			plain, err := decompress(file)
			if err != nil {
				return err
			}
			defer plain.Close()
			file = plain
		}
	}
	return use(cancellable{ctx, transform.NewReader(file, unicode.BOMOverride(transform.Nop))})
}

// A cancellable stops when its context ends, as one piece of a compressed file may hold gigabytes.
type cancellable struct {
	ctx context.Context
	src io.Reader
}

func (r cancellable) Read(p []byte) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	return r.src.Read(p)
}

// A pieceReader reads one version of a value from its start to its end.
type pieceReader struct {
	ctx   context.Context
	store zarr.Store
	key   string

	info         zarr.Info
	offset       int64 // of the next piece
	unread, room []byte
	ended        bool
}

func (r *pieceReader) Read(p []byte) (int, error) {
	for len(r.unread) == 0 {
		if r.ended {
			return 0, io.EOF
		}
		if err := r.next(); err != nil {
			return 0, err
		}
	}
	n := copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

func (r *pieceReader) next() error {
	req := zarr.Request{Offset: r.offset, Length: remotePiece, Alloc: func(n int) []byte {
		if cap(r.room) < n {
			r.room = make([]byte, n)
		}
		return r.room[:n]
	}}
	if zarr.IsLocal(r.store) {
		req.Length = localPiece
	}
	obj, err := refs.Get(r.ctx, r.store, r.key, req)
	if err != nil {
		return err
	}
	if r.offset > 0 && (obj.Version != r.info.Version || obj.Size != r.info.Size) {
		return errors.New("it changed while it was read")
	}
	r.info, r.unread = obj.Info, obj.Data
	r.offset += int64(len(obj.Data))
	r.ended = int64(len(obj.Data)) < req.Length || r.offset == obj.Size
	return nil
}
