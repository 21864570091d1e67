package codec

import (
	"bytes"
	"compress/bzip2"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"

	"github.com/zarrq/zarrq/zarr/internal/blosc"
	"github.com/zarrq/zarrq/zarr/internal/lz4"
	"github.com/zarrq/zarrq/zarr/internal/zstdx"
)

// Frames say how they were compressed, so only raw LZMA needs its configuration.
var compressors = map[string]stage{
	"blosc": {decode: decodeBlosc, guess: guessBlosc, isBlosc: true, namesErrors: true},
	"zstd":  {decode: decodeZstd, guess: guessZstd, namesErrors: true},
	"gzip":  {decode: decodeGzip, guess: guessGzip},
	"zlib":  {decode: decodeZlib},
	"lz4":   {decode: decodeLZ4, guess: guessLZ4, namesErrors: true},
	"bz2":   {decode: decodeBzip2},
	"lzma":  {decode: decodeLZMA},
}

func (b *builder) compressor(name string, s stage, config map[string]any) error {
	s.name = name
	if name == "lzma" {
		if err := configureLZMA(&s, config); err != nil {
			return err
		}
	}
	return b.add(s, Extent{Max: loose(b.size.Max)})
}

func guessBlosc(src []byte) int {
	n, _ := blosc.DecodedSize(src)
	return n
}

func decodeBlosc(dst, src []byte) (int, error) {
	n, err := blosc.DecodedSize(src)
	switch {
	case err != nil:
		return 0, err
	case n > len(dst):
		return 0, io.ErrShortBuffer
	}
	return n, blosc.Decode(dst[:n], src)
}

func guessZstd(src []byte) int {
	var header zstd.Header
	if header.Decode(src) != nil {
		return 0
	}
	return int(min(header.FrameContentSize, 1<<30))
}

func decodeZstd(dst, src []byte) (int, error) {
	n, err := zstdx.DecodeSlack(dst, src)
	if errors.Is(err, zstdx.ErrTooLong) {
		return 0, io.ErrShortBuffer
	}
	return n, err
}

// guessLZ4 reads the length that numcodecs puts before an LZ4 block.
func guessLZ4(src []byte) int {
	if len(src) < 4 {
		return 0
	}
	return int(binary.LittleEndian.Uint32(src) & (1<<31 - 1))
}

func guessGzip(src []byte) int { return guessLZ4(src[max(len(src)-4, 0):]) }

func decodeLZ4(dst, src []byte) (int, error) {
	if len(src) <= 4 {
		return 0, fmt.Errorf("lz4: %w", io.ErrUnexpectedEOF)
	}
	size := int64(binary.LittleEndian.Uint32(src))
	switch {
	case size > 255*int64(len(src)):
		return 0, fmt.Errorf("lz4: a block of %d bytes cannot hold %d", len(src), size)
	case size > int64(len(dst)):
		return 0, io.ErrShortBuffer
	}
	return int(size), lz4.Decode(dst[:size:size], src[4:])
}

// drain reads a stream to its end, where its checksum is verified.
func drain(dst []byte, r io.Reader, spare []byte) (n int, err error) {
	for err == nil {
		var got int
		if n < len(dst) {
			got, err = r.Read(dst[n:])
			n += got
		} else if got, err = r.Read(spare); got > 0 {
			return 0, io.ErrShortBuffer
		}
	}
	if errors.Is(err, io.EOF) {
		return n, nil
	}
	return 0, err
}

// unexpected is for the error from a header, where the data may not end.
func unexpected(err error) error {
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}

var errTrailing = errors.New("bytes follow the end of the stream")

// An inflater keeps the tables and windows of the DEFLATE readers between chunks.
type inflater struct {
	src   bytes.Reader
	gzip  gzip.Reader
	zlib  io.ReadCloser
	spare [1]byte
}

var inflaters = sync.Pool{New: func() any { return new(inflater) }}

func newInflater(src []byte) *inflater {
	z, _ := inflaters.Get().(*inflater)
	z.src.Reset(src)
	return z
}

func (z *inflater) release() {
	z.src.Reset(nil)
	inflaters.Put(z)
}

func decodeGzip(dst, src []byte) (int, error) {
	// Some writers put zlib streams under this name. The headers cannot be confused.
	if len(src) > 0 && src[0]&0x0f == 8 {
		return decodeZlib(dst, src)
	}
	z := newInflater(src)
	defer z.release()
	if err := z.gzip.Reset(&z.src); err != nil {
		return 0, unexpected(err)
	}
	return drain(dst, &z.gzip, z.spare[:])
}

func decodeZlib(dst, src []byte) (n int, err error) {
	if bytes.HasPrefix(src, []byte{0x1f, 0x8b}) {
		return decodeGzip(dst, src)
	}
	z := newInflater(src)
	defer z.release()
	if r, ok := z.zlib.(zlib.Resetter); ok {
		err = r.Reset(&z.src, nil)
	} else {
		z.zlib, err = zlib.NewReader(&z.src)
	}
	if err != nil {
		z.zlib = nil
		return 0, unexpected(err)
	}
	if n, err = drain(dst, z.zlib, z.spare[:]); err == nil && z.src.Len() > 0 {
		return 0, errTrailing
	}
	return n, err
}

func decodeBzip2(dst, src []byte) (int, error) {
	return drain(dst, bzip2.NewReader(bytes.NewReader(src)), make([]byte, 1))
}
