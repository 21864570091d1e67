package duck

// #include "capi.h"
import "C"

import (
	"fmt"
	"runtime/cgo"
	"runtime/debug"
	"strings"
	"unsafe"
)

// A callback is one call from DuckDB into Go. A failed call back into DuckDB
// unwinds it, since nothing but a wrong declaration or a lack of memory causes one.
type callback struct {
	err      *C.handle
	cleanups []func()
}

// reported is the panic for a failure that DuckDB has itself put into callback.err.
type reported struct{}

// respond runs a callback, and gives DuckDB its error or panic as text.
func respond(slot *C.handle, run func(*callback) error) {
	c := &callback{err: slot}
	defer func() {
		if value := recover(); value != nil && value != (reported{}) {
			c.fail(fmt.Errorf("panic: %v\n\n%s", value, debug.Stack()))
		}
		for _, cleanup := range c.cleanups {
			cleanup()
		}
	}()
	if err := run(c); err != nil {
		c.fail(err)
	}
}

// Message returns the text of err as it stands within DuckDB's error.
func Message(err error) string { return strings.ToValidUTF8(err.Error(), "\uFFFD") }

func (c *callback) fail(err error) {
	C.duckdb_v2_error_info_set_code(*c.err, C.ERROR_INPUT_INVALID)
	C.duckdb_v2_error_info_set_text(*c.err, c.text(Message(err)))
}

func (*callback) check(code C.int) {
	if code != 0 {
		panic(reported{})
	}
}

// get returns what a function of DuckDB writes to its output parameter.
func get[T any](c *callback, call func(out *T) C.int) T {
	var out T
	c.check(call(&out))
	return out
}

// later calls cleanup when the callback ends.
func (c *callback) later(cleanup func()) { c.cleanups = append(c.cleanups, cleanup) }

// text returns a copy of s that lasts until the callback ends.
func (c *callback) text(s string) *C.text {
	bytes := C.CString(s)
	c.later(func() { C.free(unsafe.Pointer(bytes)) })
	return &C.text{ptr: bytes, len: C.idx(len(s))}
}

func goString(t C.text) string {
	return string(unsafe.Slice((*byte)(unsafe.Pointer(t.ptr)), t.len))
}

// handOver gives a Go value to DuckDB, which closes it, if it can be closed, when it is done with it.
func handOver(value any) *C.opaque {
	return &C.opaque{id: C.uintptr_t(cgo.NewHandle(value)), destroy: C.zarrqDestroy}
}

// state returns a value that was handed over.
func state[T any](c *callback, call func(id *C.uintptr_t) C.int) T {
	return cgo.Handle(get(c, call)).Value().(T)
}

//export zarrqDestroy
func zarrqDestroy(id C.uintptr_t) {
	defer func() { _ = recover() }() // DuckDB takes no error here, and a panic must not cross its frames
	handle := cgo.Handle(id)
	value := handle.Value()
	handle.Delete()
	if closer, ok := value.(interface{ Close() }); ok {
		closer.Close()
	}
}
