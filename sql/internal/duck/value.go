package duck

// #include "capi.h"
import "C"

import (
	"math"
	"strconv"
	"time"
	"unsafe"
)

func (c *callback) factory(context C.handle) C.handle {
	return get(c, func(out *C.handle) C.int { return C.duckdb_v2_context_get_factory(context, out, c.err) })
}

// ownType and ownValue return what a call makes, and destroy it when the callback ends.
func (c *callback) ownType(call func(out *C.handle) C.int) C.handle {
	t := get(c, call)
	c.later(func() { C.duckdb_v2_logical_type_destroy(&t) })
	return t
}

func (c *callback) ownValue(call func(out *C.handle) C.int) C.handle {
	v := get(c, call)
	c.later(func() { C.duckdb_v2_value_destroy(&v) })
	return v
}

func (c *callback) newType(factory C.handle, name string) C.handle {
	return c.ownType(func(out *C.handle) C.int {
		return C.duckdb_v2_factory_create_type_from_text(factory, c.text(name), out, c.err)
	})
}

// typeName returns in SQL the type that a call makes.
func (c *callback) typeName(call func(out *C.handle) C.int) string {
	t := c.ownType(call)
	return c.printed(func(buffer *C.char, capacity C.idx, length *C.idx) C.int {
		return C.duckdb_v2_logical_type_to_text(t, buffer, capacity, length, c.err)
	})
}

// printed calls write for the length of a text, and again for the text.
func (c *callback) printed(write func(buffer *C.char, capacity C.idx, length *C.idx) C.int) string {
	n := get(c, func(length *C.idx) C.int { return write(nil, 0, length) })
	buffer := make([]byte, n+1)
	c.check(write((*C.char)(unsafe.Pointer(&buffer[0])), n+1, &n))
	return string(buffer[:n])
}

// Other stands for a value that is not null, and that none of the types of [Expr.Value] holds exactly.
type Other struct{}

func (c *callback) value(v C.handle) any {
	if get(c, func(out *C.bool) C.int { return C.duckdb_v2_value_is_null(v, out, c.err) }) {
		return nil
	}
	text := func() string {
		return c.printed(func(buffer *C.char, capacity C.idx, length *C.idx) C.int {
			return C.duckdb_v2_value_to_string(v, buffer, capacity, length, c.err)
		})
	}
	switch c.typeName(func(out *C.handle) C.int { return C.duckdb_v2_value_get_logical_type(v, out, c.err) }) {
	case "BOOLEAN":
		return text() == "true"
	case "TINYINT", "SMALLINT", "INTEGER", "BIGINT":
		return orOther(strconv.ParseInt(text(), 10, 64))
	case "UTINYINT", "USMALLINT", "UINTEGER", "UBIGINT":
		return orOther(strconv.ParseUint(text(), 10, 64))
	case "FLOAT":
		return float64(get(c, func(out *C.float) C.int { return C.duckdb_v2_value_get_float(v, out, c.err) }))
	case "DOUBLE":
		return float64(get(c, func(out *C.double) C.int { return C.duckdb_v2_value_get_double(v, out, c.err) }))
	case "VARCHAR":
		return goString(get(c, func(out *C.text) C.int { return C.duckdb_v2_value_get_varchar(v, out, c.err) }))
	case "TIMESTAMP_S", "TIMESTAMP_MS", "TIMESTAMP", "TIMESTAMP_NS":
		return orOther(time.Parse(time.DateTime, text())) // which refuses infinities, and years before 1 or after 9999
	case "INTERVAL":
		return duration(get(c, func(out *C.interval) C.int { return C.duckdb_v2_value_get_interval(v, out, c.err) }))
	case "VARCHAR[]":
		list := make([]any, get(c, func(n *C.idx) C.int { return C.duckdb_v2_value_get_child_count(v, n, c.err) }))
		for i := range list {
			list[i] = c.value(c.ownValue(func(out *C.handle) C.int { return C.duckdb_v2_value_get_child(v, C.idx(i), out, c.err) }))
		}
		return list
	}
	return Other{}
}

func orOther[T any](value T, err error) any {
	if err != nil {
		return Other{}
	}
	return value
}

// duration returns the length by which DuckDB orders intervals, in which a month has 30 days.
func duration(v C.interval) any {
	const day, most = 24 * time.Hour, math.MaxInt64 / 2
	days, micros := 30*int64(v.months)+int64(v.days), int64(v.micros)
	if time.Duration(days).Abs() > most/day || time.Duration(micros).Abs() > most/time.Microsecond {
		return Other{}
	}
	return time.Duration(days)*day + time.Duration(micros)*time.Microsecond
}
