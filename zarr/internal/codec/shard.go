package codec

import (
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/zarrq/zarrq/internal/byterange"
	"github.com/zarrq/zarrq/internal/jsonx"
	"github.com/zarrq/zarrq/internal/pool"
	"github.com/zarrq/zarrq/zarr/internal/dtype"
)

// A Shard is a grid of inner chunks and an index of where they are stored.
type Shard struct {
	// Inner decodes the inner chunks, which may be shards too.
	Inner *Pipeline
	// Counts is the shape of the grid along the array's axes, and Chunks its product.
	Counts []int
	Chunks int
	// Strides gives an inner chunk's slot in the index, from its place in the grid.
	Strides []int
	// IndexFirst is set if the index starts the shard. Otherwise it ends it.
	IndexFirst bool

	index *Pipeline
}

// An Index holds an offset and a length for each slot of a shard.
type Index []uint64

// Entry returns where an inner chunk lies within its shard. If it is absent, length is 0.
func (x Index) Entry(slot int) (offset, length int64) {
	if x[2*slot] == math.MaxUint64 {
		return 0, 0
	}
	return int64(x[2*slot]), int64(x[2*slot+1])
}

// IndexSize returns the length of the stored index.
func (s *Shard) IndexSize() int { return s.index.Stored.Max }

func (s *Shard) signature() string {
	return fmt.Sprintf("%v %v index(%s) %s", s.IndexFirst, s.Strides, s.index.Signature(), s.Inner.Signature())
}

// ParseIndex decodes and checks the stored index of a shard of the given
// length, which is -1 if it is unknown.
func (s *Shard) ParseIndex(stored []byte, size int64) (Index, error) {
	if len(stored) < s.IndexSize() {
		return nil, fmt.Errorf("the shard is shorter than its index of %d bytes", s.IndexSize())
	}
	decoded, owned, err := s.index.Decode(nil, stored)
	if err != nil {
		return nil, fmt.Errorf("shard index: %w", err)
	}
	index := make(Index, 2*s.Chunks)
	Transpose(pool.Bytes(index), decoded, s.index.Shape, s.index.Order, 8)
	Normalize(s.index.Type, pool.Bytes(index))
	pool.Put(owned)

	first, end := uint64(0), uint64(1<<62)
	if size >= 0 {
		end = uint64(size)
	}
	if s.IndexFirst {
		first = uint64(len(stored))
	} else {
		end -= min(end, uint64(len(stored)))
	}
	for slot := range s.Chunks {
		offset, length := index[2*slot], index[2*slot+1]
		switch {
		case offset&length == math.MaxUint64:
		case length == 0 || offset < first || offset > end || length > end-offset:
			return nil, fmt.Errorf("shard index: inner chunk %d, of %d bytes at %d, lies outside the shard's data: the shard is cut short or damaged", slot, length, offset)
		case s.Inner.Shard == nil:
			if err := s.Inner.CheckStored(int(min(length, math.MaxInt))); err != nil {
				return nil, fmt.Errorf("shard index: inner chunk %d: %w", slot, err)
			}
		}
	}
	return index, nil
}

// shard reads the configuration of a shard of the given shape, whose stored
// axis i is axes[i]. Axes may be nil.
func (b *builder) shard(env Env, config map[string]any, shape, axes []int, ranged bool) (*Shard, error) {
	stored, ok := jsonx.Ints(config["chunk_shape"])
	if !ok || len(stored) != len(shape) {
		return nil, fmt.Errorf("chunk_shape %s does not suit %d dimensions", jsonx.Show(config["chunk_shape"]), len(shape))
	}
	rank := len(shape)
	s := &Shard{Counts: make([]int, rank), Strides: make([]int, rank), Chunks: 1}
	inner, indexShape := make([]int, rank), make([]int, rank+1)
	indexShape[rank] = 2
	for i := rank - 1; i >= 0; i-- {
		axis := i
		if axes != nil {
			axis = axes[i]
		}
		if stored[i] <= 0 || int64(shape[axis])%stored[i] != 0 {
			return nil, fmt.Errorf("chunk_shape %v does not divide the shard's shape %v", stored, b.shape)
		}
		inner[axis] = int(stored[i])
		count := shape[axis] / inner[axis]
		if count > b.Limit/16/s.Chunks {
			return nil, fmt.Errorf("the index of a shard is %w of %d bytes", byterange.ErrTooLarge, b.Limit)
		}
		s.Counts[axis], s.Strides[axis], indexShape[i] = count, s.Chunks, count
		s.Chunks *= count
	}
	switch location := config["index_location"]; {
	case jsonx.String(location) == "start":
		s.IndexFirst = true
	case location != nil && jsonx.String(location) != "end":
		return nil, fmt.Errorf("%s is not an index_location", jsonx.Show(location))
	}

	specs, err := ParseV3(config["codecs"])
	if err != nil {
		return nil, err
	}
	if s.Inner, err = newBuilder(env, b.cell, inner, axes).buildV3(specs, ranged); err != nil {
		return nil, err
	}
	if specs, err = ParseV3(config["index_codecs"]); err == nil && len(specs) == 0 {
		err = errors.New("the list is missing or empty")
	} else if err == nil {
		s.index, err = newBuilder(env, dtype.Type{Kind: dtype.Uint, Size: 8}, indexShape, nil).buildV3(specs, false)
	}
	if err != nil {
		return nil, fmt.Errorf("index_codecs: %w", err)
	}
	if !s.index.Stored.Exact {
		return nil, errors.New("index_codecs must give a fixed length")
	}
	return s, nil
}

// extent bounds a shard that has no unused bytes.
func (s *Shard) extent() Extent {
	const most = math.MaxInt / 16
	n, ok := Product([]int{s.Chunks, s.Inner.Stored.Max}, most)
	if !ok {
		n = most
	}
	return Extent{Max: n + s.IndexSize()}
}

func (s *Shard) String() string { return "sharding_indexed(" + strings.Join(s.Inner.Names, ", ") + ")" }

func (b *builder) rangedShard(config map[string]any) (*Pipeline, error) {
	s, err := b.shard(b.Env, config, b.p.Shape, b.axes, true)
	if err != nil {
		return nil, fmt.Errorf(`codec "sharding_indexed": %w`, err)
	}
	b.p.Shard, b.p.Type, b.p.Stored = s, s.Inner.Type, s.extent()
	b.p.Names = append(b.p.Names, s.String())
	return b.p, nil
}
