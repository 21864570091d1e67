package dense

import (
	"cmp"
	"slices"
	"sort"
	"sync"

	"github.com/zarrq/zarrq/coords"
	"github.com/zarrq/zarrq/internal/agg"
	"github.com/zarrq/zarrq/internal/vec"
	"github.com/zarrq/zarrq/reader/internal/plan"
	"github.com/zarrq/zarrq/reader/internal/region"
)

// A tile is a box of the space, with a slot for each of its groups.
type tile struct {
	sides []side // as the space's dims
	slots int

	// memory is made ready by the first task that has a row, so a tile that the filter leaves empty costs nothing.
	memory  *memory
	prepare sync.Once
	hasRows bool
	labels  func() ([]vec.Vector, error) // by key, then by code from the side's first

	// The goroutine that hands out the jobs owns the rest.
	running []*task // the tasks whose updates are not all applied
	scanned bool    // it has no more tasks
	emitted int
}

// memory holds the states of one tile after another.
type memory struct {
	slots  int
	states *agg.States
	lists  []agg.Lists
}

// A side is a tile's range of codes along one dimension.
type side struct {
	key           *keyDim
	first, extent int
	stride        int
	runs          []slotRun // ascending
}

// A slotRun gives len positions, from pos on, the codes from code on in steps of 0 or 1. They count from the side's first.
type slotRun struct {
	pos, len   int64
	code, step int
}

func (r *slotRun) at(pos int64) int { return r.code + int(pos-r.pos)*r.step }

func newTile(s *Space, spans []span) *tile {
	t := &tile{sides: make([]side, len(spans)), slots: 1}
	byStride := make([]*side, len(spans))
	for i, k := range s.dims {
		sd := &t.sides[i]
		if *sd = (side{key: k, first: spans[i].first, extent: spans[i].end - spans[i].first}); k.reversed {
			sd.first = k.count - spans[i].end
		}
		sd.findRuns(s.plan.Layout.Hull[k.dim])
		byStride[i] = sd
	}
	// Slots follow the cells of a chunk, so that a run of cells updates a run of states.
	speed := func(sd *side) int { return s.plan.Layout.Fastest(sd.key.dim) }
	slices.SortStableFunc(byStride, func(a, b *side) int { return cmp.Compare(speed(a), speed(b)) })
	for _, sd := range slices.Backward(byStride) {
		sd.stride, t.slots = t.slots, t.slots*sd.extent
	}
	t.labels = sync.OnceValues(func() ([]vec.Vector, error) { return t.findLabels(s.plan.Grouping) })
	return t
}

func (sd *side) findRuns(hull coords.Set) {
	runs, end := sd.key.runs, sd.first+sd.extent
	if runs == nil {
		runs = []codeRun{{len: sd.key.count, step: 1}}
	}
	for _, r := range runs {
		if r.code >= end || r.lastCode() < sd.first {
			continue
		}
		if r.step == 1 {
			skipped := max(sd.first-r.code, 0)
			r.rank, r.code, r.len = r.rank+skipped, r.code+skipped, min(r.len, end-r.code)-skipped
		}
		for _, positions := range plan.Ranked(hull, r.rank, r.rank+r.len).Ranges() {
			n := positions.End - positions.Start
			sd.runs = append(sd.runs, slotRun{positions.Start, n, r.code - sd.first, r.step})
			r.code += int(n) * r.step
		}
	}
}

// positions returns those whose keys lie in the side.
func (sd *side) positions() coords.Set {
	ranges := make([]coords.Range, len(sd.runs))
	for i, r := range sd.runs {
		ranges[i] = coords.Range{Start: r.pos, End: r.pos + r.len}
	}
	return coords.NewSet(ranges...)
}

// region returns the cells whose groups lie in the tile.
func (t *tile) region(l *plan.Layout) *region.Region {
	var parts []*region.Region
	for i := range t.sides {
		if sd := &t.sides[i]; sd.extent < sd.key.count {
			parts = append(parts, region.Along(sd.key.dim, l.Grid.Shape[sd.key.dim], sd.positions()))
		}
	}
	return region.And(parts...)
}

// search returns the first run that ends after pos.
func (sd *side) search(pos int64) int {
	return sort.Search(len(sd.runs), func(i int) bool { return sd.runs[i].pos+sd.runs[i].len > pos })
}

// each visits the parts of the runs that lie from lo up to hi.
func (sd *side) each(lo, hi int64, visit func(slotRun)) {
	for _, r := range sd.runs[sd.search(lo):] {
		if r.pos >= hi {
			break
		}
		from := max(r.pos, lo)
		visit(slotRun{from, min(r.pos+r.len, hi) - from, r.at(from), r.step})
	}
}

func (t *tile) findLabels(g *plan.Grouping) ([]vec.Vector, error) {
	labels := make([]vec.Vector, len(g.Keys))
	for _, sd := range t.sides {
		for i, key := range sd.key.keys {
			if sd.key.runs != nil {
				labels[key] = sd.key.labels[i].Slice(vec.Heap, sd.first, sd.extent)
				continue
			}
			v, row, err := g.Keys[key].Axis.Ranks(sd.first, sd.first+sd.extent)
			if err != nil {
				return nil, err
			}
			if labels[key] = v.Slice(vec.Heap, row, sd.extent); v.Kind.IsFloat() { // as in a hash table, the zeros are one key
				var keys vec.Keys
				keys.Set(&labels[key])
				labels[key] = keys.Vector(vec.Heap)
			}
		}
	}
	return labels, nil
}
