// Package flat reads FlatBuffers and FlexBuffers that may be damaged. The
// format's own Go package checks no offset, and has no FlexBuffers.
package flat

import (
	"encoding/binary"
	"errors"
	"unsafe"
)

// ErrDamaged means that an offset or a length leads outside its buffer, or that a required field is absent.
var ErrDamaged = errors.New("it is damaged: an offset or a length is out of range, or a field is missing")

// A Reader reads one buffer for one goroutine. After a fault, every read gives
// zero and Err is set. What it returns refers to the buffer, which must never change.
type Reader struct {
	Buffer []byte
	Err    error
}

// A Table is a table of a buffer. Its fields are numbered from 0 in the order of the schema, and a union has two.
type Table struct {
	r *Reader
	// At is its position, for [Reader.Table]. It is 0 if the table is absent.
	At int
}

// A Vector is a vector of tables.
type Vector struct {
	r       *Reader
	at, len int
}

func (r *Reader) bytes(at, n int64) []byte {
	if r.Err != nil || at < 0 || n < 0 || n > int64(len(r.Buffer))-at {
		r.Err = ErrDamaged
		return nil
	}
	return r.Buffer[at : at+n : at+n]
}

// uint returns the little-endian number of size bytes at a position.
func (r *Reader) uint(at, size int64) uint64 {
	switch b := r.bytes(at, size); len(b) {
	case 1:
		return uint64(b[0])
	case 2:
		return uint64(binary.LittleEndian.Uint16(b))
	case 4:
		return uint64(binary.LittleEndian.Uint32(b))
	case 8:
		return binary.LittleEndian.Uint64(b)
	}
	r.Err = ErrDamaged
	return 0
}

// follow returns where the offset at a position leads.
func (r *Reader) follow(at int64) int {
	to := at + int64(r.uint(at, 4))
	if r.bytes(to, 4) == nil || to == at {
		r.Err = ErrDamaged
		return 0
	}
	return int(to)
}

// Root returns the buffer's first table.
func (r *Reader) Root() Table { return Table{r, r.follow(0)} }

// Table returns the table at a position that another Reader of the buffer has found.
func (r *Reader) Table(at int) Table { return Table{r, at} }

// field returns the position of a field, or 0 if it is absent.
func (t Table) field(n int) int64 {
	if t.At == 0 {
		return 0
	}
	fields := int64(t.At) - int64(int32(t.r.uint(int64(t.At), 4)))
	entry := int64(4 + 2*n)
	if entry+2 > int64(t.r.uint(fields, 2)) {
		return 0
	}
	if offset := t.r.uint(fields+entry, 2); offset != 0 {
		return int64(t.At) + int64(offset)
	}
	return 0
}

// Has reports whether a field is present.
func (t Table) Has(n int) bool { return t.field(n) != 0 }

// Require makes it a fault if one of the fields is absent.
func (t Table) Require(fields ...int) Table {
	for _, n := range fields {
		if !t.Has(n) {
			t.r.Err = ErrDamaged
		}
	}
	return t
}

// Uint returns a number of size bytes, or 0 if it is absent.
func (t Table) Uint(n, size int) uint64 {
	if at := t.field(n); at != 0 {
		return t.r.uint(at, int64(size))
	}
	return 0
}

// Struct returns a struct of size bytes, or nil.
func (t Table) Struct(n, size int) []byte {
	if at := t.field(n); at != 0 {
		return t.r.bytes(at, int64(size))
	}
	return nil
}

// Table returns a table within t.
func (t Table) Table(n int) Table {
	if at := t.field(n); at != 0 {
		return Table{t.r, t.r.follow(at)}
	}
	return Table{r: t.r}
}

// Bytes returns a vector of numbers or structs of size bytes each, or nil.
func (t Table) Bytes(n, size int) []byte { return t.r.vector(t.Table(n).At, size) }

func (r *Reader) vector(at, size int) []byte {
	if at == 0 {
		return nil
	}
	return r.bytes(int64(at)+4, int64(r.uint(int64(at), 4))*int64(size))
}

// String returns a string, or "".
func (t Table) String(n int) string { return view(t.Bytes(n, 1)) }

// Strings returns a vector of strings.
func (t Table) Strings(n int) (list []string) {
	for i, v := 0, t.Tables(n); i < v.Len() && t.r.Err == nil; i++ {
		list = append(list, view(t.r.vector(v.At(i).At, 1)))
	}
	return list
}

// view makes no copy, since many fields may share one long string.
func view(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// Tables returns a vector of tables, which is empty if it is absent.
func (t Table) Tables(n int) Vector {
	return Vector{t.r, t.Table(n).At + 4, len(t.Bytes(n, 4)) / 4}
}

// Len is at most a quarter of the buffer's length.
func (v Vector) Len() int { return v.len }

// At returns a table of the vector. An index out of range is a fault.
func (v Vector) At(i int) Table {
	if i < 0 || i >= v.len {
		v.r.Err = ErrDamaged
	}
	return Table{v.r, v.r.follow(int64(v.at) + 4*int64(i))}
}
