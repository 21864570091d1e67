package plan

import (
	"slices"

	"github.com/zarrq/zarrq/coords"
	"github.com/zarrq/zarrq/internal/expr"
	"github.com/zarrq/zarrq/internal/vec"
	"github.com/zarrq/zarrq/reader/internal/region"
	"github.com/zarrq/zarrq/reader/internal/runs"
)

// exactSites returns the sites at which a term is true, if it reads only what is known of them without a chunk.
func (b *binder) exactSites(l *Layout, t *expr.Term) (set coords.Set, ok bool) {
	s := l.sites
	var dims []string
	for _, v := range t.Operands() {
		for _, in := range v.Inputs() {
			if b.isArray(in) || b.foreignOf(in.Column) != nil || !s.replaces(b.storedDims(in)[0]) {
				return set, false
			}
			dims = append(dims, b.storedDims(in)[0])
		}
	}
	if s.along != nil && dims != nil {
		return b.passing(&Layout{Dims: []string{s.name}, Hull: region.Whole([]int64{s.order.len}), sites: s}, t)
	}
	// Regions may have very many cells, and each has a position along every dimension.
	if dims = slices.Compact(dims); len(dims) != 1 {
		return set, false
	}
	set, ok = b.passing(&Layout{Dims: dims, Hull: region.Whole([]int64{b.length(dims[0])})}, t)
	return s.maps[dims[0]].preimage(set, s.order.len), ok
}

// passing tests a term along a layout of one dimension. It leaves a term that fails to the rows, which may not reach the fault.
func (b *binder) passing(l *Layout, t *expr.Term) (set coords.Set, ok bool) {
	operands, values := make([]*Operand, len(t.Operands())), make([]vec.Vector, len(t.Operands()))
	for i, v := range t.Operands() {
		var err error
		if operands[i], err = b.operand(l, v); err != nil || operands[i].Axis == nil {
			return set, false
		}
	}
	var ranges []coords.Range
	for first, end := int64(0), l.Hull[0].Len(); first < end; first += WindowRows {
		n := min(end-first, WindowRows)
		bitmap := make([]byte, runs.BitmapSize(int(n)))
		var err error
		for i := 0; err == nil && i < len(operands); i++ {
			values[i], err = operands[i].Axis.At(coords.NewSet(coords.Range{Start: first, End: first + n}))
		}
		if err != nil || t.Test(bitmap, values) != nil {
			return set, false
		}
		ranges = append(ranges, setOf(bitmap, first, n).Ranges()...)
	}
	return coords.NewSet(ranges...), true
}
