package blosc

import (
	"encoding/binary"
	"math"
	"sync"

	"github.com/pierrec/lz4/v4"
)

const (
	// MaxEncode is the most bytes that a frame can hold.
	MaxEncode = math.MaxInt32 - HeaderSize

	encodeBlock = 256 << 10 // stays in the cache, and is a multiple of every type's size
	flagsLZ4    = 1 << 5
	lz4Version  = 1
)

type encoder struct {
	lz4      lz4.Compressor
	shuffled [encodeBlock]byte
}

var encoders = sync.Pool{New: func() any { return new(encoder) }}

// Encode writes data to dst as a frame of byte-shuffled LZ4 blocks, and returns
// the frame's length. Data holds up to [MaxEncode] bytes, in one or more whole
// elements of 1, 2, 4, 8 or 16 bytes, and dst has room for [HeaderSize] more.
func Encode(dst, data []byte, typeSize int) int {
	e := encoders.Get().(*encoder)
	defer encoders.Put(e)
	dst = dst[:HeaderSize+len(data)]
	blockSize := min(encodeBlock, len(data))
	flags, streams := byte(flagsLZ4|flagByteShuffle), typeSize
	if blockSize/typeSize < minSplitElements {
		flags, streams = flags|flagNoSplit, 1
	}
	end, ok := e.blocks(dst, data, typeSize, blockSize, streams)
	if !ok {
		flags, end = flags|flagRaw, HeaderSize+copy(dst[HeaderSize:], data)
	}
	header := append(dst[:0], formatVersion, lz4Version, flags, byte(typeSize))
	for _, n := range [...]int{len(data), blockSize, end} {
		header = binary.LittleEndian.AppendUint32(header, uint32(n))
	}
	return end
}

// blocks writes all that follows the header, and reports whether it fits.
func (e *encoder) blocks(dst, data []byte, typeSize, blockSize, streams int) (end int, ok bool) {
	count := (len(data)-1)/blockSize + 1
	end = HeaderSize + 4*count
	for i := 0; i < count && end < len(dst); i++ {
		binary.LittleEndian.PutUint32(dst[HeaderSize+4*i:], uint32(end))
		block := data[i*blockSize:]
		block = block[:min(blockSize, len(block))]
		if typeSize > 1 {
			shuffleBytes(e.shuffled[:len(block)], block, typeSize)
			block = e.shuffled[:len(block)]
		}
		size := len(block)
		if size == blockSize { // a short last block is one stream
			size /= streams
		}
		for ; len(block) > 0; block = block[size:] {
			room := len(dst) - end - 4
			if room <= 0 {
				return 0, false
			}
			// A stream that is as long as its input counts as raw.
			n, err := e.lz4.CompressBlock(block[:size], dst[end+4:][:min(room, size-1):min(room, size-1)])
			if n == 0 || err != nil {
				if n = copy(dst[end+4:], block[:size]); n < size {
					return 0, false
				}
			}
			binary.LittleEndian.PutUint32(dst[end:], uint32(n))
			end += 4 + n
		}
	}
	return end, end < len(dst)
}

// shuffleBytes gathers the first bytes of all elements, then the second, and so on.
func shuffleBytes(dst, src []byte, size int) {
	n, done := len(src)/size, 0
	if size%4 == 0 {
		done = n &^ 7
		for b := 0; b < size; b += 4 {
			shuffleWords(dst[b*n:], src[b:], size, n, done)
		}
	}
	for b := range size {
		plane := dst[b*n : (b+1)*n]
		for i := done; i < len(plane); i++ {
			plane[i] = src[i*size+b]
		}
	}
}

// shuffleWords fills four planes from the first four bytes of count elements, eight at a time.
func shuffleWords(dst, src []byte, size, planeSize, count int) {
	le := binary.LittleEndian
	for i := 0; i < count; i += 8 {
		s := src[i*size:]
		pair := func(k int) uint64 { return uint64(le.Uint32(s[k*size:])) | uint64(le.Uint32(s[(k+4)*size:]))<<32 }
		// Each half of the four words is a 4 by 4 matrix of bytes, which is transposed.
		a, b := swapBits(pair(0), pair(1), 8, 0x00ff00ff00ff00ff)
		c, d := swapBits(pair(2), pair(3), 8, 0x00ff00ff00ff00ff)
		a, c = swapBits(a, c, 16, 0x0000ffff0000ffff)
		b, d = swapBits(b, d, 16, 0x0000ffff0000ffff)
		le.PutUint64(dst[i:], a)
		le.PutUint64(dst[planeSize+i:], b)
		le.PutUint64(dst[2*planeSize+i:], c)
		le.PutUint64(dst[3*planeSize+i:], d)
	}
}

// swapBits exchanges the bits of y under mask with those of x that lie shift places higher.
func swapBits(x, y uint64, shift int, mask uint64) (uint64, uint64) {
	t := (x>>shift ^ y) & mask
	return x ^ t<<shift, y ^ t
}
