package duck

// #include "capi.h"
import "C"

import (
	"bytes"
	"context"
	"errors"
	"reflect"
	"time"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/cdata"
	"github.com/apache/arrow-go/v18/arrow/memory"
	bindings "github.com/duckdb/duckdb-go-bindings"
	"github.com/duckdb/duckdb-go/v2"
)

// A Conn is the connection within one of the driver's.
type Conn struct{ handle bindings.Connection }

// ConnOf returns the connection within conn, which is valid until that is closed.
func ConnOf(conn *duckdb.Conn) Conn { return Conn{bindings.Connection{Ptr: handleOf(conn, "conn")}} }

// handleOf reads a C handle from an unexported field. The driver holds a whole
// result in memory, and gives no other way to stream one on its connections.
func handleOf(owner any, field string) unsafe.Pointer {
	return reflect.Indirect(reflect.ValueOf(owner).Elem().FieldByName(field)).FieldByName("Ptr").UnsafePointer()
}

// Interruptible calls run, and interrupts the connection's statement if ctx ends before run does.
func (c Conn) Interruptible(ctx context.Context, run func()) {
	done, stopped := make(chan struct{}), make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		defer close(stopped)
		for { // a statement forgets an interrupt that comes before its start
			bindings.Interrupt(c.handle)
			select {
			case <-done:
				return
			case <-time.After(50 * time.Millisecond):
			}
		}
	})
	defer func() {
		if close(done); !stop() {
			<-stopped
		}
	}()
	run()
}

// A Result is computed as it is read.
type Result struct {
	// Schema has no fields if the statement is not one that gives rows.
	Schema  *arrow.Schema
	result  bindings.Result
	options bindings.ArrowOptions
}

// Execute starts a statement whose parameters are bound.
func Execute(stmt *duckdb.Stmt) (*Result, error) {
	r := &Result{Schema: arrow.NewSchema(nil, nil)}
	var err error
	if bindings.ExecutePreparedStreaming(bindings.PreparedStatement{Ptr: handleOf(stmt, "preparedStmt")}, &r.result) == bindings.StateError {
		if err = r.err(); err == nil {
			err = errors.New("DuckDB could not run the statement")
		}
	} else if bindings.ResultReturnType(r.result) == bindings.ResultTypeQueryResult {
		r.options = bindings.ResultGetArrowOptions(&r.result)
		r.Schema, err = r.schema()
	}
	if err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

func (r *Result) schema() (*arrow.Schema, error) {
	n := bindings.ColumnCount(&r.result)
	types, names := make([]C.handle, n), make([]*C.char, n)
	owned := make([]bindings.LogicalType, n)
	for i := range n {
		owned[i] = bindings.ColumnLogicalType(&r.result, i)
		types[i], names[i] = C.handle(owned[i].Ptr), C.CString(bindings.ColumnName(&r.result, i))
	}
	defer func() {
		for i := range n {
			bindings.DestroyLogicalType(&owned[i])
			C.free(unsafe.Pointer(names[i]))
		}
	}()
	var schema cdata.CArrowSchema
	failure := C.duckdb_to_arrow_schema(C.handle(r.options.Ptr), unsafe.SliceData(types), unsafe.SliceData(names), C.idx(n), unsafe.Pointer(&schema))
	if err := takeError(failure); err != nil {
		return nil, err
	}
	defer cdata.ReleaseCArrowSchema(&schema)
	return cdata.ImportCArrowSchema(&schema)
}

// Next returns a batch that the caller releases, or nil at the end.
func (r *Result) Next() (arrow.RecordBatch, error) {
	for {
		chunk := bindings.FetchChunk(r.result)
		if chunk.Ptr == nil {
			return nil, r.err()
		}
		if batch, err := r.convert(chunk); batch != nil || err != nil {
			return batch, err
		}
	}
}

func (r *Result) convert(chunk bindings.DataChunk) (arrow.RecordBatch, error) {
	defer bindings.DestroyDataChunk(&chunk)
	if r.Schema.NumFields() == 0 || bindings.DataChunkGetSize(chunk) == 0 {
		return nil, nil
	}
	if err := r.refuseLossy(chunk); err != nil {
		return nil, err
	}
	var batch cdata.CArrowArray
	if err := takeError(C.duckdb_data_chunk_to_arrow(C.handle(r.options.Ptr), C.handle(chunk.Ptr), unsafe.Pointer(&batch))); err != nil {
		return nil, err
	}
	imported, err := cdata.ImportCRecordBatchWithSchema(&batch, r.Schema)
	if err != nil {
		return nil, err
	}
	defer imported.Release()
	columns := make([]arrow.Array, imported.NumCols())
	for i, column := range imported.Columns() {
		columns[i] = array.MakeFromData(inGoMemory(column.Data().(*array.Data)))
	}
	return array.NewRecordBatch(r.Schema, columns, imported.NumRows()), nil
}

// inGoMemory copies an array. Its strings and slices point into its buffers, and callers keep them past its release.
func inGoMemory(data *array.Data) *array.Data {
	buffers := make([]*memory.Buffer, len(data.Buffers()))
	for i, buffer := range data.Buffers() {
		if buffer != nil {
			buffers[i] = memory.NewBufferBytes(bytes.Clone(buffer.Bytes()))
		}
	}
	if data.DataType().ID() == arrow.DICTIONARY {
		return array.NewDataWithDictionary(data.DataType(), data.Len(), buffers, data.NullN(), data.Offset(), inGoMemory(data.Dictionary().(*array.Data)))
	}
	children := make([]arrow.ArrayData, len(data.Children()))
	for i, child := range data.Children() {
		children[i] = inGoMemory(child.(*array.Data))
	}
	return array.NewData(data.DataType(), data.Len(), buffers, children, data.NullN(), data.Offset())
}

// Close frees the result. Its batches stay valid.
func (r *Result) Close() {
	bindings.DestroyArrowOptions(&r.options)
	bindings.DestroyResult(&r.result)
}

func (r *Result) err() error {
	message := bindings.ResultError(&r.result)
	if message == "" {
		return nil
	}
	return &duckdb.Error{Type: duckdb.ErrorType(bindings.ResultErrorType(&r.result)), Msg: message}
}

func takeError(failure C.handle) error {
	data := bindings.ErrorData{Ptr: unsafe.Pointer(failure)}
	defer bindings.DestroyErrorData(&data)
	if data.Ptr == nil || !bindings.ErrorDataHasError(data) {
		return nil
	}
	return errors.New(bindings.ErrorDataMessage(data))
}
