package keys

import (
	"fmt"
	"math"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/zarrq/zarrq/internal/pool"
)

// Array returns, on the Go heap, an array of so many nulls followed by the values of ks.
func (t *Type) Array(nulls int, ks []Key) (arrow.Array, error) {
	n := nulls + len(ks)
	valid := make([]byte, bitutil.BytesForBits(int64(n)))
	bitutil.SetBitsTo(valid, int64(nulls), int64(len(ks)), true)
	var size int64
	for _, k := range ks {
		size += int64(len(k.S))
	}
	buffers := [][]byte{valid}
	switch id := t.Arrow.ID(); {
	case t.class == boolean:
		bits := make([]byte, len(valid))
		for i, k := range ks {
			bitutil.SetBitTo(bits, nulls+i, k.N != 0)
		}
		buffers = append(buffers, bits)
	case t.width > 0:
		data := make([]byte, n*t.width)
		for i, k := range ks {
			t.putStored(data[(nulls+i)*t.width:][:t.width], k)
		}
		buffers = append(buffers, data)
	case id == arrow.LARGE_STRING || id == arrow.LARGE_BINARY:
		buffers = append(buffers, withOffsets[int64](nulls, ks, size)...)
	case size > math.MaxInt32:
		return nil, fmt.Errorf("%d bytes of keys are more than an array of %s holds", size, t.Arrow)
	case id == arrow.STRING_VIEW || id == arrow.BINARY_VIEW:
		buffers = append(buffers, withViews(nulls, ks)...)
	default:
		buffers = append(buffers, withOffsets[int32](nulls, ks, size)...)
	}
	return Wrap(t.Arrow, n, nulls, buffers...), nil
}

func withOffsets[O int32 | int64](nulls int, ks []Key, size int64) [][]byte {
	offsets, data := make([]O, nulls+len(ks)+1), make([]byte, 0, size)
	for i, k := range ks {
		data = append(data, k.S...)
		offsets[nulls+i+1] = O(len(data))
	}
	return [][]byte{pool.Bytes(offsets), data}
}

func withViews(nulls int, ks []Key) [][]byte {
	views := make([]arrow.ViewHeader, nulls+len(ks))
	var data []byte
	for i, k := range ks {
		view := &views[nulls+i]
		view.SetString(k.S)
		if !view.IsInline() {
			view.SetIndexOffset(0, int32(len(data)))
			data = append(data, k.S...)
		}
	}
	return [][]byte{pool.Bytes(views), data}
}

// Wrap returns an array on buffers of the Go heap. The first is the validity bitmap, or empty.
func Wrap(dt arrow.DataType, n, nulls int, buffers ...[]byte) arrow.Array {
	wrapped := make([]*memory.Buffer, len(buffers))
	for i, b := range buffers {
		if i > 0 || nulls > 0 {
			wrapped[i] = memory.NewBufferBytes(b)
		}
	}
	return array.MakeFromData(array.NewData(dt, n, wrapped, nil, nulls, 0))
}
