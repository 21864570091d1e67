//go:build !purego

package zstdx

import (
	"encoding/binary"
	"math/bits"
	"sync"

	"github.com/klauspost/compress/huff0"
	"golang.org/x/sys/cpu"

	"github.com/zarrq/zarrq/internal/kernel"
	"github.com/zarrq/zarrq/internal/pool"
)

const (
	maxBlock = 128 << 10
	// maxCopied is the most that is decoded elsewhere and copied, for want of Slack bytes after dst.
	maxCopied = 4 << 20
)

// A direct decodes the usual frame: alone, of stated size, with no dictionary
// or checksum. It reports no errors: it declines, and the library has the last word.
type direct struct {
	run      run
	tables   [3]table // literal lengths, offsets, match lengths
	huffman  *huff0.Scratch
	hasTree  bool
	literals [maxBlock + Slack]byte
}

var directs = sync.Pool{New: func() any { return new(direct) }}

// decodeDirect returns false if it declines.
func decodeDirect(dst, src []byte) (int, bool) {
	if !kernel.Vector().Has(kernel.Decoders) || !cpu.X86.HasBMI2 || len(src) < 16 || binary.LittleEndian.Uint32(src) != 0xfd2fb528 {
		return 0, false
	}
	flags, at := src[4], 5
	single, width := flags&0x20 != 0, 1<<(flags>>6)
	if flags&0x0f != 0 || !single && width == 1 {
		return 0, false
	}
	var window uint64
	if !single {
		window = uint64(8+src[at]&7) << (7 + src[at]>>3)
		at++
	}
	size := binary.LittleEndian.Uint64(src[at:]) & (1<<(8*width) - 1)
	if width == 2 {
		size += 256
	}
	if single {
		window = size
	}
	roomy := size+Slack <= uint64(cap(dst))
	if size > uint64(len(dst)) || !roomy && size > maxCopied || window > 1<<31 {
		return 0, false
	}
	d := directs.Get().(*direct)
	defer directs.Put(d)
	if !roomy {
		spare := pool.Get(int(size) + Slack)[:size]
		defer pool.Put(spare)
		ok := d.blocks(spare, src, at+width, int(min(window, maxBlock)))
		return copy(dst, spare), ok
	}
	return int(size), d.blocks(dst[:size], src, at+width, int(min(window, maxBlock)))
}

func (d *direct) blocks(dst, src []byte, at, most int) bool {
	d.run.recent, d.run.out, d.hasTree = [3]int{1, 4, 8}, 0, false
	for i := range d.tables {
		d.tables[i].log = -1
	}
	for last := false; !last; {
		if len(src)-at < 3 {
			return false
		}
		header := int(src[at]) | int(src[at+1])<<8 | int(src[at+2])<<16
		at += 3
		kind, n, room := header>>1&3, header>>3, dst[:min(len(dst), d.run.out+most)]
		last = header&1 != 0
		switch {
		case kind == 0 && n <= len(src)-at && n <= len(room)-d.run.out:
			d.run.out += copy(room[d.run.out:], src[at:at+n])
			at += n
		case kind == 1 && at < len(src) && n <= len(room)-d.run.out:
			kernel.Fill(room[d.run.out:][:n], src[at])
			d.run.out += n
			at++
		case kind == 2 && n <= len(src)-at && n <= most && d.block(room, src[at:at+n]):
			at += n
		default:
			return false
		}
	}
	return at == len(src) && d.run.out == len(dst)
}

func (d *direct) block(dst, b []byte) bool {
	literals, b, ok := d.readLiterals(b)
	if !ok || len(b) == 0 {
		return false
	}
	count := int(b[0])
	switch {
	case count < 128:
		b = b[1:]
	case len(b) < 4:
		return false
	case count < 255:
		count, b = (count-128)<<8|int(b[1]), b[2:]
	default:
		count, b = int(binary.LittleEndian.Uint16(b[1:]))+0x7f00, b[3:]
	}
	if count > 0 {
		if literals, ok = d.sequences(dst, literals, b, count); !ok {
			return false
		}
	} else if len(b) != 0 {
		return false
	}
	n := copy(dst[d.run.out:], literals)
	d.run.out += n
	return n == len(literals)
}

// readLiterals returns literals that have Slack readable bytes after them, and the rest of the block.
func (d *direct) readLiterals(b []byte) (literals, rest []byte, ok bool) {
	if len(b) < 2 {
		return nil, nil, false
	}
	var first [8]byte
	copy(first[:], b)
	header := binary.LittleEndian.Uint64(first[:])
	kind, format := header&3, header>>2&3
	var at, n, stored int
	if kind < 2 {
		at = [4]int{1, 2, 1, 3}[format]
		n = int(header & (1<<(8*at) - 1) >> (3 + format&1))
		stored = [2]int{n, 1}[kind]
	} else {
		at = [4]int{3, 3, 4, 5}[format]
		width := 4*at - 2
		n, stored = int(header>>4&(1<<width-1)), int(header>>(4+width)&(1<<width-1))
	}
	if n > maxBlock || at+stored > len(b) {
		return nil, nil, false
	}
	literals, in, rest := d.literals[:n], b[at:at+stored], b[at+stored:]
	var err error
	switch kind {
	case 0:
		if len(rest) >= Slack {
			return in, rest, true
		}
		copy(literals, in)
		return literals, rest, true
	case 1:
		kernel.Fill(literals, in[0])
		return literals, rest, true
	case 2:
		d.huffman, in, err = huff0.ReadTable(in, d.huffman)
		d.hasTree = err == nil
	}
	if !d.hasTree || n == 0 {
		return nil, nil, false
	}
	if format == 0 {
		in, err = d.huffman.Decoder().Decompress1X(literals[:0:n], in)
	} else {
		in, err = d.huffman.Decoder().Decompress4X(literals[:0:n], in)
	}
	return literals, rest, err == nil && len(in) == n && &in[0] == &literals[0]
}

// run is the state that the assembly takes and updates.
type run struct {
	recent   [3]int // offsets
	states   [3]int
	out      int
	literals int // used so far
	window   int // where in the stream the 8 bytes being read start; down to -8
	bits     int // unread low bits of those bytes
	count    int
}

// executeAVX2 decodes and carries out r.count sequences. It may read 8 bytes
// before stream, and read or write Slack bytes after literals and dst.
//
//go:noescape
func executeAVX2(r *run, t *[3]table, o *overlaps, dst, literals, stream []byte) bool

func (d *direct) sequences(dst, literals, b []byte, count int) (unused []byte, ok bool) {
	if len(b) < 2 || b[0]&3 != 0 {
		return nil, false
	}
	modes, b := b[0], b[1:]
	for i := range d.tables {
		if b, ok = d.tables[i].read(&alphabets[i], modes>>(6-2*i)&3, b); !ok {
			return nil, false
		}
	}
	if len(b) == 0 || b[len(b)-1] == 0 {
		return nil, false
	}
	// The stream is read from its end, where the highest set bit is a marker.
	var last [8]byte
	copy(last[max(8-len(b), 0):], b[max(len(b)-8, 0):])
	word, r := binary.LittleEndian.Uint64(last[:]), &d.run
	r.window, r.bits, r.count, r.literals = len(b)-8, bits.Len64(word)-1, count, 0
	for i := range d.tables {
		r.bits -= d.tables[i].log
		r.states[i] = int(word>>r.bits) & (1<<d.tables[i].log - 1)
	}
	if !executeAVX2(r, &d.tables, overlap, dst, literals, b) || 8*r.window+r.bits != 0 {
		return nil, false
	}
	return literals[r.literals:], true
}

// overlaps let the assembly write a match at a distance d of up to 16 in whole registers.
type overlaps struct {
	repeat [17][32]byte // shuffles 16 bytes into 32 with the period d
	stride [17]byte     // the greatest multiple of d up to 32
}

var overlap = func() *overlaps {
	o := new(overlaps)
	for d := 1; d <= 16; d++ {
		for i := range o.repeat[d] {
			o.repeat[d][i] = byte(i % d)
		}
		o.stride[d] = byte(32 - 32%d)
	}
	return o
}()
