package reader

import (
	"fmt"
	"slices"
	"strings"

	"github.com/zarrq/zarrq/filter"
	"github.com/zarrq/zarrq/reader/internal/region"
)

// TermInfo says how one term of a filter is resolved. The rows are exact in any case.
type TermInfo struct {
	// Text is the term after NOT is pushed into it, and its siblings on the same column are merged.
	Text string
	// Pushdown is Exact if an axis resolves it, Inexact if an index narrows it, and Unsupported if every row is tested.
	Pushdown filter.Pushdown
}

// Terms returns the terms of the filter.
func (p *Plan) Terms() []TermInfo {
	var infos []TermInfo
	p.eachTerm(p.filter, p.termsByNode(), func(t *filter.Term, placed *term) {
		infos = append(infos, TermInfo{Text: t.String(), Pushdown: t.Pushdown(placed != nil && placed.matches != nil)})
	})
	return infos
}

func (p *Plan) termsByNode() map[*filter.Term]*term {
	placed := make(map[*filter.Term]*term, len(p.terms))
	for _, t := range p.terms {
		placed[t.Term] = t
	}
	return placed
}

func (p *Plan) eachTerm(n *filter.Node, placed map[*filter.Term]*term, visit func(*filter.Term, *term)) {
	if n.Op == filter.OpTerm {
		visit(n.Term, placed[n.Term])
	}
	for _, child := range n.Children {
		p.eachTerm(child, placed, visit)
	}
}

// String explains the plan to people: how each term is resolved, and at most how much is left to read.
func (p *Plan) String() string {
	var b strings.Builder
	names := make([]string, len(p.outputs))
	for i, out := range p.outputs {
		names[i] = out.field.Name
	}
	rows := "the cells of " + p.from.String()
	if p.from.array != nil {
		rows += ", in chunks of " + dimensions(p.layout.Chunk)
	}
	head := [][]string{{"Rows", rows}, {"Select", strings.Join(names, ", ")}}
	if p.order != nil {
		head = append(head, []string{"Order", names[p.order.output] + map[bool]string{true: " desc"}[p.order.descending]})
	}
	if p.limit > 0 {
		head = append(head, []string{"Limit", fmt.Sprint(p.limit)})
	}
	if p.isSliced() {
		head = append(head, []string{"Part", fmt.Sprintf("chunks %d to %d of the %d that the axes leave", p.first, p.end, p.chunks.Len())})
	}
	writeRows(&b, "", head)
	if n := p.filter; n.Op != filter.OpAnd || len(n.Children) > 0 {
		b.WriteString("Filter\n")
		writeRows(&b, "  ", p.explainNode(nil, n, p.termsByNode(), ""))
	}
	b.WriteString("Reads at most\n")
	writeRows(&b, "  ", p.explainReads())
	return strings.TrimSuffix(b.String(), "\n")
}

func (p *Plan) explainNode(rows [][]string, n *filter.Node, placed map[*filter.Term]*term, indent string) [][]string {
	const mostLines = 60
	switch {
	case len(rows) > mostLines:
		return rows
	case len(rows) == mostLines:
		return append(rows, []string{indent + "..."})
	case n.Op == filter.OpTerm:
		return append(rows, []string{indent + shorten(n.Term.String(), 72), p.explainTerm(n.Term, placed[n.Term])})
	case len(n.Children) == 0:
		return append(rows, []string{indent + map[filter.Op]string{filter.OpAnd: "TRUE", filter.OpOr: "FALSE"}[n.Op], "exact"})
	}
	if n.Op == filter.OpOr || indent != "" {
		rows = append(rows, []string{indent + map[filter.Op]string{filter.OpAnd: "all of", filter.OpOr: "any of"}[n.Op]})
		indent += "  "
	}
	for _, child := range n.Children {
		rows = p.explainNode(rows, child, placed, indent)
	}
	return rows
}

func (p *Plan) explainTerm(t *filter.Term, placed *term) string {
	if set, ok := t.Positions(); ok {
		return fmt.Sprintf("exact (axis): %d of %d positions", set.Len(), p.layout.Shape[slices.Index(p.layout.dims, t.Columns()[0])])
	}
	if placed == nil {
		return "not needed: the axes decide"
	}
	how := "left to the rows"
	if placed.matches != nil {
		none, some, all := placed.matches.Count()
		how = fmt.Sprintf("inexact (%s index): none in %d chunks, some in %d, all in %d", placed.index.Kind(), none, some, all)
	}
	if placed.isSmall() {
		how += fmt.Sprintf("; tested once on (%s)", strings.Join(placed.layout.dims, ", "))
	}
	return how
}

func (p *Plan) explainReads() [][]string {
	// A conjunct's index bounds the chunks of every array that is chunked alike, as long as it is up to date.
	left := int64(region.Overflow)
	for _, t := range p.prune.conjuncts() {
		if t.matches != nil && t.operands[0].src.aligned {
			none, _, _ := t.matches.Count()
			left = min(left, max(region.Mul(p.layout.Blocks(p.layout.Chunk)...)-int64(none), 0))
		}
	}
	var rows [][]string
	sources := p.sources()
	shares := p.blockShares(sources)
	for i, src := range sources {
		chunks, _ := p.touched(src, src.grid.Chunk)
		row := []string{
			src.name, fmt.Sprintf("%d of %d chunks", chunks, region.Mul(src.grid.Blocks(src.grid.Chunk)...)),
			byteSize(float64(chunks)*float64(src.chunkBytes())) + " decoded", "", "",
		}
		var checks int64
		if p.indexes[src.column] != nil && !p.ds.trustIndex {
			checks, _ = p.touched(src, src.grid.Shard)
		}
		if row[3] = fmt.Sprintf("%d fingerprint checks", checks); src.aligned && left < chunks {
			row[4] = fmt.Sprintf("(%d, %s, if the index is up to date)", left, byteSize(float64(left)*float64(src.chunkBytes())))
		}
		if !src.aligned && shares[i] < p.blockBytes(src) {
			row[4] = "(chunked unlike the rows and too large to keep, so some may be read again)"
		}
		rows = append(rows, row)
	}
	if sources == nil {
		return [][]string{{"0 chunks: the axes hold the answer"}}
	}
	return rows
}
