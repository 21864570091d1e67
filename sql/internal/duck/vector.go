package duck

// #include "capi.h"
import "C"

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"strings"
	"time"
	"unicode/utf8"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
)

var typeNames = map[arrow.Type]string{
	arrow.BOOL: "BOOLEAN", arrow.FLOAT32: "FLOAT", arrow.FLOAT64: "DOUBLE", arrow.DURATION: "INTERVAL",
	arrow.INT8: "TINYINT", arrow.INT16: "SMALLINT", arrow.INT32: "INTEGER", arrow.INT64: "BIGINT",
	arrow.UINT8: "UTINYINT", arrow.UINT16: "USMALLINT", arrow.UINT32: "UINTEGER", arrow.UINT64: "UBIGINT",
	arrow.STRING: "VARCHAR", arrow.LARGE_STRING: "VARCHAR", arrow.BINARY: "BLOB", arrow.LARGE_BINARY: "BLOB",
}

var timestampNames = [...]string{
	arrow.Second: "TIMESTAMP_S", arrow.Millisecond: "TIMESTAMP_MS", arrow.Microsecond: "TIMESTAMP", arrow.Nanosecond: "TIMESTAMP_NS",
}

// TypeName returns the SQL type that holds a column, or "" if there is none.
func TypeName(t arrow.DataType) string {
	switch t := t.(type) {
	case *arrow.TimestampType:
		return timestampNames[t.Unit]
	case *arrow.ListType:
		return TypeName(t.Elem()) + "[]"
	case *arrow.StructType:
		var parts []string
		for _, field := range t.Fields() {
			parts = append(parts, `"`+strings.ReplaceAll(field.Name, `"`, `""`)+`" `+TypeName(field.Type))
		}
		return "STRUCT(" + strings.Join(parts, ", ") + ")"
	}
	return typeNames[t.ID()]
}

// fill copies n rows of a, starting at from, into a vector.
func (c *callback) fill(vector C.handle, a arrow.Array, from, n int) error {
	c.check(C.duckdb_v2_vector_set_size(vector, C.idx(n), c.err))
	if n == 0 {
		return nil
	}
	c.mask(vector, a, from, n)
	switch a := a.(type) {
	case *array.Struct:
		for i := range a.NumField() {
			child := c.child(vector, i)
			if err := c.fill(child, a.Field(i), from, n); err != nil {
				return err
			}
			c.mask(child, a, from, n) // DuckDB looks only at a field's own nulls
		}
	case *array.List:
		first, _ := a.ValueOffsets(from)
		entries, end := cells[struct{ offset, length int64 }](c, vector, n), first
		for i := range entries {
			var start int64
			start, end = a.ValueOffsets(from + i)
			entries[i].offset, entries[i].length = start-first, end-start
		}
		return c.fill(c.child(vector, 0), a.ListValues(), int(first), int(end-first))
	case *array.Boolean:
		out := cells[bool](c, vector, n)
		for i := range out {
			out[i] = a.Value(from + i)
		}
	case *array.Duration:
		return fillIntervals(cells[C.interval](c, vector, n), a, from)
	case array.StringLike:
		return c.fillText(vector, a, from, n, true)
	case array.BinaryLike:
		return c.fillText(vector, a, from, n, false)
	default:
		data := a.Data()
		width := data.DataType().(arrow.FixedWidthDataType).Bytes()
		copy(cells[byte](c, vector, n*width), data.Buffers()[1].Bytes()[(data.Offset()+from)*width:])
	}
	return nil
}

func (c *callback) child(vector C.handle, i int) C.handle {
	return get(c, func(out *C.handle) C.int { return C.duckdb_v2_vector_get_child(vector, C.idx(i), out, c.err) })
}

func cells[T any](c *callback, vector C.handle, n int) []T {
	return unsafe.Slice((*T)(get(c, func(out *C.handle) C.int { return C.duckdb_v2_vector_get_data_mutable(vector, out, c.err) })), n)
}

// mask makes null each row of a vector that is null in a.
func (c *callback) mask(vector C.handle, a arrow.Array, from, n int) {
	if a.NullN() == 0 {
		return
	}
	bits := get(c, func(out *C.handle) C.int { return C.duckdb_v2_vector_flat_get_validity_mutable(vector, out, c.err) })
	valid := unsafe.Slice((*byte)(bits), bitutil.BytesForBits(int64(n)))
	bitutil.BitmapAnd(valid, a.NullBitmapBytes(), 0, int64(a.Data().Offset()+from), valid, 0, int64(n))
}

// fillIntervals cuts nanoseconds off, as an interval has none.
func fillIntervals(out []C.interval, a *array.Duration, from int) error {
	tick := a.DataType().(*arrow.DurationType).Unit.Multiplier()
	times, over := int64(max(tick/time.Microsecond, 1)), int64(max(time.Microsecond/tick, 1))
	for i := range out {
		v := int64(a.Value(from + i))
		if (v > math.MaxInt64/times || v < math.MinInt64/times) && a.IsValid(from+i) {
			return fmt.Errorf("the duration %s is too long for an INTERVAL", a.ValueStr(from+i))
		}
		const day = int64(24 * time.Hour / time.Microsecond)
		micros, days := v*times/over, int64(0)
		if !fitsNanoseconds(micros) { // as it must, to come back in a result
			days, micros = micros/day, micros%day
		}
		out[i] = C.interval{days: C.int32_t(days), micros: C.int64_t(micros)}
	}
	return nil
}

// fillText writes DuckDB's strings of 16 bytes: a length, and then up to 12
// bytes padded with zeros, or the first 4 and a pointer to all.
func (c *callback) fillText(vector C.handle, a arrow.Array, from, n int, isText bool) error {
	const inline = 12
	value := func(i int) []byte {
		if a.IsNull(from + i) {
			return nil
		}
		if isText {
			s := a.(array.StringLike).Value(from + i)
			return unsafe.Slice(unsafe.StringData(s), len(s))
		}
		return a.(interface{ Value(int) []byte }).Value(from + i)
	}
	size := 0
	for i := range n {
		switch v := value(i); {
		case isText && !utf8.Valid(v):
			return errors.New("its text is not UTF-8")
		case len(v) > math.MaxUint32:
			return errors.New("a value is longer than 4 GiB")
		case len(v) > inline:
			size += len(v)
		}
	}
	var heap []byte
	if size > 0 {
		arena := get(c, func(out *C.handle) C.int { return C.duckdb_v2_vector_get_arena(vector, out, c.err) })
		heap = unsafe.Slice((*byte)(get(c, func(out *C.handle) C.int { return C.duckdb_v2_arena_allocate(arena, C.idx(size), out, c.err) })), size)
	}
	out := cells[[16]byte](c, vector, n)
	clear(out)
	for i := range out {
		v, cell := value(i), out[i][:]
		binary.NativeEndian.PutUint32(cell, uint32(len(v)))
		copy(cell[4:], v)
		if len(v) > inline {
			binary.NativeEndian.PutUint64(cell[8:], uint64(uintptr(unsafe.Pointer(&heap[0]))))
			heap = heap[copy(heap, v):]
		}
	}
	return nil
}
