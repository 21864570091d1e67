package scan

import (
	"slices"

	"github.com/zarrq/zarrq/reader/internal/plan"
)

// An AbsentSink has a shorter way with the rows whose operands, those given to [Task.Feed], come only from absent chunks.
type AbsentSink interface {
	Sink
	// ConsumeAbsent takes such rows, in place of Consume and out of the order of the others.
	// Each operand has one value in all of them. The window is not empty, and may be of any size.
	ConsumeAbsent(w Window) error
}

// firstCell is all that is read of an absent chunk.
var firstCell = Selection{{Len: 1}}

// followChunks reports whether operands depend on nothing but the values in aligned chunks.
func followChunks(operands []*plan.Operand) bool {
	return !slices.ContainsFunc(operands, func(o *plan.Operand) bool {
		if o.Formula != nil {
			return !followChunks(o.Formula.Inputs)
		}
		return o.Constant == nil && (o.Source == nil || !o.Source.Aligned)
	})
}

// absentCells returns the cells of sel in which operands depend only on absent chunks, and so have one value each.
func (t *Task) absentCells(operands []*plan.Operand, sel Selection) (Selection, error) {
	if !followChunks(operands) {
		return nil, nil
	}
	if err := t.prefetch(operands, sel); err != nil {
		return nil, err
	}
	arena := t.arena
	for i, part := range t.ByPiece(sel) {
		if !slices.ContainsFunc(t.sources, func(src *plan.Source) bool { return !t.Held(src)[i].Absent() }) {
			arena = append(arena, part...)
		}
	}
	return t.push(arena), nil
}

// testAbsent returns the cells of sel in which a term reads only absent chunks, and whether they pass.
func (t *Task) testAbsent(term *plan.Term, sel Selection) (absent Selection, pass bool, err error) {
	if absent, err = t.absentCells(term.Operands, sel); len(absent) == 0 {
		return nil, false, err
	}
	passed, err := t.testEach(term, Selection{{Start: absent[0].Start, Len: 1}})
	return absent, len(passed) > 0, err
}

// settleAbsent takes out of the candidates the absent chunks that one look decides, so that they are not cut into
// windows. open has the cells that reach the first term of the filter. sink may be nil.
func (t *Task) settleAbsent(sink AbsentSink, operands []*plan.Operand, open Selection) error {
	defer t.forget()
	if test := t.Scan.test; test != nil {
		first := test.first()
		if first == nil || !test.requiresFirst() {
			return nil
		}
		absent, pass, err := t.testAbsent(first.term, open)
		switch {
		case err != nil || len(absent) == 0:
			return err
		case !pass:
			t.Exclude(absent)
			return nil
		case first != test:
			return nil
		}
		open = absent
	}
	taken, err := t.giveAbsent(sink, operands, open)
	if len(taken) > 0 {
		t.Exclude(taken)
	}
	return err
}

// giveAbsent gives a sink, which may be nil, the cells of sel that it takes as absent, and returns them.
func (t *Task) giveAbsent(sink AbsentSink, operands []*plan.Operand, sel Selection) (Selection, error) {
	if sink == nil {
		return nil, nil
	}
	absent, err := t.absentCells(operands, sel)
	if len(absent) == 0 {
		return nil, err
	}
	return absent, sink.ConsumeAbsent(Window{t, absent})
}
