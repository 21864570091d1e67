// Package eval computes on vectors. An [Op] is one step, given in two ways: on
// a block of rows, and on intervals that hold the rows. A [Program] chains steps.
//
// An overflow is not raised where it happens. It travels with its row, as a
// null does, so that a step which chooses between values can drop it.
package eval

import (
	"math/bits"

	"github.com/zarrq/zarrq/internal/kernel"
	"github.com/zarrq/zarrq/internal/pool"
	"github.com/zarrq/zarrq/internal/vec"
)

// blockRows is how many rows are computed at a time, so that a few blocks stay in the nearest caches.
const blockRows = 2048

// A mask has a bit for each row of a block, in Arrow's order. Those past the block's length are arbitrary.
type mask [blockRows / 64]uint64

var allRows = func() (m mask) {
	m.invert()
	return m
}()

// bytes returns the part of m that covers n rows.
func (m *mask) bytes(n int) []byte { return pool.Bytes(m[:])[:(n+7)/8] }

func (m *mask) has(i int) bool { return pool.Bytes(m[:])[i/8]>>(i&7)&1 != 0 }
func (m *mask) set(i int)      { pool.Bytes(m[:])[i/8] |= 1 << (i & 7) }
func (m *mask) clear(i int)    { pool.Bytes(m[:])[i/8] &^= 1 << (i & 7) }

func (m *mask) invert() {
	for i := range m {
		m[i] = ^m[i]
	}
}

func (m *mask) and(other *mask) {
	for i := range m {
		m[i] &= other[i]
	}
}

func (m *mask) or(other *mask) {
	for i := range m {
		m[i] |= other[i]
	}
}

// count returns how many of the first n bits are set.
func (m *mask) count(n int) (set int) {
	for _, word := range m[:n/64] {
		set += bits.OnesCount64(word)
	}
	for i := n &^ 63; i < n; i++ {
		set += int(bit(m.has(i)))
	}
	return set
}

func bit(b bool) byte {
	if b {
		return 1
	}
	return 0
}

// A block is the values of one step for some rows. A float that is NaN is null, whatever valid says.
type block struct {
	kind     vec.Kind
	rows     int
	constant bool // data or text holds one value for all rows
	data     []byte
	text     []string
	valid    mask
	overflow mask
	scratch  mask // for the step that writes the block
	asVector vec.Vector
}

// values returns the values of b, and a mask for the index of a row that makes a constant serve every row.
func values[T any](b *block) (v []T, index int) { return pool.As[T](b.data), b.index() }

func (b *block) index() int { return int(bit(b.constant)) - 1 }

// vector returns a view of b, which lasts until b changes.
func (b *block) vector() *vec.Vector {
	v := &b.asVector
	if v.Kind, v.Len, v.Data, v.Text, v.Valid = b.kind, b.rows, b.data, b.text, nil; b.valid != allRows {
		v.Valid = b.valid.bytes(b.rows)
	}
	return v
}

// present returns the rows that are neither null nor NaN.
func (b *block) present() (m mask) {
	switch {
	case b.constant || !b.kind.IsFloat():
		return b.valid
	case b.kind == vec.Float32:
		kernel.Present(m.bytes(b.rows), pool.As[float32](b.data), nil)
	default:
		kernel.Present(m.bytes(b.rows), pool.As[float64](b.data), nil)
	}
	m.and(&b.valid)
	return m
}

// truth returns the rows of a block of bools that are true, and those that are false.
func (b *block) truth() (yes, no mask) {
	if !b.constant {
		kernel.Between(yes.bytes(b.rows), b.data, 1, 1)
	} else if b.data[0] == 1 {
		yes = allRows
	}
	for i := range yes {
		yes[i], no[i] = yes[i]&b.valid[i], ^yes[i]&b.valid[i]
	}
	return yes, no
}

// setTruth fills a block of bools. A row that is in neither mask is null.
func (b *block) setTruth(yes, no *mask) {
	kernel.ExpandBits(b.data, yes.bytes(b.rows))
	for i := range b.valid {
		b.valid[i] = yes[i] | no[i]
	}
}

// An outcome says whether a row has a result.
type outcome uint8

const (
	fine outcome = iota
	undefined
	overflowed
)

// fail marks a row that has no result. A null holds an arbitrary value, so it cannot overflow.
func (b *block) fail(i int, why outcome) {
	if why == undefined {
		b.valid.clear(i)
	} else if b.valid.has(i) {
		b.overflow.set(i)
	}
}

// copyRows gives the rows of b from start to end the values that they have in src.
func (b *block) copyRows(src *block, start, end int) {
	width := b.kind.Width()
	switch {
	case b.kind == vec.Text && src.constant:
		kernel.Fill(b.text[start:end], src.text[0])
	case b.kind == vec.Text:
		copy(b.text[start:end], src.text[start:])
	case !src.constant:
		copy(b.data[start*width:end*width], src.data[start*width:])
	default:
		rows := b.data[start*width : end*width]
		for done := copy(rows, src.data); done < len(rows); {
			done += copy(rows[done:], rows[:done])
		}
	}
}
