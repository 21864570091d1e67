package batchfile

import (
	"slices"
	"unsafe"

	flatbuffers "github.com/google/flatbuffers/go"
)

// A table is a flatbuffer table whose fields go by their numbers. Its methods
// panic with a run-time error where an offset leads outside the buffer.
type table struct{ flatbuffers.Table }

func root(b []byte) table {
	b = slices.Clip(b)
	return table{flatbuffers.Table{Bytes: b, Pos: flatbuffers.GetUOffsetT(b)}}
}

// offset returns where a field lies within the table, or 0 if it is absent.
func (t table) offset(field int) flatbuffers.UOffsetT {
	return flatbuffers.UOffsetT(t.Offset(flatbuffers.VOffsetT(4 + 2*field)))
}

func (t table) has(field int) bool { return t.offset(field) != 0 }

// number returns a signed field of so many bytes.
func (t table) number(field, size int, absent int64) int64 {
	if !t.has(field) {
		return absent
	}
	switch at := t.Pos + t.offset(field); size {
	case 1:
		return int64(t.GetInt8(at))
	case 2:
		return int64(t.GetInt16(at))
	case 4:
		return int64(t.GetInt32(at))
	default:
		return t.GetInt64(at)
	}
}

func (t table) child(field int) table {
	return table{flatbuffers.Table{Bytes: t.Bytes, Pos: t.Indirect(t.Pos + t.offset(field))}}
}

func (t table) count(field int) int {
	if !t.has(field) {
		return 0
	}
	return t.VectorLen(t.offset(field))
}

// element returns table i of a vector of tables.
func (t table) element(field, i int) table {
	at := t.Vector(t.offset(field)) + flatbuffers.UOffsetT(4*i)
	return table{flatbuffers.Table{Bytes: t.Bytes, Pos: t.Indirect(at)}}
}

// structs returns the bytes of a vector whose elements have this size.
func (t table) structs(field, size int) []byte {
	if !t.has(field) {
		return nil
	}
	return slices.Clip(t.Bytes[t.Vector(t.offset(field)):][:t.count(field)*size])
}

// text returns a string on the buffer's memory.
func (t table) text(field int) string {
	b := t.structs(field, 1)
	return unsafe.String(unsafe.SliceData(b), len(b))
}
