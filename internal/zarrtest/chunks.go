package zarrtest

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"math"
	"reflect"
	"slices"
	"testing"
	"unsafe"
)

var le = binary.LittleEndian

// writeObject writes the chunk or shard at a position in the grid of stored objects.
func (l *layout) writeObject(tb testing.TB, sink Sink, object []int64) {
	tb.Helper()
	encode := l.encodeChunk
	if l.Shards != nil {
		encode = l.encodeShard
	}
	origin, shape := make([]int64, len(object)), make([]int64, len(object))
	for d, i := range object {
		origin[d], shape[d] = l.ObjectSpan(d, i)
	}
	switch data, err := encode(origin, shape); {
	case err != nil:
		tb.Fatalf("zarrtest: array %q: %v", l.Name, err)
	case data == nil:
		sink.Delete(l.objectKey(object))
	default:
		sink.Set(l.objectKey(object), data)
	}
}

// encodeShard returns nil for a shard that is left out.
func (l *layout) encodeShard(origin, shape []int64) ([]byte, error) {
	var body, table []byte
	corner := make([]int64, len(origin))
	for within := range positions(divide(shape, l.Chunks)) {
		for d := range corner {
			corner[d] = origin[d] + within[d]*l.Chunks[d]
		}
		data, err := l.encodeChunk(corner, l.Chunks)
		if err != nil {
			return nil, err
		}
		offset, length := uint64(len(body)), uint64(len(data))
		if data == nil {
			offset, length = math.MaxUint64, math.MaxUint64
		}
		body, table = append(body, data...), le.AppendUint64(le.AppendUint64(table, offset), length)
	}
	if body == nil {
		return nil, nil
	}
	return le.AppendUint32(append(body, table...), crc32.Checksum(table, crc32.MakeTable(crc32.Castagnoli))), nil
}

// encodeChunk returns nil for a chunk that is left out or lies beyond the array.
func (l *layout) encodeChunk(corner, shape []int64) ([]byte, error) {
	for d, start := range corner {
		if start >= l.Shape[d] {
			return nil, nil
		}
	}
	if !l.isText() {
		cells := gather(l, corner, shape, rawBytes(reflect.ValueOf(l.Values)), rawBytes(l.fill))
		if cells == nil {
			return nil, nil
		}
		return l.compress(cells)
	}
	cells := gather(l, corner, shape, l.Values.([]string), l.fill.Interface().([]string))
	if cells == nil {
		return nil, nil
	}
	var text bytes.Buffer
	text.Write(le.AppendUint32(nil, uint32(len(cells))))
	for _, s := range cells {
		text.Write(le.AppendUint32(text.AvailableBuffer(), uint32(len(s))))
		text.WriteString(s)
	}
	return l.compress(text.Bytes())
}

// gather returns a chunk's cells in stored order, padded with fill, or nil if
// the chunk is left out. A cell is len(fill) elements.
func gather[T comparable](l *layout, corner, shape []int64, values, fill []T) []T {
	rank, width := len(corner), int64(len(fill))
	cells := slices.Repeat(fill, int(product(shape)))

	// One more dimension of length 1 gives a scalar, and a transposed chunk,
	// rows that are contiguous on both sides.
	extent, from, to := make([]int64, rank+1), make([]int64, rank+1), make([]int64, rank+1)
	extent[rank], from[rank], to[rank] = 1, width, width
	origin, valueStride, cellStride := int64(0), width, width
	for d := rank - 1; d >= 0; d-- {
		stored := d
		if l.Transpose != nil {
			stored = l.Transpose[d]
		}
		extent[d] = min(shape[d], l.Shape[d]-corner[d])
		origin += corner[d] * valueStride
		from[d], to[stored] = valueStride, cellStride
		valueStride, cellStride = valueStride*l.Shape[d], cellStride*shape[stored]
	}
	last := rank
	if rank > 0 && to[rank-1] == width {
		last--
	}
	row := extent[last] * width
	for at := range positions(extent[:last]) {
		src, dst := origin, int64(0)
		for d, i := range at {
			src, dst = src+i*from[d], dst+i*to[d]
		}
		copy(cells[dst:dst+row], values[src:])
	}
	if l.OmitFill && slices.Equal(cells[:width], fill) && slices.Equal(cells[width:], cells[:len(cells)-len(fill)]) {
		return nil
	}
	return cells
}

func rawBytes(slice reflect.Value) []byte {
	return unsafe.Slice((*byte)(slice.UnsafePointer()), slice.Len()*int(slice.Type().Elem().Size()))
}
