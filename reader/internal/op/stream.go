package op

import (
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/zarrq/zarrq/coords"
	"github.com/zarrq/zarrq/internal/vec"
	"github.com/zarrq/zarrq/reader/internal/budget"
	"github.com/zarrq/zarrq/reader/internal/plan"
	"github.com/zarrq/zarrq/reader/internal/region"
	"github.com/zarrq/zarrq/reader/internal/scan"
)

// Schema returns the columns of a plan's result. With dictionaries, a plain stream of rows has its dimensions as such.
func Schema(p *plan.Plan, dictionaries bool, memory budget.Limit) *arrow.Schema {
	fields := make([]arrow.Field, len(p.Outputs))
	for i, out := range p.Outputs {
		if fields[i] = out.Field; !dictionaries || p.Grouping != nil || p.Order != nil {
			continue
		}
		axis := p.Columns[i].Axis
		if axis == nil || axis.Plain == nil || axis.IsPositions && region.Mul(axis.Plain.Len(), 8) > memory.Share(budget.Dictionary) {
			continue
		}
		t := &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int32, ValueType: out.Field.Type}
		if axis.Plain.Len() > math.MaxInt32 {
			t.IndexType = arrow.PrimitiveTypes.Int64
		}
		fields[i].Type = t
	}
	return arrow.NewSchema(fields, nil)
}

// A Stream turns the batches of an operator into Arrow batches of a plan's outputs.
type Stream struct {
	scan   *scan.Scan
	schema *arrow.Schema
	input  Operator
	// presented says that the input has the values that are returned, or the positions in dictionaries, and not keys.
	presented    bool
	dictionaries []arrow.Array // by output

	// The rows of the current batch from taken on are still to be handed out. Long text is not packed until
	// then: one string repeated along a dimension costs little here, and in Arrow far more than its task has reserved.
	arrays      []arrow.Array
	texts       map[int]*vec.Vector // in place of some of the arrays
	rows, taken int
}

// NewStream returns the result of a scan, with the schema that [Schema] has given. It must be closed.
func NewStream(s *scan.Scan, schema *arrow.Schema) (*Stream, error) {
	p := s.Plan
	if p.Grouping != nil || p.Order != nil {
		return StreamOf(s, schema, New(s)), nil
	}
	// Plain rows are presented by the tasks, in parallel.
	st := StreamOf(s, schema, nil)
	makers := make([]columnMaker, len(p.Outputs))
	for i := range makers {
		var err error
		if makers[i], err = st.presenter(i); err != nil {
			releaseArrays(st.dictionaries)
			return nil, err
		}
	}
	st.input, st.presented = newProject(s, makers, p.Limit), true
	return st, nil
}

// StreamOf is NewStream for a given operator, which it takes over.
func StreamOf(s *scan.Scan, schema *arrow.Schema, input Operator) *Stream {
	return &Stream{scan: s, schema: schema, input: input, dictionaries: make([]arrow.Array, schema.NumFields())}
}

// presenter returns what makes output i of a window.
func (st *Stream) presenter(i int) (columnMaker, error) {
	out, o := &st.scan.Plan.Outputs[i], st.scan.Plan.Columns[i]
	if o.Axis == nil || o.MayFail() {
		return func(w scan.Window) (vec.Vector, error) {
			v, err := w.Values(o)
			if err == nil {
				err = out.Present(&v)
			}
			return v, err
		}, nil
	}
	length := st.scan.Plan.Layout.Grid.Shape[o.Axis.Dim]
	if plain := o.Axis.Plain; plain != nil { // that of another store may end sooner
		length = min(length, plain.Len())
	}
	o = out.Presented(o)
	t, ok := st.schema.Field(i).Type.(*arrow.DictionaryType)
	if !ok {
		return func(w scan.Window) (vec.Vector, error) { return w.Values(o) }, nil
	}
	values, err := o.Axis.At(coords.NewSet(coords.Range{End: length}))
	if err != nil {
		return nil, err
	}
	copied := values.Slice(st.scan.Options.Allocator, 0, values.Len)
	if st.dictionaries[i], err = copied.Arrow(t.ValueType); err != nil {
		return nil, err
	}
	kind, _ := vec.KindOf(t.IndexType)
	return func(w scan.Window) (vec.Vector, error) {
		keys := w.Positions(kind, o.Axis.Dim)
		if values.Valid != nil {
			w.Stretches(w.Task().Layout.Fastest(o.Axis.Dim), func(s *scan.Stretch) {
				for k := range s.Len {
					if values.IsNull(int(s.Pos[o.Axis.Dim]) + k*s.Step) {
						keys.SetNull(s.Row + k)
					}
				}
			})
		}
		return keys, nil
	}, nil
}

// Next returns a batch that the caller owns, or nil at the end.
func (st *Stream) Next() (arrow.RecordBatch, error) {
	if st.taken == st.rows {
		st.release()
		b, err := st.input.Next()
		if b == nil {
			return nil, err
		}
		if err := st.load(b); err != nil {
			return nil, err
		}
	}
	if err := st.scan.Err(); err != nil {
		return nil, err
	}
	return st.take()
}

// load makes b the current batch, and releases it.
func (st *Stream) load(b *vec.Batch) (err error) {
	defer b.Release()
	outputs, mem := st.scan.Plan.Outputs, st.scan.Options.Allocator
	st.arrays, st.rows, st.taken = make([]arrow.Array, len(outputs)), b.Len, 0
	for i := range outputs {
		column := &b.Columns[outputs[i].Column]
		v := *column
		// The buffers of a result come from the caller's allocator, and each belongs to one array.
		shown := func(later plan.Output) bool { return later.Column == outputs[i].Column }
		if v.Mem == vec.Heap || v.Mem == vec.Scratch && mem != vec.Scratch || !st.presented && slices.ContainsFunc(outputs[i+1:], shown) {
			v = column.Slice(mem, 0, b.Len)
		} else {
			*column = vec.Vector{}
		}
		if !st.presented {
			err = outputs[i].Present(&v)
		}
		if err == nil {
			err = st.set(i, &v)
		}
		if v.Release(); err != nil {
			return err
		}
	}
	return nil
}

// set takes over v as output i.
func (st *Stream) set(i int, v *vec.Vector) (err error) {
	t := st.schema.Field(i).Type
	switch {
	case st.dictionaries[i] != nil:
		indices, err := v.Arrow(t.(*arrow.DictionaryType).IndexType)
		if err != nil {
			return err
		}
		defer indices.Release()
		st.arrays[i] = array.NewDictionaryArray(t, indices, st.dictionaries[i])
	case v.Kind != vec.Text || v.Bytes() <= int64(v.Len)*vec.TextBytes:
		st.arrays[i], err = v.Arrow(t)
	default:
		if st.texts == nil {
			st.texts = map[int]*vec.Vector{}
		}
		held := *v
		st.texts[i], *v = &held, vec.Vector{}
	}
	return err
}

// take returns the next rows of the current batch: at least one, and no more rows or long text than a batch may have.
func (st *Stream) take() (arrow.RecordBatch, error) {
	options := st.scan.Options
	from, n := st.taken, min(options.BatchRows, st.rows-st.taken)
	for _, v := range st.texts {
		room := min(options.Memory.Share(budget.BatchText), 1<<30) / int64(len(st.texts))
		over := slices.IndexFunc(v.Text[from:from+n], func(s string) bool { room -= int64(len(s)); return room < 0 })
		if over >= 0 {
			n = max(over, 1)
		}
	}
	if st.taken += n; n == st.rows && st.texts == nil {
		defer st.release()
		return array.NewRecordBatch(st.schema, st.arrays, int64(n)), nil
	}
	arrays := make([]arrow.Array, len(st.arrays))
	defer releaseArrays(arrays)
	for i, a := range st.arrays {
		if a != nil {
			arrays[i] = array.NewSlice(a, int64(from), int64(from+n))
			continue
		}
		part := st.texts[i].Slice(options.Allocator, from, n)
		var err error
		if arrays[i], err = part.Arrow(st.schema.Field(i).Type); err != nil {
			return nil, err
		}
	}
	return array.NewRecordBatch(st.schema, arrays, int64(n)), nil
}

func (st *Stream) release() {
	releaseArrays(st.arrays)
	for _, v := range st.texts {
		v.Release()
	}
	st.arrays, st.texts = nil, nil
}

// Close stops the work, and frees what has not been handed out.
func (st *Stream) Close() {
	st.input.Close()
	st.release()
	releaseArrays(st.dictionaries)
	st.dictionaries = nil
}

func releaseArrays(arrays []arrow.Array) {
	for _, a := range arrays {
		if a != nil {
			a.Release()
		}
	}
}
