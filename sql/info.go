package zarrsql

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/zarrq/zarrq/reader"
	"github.com/zarrq/zarrq/sql/internal/duck"
)

func zarrInfo() *duck.Function {
	return function("zarr_info", openArguments, func(c *call, r *request) (duck.Table, error) {
		data, err := c.open(r)
		if err != nil {
			return nil, err
		}
		defer data.release()
		info, err := data.reader.Info(c.ctx)
		if err != nil {
			return nil, err
		}
		c.trace.warn(data.reader.Warnings()...)
		return &infoTable{describe(info.Arrays)}, nil
	})
}

// describe returns a row for each array. The garbage collector frees the batch.
func describe(arrays []reader.ArrayInfo) arrow.RecordBatch {
	varchar, lengths := arrow.BinaryTypes.String, arrow.ListOf(arrow.PrimitiveTypes.Int64)
	b := array.NewRecordBuilder(memory.NewGoAllocator(), arrow.NewSchema([]arrow.Field{
		{Name: "name", Type: varchar}, {Name: "type", Type: varchar}, {Name: "dimensions", Type: arrow.ListOf(varchar)},
		{Name: "shape", Type: lengths}, {Name: "chunks", Type: lengths}, {Name: "units", Type: varchar},
	}, nil))
	defer b.Release()
	addText := func(column int, s string) {
		b.Field(column).(*array.StringBuilder).AppendValues([]string{s}, []bool{s != ""})
	}
	newList := func(column int) array.Builder {
		lists := b.Field(column).(*array.ListBuilder)
		lists.Append(true)
		return lists.ValueBuilder()
	}
	for _, a := range arrays {
		units, _ := a.Attrs["units"].(string)
		addText(0, a.Name)
		addText(1, a.Type)
		newList(2).(*array.StringBuilder).AppendValues(a.Dims, nil)
		newList(3).(*array.Int64Builder).AppendValues(a.Shape, nil)
		newList(4).(*array.Int64Builder).AppendValues(a.Chunks, nil)
		addText(5, units)
	}
	return b.NewRecordBatch()
}

// An infoTable is one use of zarr_info.
type infoTable struct{ batch arrow.RecordBatch }

func (t *infoTable) Fields() []arrow.Field { return t.batch.Schema().Fields() }
func (t *infoTable) Rows() int64           { return t.batch.NumRows() }
func (*infoTable) Offer(*duck.Expr)        {}
func (*infoTable) Close()                  {}

func (t *infoTable) Start(_ string, columns []int) (duck.Scan, error) {
	var fields []arrow.Field
	var arrays []arrow.Array
	for _, i := range columns {
		fields, arrays = append(fields, t.batch.Schema().Field(i)), append(arrays, t.batch.Column(i))
	}
	return &infoScan{array.NewRecordBatch(arrow.NewSchema(fields, nil), arrays, t.Rows())}, nil
}

// An infoScan gives its one batch to one thread.
type infoScan struct{ batch arrow.RecordBatch }

func (*infoScan) Threads() int { return 1 }
func (*infoScan) Close()       {}

func (s *infoScan) Next() (batch arrow.RecordBatch, _ error) {
	batch, s.batch = s.batch, nil
	return batch, nil
}
