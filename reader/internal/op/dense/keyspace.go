package dense

import (
	"errors"
	"slices"

	"github.com/zarrq/zarrq/internal/agg"
	"github.com/zarrq/zarrq/internal/vec"
	"github.com/zarrq/zarrq/reader/internal/plan"
	"github.com/zarrq/zarrq/reader/internal/region"
)

const (
	// mostCodes bounds the distinct keys along one dimension that are kept in memory.
	mostCodes = 1 << 19
	// longRun is the number of consecutive cells of one group from which they are best reduced before they meet its state.
	longRun = 32
)

// A Space numbers the groups of a plan whose keys are all functions of one dimension each.
type Space struct {
	plan *plan.Plan
	// dims are in the order of their first keys, which is that of the result unless interleaved is set.
	dims        []*keyDim
	interleaved bool
	// fastest is the one of dims that changes most often within a chunk, or nil if none does.
	fastest *keyDim
	// reduces says that neighbouring cells tend to be in one group, and not each in its own.
	reduces bool
}

// A keyDim gives a code to each position of the hull along one dimension. Equal keys share one.
type keyDim struct {
	dim   int
	keys  []int // their places among the grouping's
	count int

	// If runs is nil, the code is the rank in the hull, and reversed says that the keys descend with it.
	// Otherwise the keys ascend with the codes, and labels and sizes have each code's keys and number of positions.
	runs     []codeRun
	reversed bool
	labels   []vec.Vector
	sizes    vec.Vector

	// chunks counts the chunks along it that the hull touches, and widest is the most codes that one of them spans.
	chunks, widest int
	// straddling has, if there are runs, how many chunks have codes on both sides of the start of each code.
	straddling []int32
}

// A codeRun gives len ranks, from rank on, the codes from code on in steps of 0 or 1.
type codeRun struct{ rank, len, code, step int }

func (r codeRun) lastCode() int { return r.code + (r.len-1)*r.step }

// NewSpace returns the space of a plan's groups, or nil if they are better hashed. It ends early with the error of stopped.
func NewSpace(p *plan.Plan, stopped func() error) (*Space, error) {
	g, l := p.Grouping, p.Layout
	if !g.ByDimensions() {
		return nil, nil
	}
	s := &Space{plan: p, reduces: true}
	for i, o := range g.Keys {
		at := slices.IndexFunc(s.dims, func(k *keyDim) bool { return k.dim == o.Axis.Dim })
		if at < 0 {
			at, s.dims = len(s.dims), append(s.dims, &keyDim{dim: o.Axis.Dim})
		}
		s.dims[at].keys, s.interleaved = append(s.dims[at].keys, i), s.interleaved || at < len(s.dims)-1
	}
	slots := int64(1)
	for _, k := range s.dims {
		// An overflow may lie at a position that no row has.
		if ok, err := k.number(p, stopped); errors.Is(err, agg.ErrOverflow) || !ok && err == nil {
			return nil, nil
		} else if err != nil {
			return nil, err
		}
		if slots = region.Mul(slots, int64(k.count)); l.Fastest(k.dim) >= 0 && (s.fastest == nil || k.dim > s.fastest.dim) {
			s.fastest = k
		}
	}
	// Scattered boxes have a hull with far more groups than they have cells.
	if slots == region.Overflow || slots > region.Add(region.Mul(p.Cells(), 4), 1<<16) {
		return nil, nil
	}
	if k := s.fastest; k != nil {
		stride := l.Grid.Stride[k.dim]
		s.reduces = stride >= longRun || stride == 1 && l.Grid.Chunk[k.dim] >= longRun && int64(k.changes())*longRun <= l.Hull[k.dim].Len()
	}
	return s, nil
}

// Spec returns the layout of the states that suits the space.
func (s *Space) Spec() *agg.Spec { return s.plan.Grouping.Spec(s.reduces) }

// Groups returns how many groups there can be.
func (s *Space) Groups() int64 {
	n := int64(1)
	for i := range s.dims {
		keys := s.cutter(i, 1, 1).keys
		n *= int64(keys.end - keys.first)
	}
	return n
}

// changes returns how often the code changes along the hull, plus one.
func (k *keyDim) changes() (n int) {
	if k.runs == nil {
		return k.count
	}
	for _, r := range k.runs {
		n += 1 + (r.len-1)*r.step
	}
	return n
}

// number sets the codes, and reports false if there are too many.
func (k *keyDim) number(p *plan.Plan, stopped func() error) (bool, error) {
	l, keys := p.Layout, plan.Pick(p.Grouping.Keys, k.keys)
	n := int(l.Hull[k.dim].Len())
	k.chunks = int(l.Grid.Touched(k.dim, l.Hull[k.dim]).Len())
	if first := keys[0].Axis; n == 0 || first.IsSorted() && !first.Plain.HasTies() && !slices.ContainsFunc(keys, (*plan.Operand).MayFail) {
		k.count, k.widest, k.reversed = n, int(min(l.Grid.Chunk[k.dim], int64(n))), n > 0 && first.Descends()
		return true, nil
	}
	// Codes are first given in order of appearance.
	const blockRows = 32 << 10
	tuples, block := agg.Counting.NewGroups(plan.Kinds(keys)), make([]vec.Keys, len(keys))
	var runs []codeRun
	var segs []vec.Segment
	for first := 0; first < n; first += blockRows {
		if err := stopped(); err != nil {
			return false, err
		}
		rows := min(blockRows, n-first)
		for i, o := range keys {
			v, row, err := o.Axis.Ranks(first, first+rows)
			if err != nil {
				return false, err
			}
			v = v.Slice(vec.Scratch, row, rows)
			block[i].Set(&v)
			v.Release()
		}
		if segs = tuples.Assign(segs[:0], block, rows); tuples.Len() > mostCodes {
			return false, nil
		}
		tuples.States.CountRows(segs)
		for _, seg := range segs {
			runs = appendCode(runs, seg.At, seg.Len)
		}
		if len(runs) > 4*mostCodes {
			return false, nil
		}
	}
	k.sortCodes(tuples, runs)
	k.findChunks(l)
	return true, nil
}

// appendCode gives the next n ranks one code.
func appendCode(runs []codeRun, code, n int) []codeRun {
	if len(runs) == 0 {
		return append(runs, codeRun{len: n, code: code})
	}
	switch last := &runs[len(runs)-1]; {
	case last.step == 0 && last.code == code:
		last.len += n
	case n == 1 && code == last.lastCode()+1 && (last.step == 1 || last.len == 1):
		last.len, last.step = last.len+1, 1
	default:
		return append(runs, codeRun{rank: last.rank + last.len, len: n, code: code})
	}
	return runs
}

// sortCodes sets the runs, labels and sizes, with the tuples numbered in ascending order.
func (k *keyDim) sortCodes(tuples *agg.Groups, runs []codeRun) {
	order := tuples.Order()
	codeOf := make([]int, len(order))
	for code, slot := range order {
		codeOf[slot] = code
	}
	for _, r := range runs {
		if r.step == 0 {
			k.runs = appendCode(k.runs, codeOf[r.code], r.len)
			continue
		}
		for _, code := range codeOf[r.code:][:r.len] {
			k.runs = appendCode(k.runs, code, 1)
		}
	}
	all := tuples.Batch(0, tuples.Len())
	defer all.Release()
	for i := range k.keys {
		k.labels = append(k.labels, all.Columns[i].Take(vec.Heap, order))
	}
	k.count, k.sizes = len(order), all.Columns[len(k.keys)].Take(vec.Heap, order)
}

// findChunks sets widest and straddling.
func (k *keyDim) findChunks(l *plan.Layout) {
	k.straddling = make([]int32, k.count+1)
	hull, runs := l.Hull[k.dim], k.runs
	for rank := 0; len(runs) > 0; {
		// The chunks that lie within one run of a single code straddle nothing, and may be very many.
		if r := runs[0]; r.step == 0 {
			rank = max(rank, l.Rank(k.dim, l.Grid.Start(k.dim, l.Grid.ChunkAt(k.dim, hull.At(int64(r.rank+r.len-1))))))
		}
		end := l.Rank(k.dim, l.Grid.Extent(k.dim, l.Grid.ChunkAt(k.dim, hull.At(int64(rank)))).End)
		least, greatest := k.count, 0
		for rank < end {
			r := runs[0]
			upTo := min(end, r.rank+r.len)
			least, greatest = min(least, r.code+(rank-r.rank)*r.step), max(greatest, r.code+(upTo-1-r.rank)*r.step)
			if rank = upTo; rank == r.rank+r.len {
				runs = runs[1:]
			}
		}
		k.widest = max(k.widest, greatest-least+1)
		k.straddling[least+1]++
		k.straddling[greatest+1]--
	}
	for code := range k.count {
		k.straddling[code+1] += k.straddling[code]
	}
}

// straddled returns how many chunks a cut before the nth key, in the order of the result, goes through.
func (k *keyDim) straddled(l *plan.Layout, n int) int {
	if k.runs != nil {
		return int(k.straddling[n])
	}
	if k.reversed {
		n = k.count - n
	}
	if hull := l.Hull[k.dim]; n > 0 && n < k.count && l.Grid.ChunkAt(k.dim, hull.At(int64(n-1))) == l.Grid.ChunkAt(k.dim, hull.At(int64(n))) {
		return 1
	}
	return 0
}

// unkeyed returns the number of positions of the hull along the dimensions without keys, multiplied.
func (s *Space) unkeyed() int64 {
	n := int64(1)
	for d, set := range s.plan.Layout.Hull {
		if !slices.ContainsFunc(s.dims, func(k *keyDim) bool { return k.dim == d }) {
			n = region.Mul(n, set.Len())
		}
	}
	return n
}

// mostRows returns at most how many rows a group has.
func (s *Space) mostRows() int64 {
	n := s.unkeyed()
	for _, k := range s.dims {
		if k.runs != nil {
			n = region.Mul(n, slices.Max(vec.Values[int64](&k.sizes)))
		}
	}
	return max(n, 1)
}
