// Package zstdx decodes Zstandard frames into a buffer of known size, with
// pooled decoders. It is safe for concurrent use, and verifies checksums.
//
// klauspost/compress reads every kind of frame and names every fault. It copies
// a match that overlaps itself byte by byte, though, and shuffled numbers are full
// of those. So on AVX2 the usual frame goes to a loop of our own first.
package zstdx

import (
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/klauspost/compress/zstd"

	"github.com/zarrq/zarrq/internal/pool"
)

// ErrTooLong means that the frames hold more bytes than the buffer does.
var ErrTooLong = errors.New("zstd: the data is longer than expected")

// Slack is the spare capacity with which [DecodeSlack] is at its fastest.
const Slack = 64

const maxBlockSize = 128 << 10

// A shared decoder would make its callers queue on a channel, so each takes its own.
var decoders sync.Pool

// Decode decodes the frames in src into dst, and returns the number of bytes
// that they hold. It touches nothing past len(dst). A frame that states too
// large a size gives [ErrTooLong] at once, and any other within one block of passing the end.
func Decode(dst, src []byte) (n int, err error) {
	return DecodeSlack(dst[:len(dst):len(dst)], src)
}

// DecodeSlack is [Decode] for a caller that owns all of dst's capacity, which
// may be overwritten. With [Slack] bytes to spare the decoder copies in whole
// registers, which is faster. The limit on the data is still len(dst).
func DecodeSlack(dst, src []byte) (n int, err error) {
	if len(src) == 0 {
		return 0, fmt.Errorf("zstd: %w", io.ErrUnexpectedEOF)
	}
	if n, ok := decodeDirect(dst, src); ok {
		return n, nil
	}
	return decodeAny(dst, src)
}

func decodeAny(dst, src []byte) (n int, err error) {
	d, ok := decoders.Get().(*zstd.Decoder)
	if !ok {
		// The output is the window, so a large one costs nothing.
		d, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderLowmem(false),
			zstd.WithDecodeAllCapLimit(true), zstd.WithDecoderMaxWindow(1<<31))
		if err != nil {
			return 0, fmt.Errorf("zstd: %w", err)
		}
	}
	out, err := d.DecodeAll(src, dst[:0:min(cap(dst), len(dst)+Slack)])
	if err != nil && len(out) <= len(dst) && !errors.Is(err, zstd.ErrDecoderSizeExceeded) {
		// A block that passes the buffer's end fails as a damaged one does. Room for one more tells them apart.
		room := pool.Get(len(dst) + maxBlockSize + Slack)
		defer pool.Put(room)
		out, err = d.DecodeAll(src, room[:0:len(room)])
	}
	decoders.Put(d)
	switch {
	case len(out) > len(dst) || errors.Is(err, zstd.ErrDecoderSizeExceeded):
		return 0, ErrTooLong
	case err != nil:
		return 0, fmt.Errorf("zstd: %w", err)
	case len(out) > 0 && &out[0] != &dst[0]:
		copy(dst, out) // the decoder wanted more room than it used, and moved
	}
	return len(out), nil
}
