package reader

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/zarrq/zarrq/internal/vec"
)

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
