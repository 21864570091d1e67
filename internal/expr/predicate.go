package expr

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strconv"
	"sync"

	"github.com/apache/arrow-go/v18/arrow/bitutil"

	"github.com/zarrq/zarrq/internal/expr/match"
	"github.com/zarrq/zarrq/internal/pool"
	"github.com/zarrq/zarrq/internal/valueset"
	"github.com/zarrq/zarrq/internal/vec"
)

// A predicate is a test of one column. Most are a single membership.
type predicate interface {
	// test sets bit i of dst, which has just enough bytes, to whether the
	// predicate is true for row i. The spare bits are arbitrary. stored says
	// that the values of a packed column are not unpacked.
	test(dst []byte, values vec.Vector, stored bool)
}

// A membership is true where its subject is in a set. That one set answers for axes, indexes and rows.
type membership struct {
	subject *subject
	set     valueset.Set
	// Row tests are compiled on first use, as most terms are merged away or resolved on an axis.
	matchers [2]struct {
		once sync.Once
		test match.Matcher
	}
}

func newMembership(x *subject, set valueset.Set) *membership {
	switch {
	case x.kind == ofPart:
		if times, ok := partAsTimes(x, set); ok {
			x, set = x.column.values, times
		}
	case x.kind == ofPositions:
		set.Null = false // a position is never null, even if its coordinate is
	}
	return &membership{subject: x, set: set}
}

func (m *membership) test(dst []byte, values vec.Vector, stored bool) {
	compiled := &m.matchers[match.Bit(stored)]
	compiled.once.Do(func() { compiled.test = m.compile(stored) })
	compiled.test(dst, values)
	match.DropNulls(dst, values.Valid)
	if m.set.Null {
		match.Invert(dst)
	}
}

// compile returns a test for the set or, if that has null, for its complement, which has not.
func (m *membership) compile(stored bool) match.Matcher {
	x, set, domain := m.subject, m.set, m.subject.domain
	if stored {
		set, domain = x.column.storedSet(set), x.column.stored
	}
	if set.Null {
		set = set.Others()
	}
	if x.kind == ofPart {
		return newPartTable(x, set).test
	}
	return match.New(domain, set)
}

// A junction is an AND or an OR of predicates that make no single set.
type junction struct {
	op      Op
	members []predicate // memberships first, as they are the cheapest
}

// join returns the AND or OR of tests on one column, with one membership for each subject. It uses the tests up.
func join(op Op, tests ...predicate) predicate {
	var subjects []*subject
	var sets [][]valueset.Set
	var others []predicate
	for _, test := range tests {
		members := []predicate{test}
		if j, ok := test.(*junction); ok && j.op == op {
			members = j.members
		}
		for _, p := range members {
			if m, ok := p.(*membership); !ok {
				others = append(others, p)
			} else if i := slices.Index(subjects, m.subject); i >= 0 {
				sets[i] = append(sets[i], m.set)
			} else {
				subjects, sets = append(subjects, m.subject), append(sets, []valueset.Set{m.set})
			}
		}
	}
	var members, parts []predicate
	for i, x := range subjects {
		if m := newMembership(x, foldSets(op, sets[i])); m.subject.kind == ofPart {
			parts = append(parts, m)
		} else {
			members = append(members, m)
		}
	}
	if members = slices.Concat(members, parts, others); len(members) == 1 {
		return members[0]
	}
	return &junction{op, members}
}

// foldSets is combineSets in the storage of the largest set, so that a long
// list is not sorted again at each level of brackets around it.
func foldSets(op Op, sets []valueset.Set) valueset.Set {
	if len(sets) == 1 {
		return sets[0]
	}
	for i, s := range sets {
		if len(s.Spans) > len(sets[0].Spans) {
			sets[0], sets[i] = s, sets[0]
		}
	}
	largest, others := sets[0], combineSets(op, sets[1:])
	if op == OpAnd {
		largest.Remove(others.Complement())
	} else {
		largest.Add(others)
	}
	return largest
}

func combineSets(op Op, sets []valueset.Set) valueset.Set {
	switch {
	case len(sets) == 1:
		return sets[0]
	case op == OpAnd:
		return valueset.Intersect(sets...)
	}
	return valueset.Union(sets...)
}

func (j *junction) test(dst []byte, values vec.Vector, stored bool) {
	j.members[0].test(dst, values, stored)
	other := pool.Get(len(dst))
	defer pool.Put(other)
	for _, p := range j.members[1:] {
		if set := bitutil.CountSetBits(dst, 0, values.Len); j.op == OpAnd && set == 0 || j.op == OpOr && set == values.Len {
			return
		}
		if p.test(other, values, stored); j.op == OpAnd {
			match.And(dst, other)
		} else {
			match.Or(dst, other)
		}
	}
}

// cover returns a set that has every value for which p is true, and whether it has no other.
func cover(p predicate) (set valueset.Set, exact bool) {
	switch p := p.(type) {
	case *membership:
		if p.subject.kind == ofValues {
			return p.set, true
		}
		return valueset.Set{Spans: valueset.Values().Spans, Null: p.set.Null || p.subject.kind == ofPositions}, false
	case *junction:
		sets, all := make([]valueset.Set, len(p.members)), true
		for i, m := range p.members {
			sets[i], exact = cover(m)
			all = all && exact
		}
		return combineSets(p.op, sets), all
	}
	return valueset.Values(), false
}

// usesPositions reports whether p has index(d) in it.
func usesPositions(p predicate) bool {
	switch p := p.(type) {
	case *membership:
		return p.subject.kind == ofPositions
	case *comparison:
		return p.left.kind == ofPositions || p.right.kind == ofPositions
	case *junction:
		return slices.ContainsFunc(p.members, usesPositions)
	}
	return false
}

// describe appends text that differs between any two predicates on the same operands that may give different answers.
func describe(text []byte, p predicate) []byte {
	switch p := p.(type) {
	case *membership:
		text = fmt.Append(text, "in ", p.subject.kind, uint8(p.subject.part), p.set.Null, len(p.set.Spans))
		for _, s := range p.set.Spans {
			for _, k := range [...]valueset.Key{s.Lo, s.Hi} {
				text = strconv.AppendQuote(binary.AppendUvarint(text, k.N), k.S)
			}
		}
	case *junction:
		text = fmt.Append(text, "join ", p.op, len(p.members))
		for _, m := range p.members {
			text = describe(append(text, ' '), m)
		}
	case *comparison:
		text = fmt.Append(text, "compare ", p.left.kind, uint8(p.left.part), p.relation, p.right.kind, uint8(p.right.part))
	case *pattern:
		text = fmt.Appendf(text, "like %q %v", p.segments, p.not)
	case *arc:
		text = fmt.Append(text, "arc ", p.west, p.east, p.not)
	}
	return text
}
