package zarrtest

func (a Array) objectShape() []int64 {
	if a.Shards != nil {
		return a.Shards
	}
	return a.Chunks
}

// ObjectSpan returns the first position and the full length, along dimension d, of
// stored object i: a shard if there are shards, and otherwise a chunk. Chunks must be set.
func (a Array) ObjectSpan(d int, i int64) (start, length int64) {
	if a.Lengths == nil || a.Lengths[d] == nil {
		return i * a.objectShape()[d], a.objectShape()[d]
	}
	for _, n := range a.Lengths[d][:i] {
		start += n
	}
	return start, a.Lengths[d][i]
}

// ChunkAt returns the index, along dimension d, of the chunks that hold a position. Chunks must be set.
func (a Array) ChunkAt(d int, pos int64) int64 {
	if a.Shards != nil {
		return pos / a.Chunks[d]
	}
	return a.objectAt(d, pos)
}

func (a Array) objectAt(d int, pos int64) (i int64) {
	if a.Lengths == nil || a.Lengths[d] == nil {
		return pos / a.objectShape()[d]
	}
	for ; pos >= a.Lengths[d][i]; i++ {
		pos -= a.Lengths[d][i]
	}
	return i
}

// objectCounts returns the shape of the grid of stored objects.
func (a Array) objectCounts() []int64 {
	counts := make([]int64, len(a.Shape))
	for d, n := range a.Shape {
		if n > 0 {
			counts[d] = a.objectAt(d, n-1) + 1
		}
	}
	return counts
}

// gridV3 returns the chunk_grid of the metadata.
func (a Array) gridV3() object {
	if a.Lengths == nil {
		return named("regular", object{"chunk_shape": a.objectShape()})
	}
	shapes := make([]any, len(a.Lengths))
	for d, lengths := range a.Lengths {
		if shapes[d] = lengths; lengths == nil {
			shapes[d] = a.objectShape()[d]
		}
	}
	return named("rectilinear", object{"kind": "inline", "chunk_shapes": shapes})
}
