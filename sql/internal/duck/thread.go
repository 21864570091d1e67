package duck

// #include "capi.h"
import "C"

import (
	"fmt"
	"runtime"
	"runtime/cgo"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"
)

// A thread holds the batch that one of DuckDB's threads is working through. Its place in the batch is in a cursor.
type thread struct {
	scan  Scan
	batch arrow.RecordBatch
	// flat and pinned hold what the cursor points to.
	flat   []C.flat_column
	pinned runtime.Pinner
}

func (t *thread) Close() {
	t.pinned.Unpin()
	if t.batch != nil {
		t.batch.Release()
		t.batch = nil
	}
}

//export zarrqStartThread
func zarrqStartThread(info, _ C.handle, slot *C.handle) {
	respond(slot, func(c *callback) error {
		scan := state[Scan](c, func(id *C.uintptr_t) C.int {
			return C.duckdb_v2_table_function_init_local_get_global_state(info, id, c.err)
		})
		at := (*C.cursor)(C.calloc(1, C.sizeof_cursor))
		at.thread = C.uintptr_t(cgo.NewHandle(&thread{scan: scan}))
		local := &C.opaque{id: C.uintptr_t(uintptr(unsafe.Pointer(at))), destroy: C.zarrqFreeCursor}
		c.check(C.duckdb_v2_table_function_init_local_set_local_state(info, local, c.err))
		return nil
	})
}

// zarrqFill gives DuckDB the next vectors, of any type, and takes a new batch when one is used up.
//
//export zarrqFill
func zarrqFill(at *C.cursor, info C.handle, slot *C.handle) {
	respond(slot, func(c *callback) (err error) {
		t := cgo.Handle(at.thread).Value().(*thread)
		for at.done == at.rows {
			at.done, at.rows, at.count, at.columns = 0, 0, 0, nil
			t.Close()
			if t.batch, err = t.scan.Next(); t.batch == nil {
				return err // an empty chunk is the end
			}
			at.rows = C.idx(t.batch.NumRows())
			t.flatten(at)
		}
		chunk := get(c, func(out *C.handle) C.int { return C.duckdb_v2_table_function_exec_get_output_chunk(info, out, c.err) })
		n := min(at.rows-at.done, C.VECTOR_SIZE)
		for i, column := range t.batch.Columns() {
			vector := get(c, func(out *C.handle) C.int { return C.duckdb_v2_data_chunk_get_vector(chunk, C.idx(i), out, c.err) })
			if err := c.fill(vector, column, int(at.done), int(n)); err != nil {
				return fmt.Errorf("column %s: %w", t.batch.ColumnName(i), err)
			}
		}
		at.done += n
		return nil
	})
}

// flatten lets C copy the rest of the batch, if every column has the same bytes in DuckDB.
// A call into Go for each vector would cost about a sixth of a scan.
func (t *thread) flatten(at *C.cursor) {
	if t.flat = t.flat[:0]; at.rows <= C.VECTOR_SIZE {
		return
	}
	for _, column := range t.batch.Columns() {
		data := column.Data()
		id := data.DataType().ID()
		if !arrow.IsInteger(id) && !arrow.IsFloating(id) && id != arrow.TIMESTAMP || data.Offset() != 0 {
			return
		}
		flat := C.flat_column{values: t.pin(data.Buffers()[1].Bytes()), width: C.idx(data.DataType().(arrow.FixedWidthDataType).Bytes())}
		if column.NullN() > 0 {
			flat.valid = t.pin(column.NullBitmapBytes())
		}
		t.flat = append(t.flat, flat)
	}
	if len(t.flat) > 0 {
		t.pinned.Pin(&t.flat[0])
		at.columns, at.count = &t.flat[0], C.idx(len(t.flat))
	}
}

func (t *thread) pin(bytes []byte) *C.uint8_t {
	t.pinned.Pin(&bytes[0])
	return (*C.uint8_t)(&bytes[0])
}
