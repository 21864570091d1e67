package blosc

import (
	"encoding/binary"
	"fmt"

	"github.com/zarrq/zarrq/internal/kernel"
	"github.com/zarrq/zarrq/internal/pool"
	"github.com/zarrq/zarrq/zarr/internal/lz4"
	"github.com/zarrq/zarrq/zarr/internal/zstdx"
)

type shuffle uint8

const (
	noShuffle shuffle = iota
	byteShuffle
	bitShuffle
)

// A Cursor reads parts of frames. It keeps the last block that it decoded, so
// reads in ascending order decode each block once. The zero value is ready. A
// Cursor serves one goroutine at a time, and must not be copied once it is used.
type Cursor struct {
	frame      uint64 // id of the block's frame; 0 if there is no block
	start, end int    // the block's place among the decoded bytes
	ready      int    // bytes from start that can be read without decoding more

	shuffle  shuffle
	typeSize int
	shuffled int // bytes of the block that the shuffle covers; any others follow as they are

	streams  int
	stored   [maxStreams][]byte
	progress [maxStreams]lz4.Progress
	// planes are the decoded streams. Those stored raw are read in place, unless joined needs them.
	planes [maxStreams][]byte
	// joined is the decoded streams end to end, or nil in a block split by byte, which is read from planes.
	joined  []byte
	scratch []byte
}

// Release gives back the cursor's memory. The cursor can be used again.
func (c *Cursor) Release() {
	if c.scratch != nil {
		pool.Put(c.scratch)
	}
	*c = Cursor{}
}

// Read fills dst with the decoded bytes of f that start at offset.
//
// upTo is the end of the last bytes that the caller expects to want from f. An
// LZ4 block is decoded no further than that, and picked up again if more is
// read after all, so the hint changes the speed and never the result.
func (c *Cursor) Read(f *Frame, dst []byte, offset, upTo int) error {
	if offset < 0 || len(dst) > f.decoded-offset {
		return fmt.Errorf("blosc: cannot read %d bytes at %d of a frame that holds %d", len(dst), offset, f.decoded)
	}
	if f.raw() {
		return f.readRaw(dst, offset)
	}
	for len(dst) > 0 {
		if c.frame != f.id || offset < c.start || offset >= c.end {
			direct, err := c.open(f, offset, dst)
			if err != nil {
				return err
			}
			if direct {
				dst, offset = dst[c.end-c.start:], c.end
				continue
			}
		}
		n := min(len(dst), c.end-offset)
		if offset+n-c.start > c.ready {
			if err := c.decode(f, min(max(upTo, offset+n), c.end)-c.start); err != nil {
				return err
			}
		}
		c.gather(dst[:n], offset-c.start)
		dst, offset = dst[n:], offset+n
	}
	return nil
}

func (f *Frame) readRaw(dst []byte, offset int) error {
	for len(dst) > 0 {
		n := copy(dst, f.from(HeaderSize+offset))
		if n == 0 {
			return corrupt("byte %d of %d is missing", HeaderSize+offset, f.stored)
		}
		dst, offset = dst[n:], offset+n
	}
	return nil
}

// open moves to the block that holds offset. If that block is not shuffled and
// dst takes all of it, open decodes it straight into dst and reports so.
func (c *Cursor) open(f *Frame, offset int, dst []byte) (direct bool, err error) {
	if err := c.locate(f, offset/f.blockSize); err != nil {
		return false, err
	}
	size := c.end - c.start
	each := size / c.streams
	if c.shuffle == noShuffle && offset == c.start && len(dst) >= size {
		for i, src := range c.stored[:c.streams] {
			out := dst[i*each : (i+1)*each : len(dst)]
			if len(src) == each {
				copy(out, src)
			} else if err := f.compressor.decode(out, src); err != nil {
				return false, c.failed(f, err)
			}
		}
		return true, nil
	}

	if c.streams == 1 && len(c.stored[0]) == size {
		c.frame, c.joined, c.ready = f.id, c.stored[0], size
		return false, nil
	}
	if need := size + zstdx.Slack; cap(c.scratch) < need {
		if c.scratch != nil {
			pool.Put(c.scratch)
		}
		c.scratch = pool.Get(need)
	}
	c.joined = c.scratch[:size]
	inPlanes := c.shuffle == byteShuffle && c.streams > 1
	for i, src := range c.stored[:c.streams] {
		c.planes[i], c.progress[i] = c.joined[i*each:(i+1)*each], lz4.Progress{}
		if inPlanes && len(src) == each {
			c.planes[i] = src
		}
	}
	if inPlanes {
		c.joined = nil
	}
	c.frame, c.ready = f.id, 0
	return false, nil
}

// locate works out how a block is laid out, and finds its stored streams.
func (c *Cursor) locate(f *Frame, block int) error {
	c.frame = 0
	c.start = block * f.blockSize
	size := min(f.blockSize, f.decoded-c.start)
	c.end, c.typeSize = c.start+size, f.typeSize
	elements := size / f.typeSize

	c.shuffle, c.shuffled = noShuffle, 0
	switch {
	case f.flags&flagByteShuffle != 0 && f.typeSize > 1:
		c.shuffle, c.shuffled = byteShuffle, elements*f.typeSize
	case f.flags&flagBitShuffle != 0 && elements%8 == 0:
		c.shuffle, c.shuffled = bitShuffle, elements*f.typeSize
	}

	c.streams = 1
	if f.flags&flagNoSplit == 0 && f.typeSize <= maxStreams && elements >= minSplitElements && size == f.blockSize {
		if size%f.typeSize != 0 {
			return corrupt("a block of %d bytes cannot be split %d ways", size, f.typeSize)
		}
		c.streams = f.typeSize
	}

	rest := f.from(f.blockStart(block))
	for i := range c.streams {
		if len(rest) < 4 || uint64(binary.LittleEndian.Uint32(rest)) > uint64(len(rest)-4) {
			return corrupt("block %d is cut short", block)
		}
		end := 4 + int(binary.LittleEndian.Uint32(rest))
		c.stored[i], rest = rest[4:end], rest[end:]
	}
	return nil
}

// decode makes at least the first want bytes of the block readable.
func (c *Cursor) decode(f *Frame, want int) error {
	size := c.end - c.start
	each := size / c.streams
	// Streams that are planes can each stop at the last element wanted, and a lone
	// stream at that element's last byte. Other layouts are rare, and decoded whole.
	need := each
	if f.compressor == compressorLZ4 {
		elements := (want + c.typeSize - 1) / c.typeSize
		switch {
		case c.joined == nil:
			need = elements
		case c.streams == 1 && c.shuffle == noShuffle:
			need = want
		case c.streams == 1 && c.shuffle == byteShuffle && want <= c.shuffled:
			need = c.shuffled - c.shuffled/c.typeSize + elements
		default:
			want = size
		}
	} else {
		want = size
	}
	// In this order, what a stream writes past its end is overwritten by the next.
	for i, src := range c.stored[:c.streams] {
		var err error
		switch {
		case len(src) == each:
			if c.joined != nil {
				copy(c.planes[i], src)
			}
		case f.compressor == compressorLZ4:
			err = c.progress[i].Advance(c.planes[i], src, need)
		default:
			err = f.compressor.decode(c.planes[i], src)
		}
		if err != nil {
			return c.failed(f, err)
		}
	}
	c.ready = want
	return nil
}

func (c *Cursor) failed(f *Frame, err error) error {
	c.frame = 0
	return corrupt("block %d: %w", c.start/f.blockSize, err)
}

// gather copies the bytes of the block that start at offset to dst, unshuffled.
func (c *Cursor) gather(dst []byte, offset int) {
	if offset+len(dst) > c.shuffled {
		n := max(c.shuffled-offset, 0)
		copy(dst[n:], c.joined[offset+n:])
		if dst = dst[:n]; n == 0 {
			return
		}
	}
	// Bytes of a block and element sizes fit 32 bits, which divide faster.
	size := uint32(c.typeSize)
	first, skip := int(uint32(offset)/size), int(uint32(offset)%size)
	if skip != 0 {
		dst = dst[c.gatherPart(dst, first, skip):]
		first++
	}
	count, rest := int(uint32(len(dst))/size), int(uint32(len(dst))%size)
	if count > 0 {
		c.unshuffle(dst[:len(dst)-rest], first)
	}
	if rest != 0 {
		c.gatherPart(dst[len(dst)-rest:], first+count, 0)
	}
}

// gatherPart copies what fits in dst of one element, less its first skip bytes.
func (c *Cursor) gatherPart(dst []byte, element, skip int) int {
	var whole [255]byte
	c.unshuffle(whole[:c.typeSize], element)
	return copy(dst, whole[skip:c.typeSize])
}

func (c *Cursor) unshuffle(dst []byte, first int) {
	switch {
	case c.joined == nil:
		kernel.Interleave(dst, c.planes[:c.streams], first)
	case c.shuffle == byteShuffle:
		kernel.Unshuffle(dst, c.joined, c.typeSize, first)
	default:
		kernel.UnshuffleBits(dst, c.joined, c.typeSize, first)
	}
}
