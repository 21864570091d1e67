// Package batchfile writes and reads Arrow IPC files that hold one
// uncompressed record batch of flat columns.
//
// Writing is arrow-go's. Reading is not, because arrow-go allocates and
// recurses as far as a file's metadata tells it to. Read allocates a fixed
// amount, and checks every buffer, so that its arrays are safe to use.
package batchfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/zarrq/zarrq/internal/pool"
	"github.com/zarrq/zarrq/pageindex/internal/keys"
)

const (
	magic      = "ARROW1"
	versionKey = "pageindex.version"
	version    = "1"
	maxColumns = 64
)

// ErrVersion means that a file is marked with another version of the index format.
var ErrVersion = errors.New("unknown index format version")

// Write returns a file of the columns, which must have one length.
func Write(names []string, columns []arrow.Array) ([]byte, error) {
	fields := make([]arrow.Field, len(columns))
	for i, c := range columns {
		fields[i] = arrow.Field{Name: names[i], Type: c.DataType(), Nullable: true}
	}
	metadata := arrow.NewMetadata([]string{versionKey}, []string{version})
	schema := arrow.NewSchema(fields, &metadata)
	batch := array.NewRecordBatch(schema, columns, int64(columns[0].Len()))
	defer batch.Release()
	var file bytes.Buffer
	w, err := ipc.NewFileWriter(&file, ipc.WithSchema(schema))
	if err != nil {
		return nil, err
	}
	if err := errors.Join(w.Write(batch), w.Close()); err != nil {
		return nil, err
	}
	return file.Bytes(), nil
}

// Aligned returns data, or a copy if it does not start where Read needs it to.
func Aligned(data []byte) []byte {
	if uintptr(unsafe.Pointer(unsafe.SliceData(data)))%8 == 0 {
		return data
	}
	moved := pool.Bytes(make([]uint64, (len(data)+7)/8))
	return moved[:copy(moved, data)]
}

// Read returns the batch in data, on data's own memory if that is aligned.
func Read(data []byte) (batch arrow.RecordBatch, err error) {
	// Flatbuffers are offsets throughout. Go's bounds checks stand in for one of ours on each.
	defer func() {
		if p := recover(); p != nil {
			if _, ok := p.(runtime.Error); !ok {
				panic(p)
			}
			batch, err = nil, errors.New("the Arrow metadata points outside the file")
		}
	}()
	if len(data) < 2*len(magic)+6 || !bytes.HasPrefix(data, []byte(magic)) || !bytes.HasSuffix(data, []byte(magic)) {
		return nil, errors.New("not an Arrow IPC file")
	}
	data = slices.Clip(Aligned(data))
	end := len(data) - len(magic) - 4
	footer := root(data[end-int(binary.LittleEndian.Uint32(data[end:])) : end])
	schema, err := readSchema(footer.child(footerSchema))
	if err != nil {
		return nil, err
	}
	block := footer.structs(footerBatches, 24)
	if len(block) != 24 {
		return nil, fmt.Errorf("%d record batches, not one", len(block)/24)
	}
	start, size := word(block, 0), int64(binary.LittleEndian.Uint32(block[8:]))
	message := root(data[start+8 : start+size]) // after the continuation mark and the length
	if message.number(messageKind, 1, 0) != kindRecordBatch || (start+size)%8 != 0 {
		return nil, errors.New("no aligned record batch where the footer says")
	}
	return readBatch(schema, message.child(messageHeader), slices.Clip(data[start+size:][:word(block, 2)]))
}

func word(b []byte, i int) int64 { return int64(binary.LittleEndian.Uint64(b[8*i:])) }

func readBatch(schema *arrow.Schema, header table, body []byte) (arrow.RecordBatch, error) {
	if header.has(batchCompression) {
		return nil, errors.New("the batch is compressed")
	}
	rows := header.number(batchLength, 8, 0)
	if rows < 0 || rows > math.MaxInt32 {
		return nil, fmt.Errorf("a batch of %d rows", rows)
	}
	nodes, places := header.structs(batchNodes, 16), header.structs(batchBuffers, 16)
	variadic := header.structs(batchVariadic, 8)
	columns := make([]arrow.Array, schema.NumFields())
	var room [3][]byte
	for i := range columns {
		field := schema.Field(i)
		count := int64(2)
		if _, ok := field.Type.(arrow.BinaryViewDataType); ok {
			count, variadic = count+max(0, word(variadic, 0)), variadic[8:]
		} else if _, ok := field.Type.(arrow.BinaryDataType); ok {
			count++
		}
		buffers := room[:0]
		for ; count > 0; count, places = count-1, places[16:] {
			if word(places, 0)%8 != 0 {
				return nil, fmt.Errorf("column %.40q: a buffer is not aligned", field.Name)
			}
			buffers = append(buffers, slices.Clip(body[word(places, 0):][:word(places, 1)]))
		}
		nulls := word(nodes, 2*i+1)
		if word(nodes, 2*i) != rows || !sound(field.Type, int(rows), nulls, buffers) {
			return nil, fmt.Errorf("column %.40q: its buffers do not hold %d values", field.Name, rows)
		}
		columns[i] = keys.Wrap(field.Type, int(rows), int(nulls), buffers...)
	}
	return array.NewRecordBatch(schema, columns, rows), nil
}

// sound reports whether buffers hold n values of type dt, so many of them null.
func sound(dt arrow.DataType, n int, nulls int64, buffers [][]byte) bool {
	valid := buffers[0]
	if nulls == 0 {
		valid = nil
	} else if len(valid) < (n+7)/8 || int64(n-bitutil.CountSetBits(valid, 0, n)) != nulls {
		return false
	}
	switch dt.ID() {
	case arrow.STRING, arrow.BINARY:
		return soundOffsets(pool.As[int32](buffers[1]), n, len(buffers[2]))
	case arrow.LARGE_STRING, arrow.LARGE_BINARY:
		return soundOffsets(pool.As[int64](buffers[1]), n, len(buffers[2]))
	case arrow.STRING_VIEW, arrow.BINARY_VIEW:
		return soundViews(pool.As[arrow.ViewHeader](buffers[1]), n, valid, buffers[2:])
	}
	return n == 0 || int64(dt.(arrow.FixedWidthDataType).BitWidth()) <= 8*int64(len(buffers[1]))/int64(n)
}

func soundOffsets[O int32 | int64](offsets []O, n, size int) bool {
	if len(offsets) <= n {
		return n == 0
	}
	return offsets[0] >= 0 && int64(offsets[n]) <= int64(size) && slices.IsSorted(offsets[:n+1])
}

func soundViews(views []arrow.ViewHeader, n int, valid []byte, data [][]byte) bool {
	if len(views) < n {
		return false
	}
	for i := range n {
		v := &views[i]
		if valid != nil && !bitutil.BitIsSet(valid, i) || v.Len() >= 0 && v.IsInline() {
			continue
		}
		which, offset := int(v.BufferIndex()), int(v.BufferOffset())
		if v.Len() < 0 || which < 0 || which >= len(data) || offset < 0 ||
			v.Len() > min(len(data[which]), math.MaxInt32)-offset {
			return false
		}
	}
	return true
}
