// Package runs is set algebra on selections of cells. A selection is a list of
// runs that ascend and do not touch; its rows are its cells, numbered in order.
// Functions append their result to dst.
package runs

import (
	"sort"

	"github.com/zarrq/zarrq/internal/vec"
	"github.com/zarrq/zarrq/zarr"
)

// A Run is a stretch of cells.
type Run = zarr.Run

// A Builder appends one selection to a slice that may already hold others.
type Builder struct {
	all  []Run
	from int
}

// Start returns a Builder that appends to dst.
func Start(dst []Run) Builder { return Builder{dst, len(dst)} }

// Add appends n cells, which must not start before the last run does.
func (b *Builder) Add(start, n int) {
	if last := len(b.all) - 1; last >= b.from && b.all[last].Start+b.all[last].Len >= start {
		b.all[last].Len = max(b.all[last].Len, start+n-b.all[last].Start)
	} else if n > 0 {
		b.all = append(b.all, Run{Start: start, Len: n})
	}
}

// All returns the slice given to Start with the selection appended.
func (b *Builder) All() []Run { return b.all }

// Count returns the number of cells in sel.
func Count(sel []Run) int {
	n := 0
	for _, r := range sel {
		n += r.Len
	}
	return n
}

// Search returns the index of the first run of sel that ends after cell.
func Search(sel []Run, cell int) int {
	return sort.Search(len(sel), func(i int) bool { return sel[i].Start+sel[i].Len > cell })
}

// Clip appends the cells of sel in [lo, hi), moved by shift.
func Clip(dst, sel []Run, lo, hi, shift int) []Run {
	for _, r := range sel[Search(sel, lo):] {
		if r.Start >= hi {
			break
		}
		start := max(r.Start, lo)
		dst = append(dst, Run{Start: start + shift, Len: min(r.Start+r.Len, hi) - start})
	}
	return dst
}

// Head appends the first n cells of sel.
func Head(dst, sel []Run, n int) []Run {
	for i := 0; i < len(sel) && n > 0; i++ {
		dst = append(dst, Run{Start: sel[i].Start, Len: min(sel[i].Len, n)})
		n -= sel[i].Len
	}
	return dst
}

// Union appends the cells that are in a or b.
func Union(dst, a, b []Run) []Run {
	out := Start(dst)
	for len(a)+len(b) > 0 {
		if len(a) == 0 || len(b) > 0 && b[0].Start < a[0].Start {
			a, b = b, a
		}
		out.Add(a[0].Start, a[0].Len)
		a = a[1:]
	}
	return out.all
}

// Intersect appends the cells that are in both a and b.
func Intersect(dst, a, b []Run) []Run {
	for len(a) > 0 && len(b) > 0 {
		if b[0].Start+b[0].Len < a[0].Start+a[0].Len {
			a, b = b, a
		}
		if start, end := max(a[0].Start, b[0].Start), a[0].Start+a[0].Len; start < end {
			dst = append(dst, Run{Start: start, Len: end - start})
		}
		a = a[1:]
	}
	return dst
}

// Subtract appends the cells of a that are not in b.
func Subtract(dst, a, b []Run) []Run {
	for _, r := range a {
		start, end := r.Start, r.Start+r.Len
		for len(b) > 0 && b[0].Start < end {
			if b[0].Start > start {
				dst = append(dst, Run{Start: start, Len: b[0].Start - start})
			}
			start = max(start, b[0].Start+b[0].Len)
			if start > end {
				break
			}
			b = b[1:]
		}
		if start < end {
			dst = append(dst, Run{Start: start, Len: end - start})
		}
	}
	return dst
}

// Locate appends segments that tie the rows of sub to their rows in sel. It
// reports false if sub has a cell that sel lacks.
func Locate(dst []vec.Segment, sel, sub []Run) ([]vec.Segment, bool) {
	row, at := 0, 0
	for _, r := range sub {
		for len(sel) > 0 && sel[0].Start+sel[0].Len <= r.Start {
			at, sel = at+sel[0].Len, sel[1:]
		}
		if len(sel) == 0 || r.Start < sel[0].Start || r.Start+r.Len > sel[0].Start+sel[0].Len {
			return dst, false
		}
		dst = append(dst, vec.Segment{Row: row, Len: r.Len, At: at + r.Start - sel[0].Start, Step: 1})
		row += r.Len
	}
	return dst, true
}

// BitmapSize returns the bytes that [Refine] needs in a bitmap of n rows.
func BitmapSize(n int) int { return (n + 63) / 64 * 8 }

// Refine appends the cells of sel whose rows are set in bitmap.
func Refine(dst, sel []Run, bitmap []byte) []Run {
	row := 0
	for _, r := range sel {
		end, shift := row+r.Len, r.Start-row
		for {
			first := vec.NextBit(bitmap, row, end, true)
			if first == end {
				break
			}
			row = vec.NextBit(bitmap, first, end, false)
			dst = append(dst, Run{Start: first + shift, Len: row - first})
		}
		row = end
	}
	return dst
}

// Pick adds those of the n cells from start on whose places, at, at+step..., are in keep.
func (b *Builder) Pick(start, n, at, step int, keep []Run) {
	last := at + (n-1)*step
	if step < 0 {
		for i := min(Search(keep, at), len(keep)-1); i >= 0 && keep[i].Start+keep[i].Len > last; i-- {
			lo := (max(at-(keep[i].Start+keep[i].Len-1), 0) - step - 1) / -step
			if hi := min((at-keep[i].Start)/-step+1, n); keep[i].Start <= at && lo < hi {
				b.Add(start+lo, hi-lo)
			}
		}
		return
	}
	for _, r := range keep[Search(keep, at):] {
		if r.Start > last {
			return
		}
		if step == 0 {
			b.Add(start, n)
			return
		}
		lo := (max(r.Start-at, 0) + step - 1) / step
		hi := min((r.Start+r.Len-at+step-1)/step, n)
		if lo < hi {
			b.Add(start+lo, hi-lo)
		}
	}
}

// PickIDs is [Builder.Pick] for places that are listed one by one, in ascending order.
func (b *Builder) PickIDs(start, n, at, step int, keep []uint32) {
	if step < 0 {
		for k := sort.Search(len(keep), func(k int) bool { return int(keep[k]) > at }) - 1; k >= 0 && int(keep[k]) > at+n*step; k-- {
			if back := at - int(keep[k]); back%step == 0 {
				b.Add(start-back/step, 1)
			}
		}
		return
	}
	for i := 0; i < n; {
		place := at + i*step
		if len(keep) > 0 && int(keep[0]) < place {
			keep = keep[sort.Search(len(keep), func(k int) bool { return int(keep[k]) >= place }):]
		}
		switch {
		case len(keep) == 0 || step == 0 && int(keep[0]) != place:
			return
		case step == 0:
			b.Add(start, n)
			return
		case int(keep[0]) == place:
			b.Add(start+i, 1)
			i, keep = i+1, keep[1:]
		default:
			i += (int(keep[0]) - place + step - 1) / step
		}
	}
}
