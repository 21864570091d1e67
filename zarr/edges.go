package zarr

import (
	"cmp"
	"iter"
	"slices"
	"sort"
)

// Edges tells where one dimension is cut into chunks, or into shards. Its size
// follows that of the metadata, not the number of chunks, and each answer is a bisection.
type Edges struct {
	length int64
	before []edgeRun
	last   edgeRun // goes on for ever
}

// An edgeRun is neighbouring chunks of one length.
type edgeRun struct {
	first, start int64 // the index and the position of the first
	size         int64
}

// Count returns the number of chunks that hold a part of the dimension.
func (e Edges) Count() int64 {
	if e.length == 0 {
		return 0
	}
	return e.At(e.length-1) + 1
}

// Start returns the first position of chunk i. From i = Count() on it is the
// dimension's length, so chunk i holds the positions from Start(i) up to Start(i+1).
func (e Edges) Start(i int64) int64 {
	if i <= 0 || e.length == 0 {
		return 0
	}
	run := e.runOf(i)
	if i-run.first > (e.length-run.start)/run.size {
		return e.length
	}
	return run.start + (i-run.first)*run.size
}

// At returns the chunk that holds a position. One outside the dimension counts as its nearest end.
func (e Edges) At(position int64) int64 {
	if position = min(position, e.length-1); position <= 0 {
		return 0
	}
	run := e.last
	if position < run.start {
		run = e.before[sort.Search(len(e.before), func(k int) bool { return e.before[k].start > position })-1]
	}
	return run.first + (position-run.start)/run.size
}

// Lengths yields in order how many positions the chunks hold, each length with the number of neighbours
// that have it. It takes time in proportion to the metadata. The same length may come twice in a row.
func (e Edges) Lengths() iter.Seq2[int64, int64] {
	return func(yield func(length, count int64) bool) {
		for i := int64(0); e.Start(i) < e.length; {
			run, end := e.runOf(i), e.length
			if k := sort.Search(len(e.before), func(k int) bool { return e.before[k].first > i }); k < len(e.before) {
				end = e.before[k].start
			} else if i < e.last.first {
				end = e.last.start
			}
			left := min(end, e.length) - e.Start(i)
			length := min(run.size, left)
			if !yield(length, left/length) {
				return
			}
			i += left / length
		}
	}
}

// Regular reports whether all chunks have one length, but for what the last has beyond the dimension's end.
func (e Edges) Regular() bool { return len(e.before) == 0 }

func (e Edges) runOf(i int64) edgeRun {
	if i >= e.last.first {
		return e.last
	}
	return e.before[sort.Search(len(e.before), func(k int) bool { return e.before[k].first > i })-1]
}

// longest returns the greatest length of a chunk.
func (e Edges) longest() int64 {
	if e.Regular() {
		return e.last.size
	}
	return max(e.last.size, slices.MaxFunc(e.before, func(x, y edgeRun) int { return cmp.Compare(x.size, y.size) }).size)
}

// divisor returns the greatest common divisor of the chunks' lengths.
func (e Edges) divisor() int64 {
	d := e.last.size
	for _, run := range e.before {
		for n := run.size; n != 0; {
			d, n = n, d%n
		}
	}
	return d
}

// Regular reports whether the shapes of chunks and shards alone tell where each
// lies. Otherwise the grid is rectilinear: see [Array.ChunkEdges] and [Array.ShardEdges].
func (a *Array) Regular() bool { return a.irregular == nil }

// ChunkEdges returns for each dimension where the chunks of [Array.ChunkShape]
// lie. Within shards they are always regular.
func (a *Array) ChunkEdges() []Edges { return a.allEdges(a.chunkEdges) }

// ShardEdges returns for each dimension where the shards lie, or nil if [Array.ShardShape] does.
func (a *Array) ShardEdges() []Edges {
	if a.outer.Shard == nil {
		return nil
	}
	return a.allEdges(a.objectEdges)
}

func (a *Array) allEdges(along func(axis int) Edges) []Edges {
	all := make([]Edges, len(a.shape))
	for axis := range all {
		all[axis] = along(axis)
	}
	return all
}

func (a *Array) chunkEdges(axis int) Edges {
	if a.outer.Shard == nil {
		return a.objectEdges(axis)
	}
	return Edges{length: a.shape[axis], last: edgeRun{size: int64(a.inner.Shape[axis])}}
}

func (a *Array) objectEdges(axis int) Edges {
	if a.irregular != nil {
		return a.irregular[axis]
	}
	return Edges{length: a.shape[axis], last: edgeRun{size: int64(a.outer.Shape[axis])}}
}

// chunksAlong returns the length of the grid of innermost chunks.
func (a *Array) chunksAlong(axis int) int64 { return a.chunkEdges(axis).Count() }

// objectOf returns the place along an axis of the stored object that holds a
// chunk, and the chunk's place within that object.
func (a *Array) objectOf(axis int, chunk int64) (object, within int64) {
	if a.outer.Shard == nil {
		return chunk, 0
	}
	shards, n := a.objectEdges(axis), int64(a.inner.Shape[axis])
	object = shards.At(chunk * n)
	return object, chunk - shards.Start(object)/n
}
