package blosc

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"sync/atomic"
)

// HeaderSize is the number of bytes in a frame's header.
const HeaderSize = 16

var (
	// ErrCorrupt means that a frame is cut short or malformed.
	ErrCorrupt = errors.New("blosc: damaged frame")
	// ErrUnsupported means that a frame has a version, flag or compressor that Blosc 1 does not define.
	ErrUnsupported = errors.New("blosc: unsupported frame")
)

func corrupt(format string, args ...any) error {
	return fmt.Errorf("%w: %w", ErrCorrupt, fmt.Errorf(format, args...))
}

const (
	formatVersion = 2

	flagByteShuffle = 1 << 0
	flagRaw         = 1 << 1
	flagBitShuffle  = 1 << 2
	flagReserved    = 1 << 3
	flagNoSplit     = 1 << 4

	maxStreams       = 16  // blocks of wider elements are never split
	minSplitElements = 128 // nor are blocks of fewer elements
)

type header struct {
	flags      byte
	compressor compressor
	typeSize   int
	decoded    int
	blockSize  int
	stored     int
	blocks     int // 0 in a raw frame
}

func (h *header) parse(b []byte) error {
	if len(b) < HeaderSize {
		return corrupt("%d bytes are too few for a header", len(b))
	}
	if b[0] != formatVersion {
		return fmt.Errorf("%w: format version %d (Blosc 1 writes 2, Blosc2 writes more)", ErrUnsupported, b[0])
	}
	le := binary.LittleEndian
	decoded, blockSize, stored := le.Uint32(b[4:]), le.Uint32(b[8:]), le.Uint32(b[12:])
	if decoded > math.MaxInt32-HeaderSize || max(blockSize, stored) > math.MaxInt32 || stored < HeaderSize {
		return corrupt("impossible sizes: %d bytes stored as %d in blocks of %d", decoded, stored, blockSize)
	}
	*h = header{
		flags: b[2], compressor: compressor(b[2] >> 5), typeSize: int(b[3]),
		decoded: int(decoded), blockSize: int(blockSize), stored: int(stored),
	}
	switch {
	case h.flags&flagReserved != 0:
		return fmt.Errorf("%w: flags %#02x", ErrUnsupported, h.flags)
	case h.decoded == 0:
		return nil
	case h.blockSize == 0 || h.typeSize == 0:
		return corrupt("block size %d and type size %d", h.blockSize, h.typeSize)
	case h.raw():
		if h.stored != HeaderSize+h.decoded {
			return corrupt("%d bytes cannot be stored raw in a frame of %d", h.decoded, h.stored)
		}
		return nil
	case h.compressor >= compressors || b[1] != 1:
		return fmt.Errorf("%w: compressor %d, version %d", ErrUnsupported, h.compressor, b[1])
	}
	h.blocks = (h.decoded-1)/h.blockSize + 1
	// Each block takes an offset and at least one stream's length.
	if h.blocks > (h.stored-HeaderSize)/8 {
		return corrupt("%d blocks do not fit in %d bytes", h.blocks, h.stored)
	}
	return nil
}

func (h *header) raw() bool      { return h.flags&flagRaw != 0 }
func (h *header) indexSize() int { return HeaderSize + 4*h.blocks }

// DecodedSize returns the number of bytes that a frame holds, from its first [HeaderSize] bytes.
func DecodedSize(prefix []byte) (int, error) {
	var h header
	if err := h.parse(prefix); err != nil {
		return 0, err
	}
	return h.decoded, nil
}

// IndexSize returns the length of a frame's header and block offsets, from its first [HeaderSize] bytes.
func IndexSize(prefix []byte) (int, error) {
	var h header
	if err := h.parse(prefix); err != nil {
		return 0, err
	}
	return h.indexSize(), nil
}

// A Frame is a parsed frame and those of its bytes that are at hand, which it
// refers to and does not copy. Only Parse and Supply change it, so once they are
// done any number of cursors may read it at once.
type Frame struct {
	header
	id      uint64 // new with each Parse, so that a cursor never mistakes a reused Frame for the old one
	ordered bool   // blocks are stored in ascending order
	prefix  []byte
	pieces  []piece
}

type piece struct {
	offset int
	data   []byte
}

var lastID atomic.Uint64

// Parse resets f to the frame that starts with prefix, which holds at least
// [IndexSize] bytes. What follows the frame is padding. It cannot tell a prefix from a
// frame that was cut short: compare StoredSize with the size of the stored object.
func (f *Frame) Parse(prefix []byte) error {
	clear(f.pieces)
	*f = Frame{pieces: f.pieces[:0]}
	next := Frame{prefix: prefix, pieces: f.pieces, ordered: true}
	if err := next.parse(prefix); err != nil {
		return err
	}
	if next.prefix = prefix[:min(len(prefix), next.stored)]; len(prefix) < next.indexSize() {
		return next.wrongLength(len(prefix))
	}
	previous := 0
	for i := range next.blocks {
		at := next.blockStart(i)
		if at < next.indexSize() || at > next.stored-4 {
			return corrupt("block %d starts at %d, outside the data of a frame of %d bytes", i, at, next.stored)
		}
		next.ordered = next.ordered && at > previous
		previous = at
	}
	next.id = lastID.Add(1)
	*f = next
	return nil
}

func (h *header) wrongLength(n int) error {
	return corrupt("it has %d bytes, but its header says %d", n, h.stored)
}

func (f *Frame) blockStart(i int) int {
	return int(binary.LittleEndian.Uint32(f.prefix[HeaderSize+4*i:]))
}

// DecodedSize returns the number of bytes that the frame holds.
func (f *Frame) DecodedSize() int { return f.decoded }

// StoredSize returns the length of the frame, as its header gives it.
func (f *Frame) StoredSize() int { return f.stored }

// BlockSize returns the decoded size of each block but the last. It is at least 1.
func (f *Frame) BlockSize() int { return max(min(f.blockSize, f.decoded), 1) }

// Span returns the stretch [from, to) of the frame that is needed to read the
// decoded bytes [lo, hi). It is empty if the frame holds none of those.
func (f *Frame) Span(lo, hi int) (from, to int) {
	lo, hi = max(lo, 0), min(hi, f.decoded)
	if lo >= hi {
		return 0, 0
	}
	if f.raw() {
		return HeaderSize + lo, HeaderSize + hi
	}
	first, last := lo/f.blockSize, (hi-1)/f.blockSize
	from, to = f.blockStart(first), f.stored
	if f.ordered {
		if last+1 < f.blocks {
			to = f.blockStart(last + 1)
		}
		return from, to
	}
	// A block ends where the next one in the frame starts.
	latest := from
	for i := first + 1; i <= last; i++ {
		from, latest = min(from, f.blockStart(i)), max(latest, f.blockStart(i))
	}
	for i := range f.blocks {
		if at := f.blockStart(i); at > latest {
			to = min(to, at)
		}
	}
	return from, to
}

// Supply adds the bytes of the frame that start at offset. A block can be read
// if its whole Span lies in the prefix or in one supplied piece.
func (f *Frame) Supply(offset int, stored []byte) {
	if offset >= 0 && offset < f.stored {
		f.pieces = append(f.pieces, piece{offset, stored[:min(len(stored), f.stored-offset)]})
	}
}

// from returns the longest run of bytes at hand that starts at offset.
func (f *Frame) from(offset int) []byte {
	best := f.prefix[min(offset, len(f.prefix)):]
	for _, p := range f.pieces {
		if skip := offset - p.offset; skip >= 0 && len(p.data)-skip > len(best) {
			best = p.data[skip:]
		}
	}
	return best
}

// Decode decodes a whole frame into dst, whose length must be the decoded size.
func Decode(dst, frame []byte) error {
	var f Frame
	if err := f.Parse(frame); err != nil {
		return err
	}
	if len(frame) < f.stored {
		return f.wrongLength(len(frame))
	}
	if len(dst) != f.decoded {
		return corrupt("it holds %d bytes, where %d are expected", f.decoded, len(dst))
	}
	var c Cursor
	defer c.Release()
	return c.Read(&f, dst, 0, len(dst))
}
