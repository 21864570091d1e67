package expr

import (
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow/bitutil"

	"github.com/zarrq/zarrq/coords"
	"github.com/zarrq/zarrq/internal/expr/match"
	"github.com/zarrq/zarrq/internal/valueset"
	"github.com/zarrq/zarrq/internal/vec"
)

// maxScanned bounds the test of an axis value by value. Only a dimension with no stored coordinate can be longer.
const maxScanned = 1 << 31

// resolve works out the positions of a term on one dimension as it is stored.
func (t *Term) resolve() (err error) {
	c := t.column
	if t.positions, err = c.find(t.test, coords.NewSet(coords.Range{End: c.Axis.Len()})); err != nil {
		return err
	}
	t.dim, t.onAxis = c.Name, true
	// A value does not tell its position if there are ties, so such a term tests the position alone.
	if t.positional = usesPositions(t.test); t.positional {
		x := c.derive(ofPositions, 0)
		var spans []valueset.Span
		for _, r := range t.positions.Ranges() {
			spans = append(spans, valueset.Span{Lo: x.domain.IntKey(r.Start), Hi: x.domain.IntKey(r.End)})
		}
		t.test = x.within(false, spans...)
	}
	return nil
}

// find returns the positions among some for which p is true.
func (c *boundColumn) find(p predicate, among coords.Set) (coords.Set, error) {
	sorted := c.Axis.Order() != coords.Unsorted
	switch p := p.(type) {
	case *junction:
		var found []coords.Range
		for _, m := range p.members {
			set, err := c.find(m, among)
			if err != nil {
				return set, err
			}
			if p.op == OpAnd {
				among = set
			} else {
				found = append(found, set.Ranges()...)
			}
		}
		if p.op == OpAnd {
			return among, nil
		}
		return coords.NewSet(found...), nil
	case *membership:
		if p.subject.kind != ofPart {
			set, err := p.search()
			return set.Intersect(among), err
		}
		if sorted {
			return c.sweep(among, newPartTable(p.subject, p.set).run)
		}
		set, err := c.scan(p, among)
		if p.set.Null {
			set = set.Union(c.Axis.Nulls().Intersect(among))
		}
		return set, err
	case *comparison:
		if sorted && p.left.kind == ofPart && p.right.kind == ofPart {
			return c.sweep(among, p.run)
		}
	}
	return c.scan(p, among)
}

// bounds turns a span into the bounds of a search. Text keeps its open end, as no text comes last before another.
func bounds(d valueset.Domain, s valueset.Span) (lo, hi coords.Bound) {
	if s.Lo != (valueset.Key{}) {
		lo.Value = d.Value(s.Lo)
	}
	if s.Hi != valueset.End() && d.Kind == vec.Text {
		hi = coords.Bound{Value: s.Hi.S, Open: true}
	} else if s.Hi != valueset.End() {
		hi.Value = d.Value(d.Prev(s.Hi))
	}
	return lo, hi
}

// search looks each range of the set up on the subject's axis.
func (m *membership) search() (coords.Set, error) {
	var found []coords.Range
	if m.set.Null {
		found = append(found, m.subject.axis.Nulls().Ranges()...)
	}
	for _, s := range m.set.Spans {
		set, err := m.subject.axis.Between(bounds(m.subject.domain, s))
		if err != nil {
			return set, err
		}
		found = append(found, set.Ranges()...)
	}
	return coords.NewSet(found...), nil
}

// extend adds a range that follows or precedes the last one, and joins the two if they touch.
func extend(ranges []coords.Range, r coords.Range) []coords.Range {
	switch last := len(ranges) - 1; {
	case last >= 0 && ranges[last].End == r.Start:
		ranges[last].End = r.End
	case last >= 0 && ranges[last].Start == r.End:
		ranges[last].Start = r.Start
	default:
		return append(ranges, r)
	}
	return ranges
}

// sweep jumps along a sorted axis of times, from one run with the same answer to the next.
func (c *boundColumn) sweep(among coords.Set, run func(int64) (bool, int64)) (coords.Set, error) {
	var found []coords.Range
	var err error
	one := []int64{0}
	boxed, descending := any(one), c.Axis.Order() == coords.Descending
	for _, r := range among.Ranges() {
		at := func(i int64) int64 {
			if descending {
				i = r.End - r.Start - 1 - i
			}
			if failed := c.Axis.CopyTo(boxed, r.Start+i); failed != nil {
				err = failed
			}
			return one[0]
		}
		before := len(found)
		sweep(r.End-r.Start, at, run, func(start, end int64) {
			if descending {
				found = extend(found, coords.Range{Start: r.End - end, End: r.End - start})
			} else {
				found = extend(found, coords.Range{Start: r.Start + start, End: r.Start + end})
			}
		})
		if descending {
			slices.Reverse(found[before:])
		}
	}
	return coords.NewSet(found...), err
}

// scan puts the values of the axis through the row test. It finds no null.
func (c *boundColumn) scan(p predicate, among coords.Set) (coords.Set, error) {
	if among.Len() > maxScanned {
		return coords.Set{}, fmt.Errorf("it would have to be tried at each of %d positions", among.Len())
	}
	var found []coords.Range
	bits := make([]byte, blockRows/8)
	for _, r := range among.Subtract(c.Axis.Nulls()).Ranges() {
		for start := r.Start; start < r.End; start += blockRows {
			n := int(min(blockRows, r.End-start))
			if err := c.testBlock(bits[:match.Size(n)], p, start, n); err != nil {
				return coords.Set{}, err
			}
			found = appendMatches(found, bits, start, n)
		}
	}
	return coords.NewSet(found...), nil
}

// appendMatches adds the positions whose bits are set, of n from start on.
func appendMatches(found []coords.Range, bits []byte, start int64, n int) []coords.Range {
	for i := range n {
		if bitutil.BitIsSet(bits, i) {
			found = extend(found, coords.Range{Start: start + int64(i), End: start + int64(i) + 1})
		}
	}
	return found
}

func (c *boundColumn) testBlock(dst []byte, p predicate, start int64, n int) error {
	values, err := c.value.readAxis(start, n)
	if err != nil {
		return err
	}
	defer values.Release()
	pair, ok := p.(*comparison)
	if !ok || !usesPositions(p) {
		p.test(dst, values, false)
		return nil
	}
	positions, err := c.positions.readAxis(start, n)
	if err != nil {
		return err
	}
	defer positions.Release()
	if pair.left.kind == ofPositions {
		pair.testPair(dst, positions, values)
	} else {
		pair.testPair(dst, values, positions)
	}
	return nil
}
