package op

import (
	"slices"

	"github.com/zarrq/zarrq/internal/vec"
	"github.com/zarrq/zarrq/reader/internal/budget"
	"github.com/zarrq/zarrq/reader/internal/plan"
	"github.com/zarrq/zarrq/reader/internal/scan"
	"github.com/zarrq/zarrq/reader/internal/spill"
)

// An Operator is one step of a query. It is used by one goroutine at a time.
type Operator interface {
	// Next returns a batch that the caller releases, which is not empty, or nil at the end.
	Next() (*vec.Batch, error)
	// Close stops the work and frees what is held, also by the operators before it.
	Close()
}

// New returns the chain that computes a scan's result. The plan's outputs say which columns of its batches are shown.
func New(s *scan.Scan) Operator {
	p := s.Plan
	switch {
	case p.Grouping != nil:
		return afterGroups(s, func(room int64) (Operator, error) { return aggregate(s, room) })
	case p.Order == nil:
		return newProject(s, keysOf(p.Columns), p.Limit)
	case p.Limit > 0 && topBytes(p) <= s.Budget.Room(budget.Groups):
		return &deferred{open: func() (Operator, error) { return top(s) }}
	}
	room := s.Budget.Room(budget.Sort)
	return limit(sorted(s, newProject(s, keysOf(p.Columns), 0), sortKeys(p.Order), room), p.Limit)
}

// afterGroups chains what follows an operator that gives the keys and calls of each group, in the order of the keys.
func afterGroups(s *scan.Scan, groups func(room int64) (Operator, error)) Operator {
	p, room := s.Plan, s.Budget.Room(budget.Groups)
	if p.Order != nil {
		room /= 2
	}
	var chain Operator = &deferred{open: func() (Operator, error) { return groups(room) }}
	if g := p.Grouping; g.Steps != nil || g.Having >= 0 {
		chain = &compute{input: chain, steps: g.Steps, keep: g.Having}
	}
	if p.Order != nil {
		chain = sorted(s, chain, sortKeys(p.Order), room)
	}
	return limit(chain, p.Limit)
}

func sortKeys(order []plan.SortKey) []spill.Key {
	keys := make([]spill.Key, len(order))
	for i, key := range order {
		keys[i] = spill.Key{Column: key.Column, Descending: key.Descending}
	}
	return keys
}

// firstKeys returns the order of the first n columns.
func firstKeys(n int) []spill.Key {
	keys := make([]spill.Key, n)
	for i := range keys {
		keys[i].Column = i
	}
	return keys
}

// Each passes every batch of an operator to use, releases it, and closes the operator.
func Each(input Operator, use func(*vec.Batch) error) error {
	defer input.Close()
	for {
		b, err := input.Next()
		if b == nil {
			return err
		}
		err = use(b)
		if b.Release(); err != nil {
			return err
		}
	}
}

// A deferred operator is made when its first batch is asked for, since making it is already work.
type deferred struct {
	open   func() (Operator, error)
	opened Operator
}

func (d *deferred) Next() (_ *vec.Batch, err error) {
	if open := d.open; open != nil {
		d.open = nil
		if d.opened, err = open(); err != nil {
			d.opened = nil
		}
	}
	if d.opened == nil {
		return nil, err
	}
	return d.opened.Next()
}

func (d *deferred) Close() {
	if d.opened != nil {
		d.opened.Close()
	}
	d.open, d.opened = nil, nil
}

// A sorter gives the rows of its input in order. Ties keep the order that they came in.
type sorter struct {
	input  Operator // nil once it is read
	sorter *spill.Sorter
}

func newSorter(s *scan.Scan, keys []spill.Key, room int64) *spill.Sorter {
	return spill.NewSorter(s.Context(), s.Budget, room, s.Options.TempDir, keys)
}

func sorted(s *scan.Scan, input Operator, keys []spill.Key, room int64) Operator {
	return &sorter{input, newSorter(s, keys, room)}
}

func (o *sorter) Next() (*vec.Batch, error) {
	if input := o.input; input != nil {
		o.input = nil
		if err := Each(input, o.sorter.Add); err != nil {
			return nil, err
		}
	}
	return o.sorter.Next()
}

func (o *sorter) Close() {
	if o.input != nil {
		o.input.Close()
	}
	o.sorter.Close()
}

// A limiter gives the first rows of its input.
type limiter struct {
	input Operator
	left  int64
}

// limit returns input itself if n is zero.
func limit(input Operator, n int64) Operator {
	if n == 0 {
		return input
	}
	return &limiter{input, n}
}

func (o *limiter) Next() (*vec.Batch, error) {
	if o.left == 0 {
		return nil, nil
	}
	b, err := o.input.Next()
	if b == nil {
		return nil, err
	}
	if int64(b.Len) > o.left {
		b = gathered(b, []vec.Segment{{Len: int(o.left), Step: 1}}, int(o.left))
	}
	o.left -= int64(b.Len)
	return b, nil
}

func (o *limiter) Close() { o.input.Close() }

// gathered returns n rows from the places of segs in b, which it releases.
func gathered(b *vec.Batch, segs []vec.Segment, n int) *vec.Batch {
	defer b.Release()
	out := &vec.Batch{Len: n, Columns: make([]vec.Vector, len(b.Columns))}
	for i := range b.Columns {
		out.Columns[i] = vec.New(vec.Scratch, b.Columns[i].Kind, n)
		vec.Gather(&out.Columns[i], &b.Columns[i], segs)
	}
	return out
}

// A compute operator adds a column for each step to the batches of its input, and
// keeps the rows for which the column keep is true, unless that is -1.
type compute struct {
	input Operator
	steps []plan.Step
	keep  int
}

func (o *compute) Next() (*vec.Batch, error) {
	for {
		b, err := o.input.Next()
		if b == nil {
			return nil, err
		}
		b.Columns = slices.Clip(b.Columns)
		for _, step := range o.steps {
			v, err := step.Program.Run(vec.Scratch, b.Len, plan.Pick(b.Columns, step.Inputs))
			if err != nil {
				b.Release()
				return nil, err
			}
			b.Columns = append(b.Columns, v)
		}
		if o.keep >= 0 {
			b = keepTrue(b, &b.Columns[o.keep])
		}
		if b.Len > 0 {
			return b, nil
		}
		b.Release()
	}
}

func (o *compute) Close() { o.input.Close() }

func keepTrue(b *vec.Batch, bools *vec.Vector) *vec.Batch {
	var segs []vec.Segment
	n := 0
	for row, x := range bools.Data[:b.Len] {
		if x == 0 || bools.IsNull(row) {
			continue
		}
		if last := len(segs) - 1; last >= 0 && segs[last].At+segs[last].Len == row {
			segs[last].Len++
		} else {
			segs = append(segs, vec.Segment{Row: n, Len: 1, At: row, Step: 1})
		}
		n++
	}
	if n == b.Len {
		return b
	}
	return gathered(b, segs, n)
}
