package spill

import (
	"cmp"
	"context"
	"encoding/binary"
	"math"
	"math/bits"
	"slices"

	"github.com/zarrq/zarrq/internal/vec"
)

// A radix sorts the rows of a buffer by their first key, then the ties by the next, and so on. It moves only row numbers.
type radix struct {
	buffer *buffer
	keys   []Key
	done   int // the rows that fill has given out

	rows, spareRows   []uint32
	ranks, spareRanks []uint64
}

const (
	sortBytes = 24 // what a radix takes for each row

	wordBytes    = 7   // the bytes of text in one rank
	maxTextDepth = 252 // texts that agree this far are compared whole
	fewRows      = 48  // for an insertion sort
	manyRows     = 4096
)

// sort orders the buffer's rows, unless ctx ends first.
func (r *radix) sort(ctx context.Context) error {
	n := r.buffer.rows
	// With text, the number of rows that fit changes from one run to the next.
	if cap(r.rows) < n || r.buffer.layout.text != nil && cap(r.rows) > 2*n {
		r.rows, r.spareRows, r.ranks, r.spareRanks = make([]uint32, n), make([]uint32, n), make([]uint64, n), make([]uint64, n)
	}
	r.rows, r.done = r.rows[:n], 0
	for i := range r.rows {
		r.rows[i] = uint32(i)
	}
	r.sortBy(ctx, 0, n, 0, 0)
	return ctx.Err()
}

func (r *radix) key(row uint32, column int) vec.Key {
	page, at := r.buffer.locate(int(row))
	return page.Columns[column].Key(at)
}

// sortBy orders the rows from lo up to hi, which tie on the keys before k, and on depth bytes of key k if that is text.
func (r *radix) sortBy(ctx context.Context, lo, hi, k, depth int) {
	if hi-lo < 2 || k == len(r.keys) || hi-lo > manyRows && ctx.Err() != nil {
		return
	}
	if depth > maxTextDepth {
		slices.SortFunc(r.rows[lo:hi], func(a, b uint32) int { return r.compare(a, b, k) })
		return
	}
	key := r.keys[k]
	kind := r.buffer.layout.kinds[key.Column]
	nulls := r.rank(lo, hi, key, depth)
	r.sortRanks(lo, nulls)
	r.sortBy(ctx, nulls, hi, k+1, 0)
	if kind != vec.Text && k+1 == len(r.keys) {
		return
	}
	for from, to := lo, lo; from < nulls; from = to {
		for to++; to < nulls && r.ranks[to] == r.ranks[from]; {
			to++
		}
		if kind == vec.Text && to-from > 1 && len(r.key(r.rows[from], key.Column).Text) > depth+wordBytes {
			r.sortBy(ctx, from, to, k, depth+wordBytes)
		} else {
			r.sortBy(ctx, from, to, k+1, 0)
		}
	}
}

func (r *radix) compare(a, b uint32, from int) int {
	for _, key := range r.keys[from:] {
		if c := r.key(a, key.Column).Compare(r.key(b, key.Column), key.Descending); c != 0 {
			return c
		}
	}
	return cmp.Compare(a, b)
}

// rank moves the rows whose key is null to the end, returns where they start, and sets the ranks of the others.
func (r *radix) rank(lo, hi int, key Key, depth int) int {
	kind, nulls := r.buffer.layout.kinds[key.Column], r.spareRows[:0]
	for _, row := range r.rows[lo:hi] {
		value := r.key(row, key.Column)
		if value.Null {
			nulls = append(nulls, row)
			continue
		}
		r.rows[lo], r.ranks[lo] = row, word(value, kind, depth, key.Descending)
		lo++
	}
	copy(r.rows[lo:], nulls)
	return lo
}

// word returns a number that ascends as keys do. For text it stands for the bytes from depth on, as many as it can hold.
func word(key vec.Key, kind vec.Kind, depth int, descending bool) uint64 {
	w := key.Rank
	switch kind {
	case vec.Float32:
		w >>= 52 - 23 // the rank is that of a float64
	case vec.Text:
		var b [8]byte
		copy(b[:wordBytes], key.Text[depth:])
		b[wordBytes] = byte(min(len(key.Text)-depth, wordBytes+1))
		w = binary.BigEndian.Uint64(b[:])
	}
	if descending {
		return ^w
	}
	return w
}

// sortRanks is a stable sort of the ranks from lo up to hi, with their rows. It passes over only the bits that differ.
func (r *radix) sortRanks(lo, hi int) {
	ranks, rows := r.ranks[lo:hi], r.rows[lo:hi]
	if len(ranks) <= fewRows {
		insertionSort(ranks, rows)
		return
	}
	if slices.IsSorted(ranks) {
		return
	}
	least, greatest, differ := uint64(math.MaxUint64), uint64(0), uint64(0)
	for _, x := range ranks {
		least, greatest, differ = min(least, x), max(greatest, x), differ|(x^ranks[0])
	}
	low, high, width := bits.TrailingZeros64(differ), bits.Len64(greatest-least), 8
	if len(ranks) > manyRows {
		width = 11
	}
	var table [1 << 11]uint32
	toRanks, toRows := r.spareRanks[:len(ranks)], r.spareRows[:len(ranks)]
	for shift := low; shift < high; shift += width {
		scatter(toRanks, toRows, ranks, rows, table[:1<<width], least, uint(shift))
		ranks, rows, toRanks, toRows = toRanks, toRows, ranks, rows
	}
	if &ranks[0] != &r.ranks[lo] {
		copy(toRanks, ranks)
		copy(toRows, rows)
	}
}

// scatter is a counting sort by one digit of rank-least. The digit has as many values as starts has room for.
func scatter(toRanks []uint64, toRows []uint32, ranks []uint64, rows, starts []uint32, least uint64, shift uint) {
	mask := uint64(len(starts) - 1)
	shift &= 63
	clear(starts)
	for _, x := range ranks {
		starts[(x-least)>>shift&mask]++
	}
	var sum uint32
	for digit, n := range starts {
		starts[digit], sum = sum, sum+n
	}
	for i, x := range ranks {
		at := &starts[(x-least)>>shift&mask]
		toRanks[*at], toRows[*at] = x, rows[i]
		*at++
	}
}

func insertionSort(ranks []uint64, rows []uint32) {
	for i := 1; i < len(ranks); i++ {
		rank, row, at := ranks[i], rows[i], i
		for ; at > 0 && ranks[at-1] > rank; at-- {
			ranks[at], rows[at] = ranks[at-1], rows[at-1]
		}
		ranks[at], rows[at] = rank, row
	}
}

func (r *radix) fill(out *builder) error {
	for ; r.done < len(r.rows) && !out.full(); r.done++ {
		page, at := r.buffer.locate(int(r.rows[r.done]))
		out.add(span{page, at, at + 1})
	}
	return nil
}

func (*radix) release() {}
