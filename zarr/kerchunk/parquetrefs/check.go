package parquetrefs

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/thrift/lib/go/thrift"

	"github.com/zarrq/zarrq/zarr"
)

// The library allocates whatever some counts in a file ask for, and to run out of
// memory or stack is not a panic that can be recovered. So these are checked first.

const (
	maxFooterBytes = 16 << 20
	maxColumns     = 256
)

// checkFooter bounds the footer and the schema in it. Other faults are left to the library.
func checkFooter(data []byte) error {
	end := len(data) - 8 // the footer is followed by its size and a magic number
	if end < 0 || int64(binary.LittleEndian.Uint32(data[end:])) > int64(end) {
		return nil
	}
	size := int(binary.LittleEndian.Uint32(data[end:]))
	if size > maxFooterBytes {
		return fmt.Errorf("it is %w of %d bytes", zarr.ErrTooLarge, maxFooterBytes)
	}
	const schemaField, childrenField = 2, 5
	ctx := context.Background()
	in := thrift.NewTCompactProtocolConf(&thrift.TMemoryBuffer{Buffer: bytes.NewBuffer(data[end-size : end])}, nil)
	checkCount := func(n int, err error) error {
		if err == nil && (n < 0 || n > maxColumns) {
			return fmt.Errorf("its schema is %w of %d columns", zarr.ErrTooLarge, maxColumns)
		}
		return err
	}
	return readField(ctx, in, schemaField, thrift.LIST, func() error {
		_, elements, err := in.ReadListBegin(ctx)
		for err = checkCount(elements, err); err == nil && elements > 0; elements-- {
			err = readField(ctx, in, childrenField, thrift.I32, func() error {
				children, err := in.ReadI32(ctx)
				return checkCount(int(children), err)
			})
		}
		return err
	})
}

// readField consumes a Thrift struct, and has read consume one of its fields.
func readField(ctx context.Context, in thrift.TProtocol, id int16, kind thrift.TType, read func() error) error {
	_, err := in.ReadStructBegin(ctx)
	for err == nil {
		var found int16
		var foundKind thrift.TType
		switch _, foundKind, found, err = in.ReadFieldBegin(ctx); {
		case err != nil:
		case foundKind == thrift.STOP:
			return in.ReadStructEnd(ctx)
		case found == id && foundKind == kind:
			err = read()
		default:
			err = in.Skip(ctx, foundKind)
		}
	}
	return err
}

// checkedPages ends a column at a page that has more values than rows, or an encoding that sizes its own buffers.
type checkedPages struct {
	file.PageReader
	rows int
	err  error
}

func (p *checkedPages) Next() bool {
	if p.err != nil || !p.PageReader.Next() {
		return false
	}
	page := p.Page()
	switch encoding := parquet.Encoding(page.Encoding()); {
	case page.NumValues() < 0 || int(page.NumValues()) > p.rows:
		p.err = errRows
	case encoding != parquet.Encodings.Plain && encoding != parquet.Encodings.PlainDict && encoding != parquet.Encodings.RLEDict:
		p.err = fmt.Errorf("the encoding %s: %w; write it plain or with a dictionary", encoding, errors.ErrUnsupported)
	}
	return p.err == nil
}

func (p *checkedPages) Err() error { return cmp.Or(p.err, p.PageReader.Err()) }

// A boundedAllocator panics, as it cannot fail otherwise, where a damaged file asks for too much.
type boundedAllocator struct{ memory.Allocator }

var allocator = boundedAllocator{memory.NewGoAllocator()}

func (a boundedAllocator) Allocate(n int) []byte { return a.Allocator.Allocate(bounded(n)) }
func (a boundedAllocator) Reallocate(n int, b []byte) []byte {
	return a.Allocator.Reallocate(bounded(n), b)
}

func bounded(n int) int {
	if n > 2*maxBytes {
		panic(fmt.Sprintf("it asks for a buffer of %d bytes", n))
	}
	return n
}
