package plan

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"math/bits"
	"slices"
	"sync"

	"github.com/zarrq/zarrq/coords"
	"github.com/zarrq/zarrq/internal/expr"
	"github.com/zarrq/zarrq/internal/vec"
	"github.com/zarrq/zarrq/reader/internal/catalog"
	"github.com/zarrq/zarrq/reader/internal/diag"
	"github.com/zarrq/zarrq/reader/internal/region"
	"github.com/zarrq/zarrq/zarr"
)

// A Plan is a query that is bound to a catalog and resolved against its axes. It must not be changed.
type Plan struct {
	// From is the array whose cells are the rows. It has no stored array if the query names only dimensions.
	From   *catalog.Column
	Layout *Layout
	Arrays []*Array
	// Projects says that some term or operand lies on a smaller grid.
	Projects bool

	// Region is what the axes leave. If IsCut, Boxes holds the same cells.
	Region *region.Region
	Boxes  []region.Box
	IsCut  bool
	// Residual is the part of the filter that the axes do not settle, or nil. Terms lists its terms.
	Residual *Condition
	Terms    []*Term

	// Columns is what a row has if there is no Grouping: the outputs, and then other keys of the order.
	Columns  []*Operand
	Grouping *Grouping
	Outputs  []Output
	Order    []SortKey
	Limit    int64

	// FirstKeys, unless it is empty, keeps the groups whose keys along the dimension of the first key have these ranks.
	FirstKeys coords.Range

	// The plan covers chunks number first up to end.
	chunks     *region.Chunks
	first, end int64
	filter     *expr.Condition
	having, on *expr.Node
	others     []Other
	// exact has the positions that pass each term that the axes settle.
	exact     map[*expr.Term]axisTerm
	signature func() string
}

// New plans a query. Its cost does not grow with the number of chunks.
func New(ctx context.Context, cat *catalog.Catalog, q Query, warnings *diag.Warnings) (*Plan, error) {
	b, err := bind(ctx, cat, &q, warnings)
	if err != nil {
		return nil, q.nameClause(err)
	}
	p, err := b.plan()
	return p, q.nameClause(err)
}

func (b *binder) plan() (_ *Plan, err error) {
	q := b.query
	p := &Plan{From: b.from, Layout: b.layout(), Limit: q.Limit, having: q.Having, on: q.On, others: q.Others}
	if err := b.bindFilter(p); err != nil {
		return nil, err
	}
	switch {
	case q.Columns == ArrayAlone:
		routes := make([]route, len(b.from.Dims))
		for d := range routes {
			routes[d].on = d
		}
		src := b.source(p.Layout, q.From, routes)
		p.Columns = []*Operand{{Type: TypeOf(b.from), Column: b.from, Source: src}}
	case b.parsed.aggregated:
		err = b.bindGroups(p)
	default:
		err = b.bindRows(p)
	}
	if err == nil {
		err = checkNames(p.Outputs)
	}
	if err != nil {
		return nil, err
	}
	b.settle(p)
	p.signature = sync.OnceValue(func() string { return b.sign(p) })
	return p, p.numberChunks(q.Part, q.Parts)
}

// settle decides how the arrays are read, once all operands are bound.
func (b *binder) settle(p *Plan) {
	p.Arrays, p.Projects = b.arrays, b.projects
	slices.SortStableFunc(p.Arrays, func(a, b *Array) int { return a.place() - b.place() })
	for _, a := range p.Arrays {
		a.settle()
	}
}

// TypeOf returns the type of the keys of a prepared column.
func TypeOf(col *catalog.Column) expr.Type {
	d := col.Decoder
	return expr.Type{Arrow: d.KeyType, Kind: d.Key, IsTime: d.IsTime, Clock: d.Clock}
}

// bindFilter sets the region, the hull and the terms.
func (b *binder) bindFilter(p *Plan) error {
	bound, err := expr.BindFilter(b.query.Where, expr.Scope{Column: b.describe})
	if err != nil {
		return bindingError(err)
	}
	b.warnings.Add(bound.Warnings...)
	l, shape := p.Layout, p.Layout.Grid.Shape
	p.exact = map[*expr.Term]axisTerm{}
	eachTerm(bound.Root, func(t *expr.Term) {
		if d, set, ok := b.exactly(l, t); ok {
			p.exact[t] = axisTerm{d, set}
		}
	})
	whole := p.newCondition(bound.Root)
	p.filter, p.Region = bound.Root, whole.bounds()
	if p.Boxes, p.IsCut = p.Region.Boxes(shape); !p.IsCut {
		l.Hull = p.Region.Hull(shape)
	} else if l.Hull = region.Hull(p.Boxes, len(l.Dims)); len(p.Boxes) == 0 {
		p.Region = region.None
	} else if len(p.Boxes) > 1 { // logic across dimensions can leave less than each term does
		p.Region = region.And(l.Hull.Region(shape), p.Region)
	}
	p.Residual = whole.Without(func(c *Condition) bool { return c.Region != nil })
	p.Terms = p.Residual.Terms(nil)
	for _, t := range p.Terms {
		if err := b.place(t, l); err != nil {
			return err
		}
	}
	return nil
}

func (p *Plan) numberChunks(part, parts int) error {
	p.chunks = region.NewChunks(p.Layout.Grid, p.Region)
	if p.end = p.chunks.Len(); p.AllChunks() == region.Overflow {
		return fmt.Errorf("the number of chunks of %s is %w of 2^63", p.From, zarr.ErrTooLarge)
	}
	if parts > 0 {
		share := func(i int) int64 {
			hi, lo := bits.Mul64(uint64(p.chunks.Len()), uint64(i))
			n, _ := bits.Div64(hi, lo, uint64(parts))
			return int64(n)
		}
		p.first, p.end = share(part), share(part+1)
	}
	return nil
}

// AllChunks returns how many chunks the grid of the rows has.
func (p *Plan) AllChunks() int64 { return p.Layout.Grid.Chunks.Len() }

// Unreached returns how many chunks of From the axes and the sites rule out, at least.
func (p *Plan) Unreached() int64 {
	if p.Layout.sites == nil {
		return p.AllChunks() - p.Chunks()
	}
	reached := p.Chunks()
	if i := slices.IndexFunc(p.Arrays, func(a *Array) bool { return a.Column == p.From }); i >= 0 {
		reached, _ = p.Touched(p.Arrays[i], p.From.Grid.Chunks)
	}
	return max(p.From.Grid.Chunks.Len()-reached, 0)
}

// Chunks returns how many of the grid's chunks the plan covers, at most.
func (p *Plan) Chunks() int64 { return p.end - p.first }

// Walk visits the plan's cells that are also in part, in the order of a scan, with each chunk cut into pieces of a shape.
func (p *Plan) Walk(part *region.Region, piece []int64) *region.Walker {
	return p.chunks.Walk(part, p.first, p.end, piece)
}

// Slice returns the plan of chunks number from up to to, of [Plan.Chunks].
func (p *Plan) Slice(from, to int64) (*Plan, error) {
	if from < 0 || from > to || to > p.Chunks() {
		return nil, diag.Queryf("chunks %d to %d are not among the plan's %d", from, to, p.Chunks())
	}
	if p.Grouping == nil && (p.Limit != 0 || p.Order != nil) {
		return nil, diag.Queryf("a plan with a limit or an order cannot be sliced")
	}
	slice := *p
	slice.first, slice.end = p.first+from, p.first+to
	return &slice, nil
}

// WithFirstKeys returns the plan of some groups. See FirstKeys.
func (p *Plan) WithFirstKeys(ranks coords.Range) *Plan {
	part := *p
	part.FirstKeys = ranks
	return &part
}

// IsSliced reports whether the plan covers only some of the chunks that the axes leave.
func (p *Plan) IsSliced() bool { return p.Chunks() != p.chunks.Len() }

// Cells returns at most how many cells the axes leave.
func (p *Plan) Cells() (cells int64) {
	if !p.IsCut {
		return p.Layout.Hull.Len()
	}
	for _, box := range p.Boxes {
		cells = region.Add(cells, box.Len())
	}
	return cells
}

// IsBox reports whether the rows are exactly the cells of the hull, or there are none.
func (p *Plan) IsBox() bool {
	return len(p.Terms) == 0 && p.IsCut && (p.Cells() == 0 || p.Cells() == p.Layout.Hull.Len()) && !p.IsSliced()
}

// RowBytes returns about how much memory a row of the result takes.
func (p *Plan) RowBytes() (n int64) {
	for _, out := range p.Outputs {
		kind, _ := vec.KindOf(out.Field.Type) // every output has one
		n += kind.Bytes()
	}
	return n
}

// Touched returns at most how many blocks of an array, its chunks or its shards, and how many of its cells the plan needs.
func (p *Plan) Touched(a *Array, tiles region.Tiling) (blocks, cells int64) {
	if p.Chunks() == 0 {
		return 0, 0
	}
	if a.Picks != nil {
		return a.Picks.touched(a, tiles)
	}
	blocks = 1
	for i, set := range a.Reach {
		blocks = region.Mul(blocks, tiles[i].Touched(set).Len())
	}
	if cells = a.Reach.Len(); !a.Shared {
		blocks, cells = min(blocks, p.Chunks()), min(cells, region.Mul(p.Chunks(), int64(p.Layout.Grid.Cells)))
	}
	return blocks, cells
}

// BlockShares returns how much of room keeps the blocks of each array, and how much would keep them all.
// What is not kept may be read again.
func (p *Plan) BlockShares(room int64) (shares, needs []int64) {
	const entryBytes = 512
	var total float64
	needs = make([]int64, len(p.Arrays))
	for i, a := range p.Arrays {
		if a.Shared {
			blocks, cells := p.Touched(a, a.Column.Grid.Chunks)
			needs[i] = region.Add(region.Add(region.Mul(cells, a.Column.CellBytes()), cells/4), region.Mul(blocks, entryBytes))
			if a.Private { // only the pieces of a large chunk share one
				needs[i] = min(needs[i], region.Mul(16, a.Column.ChunkBytes()))
			}
			total += float64(needs[i])
		}
	}
	if shares = slices.Clone(needs); total > float64(room) {
		for i := range shares {
			shares[i] = int64(float64(needs[i]) / total * float64(room))
		}
	}
	return shares, needs
}

// Signature is the same for two plans, or their slices, if they ask the same of the same arrays and number their chunks alike.
func (p *Plan) Signature() string { return p.signature() }

func (b *binder) sign(p *Plan) string {
	h, g := sha256.New(), p.Layout.Grid
	put := func(parts ...any) { _, _ = fmt.Fprintln(h, parts...) } // a hash takes every write
	put(p.From.Name, p.Layout.Dims, g.Shape, g.Shards, g.Chunks, p.filter, b.query.Having, p.Limit, p.Order)
	for i, out := range p.Outputs {
		put(out.Field, b.parsed.items[i].Node)
	}
	for _, r := range slices.Concat(b.named, b.ends) {
		if put(r.Name); r.Column != nil {
			put(r.Column.Shape, r.Column.Meaning())
		}
	}
	for _, o := range b.others {
		for _, k := range o.links {
			put(k.name, k.length, k.along, k.fixed)
			k.mapped.sign(h)
		}
	}
	if b.sites != nil {
		b.signSites(h)
	}
	for _, f := range b.foreigns {
		if put(f.name()); f.ref.Column != nil {
			put(f.ref.Column.Shape, f.ref.Column.Meaning())
		}
	}
	// The keys of values hold what was folded from axes and attributes.
	operands := p.Columns
	if p.Grouping != nil {
		operands = slices.Concat(p.Grouping.Keys, p.Grouping.Inputs)
	}
	for _, o := range operands {
		put(o.key)
	}
	eachTerm(p.filter, func(t *expr.Term) {
		put(p.exact[t].positions.Ranges())
		for _, v := range t.Operands() {
			put(v.Key())
		}
	})
	return hex.EncodeToString(h.Sum(nil)[:16])
}

func eachTerm(n *expr.Condition, visit func(*expr.Term)) {
	if n.Op == expr.OpTerm {
		visit(n.Term)
	}
	for _, child := range n.Children {
		eachTerm(child, visit)
	}
}
