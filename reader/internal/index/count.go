package index

import (
	"slices"

	"github.com/zarrq/zarrq/internal/vec"
	"github.com/zarrq/zarrq/internal/verdict"
	"github.com/zarrq/zarrq/pageindex"
	"github.com/zarrq/zarrq/reader/internal/plan"
	"github.com/zarrq/zarrq/reader/internal/scan"
)

// countedSource returns the array whose counts by value are all that the groups of a plan need, or nil.
func countedSource(p *plan.Plan) *plan.Source {
	g := p.Grouping
	if g == nil || !g.Spec(false).Summarizable() || slices.ContainsFunc(g.Inputs, func(o *plan.Operand) bool { return o.Source == nil }) {
		return nil
	}
	operands := slices.Clone(g.Inputs)
	for _, o := range g.Keys {
		if o.Axis == nil {
			operands = append(operands, o)
		} else if !g.ByDimensions() && p.Layout.Fastest(o.Axis.Dim) >= 0 {
			return nil // a chunk's cells with one value would lie in several groups
		}
	}
	if len(operands) == 0 && len(p.Terms) > 0 {
		operands = p.Terms[0].Operands
	}
	src := soleSource(operands...)
	if src == nil || !src.Aligned {
		return nil
	}
	// A function can tell the two zeros apart, and an index cannot.
	if src.Column.Decoder.Key.IsFloat() && slices.ContainsFunc(g.Keys, func(o *plan.Operand) bool { return o.Formula != nil }) {
		return nil
	}
	return src
}

// A counter counts cells by their values in a bitmap index. It is a scan.Counter.
type counter struct {
	source  *plan.Source
	checker *checker
	values  []vec.Vector // by segment
	// filter has the verdict of the plan's whole filter on each value, if that is on the array alone.
	filter *bitmapLookup
}

// newCounter returns nil unless a bitmap index can count the groups of a plan.
func (m *Matches) newCounter(p *plan.Plan, checkers checkers) *counter {
	src := countedSource(p)
	if src == nil || checkers[src.Column] == nil || checkers[src.Column].x.pages.Kind() != pageindex.Bitmap {
		return nil
	}
	c := &counter{source: src, checker: checkers[src.Column]}
	x := c.checker.x
	c.values, c.filter = make([]vec.Vector, len(x.shapes)), &bitmapLookup{x, make([][]verdict.Verdict, len(x.shapes))}
	for segment, shape := range x.shapes {
		if shape == nil {
			continue
		}
		if c.values[segment] = x.distinct(segment); c.filter != nil {
			if c.filter.verdicts[segment] = m.judgeValues(p.Residual, src, segment, c.values[segment].Len); c.filter.verdicts[segment] == nil {
				c.filter = nil
			}
		}
	}
	return c
}

// judgeValues returns the verdict of a condition, which may be nil, on each of
// the n values of a segment. It returns nil if the condition reads more than src.
func (m *Matches) judgeValues(c *plan.Condition, src *plan.Source, segment, n int) []verdict.Verdict {
	switch {
	case c == nil:
		return slices.Repeat([]verdict.Verdict{verdict.All}, n)
	case c.Term != nil:
		if l, ok := m.found[c.Term].(*bitmapLookup); ok && soleSource(c.Term.Operands...) == src {
			return l.verdicts[segment]
		}
	}
	var all []verdict.Verdict
	for i, child := range c.Children {
		verdicts := m.judgeValues(child, src, segment, n)
		if verdicts == nil {
			return nil
		} else if i == 0 {
			all = slices.Clone(verdicts)
		}
		for k, v := range verdicts {
			if c.Any {
				all[k] = max(all[k], v)
			} else {
				all[k] = min(all[k], v)
			}
		}
	}
	return all
}

func (c *counter) Filters() bool { return c.filter != nil }

// Count reads no bitmap for a chunk that has one value, or that w has all of, since the lookup has the counts.
func (c *counter) Count(w scan.Window, use func(scan.Window, *scan.Tally)) error {
	t := w.Task()
	parts, err := c.checker.currentParts(t, t.Locate(c.source, w.Cells(), nil), nil)
	if err != nil {
		return err
	}
	var windows []scan.Window
	pages, unread := make([][]pageindex.Page, len(parts)), make([][]pageindex.Page, len(parts))
	for _, cells := range w.ByPiece() {
		i := len(windows)
		if windows = append(windows, cells); parts[i] == nil {
			continue
		}
		var known bool
		if pages[i], known = c.passing(parts[i]); !known {
			parts[i] = nil
		} else if len(pages[i]) == 1 && pages[i][0].Rows == parts[i].Rows {
			pages[i][0].Rows = int64(cells.Len())
		} else if int64(cells.Len()) != parts[i].Rows {
			unread[i] = pages[i]
		}
	}
	ids, err := c.checker.readBitmaps(t, unread)
	for i := 0; err == nil && i < len(parts); i++ {
		if parts[i] == nil || len(ids[i]) != len(unread[i]) {
			continue
		}
		var tally scan.Tally
		var places []int
		for k, page := range pages[i] {
			n := page.Rows
			if sel := windows[i].Cells(); ids[i] != nil {
				n = countWithin(ids[i][k], sel, sel[0].Start/t.Span*t.Span)
			}
			if n > 0 {
				tally.Counts, places = append(tally.Counts, n), append(places, page.Value)
			}
		}
		if places != nil {
			tally.Values = c.values[parts[i].Segment].Take(vec.Heap, places)
			tally.Keys, err = groupKeys(windows[i], &tally.Values)
		}
		if err == nil {
			use(windows[i], &tally)
		}
	}
	return err
}

// passing returns the pages of a part that the counter's filter, if any, lets pass, unless one is in doubt.
func (c *counter) passing(part *pageindex.Part) (pages []pageindex.Page, known bool) {
	if pages = c.checker.x.pagesOf(nil, part); c.filter == nil {
		return pages, true
	}
	return c.filter.passing(part, pages)
}

// groupKeys returns the keys of the groups of some values in one piece, unless groups go by dimensions alone.
func groupKeys(w scan.Window, values *vec.Vector) (keys []vec.Vector, err error) {
	g := w.Task().Scan.Plan.Grouping
	for i := 0; i < len(g.Keys) && !g.ByDimensions(); i++ {
		if o := g.Keys[i]; o.Axis == nil {
			key, err := apply(values, o)
			if err != nil {
				return nil, err
			}
			keys = append(keys, key...)
		} else {
			one, err := w.Head(1).Values(o)
			if err != nil {
				return nil, err
			}
			keys = append(keys, repeated(&one, values.Len))
			one.Release()
		}
	}
	return keys, nil
}
