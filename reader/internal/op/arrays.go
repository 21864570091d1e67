package op

import (
	"maps"
	"slices"
	"strings"

	"github.com/zarrq/zarrq/internal/vec"
	"github.com/zarrq/zarrq/reader/internal/plan"
	"github.com/zarrq/zarrq/reader/internal/region"
	"github.com/zarrq/zarrq/reader/internal/save"
	"github.com/zarrq/zarrq/reader/internal/scan"
)

// Cells takes the keys of several arrays, as [save.Saver.Put] does.
type Cells interface {
	Put(variable int, values *vec.Vector, segs []vec.Segment) error
}

// Arrays computes the result of a query as arrays: its dimensions are the keys of the groups, or else those of the rows.
type Arrays struct {
	// Plan and Variables are from [plan.NewVariables].
	Plan      *plan.Plan
	Variables []plan.Variable
	// Room is the memory that the cells have, once Open has been called.
	Room int64
	// Start starts each scan in turn.
	Start func(*plan.Plan) (*scan.Scan, error)
	// Open is called once, when the shape of the result is known. outputs has an entry for each variable.
	Open func(l save.Layout, outputs []plan.Output) (Cells, error)
}

// Dims returns the names of the dimensions.
func (a *Arrays) Dims() []string {
	g := a.Plan.Grouping
	if g == nil {
		return a.Plan.Layout.Dims
	}
	names := make([]string, len(g.Keys))
	for _, out := range slices.Backward(a.Plan.Outputs) {
		if out.Column < len(names) {
			names[out.Column] = out.Field.Name
		}
	}
	return names
}

// Plans returns the plans that Run scans.
func (a *Arrays) Plans() (plans []*plan.Plan) {
	if a.Plan.Grouping != nil {
		return []*plan.Plan{a.Plan}
	}
	for _, v := range a.Variables {
		if !slices.Contains(plans, v.Plan) && !a.onlyCounts(v) {
			plans = append(plans, v.Plan)
		}
	}
	return plans
}

// Run gives all values to the cells, and returns the number of groups, or of rows in the largest array.
func (a *Arrays) Run() (rows int64, err error) {
	if a.Plan.Grouping != nil {
		return a.placeGroups()
	}
	l, layout := a.Plan.Layout, save.Layout{}
	for d, name := range l.Dims {
		layout.Dims = append(layout.Dims, save.Dimension{Name: name, Len: l.Hull[d].Len()})
		if a.Plan.From.Array != nil && d != l.SiteDim() {
			layout.Dims[d].Chunk = storedChunk(l.Grid, d)
		}
	}
	variables := slices.DeleteFunc(slices.Clone(a.Variables), a.onlyCounts)
	outputs := make([]plan.Output, len(variables))
	for i, v := range variables {
		layout.Variables, outputs[i] = append(layout.Variables, a.describeRows(v)), v.Output
	}
	cells, err := a.Open(layout, outputs)
	if err != nil {
		return 0, err
	}
	for _, p := range a.Plans() {
		sink := &cellSink{cells: cells, sparse: hasGaps(p)}
		for i, v := range variables {
			if v.Plan == p {
				sink.add(i, v.Operand, p.Layout, plan.Pick(l.Dims, v.Dims))
			}
		}
		s, err := a.Start(p)
		if err != nil {
			return 0, err
		}
		err = sink.run(s)
		if s.Stop(); err != nil {
			return 0, err
		}
		rows = max(rows, sink.rows.Load())
	}
	return rows, nil
}

// hasGaps reports whether a cell of the hull may be no row.
func hasGaps(p *plan.Plan) bool { return !p.IsBox() || p.Cells() != p.Layout.Hull.Len() }

// storedChunk returns the length of a grid's chunks along d, or that of its shards if the chunks are too small for files of their own.
func storedChunk(g *region.Grid, d int) int64 {
	if g.Cells >= scan.MinTaskCells || g.Shape[d] == 0 {
		return g.Chunk[d]
	}
	first := g.Shards[d].Extent(0)
	return max(first.End, g.Chunk[d])
}

// onlyCounts reports whether v is a coordinate that counts from 0 along another array, and so says no more than none.
func (a *Arrays) onlyCounts(v plan.Variable) bool {
	l := a.Plan.Layout
	return countsFromZero(v.Operand, v.Plan.Layout) && l.Dims[v.Dims[0]] == v.Output.Field.Name &&
		slices.ContainsFunc(a.Variables, func(other plan.Variable) bool {
			return other.Operand != v.Operand && slices.Contains(other.Dims, v.Dims[0])
		})
}

func countsFromZero(o *plan.Operand, l *plan.Layout) bool {
	return o.Axis != nil && o.Axis.IsPositions && l.Hull[o.Axis.Dim].Len() == l.Grid.Shape[o.Axis.Dim]
}

func (a *Arrays) describeRows(v plan.Variable) save.Variable {
	o := v.Operand
	described := a.describe(v.Output, v.Dims, o.Column != nil)
	described.Sparse = hasGaps(v.Plan)
	described.Complete = !described.Sparse && (o.Source != nil && !o.Source.IsMapped() && !o.Column.MayHoldNulls() || o.Axis != nil && o.Axis.IsPositions)
	if o.Column != nil {
		described.Unused = o.Column.Decoder.UnusedKey()
	}
	return described
}

// describe returns the variable of an output. stored says that its values are those of an array as they are.
func (a *Arrays) describe(out plan.Output, dims []int, stored bool) save.Variable {
	v := save.Variable{Name: out.Field.Name, Dims: dims, Type: out.Type.Arrow, Calendar: out.Type.Clock.Calendar}
	if out.Described != nil {
		v.Attrs = a.StillTrue(out.Described.Decoder.KeyAttributes(!stored))
	}
	return v
}

// StillTrue returns a copy of attributes, less those that describe the levels of an image, or positions that have changed.
func (a *Arrays) StillTrue(attrs map[string]any) map[string]any {
	l := a.Plan.Layout
	moved := a.Plan.Grouping != nil || l.SiteDim() >= 0 || l.Hull.Len() != region.Mul(l.Grid.Shape...)
	attrs = maps.Clone(attrs)
	maps.DeleteFunc(attrs, func(name string, _ any) bool {
		return name == "multiscales" || name == "ome" || strings.HasPrefix(strings.ToLower(name), "_nczarr") ||
			moved && (name == "GeoTransform" || strings.HasPrefix(name, "spatial:"))
	})
	return attrs
}
