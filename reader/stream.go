package reader

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/zarrq/zarrq/coords"
	"github.com/zarrq/zarrq/internal/runs"
	"github.com/zarrq/zarrq/internal/vec"
)

// A rowSource streams the matching rows, a batch for each window.
type rowSource struct {
	s            *scan
	tasks        *executor[[]arrow.RecordBatch]
	operands     []*operand
	dictionaries []arrow.Array // by output
	ready        []arrow.RecordBatch
	// returned counts the rows handed out, and promised those that started tasks are known to give.
	returned, promised int64
	scratch            []runs.Run
}

func newRowSource(s *scan) (*rowSource, error) {
	src := &rowSource{s: s, operands: s.operands(), dictionaries: make([]arrow.Array, len(s.outputs))}
	src.tasks = newExecutor(s, cutting{rowBytes: s.rowBytes(), cautious: s.limit > 0 && len(s.terms) > 0}, src.run)
	src.tasks.discard = releaseBatches
	if s.limit > 0 {
		src.tasks.vet = src.setLimit
	}
	for i, out := range s.outputs {
		t, ok := out.field.Type.(*arrow.DictionaryType)
		if !ok {
			continue
		}
		values, err := out.shownAt(coords.NewSet(coords.Range{End: out.axis.Len()}))
		if err == nil {
			values = values.Slice(s.ds.allocator, 0, values.Len)
			src.dictionaries[i], err = values.Arrow(t.ValueType)
		}
		if err != nil {
			src.close()
			return nil, err
		}
	}
	return src, nil
}

// operands returns what the outputs are made from.
func (p *Plan) operands() []*operand {
	var operands []*operand
	for _, out := range p.outputs {
		if out.operand != nil {
			operands = append(operands, out.operand)
		}
	}
	return operands
}

// rowBytes returns about how much memory a row of the result takes.
func (p *Plan) rowBytes() (n int64) {
	for _, out := range p.outputs {
		kind, _ := vec.KindOf(out.field.Type) // every output has one
		n += kindBytes(kind)
	}
	return n
}

// setLimit tells a task how many rows are wanted. If the axes decide every
// row, their number is known beforehand, and no chunk beyond them is touched.
func (src *rowSource) setLimit(t *task) (more bool) {
	s := src.s
	if len(s.terms) > 0 {
		t.limit = s.limit - src.returned
		return true
	}
	t.limit = s.limit - src.promised
	for _, p := range t.pieces {
		src.scratch = s.layout.Runs(src.scratch[:0], p.region, p.lo, p.hi, 0)
		src.promised += int64(runs.Count(src.scratch))
	}
	return src.promised < s.limit
}

func (src *rowSource) run(w *worker) (batches []arrow.RecordBatch, err error) {
	if err := w.prune(); err != nil {
		return nil, err
	}
	wanted := int(w.task.limit)
	if wanted > 0 && w.test == nil {
		w.setCandidates(runs.Head(w.arena, w.candidates, wanted))
	}
	err = w.matches(w.ds.batchRows, src.operands, func(sel selection) (bool, error) {
		if w.task.limit > 0 {
			sel = w.push(runs.Head(w.arena, sel, wanted))
			wanted -= runs.Count(sel)
		}
		batch, err := src.batch(w, sel)
		if err == nil {
			batches = append(batches, batch)
		}
		return w.task.limit == 0 || wanted > 0, err
	})
	return batches, err
}

func (src *rowSource) batch(w *worker, sel selection) (arrow.RecordBatch, error) {
	err := w.prefetch(src.operands, sel)
	arrays := make([]arrow.Array, len(w.outputs))
	defer releaseArrays(arrays)
	for i := 0; err == nil && i < len(arrays); i++ {
		arrays[i], err = src.array(w, i, sel)
	}
	if err != nil {
		return nil, err
	}
	return array.NewRecordBatch(w.schema, arrays, int64(runs.Count(sel))), nil
}

func (src *rowSource) array(w *worker, i int, sel selection) (arrow.Array, error) {
	out := w.outputs[i]
	if dictionary := src.dictionaries[i]; dictionary != nil {
		return dictionaryArray(w, out, dictionary, sel)
	}
	if out.src != nil {
		v, err := w.keys(out.operand, sel)
		if err != nil {
			return nil, err
		}
		return out.finish(&v)
	}
	v, err := w.repeatAxis(out.operand, out.shown, sel)
	if err != nil {
		return nil, err
	}
	return v.Arrow(out.field.Type)
}

func dictionaryArray(w *worker, out *output, dictionary arrow.Array, sel selection) (arrow.Array, error) {
	t := out.field.Type.(*arrow.DictionaryType)
	var keys vec.Vector
	if t.IndexType.ID() == arrow.INT32 {
		keys = dictionaryKeys[int32](w, vec.Int32, out.dim, dictionary, sel)
	} else {
		keys = dictionaryKeys[int64](w, vec.Int64, out.dim, dictionary, sel)
	}
	indices, err := keys.Arrow(t.IndexType)
	if err != nil {
		return nil, err
	}
	defer indices.Release()
	return array.NewDictionaryArray(t, indices, dictionary), nil
}

func dictionaryKeys[T int32 | int64](w *worker, kind vec.Kind, dim int, dictionary arrow.Array, sel selection) vec.Vector {
	keys := positions[T](w, w.ds.allocator, kind, dim, sel)
	if dictionary.NullN() > 0 {
		for row, pos := range vec.Values[T](&keys) {
			if dictionary.IsNull(int(pos)) {
				keys.SetNull(row)
			}
		}
	}
	return keys
}

func (src *rowSource) next() (arrow.RecordBatch, error) {
	s := src.s
	if s.limit > 0 && src.returned == s.limit {
		return nil, nil
	}
	if err := s.err(); err != nil {
		return nil, err
	}
	for len(src.ready) == 0 {
		batches, ok, err := src.tasks.next()
		if !ok {
			return nil, err
		}
		src.ready = batches
	}
	batch := src.ready[0]
	src.ready = src.ready[1:]
	if left := s.limit - src.returned; s.limit > 0 && batch.NumRows() > left {
		defer batch.Release()
		src.returned = s.limit
		return batch.NewSlice(0, left), nil
	}
	src.returned += batch.NumRows()
	return batch, nil
}

func (src *rowSource) close() {
	src.tasks.close()
	releaseBatches(src.ready)
	releaseArrays(src.dictionaries)
	src.ready, src.dictionaries = nil, nil
}

func releaseBatches(batches []arrow.RecordBatch) {
	for _, b := range batches {
		b.Release()
	}
}

// A computedSource hands out a result that is worked out whole, on the first call.
type computedSource struct {
	s *scan
	// compute returns each output's keys or aggregates, on the heap, and the order of their rows.
	compute func() (columns []vec.Vector, order []int, err error)
	columns []vec.Vector
	order   []int
}

func (src *computedSource) next() (batch arrow.RecordBatch, err error) {
	s := src.s
	if compute := src.compute; compute != nil {
		src.compute = nil
		if src.columns, src.order, err = compute(); err != nil {
			return nil, err
		}
	}
	n := min(len(src.order), s.ds.batchRows)
	if n == 0 {
		return nil, nil
	}
	if err := s.err(); err != nil {
		return nil, err
	}
	arrays := make([]arrow.Array, len(s.outputs))
	defer releaseArrays(arrays)
	for i, out := range s.outputs {
		v := src.columns[i].Take(s.ds.allocator, src.order[:n])
		if arrays[i], err = out.finish(&v); err != nil {
			return nil, err
		}
	}
	src.order = src.order[n:]
	return array.NewRecordBatch(s.schema, arrays, int64(n)), nil
}

func (src *computedSource) close() { *src = computedSource{} }
