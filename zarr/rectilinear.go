package zarr

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"sort"
	"sync"

	"github.com/zarrq/zarrq/internal/jsonx"
	"github.com/zarrq/zarrq/internal/lru"
	"github.com/zarrq/zarrq/zarr/internal/codec"
)

// A rectilinear is a chunk grid whose metadata lists the lengths along each axis.
type rectilinear struct {
	// declared has all the edges, also those beyond the shape. Their length is their sum.
	declared []Edges
	build    func(shape []int) (*codec.Pipeline, error)

	mu        sync.Mutex
	pipelines *lru.Cache[string, *codec.Pipeline] // by the shape of a stored object
}

const keptPipelines = 4096

func parseRectilinear(config map[string]any, rank int) (*rectilinear, error) {
	if kind := config["kind"]; jsonx.String(kind) != "inline" {
		return nil, fmt.Errorf("a rectilinear chunk grid of kind %s: %w", jsonx.Show(kind), errors.ErrUnsupported)
	}
	axes := jsonx.List(config["chunk_shapes"])
	if axes == nil || len(axes) != rank {
		return nil, fmt.Errorf("chunk_shapes %s does not suit %d dimensions", jsonx.Show(config["chunk_shapes"]), rank)
	}
	r := &rectilinear{declared: make([]Edges, rank), pipelines: lru.New[string, *codec.Pipeline](keptPipelines)}
	for axis, v := range axes {
		var err error
		if r.declared[axis], err = parseEdges(v); err != nil {
			return nil, fmt.Errorf("chunk_shapes, dimension %d: %w", axis, err)
		}
	}
	return r, nil
}

// parseEdges reads one length for all chunks, or a list of lengths and of [length, count].
func parseEdges(v any) (Edges, error) {
	items := jsonx.List(v)
	if items == nil {
		items = []any{[]any{v, fmt.Sprint(int64(maxCells))}}
	}
	e, chunks := Edges{last: edgeRun{size: 1}}, int64(0)
	for _, item := range items {
		if jsonx.List(item) == nil {
			item = []any{item, "1"}
		}
		pair, ok := jsonx.Ints(item)
		if !ok || len(pair) != 2 || pair[0] < 1 || pair[1] < 1 {
			return e, fmt.Errorf("%s is not a positive length and count", jsonx.Show(item))
		}
		size := pair[0]
		if size > min(maxCells, math.MaxInt) {
			return e, fmt.Errorf("a length of %d is %w of %d cells", size, ErrTooLarge, int64(maxCells))
		}
		if e.length >= maxCells { // no shape reaches this far
			continue
		}
		if size != e.last.size {
			if chunks > 0 {
				e.before = append(e.before, e.last)
			}
			e.last = edgeRun{chunks, e.length, size}
		}
		count := min(pair[1], (maxCells-e.length-1)/size+1)
		chunks, e.length = chunks+count, e.length+count*size
	}
	return e, nil
}

// upTo returns the edges of the chunks that hold the first positions.
func (e Edges) upTo(length int64) Edges {
	if n := sort.Search(len(e.before), func(k int) bool { return e.before[k].start >= length }); !e.Regular() && e.last.start >= length {
		n = max(n-1, 0)
		e.before, e.last = e.before[:n], e.before[n]
	}
	e.length = length
	return e
}

// pipeline returns what decodes the stored objects of a shape.
func (r *rectilinear) pipeline(shape []int) (*codec.Pipeline, error) {
	key := fmt.Sprint(shape)
	r.mu.Lock()
	defer r.mu.Unlock()
	if p, ok := r.pipelines.Get(key); ok {
		return p, nil
	}
	p, err := r.build(shape)
	if err == nil {
		r.pipelines.Put(key, p, 1)
	}
	return p, err
}

// fitGrid sets the edges of a rectilinear array from its shape, and its pipelines to those of its largest object.
func (a *Array) fitGrid() (err error) {
	rank := len(a.shape)
	edges, longest, divisors := make([]Edges, rank), make([]int, rank), make([]int, rank)
	for axis, declared := range a.grid.declared {
		if declared.length < a.shape[axis] {
			return fmt.Errorf("the chunks of dimension %d cover %d of its %d positions", axis, declared.length, a.shape[axis])
		}
		edges[axis] = declared.upTo(a.shape[axis])
		longest[axis], divisors[axis] = int(edges[axis].longest()), int(edges[axis].divisor())
	}
	if a.outer, err = a.grid.pipeline(longest); err != nil {
		return err
	}
	a.inner, a.irregular = a.outer.Innermost(), nil
	if slices.ContainsFunc(edges, func(e Edges) bool { return !e.Regular() }) {
		a.irregular = edges
	}
	if a.outer.Shard != nil {
		for axis, n := range a.outer.Shard.Inner.Shape {
			if divisors[axis]%n != 0 {
				return fmt.Errorf("a chunk's length of %d does not divide that of each shard along dimension %d", n, axis)
			}
		}
	}
	return nil
}

// at returns the array with the pipelines of the object that holds a chunk.
func (a *Array) at(index []int64) (*Array, error) {
	shape := make([]int, len(index))
	for axis, chunk := range index {
		object, _ := a.objectOf(axis, chunk)
		shape[axis] = int(a.irregular[axis].runOf(object).size)
	}
	if slices.Equal(shape, a.outer.Shape) {
		return a, nil
	}
	p, err := a.grid.pipeline(shape)
	if err != nil {
		return nil, a.fail(fmt.Errorf("chunk %v: %w", index, err))
	}
	sized := *a
	if sized.outer = p; p.Shard == nil {
		sized.inner, sized.padded = p, a.inner
	}
	return &sized, nil
}

// addressed returns the pipeline in whose shape callers count cells.
func (a *Array) addressed() *codec.Pipeline {
	if a.padded != nil {
		return a.padded
	}
	return a.inner
}

// unpad turns runs of the largest chunk's shape into runs of this smaller one,
// and leaves out what lies beyond it. Packed has the places of those cells among all that were asked for.
func (a *Array) unpad(cells []Run) (stored, packed []Run) {
	large, small := a.padded.Shape, a.inner.Shape
	// A row spans the last axis that is shorter and all after it.
	axis, block := len(large)-1, 1
	for ; large[axis] == small[axis]; axis-- {
		block *= large[axis]
	}
	wide, narrow, done := large[axis]*block, small[axis]*block, 0
	for _, run := range cells {
		for at, end := run.Start, run.Start+run.Len; at < end; {
			column := at % wide
			n := min(end-at, wide-column)
			start, inside := column, column < narrow
			for i, row, stride := axis-1, at/wide, narrow; inside && i >= 0; i-- {
				start, inside = start+row%large[i]*stride, row%large[i] < small[i]
				row, stride = row/large[i], stride*small[i]
			}
			if inside {
				held := min(n, narrow-column)
				stored, packed = appendRun(stored, start, held), appendRun(packed, done, held)
			}
			at, done = at+n, done+n
		}
	}
	return stored, packed
}

// appendRun joins a run to the last if they touch.
func appendRun(runs []Run, start, n int) []Run {
	if i := len(runs) - 1; i >= 0 && runs[i].Start+runs[i].Len == start {
		runs[i].Len += n
		return runs
	}
	return append(runs, Run{start, n})
}

// readPadded has read fill dst, which has width items for each cell, from a chunk
// that is smaller than the largest. The runs are from [Array.unpad], and the cells that they leave out are zero.
func readPadded[T any](c *Chunk, dst []T, width int, stored, packed []Run, read func(*Chunk, []T, []Run) error) error {
	n := 0
	for _, run := range stored {
		n += run.Len * width
	}
	if n > 0 {
		if err := read(c, dst[:n], stored); err != nil {
			return err
		}
	}
	for _, run := range slices.Backward(packed) {
		from, length := run.Start*width, run.Len*width
		if n -= length; n != from {
			copy(dst[from:], dst[n:n+length])
		}
		clear(dst[from+length:])
		dst = dst[:from]
	}
	clear(dst)
	return nil
}
