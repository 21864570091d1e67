package scan

import (
	"cmp"
	"slices"

	"github.com/zarrq/zarrq/internal/pool"
	"github.com/zarrq/zarrq/internal/vec"
	"github.com/zarrq/zarrq/reader/internal/plan"
	"github.com/zarrq/zarrq/reader/internal/region"
	"github.com/zarrq/zarrq/reader/internal/runs"
)

// A predicate is a plan's condition as a scan runs it: the AND of children or, if any is set, their OR, or else a leaf.
type predicate struct {
	any      bool
	children []*predicate

	// A leaf has a pruner, a term to test on the rows that are left open, or both.
	pruner Pruner
	term   *plan.Term
	retest bool

	cost int64
}

// stage splits what the axes leave of the filter into pruning and testing.
func (s *Scan) stage() {
	rest := s.Plan.Residual
	leaves := make(map[*plan.Term]*predicate, len(s.Plan.Terms))
	prunes := false
	for _, t := range s.Plan.Terms {
		leaves[t] = s.leaf(t)
		prunes = prunes || leaves[t].pruner != nil
	}
	if prunes {
		s.prune = compile(rest, leaves)
		rest = rest.Without(func(c *plan.Condition) bool {
			return !slices.ContainsFunc(c.Terms(nil), func(t *plan.Term) bool { return !t.Layout.Projected })
		})
	}
	s.test = compile(rest, leaves)
}

// leaf returns the predicate of a term. It costs the size of its grid, and a little more without an index or if it reads chunks.
func (s *Scan) leaf(t *plan.Term) *predicate {
	p := &predicate{term: t, cost: region.Mul(t.Layout.Grid.Shape...)}
	readsChunks := slices.ContainsFunc(t.Leaves, func(leaf plan.Leaf) bool { return leaf.Operand.Source != nil })
	if p.pruner, p.retest = s.indexes.Pruner(t); readsChunks {
		p.cost = region.Add(p.cost, 1)
	}
	if p.pruner == nil && readsChunks {
		p.cost = region.Add(p.cost, 1)
	}
	if t.Layout.Projected {
		return &predicate{pruner: &maskPruner{p}, cost: p.cost}
	}
	return p
}

// compile returns the predicate of c, which may be nil, with what is cheap first.
func compile(c *plan.Condition, leaves map[*plan.Term]*predicate) *predicate {
	switch {
	case c == nil:
		return nil
	case c.Region != nil:
		return &predicate{pruner: axisPruner{c.Region}}
	case c.Term != nil:
		return leaves[c.Term]
	}
	p := &predicate{any: c.Any}
	for _, child := range c.Children {
		p.children = append(p.children, compile(child, leaves))
	}
	slices.SortStableFunc(p.children, func(a, b *predicate) int { return cmp.Compare(a.cost, b.cost) })
	p.cost = p.children[len(p.children)-1].cost
	return p
}

// first returns the leaf with a term that every row reaches, if there is one. p may be nil.
func (p *predicate) first() *predicate {
	switch {
	case p == nil || p.term != nil:
		return p
	case p.children != nil:
		return p.children[0].first()
	}
	return nil
}

// requiresFirst reports whether a row that fails the first leaf fails p.
func (p *predicate) requiresFirst() bool {
	return p.children == nil || !p.any && p.children[0].requiresFirst()
}

// A certainty says what becomes of rows that only their values can decide.
type certainty uint8

const (
	exactly  certainty = iota // they are read and tested
	possibly                  // they are kept
	surely                    // they are dropped
)

// filter returns the cells of sel that satisfy p. Each part of p sees only the cells that are still undecided.
func (t *Task) filter(p *predicate, sel Selection, how certainty) (Selection, error) {
	mark := len(t.arena)
	switch {
	case len(sel) == 0:
		return nil, nil
	case p.children == nil:
		return t.filterLeaf(p, sel, how)
	}
	var passed Selection
	for _, child := range p.children {
		open := sel
		if len(passed) > 0 {
			open = t.push(runs.Subtract(t.arena, sel, passed))
		}
		hits, err := t.filter(child, open, how)
		switch {
		case err != nil:
			return nil, err
		case p.any:
			passed = t.keep(mark, t.push(runs.Union(t.arena, passed, hits)))
		default:
			sel = t.keep(mark, hits)
		}
	}
	if p.any {
		return passed, nil
	}
	return sel, nil
}

func (t *Task) filterLeaf(p *predicate, sel Selection, how certainty) (Selection, error) {
	pass, open, err := t.consult(p, sel, how)
	if err != nil || how == surely || len(open) == 0 {
		return pass, err
	}
	if how == exactly {
		if open, err = t.testRows(p.term, open); err != nil {
			return nil, err
		}
	}
	if len(pass) == 0 {
		return open, nil
	}
	return t.push(runs.Union(t.arena, pass, open)), nil
}

// consult splits off from sel the cells that a leaf's pruner shows to pass, and those that are still open.
func (t *Task) consult(p *predicate, sel Selection, how certainty) (pass, open Selection, err error) {
	if p.pruner == nil || len(sel) == 0 {
		return nil, sel, nil
	}
	passed, undecided := runs.Start(t.pass[:0]), runs.Start(t.may[:0])
	if p.retest && how != surely {
		err = p.pruner.Prune(t, sel, &undecided, &undecided)
	} else {
		err = p.pruner.Prune(t, sel, &passed, &undecided)
	}
	t.pass, t.may = passed.All(), undecided.All()
	return t.push(append(t.arena, t.pass...)), t.push(append(t.arena, t.may...)), err
}

// testRows reads a term's columns for sel, and returns the cells that pass. Where their chunks are absent it tests once.
func (t *Task) testRows(term *plan.Term, sel Selection) (Selection, error) {
	if err := t.prefetch(term.Operands, sel); err != nil {
		return nil, err
	}
	absent, pass, err := t.testAbsent(term, sel)
	switch {
	case err != nil:
		return nil, err
	case len(absent) == len(sel) && pass:
		return sel, nil
	case len(absent) == len(sel):
		return nil, nil
	case len(absent) == 0 || pass && 2*runs.Count(absent) < runs.Count(sel): // the values of all may be wanted again
		return t.testEach(term, sel)
	}
	passed, err := t.testEach(term, t.push(runs.Subtract(t.arena, sel, absent)))
	if err != nil || !pass {
		return passed, err
	}
	return t.push(runs.Union(t.arena, passed, absent)), nil
}

func (t *Task) testEach(term *plan.Term, sel Selection) (_ Selection, err error) {
	bitmap := pool.Get(runs.BitmapSize(runs.Count(sel)))
	defer pool.Put(bitmap)
	var room [2]vec.Vector
	operands := room[:len(term.Operands)]
	defer vec.ReleaseAll(operands)
	if src := term.Operands[0].Source; src != nil && term.Test.Packing() != nil {
		if operands[0], err = t.view(src, sel); err == nil { // packed values are tested as they are stored
			err = term.Test.TestStored(bitmap, operands[0])
		}
	} else {
		for i := 0; err == nil && i < len(operands); i++ {
			operands[i], err = t.values(term.Operands[i], sel, true)
		}
		if err == nil {
			err = term.Test.Test(bitmap, operands)
		}
	}
	if err != nil {
		return nil, err
	}
	return t.push(runs.Refine(t.arena, sel, bitmap)), nil
}
