package blosc

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zlib"

	"github.com/zarrq/zarrq/zarr/internal/lz4"
	"github.com/zarrq/zarrq/zarr/internal/zstdx"
)

// A compressor is the format of a frame's streams, by its number in the header.
type compressor uint8

const (
	compressorBloscLZ compressor = iota
	compressorLZ4                // also what lz4hc writes
	compressorSnappy
	compressorZlib
	compressorZstd
	compressors
)

var errStreamSize = errors.New("a stream holds the wrong number of bytes")

// decode decodes a stream of exactly len(dst) bytes. It may overwrite all of dst's capacity.
func (c compressor) decode(dst, src []byte) error {
	switch c {
	case compressorBloscLZ:
		return decodeBloscLZ(dst, src)
	case compressorLZ4:
		return lz4.Decode(dst, src)
	case compressorSnappy:
		return decodeSnappy(dst, src)
	case compressorZlib:
		return decodeZlib(dst, src)
	default:
		n, err := zstdx.DecodeSlack(dst, src)
		if err == nil && n != len(dst) {
			return errStreamSize
		}
		return err
	}
}

func decodeSnappy(dst, src []byte) error {
	n, err := snappy.DecodedLen(src)
	if err == nil && n != len(dst) {
		return errStreamSize
	}
	if err == nil {
		_, err = snappy.Decode(dst, src)
	}
	if err != nil {
		return fmt.Errorf("snappy: %w", err)
	}
	return nil
}

type inflater struct {
	src    bytes.Reader
	reader io.Reader
	extra  [1]byte
}

var inflaters sync.Pool

func decodeZlib(dst, src []byte) error {
	z, ok := inflaters.Get().(*inflater)
	if !ok {
		z = new(inflater)
	}
	z.src.Reset(src)
	err := z.inflate(dst)
	z.src.Reset(nil)
	if err != nil {
		return fmt.Errorf("zlib stream: %w", err)
	}
	inflaters.Put(z)
	return nil
}

func (z *inflater) inflate(dst []byte) (err error) {
	if r, ok := z.reader.(zlib.Resetter); ok {
		err = r.Reset(&z.src, nil)
	} else {
		z.reader, err = zlib.NewReader(&z.src)
	}
	if err != nil {
		return err
	}
	if _, err := io.ReadFull(z.reader, dst); err != nil {
		return err
	}
	// Only reading on to the end verifies the checksum.
	switch _, err := io.ReadFull(z.reader, z.extra[:]); {
	case err == nil:
		return errStreamSize
	case errors.Is(err, io.EOF):
		return nil
	default:
		return err
	}
}
