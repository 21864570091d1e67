// Package pages sorts, merges, encodes and decodes the rows of a values index.
package pages

import (
	"encoding/binary"
	"errors"
	"math"
	"slices"
	"unsafe"

	"github.com/klauspost/compress/s2"
)

// Key is one of the two forms that values are sorted in.
type Key interface{ uint64 | string }

// A Row is a key and where it came from.
type Row[K Key] struct {
	Key K
	// Ref holds the number of a part in its high half, and an id in its low half.
	Ref uint64
}

const (
	// MaxRows is the most rows of a page.
	MaxRows = 1 << 20
	// MaxText ends a page early: its keys, but for the last, are shorter than this in all.
	MaxText = 1 << 20

	// Gone stands, among the new numbers of parts, for one that is left out.
	Gone = math.MaxUint32

	version = 1
	// snappyRatio is above the most that a Snappy block can expand: 64 bytes from 3.
	snappyRatio = 22
)

// Flags of a page.
const (
	hasKeys  = 1 << iota // it is not a page of nulls
	deltaIDs             // ids are stored as differences
)

// ErrPage means that bytes are not the page that they should be.
var ErrPage = errors.New("malformed page")

// A Codec holds the scratch memory of one goroutine. The zero Codec is ready.
type Codec[K Key] struct {
	// Numbers, if not nil, has a new number for each part of the pages that are decoded or copied.
	Numbers []uint32

	a, b []uint64
	text []byte
}

func (c *Codec[K]) reserve(n int) (a, b []uint64) {
	if len(c.a) < n {
		c.a, c.b = make([]uint64, n), make([]uint64, n)
	}
	return c.a[:n], c.b[:n]
}

// Encode appends a page of at least one row. The keys must ascend; those of null rows are ignored.
func (c *Codec[K]) Encode(dst []byte, rows []Row[K], null bool) []byte {
	a, b := c.reserve(len(rows))
	var flags byte
	if near := splitRefs(a, b, rows); 4*near > 3*len(rows) {
		flags |= deltaIDs
		var last uint32
		for i, id := range b {
			step := int32(uint32(id) - last)
			b[i], last = uint64(uint32(step<<1^step>>31)), uint32(id)
		}
	}
	if !null {
		flags |= hasKeys
	}
	dst = pack(pack(append(dst, version, flags), a), b)
	if null {
		return dst
	}

	// Each distinct key is stored once, with the number of times that it repeats.
	codes, isCodes := any(rows).([]Row[uint64])
	if isCodes && differences(a, codes) {
		dst = packZeros(binary.AppendUvarint(dst, uint64(len(rows))), len(rows))
		return pack(binary.LittleEndian.AppendUint64(dst, codes[0].Key), a[1:])
	}
	distinct := 0
	b[0] = 0
	for i := 1; i < len(rows); i++ {
		b[distinct+1] = uint64(i)
		distinct += bit(rows[i].Key != rows[i-1].Key)
	}
	distinct++
	starts, a := b[:distinct], a[:distinct]
	for i, start := range starts[1:] {
		a[i] = start - starts[i] - 1
	}
	a[distinct-1] = uint64(len(rows)) - starts[distinct-1] - 1
	dst = pack(binary.AppendUvarint(dst, uint64(distinct)), a)
	if isCodes {
		return encodeCodes(dst, codes, starts, a)
	}
	return c.encodeText(dst, any(rows).([]Row[string]), starts, a)
}

// splitRefs sets the parts and ids of rows, and counts the refs that lie just after the one before.
func splitRefs[K Key](parts, ids []uint64, rows []Row[K]) (near int) {
	parts, ids = parts[:len(rows)], ids[:len(rows)]
	var previous uint64
	for i := range rows {
		ref := rows[i].Ref
		parts[i], ids[i] = ref>>32, ref&math.MaxUint32
		near += bit(ref-previous < 256)
		previous = ref
	}
	return near
}

// differences sets each step but the first to its key less the one before. It gives up at a key that repeats.
func differences(steps []uint64, rows []Row[uint64]) (distinct bool) {
	steps, previous := steps[:len(rows)], rows[0].Key-1
	for i := range rows {
		key := rows[i].Key
		if key == previous {
			return false
		}
		steps[i], previous = key-previous, key
	}
	return true
}

func encodeCodes(dst []byte, rows []Row[uint64], starts, scratch []uint64) []byte {
	previous := rows[0].Key
	dst = binary.LittleEndian.AppendUint64(dst, previous)
	for i, start := range starts[1:] {
		key := rows[start].Key
		scratch[i], previous = key-previous, key
	}
	return pack(dst, scratch[:len(starts)-1])
}

// encodeText stores what each key shares with the one before, and the rest of it. It overwrites starts.
func (c *Codec[K]) encodeText(dst []byte, rows []Row[string], starts, shared []uint64) []byte {
	c.text = c.text[:0]
	previous := ""
	for i, start := range starts {
		key := rows[start].Key
		n := commonPrefix(key, previous)
		c.text = append(c.text, key[n:]...)
		shared[i], starts[i], previous = uint64(n), uint64(len(key)-n), key
	}
	dst = pack(pack(dst, shared), starts)
	dst = slices.Grow(dst, s2.MaxEncodedLen(len(c.text)))
	return append(dst, s2.EncodeSnappy(dst[len(dst):cap(dst)], c.text)...)
}

func commonPrefix(a, b string) (n int) {
	end := min(len(a), len(b))
	for n+8 <= end && a[n:n+8] == b[n:n+8] {
		n += 8
	}
	for n < end && a[n] == b[n] {
		n++
	}
	return n
}

func hasHeader(page []byte, null bool) bool {
	return len(page) >= 2 && page[0] == version && page[1] <= hasKeys|deltaIDs && (page[1]&hasKeys == 0) == null
}

// Copy returns a page of so many rows with the new numbers of its parts, and
// its ids and keys as they are stored. It returns nil if a part is [Gone], or
// if the page must be decoded to tell what is wrong with it.
func (c *Codec[K]) Copy(page []byte, rows int, null bool) []byte {
	if !hasHeader(page, null) {
		return nil
	}
	var room [group]uint64
	c.text, page = append(c.text[:0], page[:2]...), page[2:]
	for ; rows > 0; rows -= group {
		parts := room[:min(rows, group)]
		if len(page) > 0 && page[0] == 0 {
			parts = parts[:1] // a group of width 0 is stored the same, whatever its length
		}
		var ok bool
		if page, ok = unpack(parts, page); !ok {
			return nil
		}
		for i, part := range parts {
			if part >= uint64(len(c.Numbers)) || c.Numbers[part] == Gone {
				return nil
			}
			parts[i] = uint64(c.Numbers[part])
		}
		c.text = pack(c.text, parts)
	}
	return slices.Concat(c.text, page)
}

// Decode fills rows, of which there must be at least one, from a page of as
// many. Their stored part numbers are below parts. Their keys ascend, and share
// no memory with the page or with c.
func (c *Codec[K]) Decode(rows []Row[K], page []byte, null bool, parts int) error {
	if !hasHeader(page, null) {
		return ErrPage
	}
	flags := page[1]
	a, b := c.reserve(len(rows))
	page, _ = unpack(a, page[2:])
	page, ok := unpack(b, page)
	if !ok {
		return ErrPage
	}
	if flags&deltaIDs != 0 {
		var id uint32
		for i, step := range b {
			id += uint32(step>>1) ^ -uint32(step&1)
			b[i] = uint64(id)
		}
	}
	if !setRefs(rows, a, b, parts, c.Numbers) {
		return ErrPage
	}
	if null {
		return nil
	}

	distinct, n := binary.Uvarint(page)
	if n <= 0 || distinct == 0 || distinct > uint64(len(rows)) {
		return ErrPage
	}
	repeats, a, b := page[n:], a[:distinct], b[:distinct]
	if page, ok = unpack(a, repeats); !ok {
		return ErrPage
	}
	if texts, isText := any(rows).([]Row[string]); isText {
		ok = c.decodeText(texts, page, a, b)
		unpack(a, repeats) // decodeText needed the room
	} else {
		ok = decodeCodes(any(rows).([]Row[uint64]), page, b)
	}
	if !ok || !spread(rows, a) {
		return ErrPage
	}
	return nil
}

func setRefs[K Key](rows []Row[K], parts, ids []uint64, limit int, numbers []uint32) bool {
	parts, ids = parts[:len(rows)], ids[:len(rows)]
	for i, part := range parts {
		if part >= uint64(limit) {
			return false
		}
		if numbers != nil {
			part = uint64(numbers[part])
		}
		rows[i] = Row[K]{Ref: part<<32 | ids[i]&math.MaxUint32}
	}
	return true
}

// spread repeats the distinct keys, which stand in the first rows, over all rows.
func spread[K Key](rows []Row[K], repeats []uint64) bool {
	end := len(rows)
	for i := len(repeats) - 1; i >= 0 && end > i+1; i-- {
		if repeats[i] >= uint64(end-i) {
			return false
		}
		key := rows[i].Key
		for range repeats[i] + 1 {
			end--
			rows[end].Key = key
		}
		if i == 0 {
			return end == 0
		}
	}
	return true
}

func decodeCodes(rows []Row[uint64], src []byte, scratch []uint64) bool {
	if len(src) < 8 {
		return false
	}
	key, steps := binary.LittleEndian.Uint64(src), scratch[1:]
	if _, ok := unpack(steps, src[8:]); !ok {
		return false
	}
	rows[0].Key = key
	rows = rows[1:][:len(steps)]
	for i, step := range steps {
		if key += step; key < step {
			return false
		}
		rows[i].Key = key
	}
	return true
}

func (c *Codec[K]) decodeText(rows []Row[string], src []byte, shared, rest []uint64) bool {
	src, _ = unpack(shared, src)
	src, ok := unpack(rest, src)
	size, err := s2.DecodedLen(src)
	if !ok || err != nil || size > snappyRatio*len(src) {
		return false
	}
	var total, previous, suffixes uint64
	for i := range shared {
		if total >= MaxText || shared[i] > previous || rest[i] > uint64(size)-suffixes {
			return false
		}
		previous = shared[i] + rest[i]
		total, suffixes = total+previous, suffixes+rest[i]
	}
	if c.text, err = s2.Decode(c.text[:cap(c.text)], src); err != nil {
		return false
	}
	text, suffix, key := make([]byte, 0, total), c.text, ""
	for i := range shared {
		start := len(text)
		text = append(append(text, key[:shared[i]]...), suffix[:rest[i]]...)
		// Keys ascend if the first byte that is not shared does.
		if i > 0 && (rest[i] == 0 || shared[i] < uint64(len(key)) && suffix[0] <= key[shared[i]]) {
			return false
		}
		key, suffix = unsafe.String(unsafe.SliceData(text[start:]), len(text)-start), suffix[rest[i]:]
		rows[i].Key = key
	}
	return true
}

// bit compiles to no branch.
func bit(b bool) (i int) {
	if b {
		i = 1
	}
	return i
}
