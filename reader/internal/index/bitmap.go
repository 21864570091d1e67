package index

import (
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow/bitutil"

	"github.com/zarrq/zarrq/internal/lru"
	"github.com/zarrq/zarrq/internal/vec"
	"github.com/zarrq/zarrq/internal/verdict"
	"github.com/zarrq/zarrq/pageindex"
	"github.com/zarrq/zarrq/reader/internal/budget"
	"github.com/zarrq/zarrq/reader/internal/diag"
	"github.com/zarrq/zarrq/reader/internal/plan"
	"github.com/zarrq/zarrq/reader/internal/runs"
	"github.com/zarrq/zarrq/reader/internal/scan"
)

// A bitmapLookup is the verdict of a term on each distinct value of a bitmap index.
type bitmapLookup struct {
	index *columnIndex
	// verdicts goes by segment, and then by value. It is Some for a value that stands for several, on which the term differs.
	verdicts [][]verdict.Verdict
}

// distinct returns the values of a segment of a bitmap index.
func (x *columnIndex) distinct(segment int) vec.Vector {
	values, v := x.pages.Distinct(segment), vec.Vector{Kind: x.col.Decoder.Key, Mem: vec.Heap}
	v.Append(values, 0, values.Len())
	return v
}

// testValues runs t on each distinct value. It returns nil if that overflows, which it may do for no row of the query.
func testValues(x *columnIndex, t *plan.Term) lookup {
	l := &bitmapLookup{x, make([][]verdict.Verdict, len(x.shapes))}
	for segment, shape := range x.shapes {
		if shape == nil {
			continue
		}
		values := x.distinct(segment)
		verdicts := make([]verdict.Verdict, values.Len)
		for round, v := range []vec.Vector{values, twins(&values, x.col.MayHoldNaN())} {
			if v.Len == 0 {
				break
			}
			passed := make([]byte, runs.BitmapSize(v.Len))
			if operands, err := apply(&v, t.Operands...); err != nil || t.Test.Test(passed, operands) != nil {
				return nil
			}
			for i := range verdicts {
				found := verdict.None
				if bitutil.BitIsSet(passed, i) {
					found = verdict.All
				}
				if round > 0 && found != verdicts[i] {
					found = verdict.Some
				}
				verdicts[i] = found
			}
		}
		l.verdicts[segment] = verdicts
	}
	return l
}

// twins returns floats with those in their place that an index does not tell
// from them, and a function such as atan2 may: -0 for 0, and NaN for null. For other kinds it is empty.
func twins(values *vec.Vector, nan bool) (v vec.Vector) {
	switch values.Kind {
	case vec.Float32:
		return twinFloats[float32](values, nan)
	case vec.Float64:
		return twinFloats[float64](values, nan)
	}
	return v
}

func twinFloats[T float32 | float64](values *vec.Vector, nan bool) vec.Vector {
	v := values.Slice(vec.Heap, 0, values.Len)
	for i, x := range vec.Values[T](values) {
		if values.IsNull(i) {
			vec.Values[T](&v)[i] = T(math.NaN())
		} else if x == 0 {
			vec.Values[T](&v)[i] = T(math.Copysign(0, -1))
		}
	}
	if nan {
		v.Valid = nil
	}
	return v
}

// judge returns the verdict on each page of a part.
func (l *bitmapLookup) judge(part *pageindex.Part) func(pageindex.Page) verdict.Verdict {
	verdicts := l.verdicts[part.Segment]
	return func(page pageindex.Page) verdict.Verdict { return verdicts[page.Value] }
}

// passing keeps those of the pages of a part whose cells pass. They are not known if a page is in doubt.
func (l *bitmapLookup) passing(part *pageindex.Part, pages []pageindex.Page) (_ []pageindex.Page, known bool) {
	judge := l.judge(part)
	if slices.ContainsFunc(pages, func(page pageindex.Page) bool { return judge(page) == verdict.Some }) {
		return nil, false
	}
	return slices.DeleteFunc(pages, func(page pageindex.Page) bool { return judge(page) == verdict.None }), true
}

func (l *bitmapLookup) count() (none, some, all int) {
	var counts [verdict.All + 1]int
	var pages []pageindex.Page
	for part := range l.index.pages.Parts {
		if l.index.shapes[part.Segment] != nil {
			pages = l.index.pages.Pages(pages[:0], part)
			counts[joined(pages, l.judge(&part))]++
		}
	}
	return counts[verdict.None], counts[verdict.Some], counts[verdict.All]
}

// joined returns the verdict on the cells of several pages together.
func joined(pages []pageindex.Page, judge func(pageindex.Page) verdict.Verdict) (all verdict.Verdict) {
	for i, page := range pages {
		v := judge(page)
		if i > 0 && v != all {
			return verdict.Some
		}
		all = v
	}
	return all
}

func (l *bitmapLookup) isWeak() bool { return false }

func (l *bitmapLookup) pruner(s *scan.Scan, src *plan.Source, c *checker) scan.Pruner {
	// At worst every other cell of each running task starts a range.
	const taskCells = 1 << 20
	room := int64(s.Options.Workers) * int64(max(src.Column.Grid.Cells, taskCells)) * rangeBytes
	room = min(room, s.Budget.Limit().Share(budget.IndexMatches)/int64(len(s.Plan.Terms)))
	s.Budget.Reserve(room)
	return &bitmapPruner{l, src, c, lru.New[string, *matchedCells](room)}
}

const rangeBytes = 8

// A bitmapPruner finds the very cells that pass a term. It reads the bitmaps of a chunk only if some of its values pass and others fail.
type bitmapPruner struct {
	lookup  *bitmapLookup
	source  *plan.Source
	checker *checker
	// recent has the cells of the last few chunks, by key, since each window of a task asks again.
	recent *lru.Cache[string, *matchedCells]
}

func (p *bitmapPruner) Prune(t *scan.Task, sel scan.Selection, pass, open *runs.Builder) error {
	parts, err := p.checker.currentParts(t, t.Locate(p.source, sel, nil), nil)
	if err != nil {
		return err
	}
	chunks, wanted := make([]*matchedCells, len(parts)), make([][]pageindex.Page, len(parts))
	for i, part := range parts {
		if part == nil {
			continue
		}
		if chunks[i], _ = p.recent.Get(string(part.Key)); chunks[i] != nil {
			continue
		}
		pages := p.lookup.index.pagesOf(nil, part)
		switch passing, known := p.lookup.passing(part, pages); {
		case !known:
		case len(passing) == 0:
			chunks[i] = new(matchedCells)
		case len(passing) == len(pages):
			chunks[i] = &matchedCells{ranges: everyCell}
		default:
			wanted[i] = passing
		}
	}
	ids, err := p.checker.readBitmaps(t, wanted)
	if err != nil {
		return err
	}
	for i, lists := range ids {
		if lists != nil {
			chunks[i] = &matchedCells{ranges: unite(lists)}
			p.recent.Put(string(parts[i].Key), chunks[i], rangeBytes*int64(cap(chunks[i].ranges)))
		}
	}
	pruneCells(t, p.source, sel, chunks, pass, open)
	return nil
}

// readBitmaps returns the ids of some pages of each of some chunks, or nil for a chunk with
// none. Once the index has failed it warns, and returns nil for all, so that they are scanned.
func (c *checker) readBitmaps(t *scan.Task, chunks [][]pageindex.Page) ([][][]pageindex.Range, error) {
	found, all := make([][][]pageindex.Range, len(chunks)), slices.Concat(chunks...)
	if len(all) == 0 || c.broken.Load() {
		return found, nil
	}
	var ids [][]pageindex.Range
	if err := t.Wait(func() (err error) {
		ids, err = c.x.pages.IDs(t.Scan.Context(), all)
		return err
	}); err != nil {
		if t.Scan.Err() == nil && !c.broken.Swap(true) {
			c.warnings.Addf(diag.IndexUnused, "the bitmaps of %q are not used: %v", c.x.col.Name, withRemedy(err))
		}
		return found, t.Scan.Err()
	}
	for i, pages := range chunks {
		if len(pages) > 0 {
			found[i], ids = ids[:len(pages)], ids[len(pages):]
		}
	}
	return found, nil
}
