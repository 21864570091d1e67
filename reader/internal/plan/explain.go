package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/zarrq/zarrq/filter"
	"github.com/zarrq/zarrq/internal/display"
	"github.com/zarrq/zarrq/internal/expr"
	"github.com/zarrq/zarrq/reader/internal/budget"
	"github.com/zarrq/zarrq/reader/internal/catalog"
	"github.com/zarrq/zarrq/reader/internal/region"
)

// Indexing is what an explanation needs to know of the indexes that serve a plan.
type Indexing interface {
	// Describe says how an index narrows a term, or returns "", and in how many chunks of its one array the term is known to fail.
	Describe(t *Term) (how string, ruledOut int64)
	// Advice names the kind of index that would suit a term better, if the one that there is leaves most cells to be read.
	Advice(t *Term) string
	// Checks reports whether the fingerprints of an array's chunks are checked.
	Checks(col *catalog.Column) bool
}

// EachTerm visits the terms of the filter, with how each is resolved.
func (p *Plan) EachTerm(indexes Indexing, visit func(text string, how filter.Pushdown)) {
	placed := p.placedTerms()
	eachTerm(p.filter, func(t *expr.Term) {
		how := filter.Unsupported
		if _, ok := p.exact[t]; ok {
			how = filter.Exact
		} else if placed[t] != nil {
			if text, _ := indexes.Describe(placed[t]); text != "" {
				how = filter.Inexact
			}
		}
		visit(t.String(), how)
	})
}

func (p *Plan) placedTerms() map[*expr.Term]*Term {
	placed := make(map[*expr.Term]*Term, len(p.Terms))
	for _, t := range p.Terms {
		placed[t.Test] = t
	}
	return placed
}

type explainer struct {
	plan    *Plan
	indexes Indexing
	placed  map[*expr.Term]*Term
}

// Explain tells people how each term is resolved, and at most how much is left to read within a memory limit.
func (p *Plan) Explain(indexes Indexing, memory budget.Limit) string {
	var b strings.Builder
	e := explainer{p, indexes, p.placedTerms()}
	display.WriteRows(&b, "", e.head())
	if n := p.filter; n.Op != expr.OpAnd || len(n.Children) > 0 {
		b.WriteString("Filter\n")
		display.WriteRows(&b, "  ", e.node(nil, n, ""))
	}
	b.WriteString("Reads at most\n")
	display.WriteRows(&b, "  ", e.reads(memory))
	if rows := e.advice(); rows != nil {
		b.WriteString("Advice\n")
		display.WriteRows(&b, "  ", rows)
	}
	return strings.TrimSuffix(b.String(), "\n")
}

func (e explainer) head() [][]string {
	p := e.plan
	var names, keys []string
	for _, out := range p.Outputs {
		names = append(names, out.Field.Name)
	}
	rows := "the cells of " + p.From.String()
	if p.From.Array != nil {
		rows += ", in chunks of "
		if !p.From.Grid.Chunks.IsRegular() {
			rows += "up to "
		}
		rows += display.Shape(p.From.Grid.Chunk)
	}
	head := [][]string{{"Rows", rows}, {"Select", strings.Join(names, ", ")}}
	if s := p.Layout.sites; s != nil {
		head = append(head, []string{map[string]string{"point": "Points", "region": "Regions"}[s.kind], s.String()})
	}
	if p.on != nil {
		head = append(head, []string{"On", display.Shorten(p.on.String(), 72)})
	}
	if p.having != nil {
		head = append(head, []string{"Having", display.Shorten(p.having.String(), 72)})
	}
	for _, key := range p.Order {
		keys = append(keys, key.Text+map[bool]string{true: " desc"}[key.Descending])
	}
	if keys != nil {
		head = append(head, []string{"Order", strings.Join(keys, ", ")})
	}
	if p.Limit > 0 {
		head = append(head, []string{"Limit", fmt.Sprint(p.Limit)})
	}
	if p.IsSliced() {
		head = append(head, []string{"Part", fmt.Sprintf("chunks %d to %d of the %d that the axes leave", p.first, p.end, p.chunks.Len())})
	}
	return head
}

func (e explainer) node(rows [][]string, n *expr.Condition, indent string) [][]string {
	const mostLines = 60
	switch {
	case len(rows) > mostLines:
		return rows
	case len(rows) == mostLines:
		return append(rows, []string{indent + "..."})
	case n.Op == expr.OpTerm:
		return append(rows, []string{indent + display.Shorten(n.Term.String(), 72), e.term(n.Term)})
	case len(n.Children) == 0:
		return append(rows, []string{indent + map[expr.Op]string{expr.OpAnd: "TRUE", expr.OpOr: "FALSE"}[n.Op], "exact"})
	}
	if n.Op == expr.OpOr || indent != "" {
		rows = append(rows, []string{indent + map[expr.Op]string{expr.OpAnd: "all of", expr.OpOr: "any of"}[n.Op]})
		indent += "  "
	}
	for _, child := range n.Children {
		rows = e.node(rows, child, indent)
	}
	return rows
}

func (e explainer) term(test *expr.Term) string {
	l, t := e.plan.Layout, e.placed[test]
	if exact, ok := e.plan.exact[test]; ok {
		return fmt.Sprintf("exact (axis): %d of %d positions", exact.positions.Len(), l.Grid.Shape[exact.dim])
	}
	if t == nil {
		return "not needed: the axes decide"
	}
	how, _ := e.indexes.Describe(t)
	switch onAxes := !slices.ContainsFunc(t.Leaves, func(leaf Leaf) bool { return leaf.Operand.Axis == nil }); {
	case onAxes:
		how = "a mask from the axes"
	case how == "":
		how = "left to the rows"
	}
	if t.Layout.Projected {
		how += fmt.Sprintf("; tested once on (%s)", strings.Join(t.Layout.Dims, ", "))
	}
	return how
}

// chunksLeft bounds the chunks of every array that is chunked like the rows, as long as the indexes of the conjuncts are up to date.
func (e explainer) chunksLeft() int64 {
	left := int64(region.Overflow)
	for _, t := range e.plan.Residual.conjuncts() {
		if _, ruledOut := e.indexes.Describe(t); ruledOut > 0 && t.Leaves[0].Operand.Source.Aligned {
			left = min(left, max(e.plan.AllChunks()-ruledOut, 0))
		}
	}
	return left
}

func (e explainer) advice() (rows [][]string) {
	if e.chunksLeft() <= e.plan.AllChunks()/2 {
		return nil
	}
	for _, t := range e.plan.Terms {
		if text := e.indexes.Advice(t); text != "" && !slices.ContainsFunc(rows, func(row []string) bool { return row[0] == text }) {
			rows = append(rows, []string{text})
		}
	}
	return rows
}

func (e explainer) reads(memory budget.Limit) [][]string {
	p := e.plan
	if p.Arrays == nil {
		return [][]string{{"0 chunks: the axes hold the answer"}}
	}
	left := e.chunksLeft()
	var rows [][]string
	shares, needs := p.BlockShares(memory.Share(budget.Blocks))
	for i, a := range p.Arrays {
		col := a.Column
		size := func(chunks int64) string { return display.Bytes(float64(chunks) * float64(col.ChunkBytes())) }
		chunks, _ := p.Touched(a, col.Grid.Chunks)
		var checks int64
		if e.indexes.Checks(col) {
			checks, _ = p.Touched(a, col.Grid.Shards)
		}
		note := ""
		if shares[i] < needs[i] {
			note = "(chunked unlike the rows and too large to keep, so some may be read again)"
		} else if a.Aligned && left < chunks {
			note = fmt.Sprintf("(%d, %s, if the index is up to date)", left, size(left))
		}
		rows = append(rows, []string{
			a.Name, fmt.Sprintf("%d of %d chunks", chunks, col.Grid.Chunks.Len()),
			size(chunks) + " decoded", fmt.Sprintf("%d fingerprint checks", checks), note,
		})
	}
	return rows
}
