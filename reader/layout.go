package reader

import (
	"slices"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/zarrq/zarrq/internal/calendar"
	"github.com/zarrq/zarrq/internal/vec"
	"github.com/zarrq/zarrq/reader/internal/region"
)

// A layout is the grid whose cells are rows, and how each column lies on it.
type layout struct {
	*region.Grid
	dims []string
	// hull holds every cell that the filter can match.
	hull     region.Box
	sources  []*source
	sourceOf map[*column]*source
	// projected marks the grid of a term on fewer dimensions, whose chunks tasks share.
	projected bool
}

// A source is an array, other than a coordinate, as it lies on a layout.
type source struct {
	*column
	slot int   // its place in the layout's sources
	on   []int // the layout's dimension for each of the array's
	// aligned means that its chunks are the layout's, so each belongs to one task.
	aligned bool
}

func (l *layout) source(col *column) *source {
	if l.sourceOf == nil {
		l.sourceOf = map[*column]*source{}
	}
	if l.sourceOf[col] == nil {
		l.sourceOf[col] = l.lay(col)
		l.sources = append(l.sources, l.sourceOf[col])
	}
	return l.sourceOf[col]
}

// lay finds how col would lie on l as its next source.
func (l *layout) lay(col *column) *source {
	src := &source{column: col, slot: len(l.sources)}
	for _, dim := range col.dims {
		src.on = append(src.on, slices.Index(l.dims, dim))
	}
	src.aligned = !l.projected && slices.Equal(col.dims, l.dims) && slices.Equal(col.grid.Chunk, l.Chunk)
	return src
}

// project returns the layout of some of l's dimensions, which ascend.
func (l *layout) project(dims []int) *layout {
	return &layout{
		Grid: region.NewGrid(pick(l.Shape, dims), nil, pick(l.Chunk, dims)),
		dims: pick(l.dims, dims), hull: pick(l.hull, dims), projected: true,
	}
}

func pick[T any](list []T, places []int) []T {
	out := make([]T, len(places))
	for i, at := range places {
		out[i] = list[at]
	}
	return out
}

// fastest returns the one of dims that varies fastest within a chunk, or -1 if none varies.
func (l *layout) fastest(dims ...int) int {
	last := -1
	for _, d := range dims {
		if l.Chunk[d] > 1 {
			last = max(last, d)
		}
	}
	return last
}

// rank returns how many positions of the hull come before pos along d.
func (l *layout) rank(d int, pos int64) int {
	if ranges := l.hull[d].Ranges(); len(ranges) == 1 {
		return int(min(max(pos, ranges[0].Start), ranges[0].End) - ranges[0].Start)
	}
	return int(l.hull[d].Count(0, pos))
}

// An operand is an expr bound to a layout: values of a dimension or of a source.
type operand struct {
	col     *column // nil for positions
	src     *source // nil for a dimension
	dim     int
	axis    *axis
	hasPart bool
	part    calendar.Part
	// alongHull returns a dimension's keys at the positions of the hull.
	alongHull func() (vec.Vector, error)
}

func (b *binder) operand(l *layout, e expr) (*operand, error) {
	r, known := b.refs[e.name]
	o := &operand{col: r.col, hasPart: e.hasPart, part: e.part}
	if known {
		e.name = r.name
	}
	o.dim, o.axis = slices.Index(l.dims, e.name), b.axes[e.name]
	switch {
	case e.positions && o.dim < 0:
		return nil, queryErrorf("index() needs a dimension, and %q is none", e.name)
	case e.positions:
		o.col, o.axis = nil, positionAxis(l.Shape[o.dim])
	case e.hasPart && (o.col == nil || !o.col.decoder.IsTime):
		return nil, queryErrorf("%s() needs a time, and %q is none", e.part, e.name)
	case !r.isDim:
		o.src = l.source(r.col)
		return o, nil
	}
	o.alongHull = sync.OnceValues(func() (vec.Vector, error) {
		v, err := o.axis.take(l.hull[o.dim])
		o.derive(&v)
		return v, err
	})
	return o, nil
}

// isPlain reports whether o is a stored column as it is.
func (o *operand) isPlain() bool { return o.col != nil && !o.hasPart }

func (o *operand) same(other *operand) bool {
	return o.col == other.col && o.dim == other.dim && o.hasPart == other.hasPart && o.part == other.part
}

// kind is the kind of o's keys.
func (o *operand) kind() vec.Kind {
	switch {
	case o.isPlain():
		return o.col.decoder.Key
	case o.hasPart && o.part == calendar.Season:
		return vec.Text
	}
	return vec.Int64
}

// keyType is the type in which o's values are compared.
func (o *operand) keyType() arrow.DataType {
	switch {
	case o.isPlain():
		return o.col.decoder.KeyType
	case o.kind() == vec.Text:
		return arrow.BinaryTypes.String
	}
	return arrow.PrimitiveTypes.Int64
}

// field describes o's values as they are returned.
func (o *operand) field(name string) arrow.Field {
	if !o.isPlain() {
		return arrow.Field{Name: name, Type: o.keyType(), Nullable: true}
	}
	return arrow.Field{Name: name, Type: o.col.decoder.Type, Nullable: true, Metadata: arrow.NewMetadata(o.col.decoder.Metadata())}
}

// derive turns times into o's date part, if it has one.
func (o *operand) derive(v *vec.Vector) {
	if !o.hasPart {
		return
	}
	clock, out := o.col.decoder.Clock, vec.New(v.Mem, o.kind(), v.Len)
	numbers := vec.Values[int64](&out)
	part, first, last := int64(0), int64(0), int64(-1)
	for i, ticks := range vec.Values[int64](v) {
		if (ticks < first || ticks > last) && !v.IsNull(i) {
			part = clock.Part(o.part, ticks)
			first, last = clock.Period(o.part, ticks)
		}
		if out.Kind == vec.Text {
			out.Text[i] = calendar.Seasons[part]
		} else {
			numbers[i] = part
		}
	}
	v.Replace(out)
}

// present turns keys into the values that are returned.
func (o *operand) present(v *vec.Vector) error {
	if !o.isPlain() {
		return nil
	}
	return o.col.fault(o.col.decoder.Present(v))
}
