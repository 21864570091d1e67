package reader

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/zarrq/zarrq/coords"
	"github.com/zarrq/zarrq/internal/vec"
	"github.com/zarrq/zarrq/reader/internal/runs"
)

// A rowSource streams the matching rows, a batch for each window.
type rowSource struct {
	s            *scan
	tasks        *executor[[]*draft]
	operands     []*operand
	dictionaries []arrow.Array // by output
	ready        []*draft
	// returned counts the rows handed out, and promised those that started tasks are known to give.
	returned, promised int64
	scratch            []runs.Run
}

func newRowSource(s *scan) (*rowSource, error) {
	src := &rowSource{s: s, operands: s.operands(), dictionaries: make([]arrow.Array, len(s.outputs))}
	// The few rows of a small limit are fetched as such, not as the first piece of a large chunk.
	few := s.limit > 0 && s.limit <= minTaskCells && len(s.terms) == 0
	src.tasks = newExecutor(s, cutting{rowBytes: s.rowBytes(), whole: few, cautious: s.limit > 0 && len(s.terms) > 0}, src.run)
	src.tasks.discard = releaseDrafts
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

func (src *rowSource) run(w *worker) (drafts []*draft, err error) {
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
		d, err := src.draft(w, sel)
		drafts = append(drafts, d)
		return w.task.limit == 0 || wanted > 0, err
	})
	return drafts, err
}

func (src *rowSource) draft(w *worker, sel selection) (*draft, error) {
	d := &draft{arrays: make([]arrow.Array, len(w.outputs)), rows: runs.Count(sel)}
	err := w.prefetch(src.operands, sel)
	for i := 0; err == nil && i < len(d.arrays); i++ {
		out := w.outputs[i]
		if dictionary := src.dictionaries[i]; dictionary != nil {
			d.arrays[i], err = dictionaryArray(w, out, dictionary, sel)
			continue
		}
		var v vec.Vector
		if out.src == nil {
			v, err = w.repeatAxis(out.operand, out.shown, sel)
		} else if v, err = w.keys(out.operand, sel); err == nil {
			err = out.present(&v)
		}
		if err == nil {
			err = d.set(i, &v, out.field.Type)
		}
		v.Release()
	}
	return d, err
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
		drafts, ok, err := src.tasks.next()
		if !ok {
			return nil, err
		}
		src.ready = drafts
	}
	most := int64(s.ds.batchRows)
	if s.limit > 0 {
		most = min(most, s.limit-src.returned)
	}
	batch, err := src.ready[0].take(s.schema, int(most), s.ds.memory/8)
	if err != nil {
		return nil, err
	}
	if d := src.ready[0]; d.taken == d.rows {
		d.release()
		src.ready = src.ready[1:]
	}
	src.returned += batch.NumRows()
	return batch, nil
}

func (src *rowSource) close() {
	src.tasks.close()
	releaseDrafts(src.ready)
	releaseArrays(src.dictionaries)
	src.ready, src.dictionaries = nil, nil
}
