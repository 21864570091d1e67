package dense

import (
	"slices"

	"github.com/zarrq/zarrq/internal/agg"
	"github.com/zarrq/zarrq/internal/vec"
	"github.com/zarrq/zarrq/reader/internal/plan"
	"github.com/zarrq/zarrq/reader/internal/region"
)

const (
	// Where cuts cost nothing, a tile is within both of these: its states stay in the processor's cache, and leave early.
	preferredSlots, preferredBytes = 128 << 10, 8 << 20
	// leastTileBytes is what a tile may take, however small the budget.
	leastTileBytes = 1 << 20
	// Sorting the result costs about as much as sortPasses more readings of each chunk, and
	// sorting every value as listPasses. Since either bounds the readings, time grows no faster than the data.
	sortPasses, listPasses = 2, 16
)

// A Tiling says how a space is cut into tiles, each a range of keys along every dimension.
type Tiling struct {
	// Passes is how many tiles a chunk is read for, on average.
	Passes float64
	// InOrder says that the tiles, one after another, give the groups in the order of their keys.
	InOrder bool

	cutters         []cutter // as the space's dims
	lists           []int    // the inputs whose values are listed
	slotBytes, room int64
}

// A cutter cuts the keys along one dimension into ranges of at least want keys, where it can, and at most most.
type cutter struct {
	layout     *plan.Layout
	dim        *keyDim
	keys       span // those that are wanted
	want, most int
}

func (s *Space) cutter(i, want, most int) cutter {
	c := cutter{s.plan.Layout, s.dims[i], span{0, s.dims[i].count}, max(want, 1), max(most, 1)}
	if r := s.plan.FirstKeys; i == 0 && r.End > 0 {
		c.keys = span{int(r.Start), int(r.End)}
	}
	return c
}

// Parts returns the borders of ranges of the keys along the first key's dimension, which can be aggregated apart
// from each other. They lie between chunks where they can. It is empty if the ranges would not follow the order of the result.
func (s *Space) Parts() (borders []int64) {
	const mostParts = 1 << 14
	if len(s.dims) == 0 || s.interleaved || s.dims[0].count == 0 {
		return nil
	}
	k := s.dims[0]
	want, most := (k.count-1)/mostParts+1, (k.count-1)/listPasses+1
	if k.widest < k.count {
		most = max(most, k.widest)
	}
	c := s.cutter(0, want, most)
	for borders = append(borders, int64(c.keys.first)); c.keys.first < c.keys.end; borders = append(borders, int64(c.keys.first)) {
		c.keys.first = c.next(c.keys.first)
	}
	return borders
}

// Region returns the cells of the groups that the plan keeps.
func (s *Space) Region() *region.Region {
	if s.plan.FirstKeys.End == 0 {
		return region.All
	}
	spans := make([]span, len(s.dims))
	for i := range spans {
		spans[i] = s.cutter(i, 1, 1).keys
	}
	return newTile(s, spans).region(s.plan.Layout)
}

// next returns the end of the range that starts at first. It cuts between chunks where it can.
func (c cutter) next(first int) int {
	left := c.keys.end - first
	want, most := min(c.want, c.most, left), min(c.most, left)
	for n := want; n <= most; n++ {
		if n == left || c.dim.straddled(c.layout, first+n) == 0 {
			return first + n
		}
	}
	for n := want - 1; n > 0; n-- {
		if c.dim.straddled(c.layout, first+n) == 0 {
			return first + n
		}
	}
	ranges := (left + most - 1) / most
	return first + (left+ranges-1)/ranges
}

// passes returns how many ranges a chunk lies in, on average, as judged by the first cuts.
func (c cutter) passes() float64 {
	const judged = 256
	at, straddled := c.keys.first, 0
	for i := 0; i < judged && at < c.keys.end; i++ {
		if at = c.next(at); at < c.keys.end {
			straddled += c.dim.straddled(c.layout, at)
		}
	}
	if straddled == 0 {
		return 1
	}
	return 1 + float64(straddled)/max(float64(c.dim.chunks)*float64(at-c.keys.first)/float64(c.dim.count), 1)
}

// Tile returns the tiling within room that reads the chunks least often. If lists is set, it has room for the values of the
// holistic calls, and ok is false if there is no such tiling worth having. One that is not in order takes half of room.
func (s *Space) Tile(spec *agg.Spec, room int64, lists bool) (t Tiling, ok bool) {
	if t.slotBytes = spec.SlotBytes(); s.isFull(spec) { // rows are not counted
		t.slotBytes = max(t.slotBytes-vec.Int64.Bytes(), 1)
	}
	if len(s.dims) == 1 { // otherwise the keys of a tile are few beside its slots
		for _, o := range s.plan.Grouping.Keys {
			t.slotBytes += o.Type.Kind.Bytes()
		}
	}
	if lists {
		t.lists = spec.HolisticInputs()
	}
	for _, input := range t.lists {
		bytes, ok := spec.ListBytes(input, s.mostRows())
		if t.slotBytes += bytes; !ok || t.slotBytes > max(room/2, leastTileBytes) {
			return t, false
		}
	}
	inOrder, byChunks := t, t
	if inOrder.InOrder, inOrder.room, byChunks.room = !s.interleaved, room, room/2; s.interleaved {
		inOrder.room /= 2
	}
	preferred := int(min(preferredSlots, preferredBytes/t.slotBytes))
	inOrder.cut(s, func(slots int) (want, most []int) { return s.extentsInOrder(preferred, slots) })
	if t = inOrder; t.Passes > 1+sortPasses || !t.InOrder {
		if byChunks.cut(s, s.extentsOfChunks); byChunks.Passes+sortPasses < t.Passes || !t.InOrder && byChunks.Passes < t.Passes {
			t = byChunks
		}
	}
	return t, t.lists == nil || t.Passes <= listPasses
}

func (t *Tiling) cut(s *Space, extents func(slots int) (want, most []int)) {
	want, most := extents(int(max(max(t.room, leastTileBytes)/t.slotBytes, 1)))
	t.Passes = 1
	for i := range s.dims {
		c := s.cutter(i, want[i], most[i])
		t.cutters, t.Passes = append(t.cutters, c), t.Passes*c.passes()
	}
}

// extentsInOrder takes one key along the first dimensions, a range along the next, and all along the rest.
func (s *Space) extentsInOrder(preferred, slots int) (want, most []int) {
	want, most = make([]int, len(s.dims)), make([]int, len(s.dims))
	rest := 1
	for i := len(s.dims) - 1; i >= 0; i-- {
		count := max(s.dims[i].count, 1)
		if want[i], most[i] = count, count; i == 0 || count > slots/rest {
			want[i], most[i] = preferred/rest, slots/rest
			break
		}
		rest *= count
	}
	return want, most
}

// extentsOfChunks starts from the keys that one chunk spans, and grows or shrinks that to fit.
func (s *Space) extentsOfChunks(slots int) (want, most []int) {
	for _, k := range s.dims {
		most = append(most, max(k.widest, 1))
	}
	size := func() int64 {
		n := int64(1)
		for _, extent := range most {
			n = region.Mul(n, int64(extent))
		}
		return n
	}
	for i := range most {
		if over := size(); over > int64(slots) {
			most[i] = int(max(int64(slots)/max(over/int64(most[i]), 1), 1))
		}
	}
	for grown := true; grown; {
		grown = false
		for i, k := range slices.Backward(s.dims) {
			if larger := min(2*most[i], k.count); larger > most[i] && size()/int64(most[i])*int64(larger) <= int64(slots) {
				most[i], grown = larger, true
			}
		}
	}
	return most, most
}

// A span is the keys from first up to end along one dimension, in the order of the result.
type span struct{ first, end int }

// advance moves spans on to the next tile, or from nil to the first. It returns nil after the last.
func (t *Tiling) advance(spans []span) []span {
	if spans == nil {
		spans = make([]span, len(t.cutters))
		for i, c := range t.cutters {
			if c.dim.count == 0 {
				return nil
			}
			spans[i] = span{c.keys.first, c.next(c.keys.first)}
		}
		return spans
	}
	spans = slices.Clone(spans)
	for i, c := range slices.Backward(t.cutters) {
		if end := spans[i].end; end < c.keys.end {
			spans[i] = span{end, c.next(end)}
			return spans
		}
		spans[i] = span{c.keys.first, c.next(c.keys.first)}
	}
	return nil
}
