package keys

import (
	"cmp"
	"sort"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/zarrq/zarrq/internal/kernel"
	"github.com/zarrq/zarrq/internal/pool"
)

// A Column reads the values of an Arrow array from its own buffers. It must
// not be asked about rows that are null.
type Column interface {
	// Key returns the key of row i, which may share the array's memory.
	Key(i int) Key
	// Bisect returns the first of the ascending rows [from, to) that is not below c, or to.
	Bisect(from, to int, c Cut) int
	// Skip passes over rows that are below c, or with below false over rows
	// that are not, and returns the first other row of [from, to), or to.
	Skip(from, to int, c Cut, below bool) int
	// AtMost reports whether, for each k < n, row i+k is at most row j+k of
	// other, which has the same type. NaN is not.
	AtMost(i int, other Column, j, n int) bool
}

// Column returns a view of a, which must have type t.
func (t *Type) Column(a arrow.Array) Column {
	d := a.Data()
	switch t.class {
	case signed:
		return integers[int8, int16, int32, int64](d, t.width)
	case unsigned:
		return integers[uint8, uint16, uint32, uint64](d, t.width)
	case boolean:
		flags := a.(*array.Boolean)
		return coded(func(i int) uint64 {
			if flags.Value(i) {
				return 1
			}
			return 0
		})
	case float:
		switch t.width {
		case 2:
			v := Values[uint16](d)
			return coded(func(i int) uint64 { return floatCode(uint64(v[i]), 16) })
		case 4:
			return numbers[float32](Values[float32](d))
		}
		return numbers[float64](Values[float64](d))
	}
	return t.texts(a)
}

// Values returns the values of an array of fixed width.
func Values[T any](d arrow.ArrayData) []T {
	if d.Len() == 0 {
		return nil
	}
	return pool.As[T](buffer(d, 1))[d.Offset():][:d.Len()]
}

func buffer(d arrow.ArrayData, i int) []byte {
	if b := d.Buffers(); i < len(b) && b[i] != nil {
		return b[i].Bytes()
	}
	return nil
}

func integers[A, B, C, D kernel.Integer](d arrow.ArrayData, width int) Column {
	switch width {
	case 1:
		return numbers[A](Values[A](d))
	case 2:
		return numbers[B](Values[B](d))
	case 4:
		return numbers[C](Values[C](d))
	}
	return numbers[D](Values[D](d))
}

// numbers holds values that the machine compares.
type numbers[T kernel.Number] []T

func (v numbers[T]) Key(i int) Key { return Key{N: codeOf(v[i])} }

func (v numbers[T]) Bisect(from, to int, c Cut) int {
	if c.Side == End {
		return to
	}
	x := valueOf[T](c.N)
	// Among many values, a branch lets the processor load ahead. Among few, it only mispredicts.
	for to-from > 1<<12 {
		if mid := int(uint(from+to) >> 1); v[mid] < x {
			from = mid + 1
		} else {
			to = mid
		}
	}
	for n := to - from; n > 0; n >>= 1 {
		below := 0
		if v[from+n>>1] < x {
			below = 1
		}
		from += (n + 1) >> 1 & -below
	}
	return from
}

func (v numbers[T]) Skip(from, to int, c Cut, below bool) int {
	if c.Side == End {
		return skipAll(from, to, below)
	}
	x := valueOf[T](c.N)
	for i, value := range v[from:to] {
		if (value < x) != below {
			return from + i
		}
	}
	return to
}

func (v numbers[T]) AtMost(i int, other Column, j, n int) bool {
	w := other.(numbers[T])[j:][:n]
	for k, value := range v[i:][:n] {
		if value <= w[k] {
			continue
		}
		return false
	}
	return true
}

// skipAll is Skip where every row is below the cut.
func skipAll(from, to int, below bool) int {
	if below {
		return to
	}
	return from
}

// coded holds values that are compared by their codes: bools and float16s.
type coded func(i int) uint64

func (f coded) Key(i int) Key { return Key{N: f(i)} }

func (f coded) Bisect(from, to int, c Cut) int {
	return from + sort.Search(to-from, func(i int) bool { return !c.Above(f.Key(from + i)) })
}

func (f coded) Skip(from, to int, c Cut, below bool) int {
	for from < to && c.Above(f.Key(from)) == below {
		from++
	}
	return from
}

func (f coded) AtMost(i int, other Column, j, n int) bool {
	g := other.(coded)
	for k := range n {
		if f(i+k) > g(j+k) {
			return false
		}
	}
	return true
}

// texts holds values that are compared byte by byte.
type texts struct {
	// offsets and data are the buffers of a plain string or binary array. Any other layout is read by other.
	offsets []int32
	data    string
	other   func(i int) string
	wide    bool
}

func (t *Type) texts(a arrow.Array) *texts {
	d, first := a.Data(), a.Data().Offset()
	c := &texts{wide: t.class == wide}
	switch a := a.(type) {
	case *array.String, *array.Binary:
		if d.Len() > 0 {
			c.offsets, c.data = pool.As[int32](buffer(d, 1))[first:], asString(buffer(d, 2))
		}
	case *array.LargeString:
		c.other = a.Value
	case *array.LargeBinary:
		c.other = a.ValueString
	case *array.StringView:
		c.other = a.Value
	case *array.BinaryView:
		c.other = a.ValueString
	default:
		data, width := asString(buffer(d, 1)), t.width
		c.other = func(i int) string { return data[(first+i)*width:][:width] }
	}
	return c
}

// at returns the stored bytes of row i.
func (t *texts) at(i int) string {
	if t.other != nil {
		return t.other(i)
	}
	return t.plain(i)
}

func (t *texts) plain(i int) string { return t.data[t.offsets[i]:t.offsets[i+1]] }

func (t *texts) Key(i int) Key {
	if t.wide {
		return Key{S: wideKey(t.at(i))}
	}
	return Key{S: t.at(i)}
}

// compare orders row i and a key.
func (t *texts) compare(i int, key string) int {
	stored := t.at(i)
	if !t.wide {
		return strings.Compare(stored, key)
	}
	for k, flip := 0, byte(0x80); k < len(key); k, flip = k+1, 0 {
		if b := stored[len(key)-1-k] ^ flip; b != key[k] {
			return cmp.Compare(b, key[k])
		}
	}
	return 0
}

func (t *texts) Bisect(from, to int, c Cut) int {
	if c.Side == End {
		return to
	}
	for from < to {
		var order int
		mid := int(uint(from+to) >> 1)
		if t.other == nil {
			order = strings.Compare(t.plain(mid), c.S) // compare, without its two calls
		} else {
			order = t.compare(mid, c.S)
		}
		if order < int(c.Side) {
			from = mid + 1
		} else {
			to = mid
		}
	}
	return from
}

func (t *texts) Skip(from, to int, c Cut, below bool) int {
	if c.Side == End {
		return skipAll(from, to, below)
	}
	for from < to && (t.compare(from, c.S) < int(c.Side)) == below {
		from++
	}
	return from
}

func (t *texts) AtMost(i int, other Column, j, n int) bool {
	u := other.(*texts)
	if t.other == nil {
		for k := range n {
			if t.plain(i+k) > u.plain(j+k) {
				return false
			}
		}
		return true
	}
	for k := range n {
		if a, b := t.at(i+k), u.at(j+k); t.wide && wideAbove(a, b) || !t.wide && a > b {
			return false
		}
	}
	return true
}

// wideAbove reports whether a > b, for little-endian two's complement integers.
func wideAbove(a, b string) bool {
	for k, flip := len(a)-1, byte(0x80); k >= 0; k, flip = k-1, 0 {
		if a[k] != b[k] {
			return a[k]^flip > b[k]^flip
		}
	}
	return false
}
