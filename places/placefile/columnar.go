package placefile

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"
)

// How the columnar formats begin.
var parquetMagic, featherMagic, streamMagic = []byte("PAR1"), []byte("ARROW1\x00\x00"), []byte("\xff\xff\xff\xff")

// isColumnar reports whether a file that begins with these eight bytes is Parquet or Arrow.
func isColumnar(head []byte) bool {
	return bytes.HasPrefix(head, parquetMagic) || bytes.HasPrefix(head, featherMagic) || bytes.HasPrefix(head, streamMagic)
}

// readColumnar returns the batches of a Parquet file, an Arrow file or an Arrow stream: at least one, and
// on the heap. r reads f from its start, and is all that a stream needs. More than most rows are an error.
func readColumnar(ctx context.Context, f *os.File, r *bufio.Reader, most int64) (batches []arrow.RecordBatch, err error) {
	defer func() {
		if damage := recover(); damage != nil {
			batches, err = nil, fmt.Errorf("the file is damaged: %v", damage)
		}
	}()
	tooMany := fmt.Errorf("there are more than %d million rows", most/1_000_000)
	var source interface {
		Schema() *arrow.Schema
		Read() (arrow.RecordBatch, error)
	}
	switch head, _ := r.Peek(len(featherMagic)); {
	case bytes.HasPrefix(head, parquetMagic):
		stored, err := file.NewParquetReader(f)
		if err != nil {
			return nil, err
		} else if stored.NumRows() > most {
			return nil, tooMany
		}
		columns, err := pqarrow.NewFileReader(stored, pqarrow.ArrowReadProperties{BatchSize: 64 << 10}, memory.NewGoAllocator())
		if err != nil {
			return nil, err
		}
		if source, err = columns.GetRecordReader(ctx, nil, nil); err != nil {
			return nil, err
		}
	case bytes.HasPrefix(head, featherMagic):
		source, err = ipc.NewFileReader(f)
	default:
		source, err = ipc.NewReader(r)
	}
	if err != nil {
		return nil, err
	}
	for rows := int64(0); ctx.Err() == nil; {
		batch, err := source.Read()
		switch {
		case errors.Is(err, io.EOF) && batches == nil:
			return []arrow.RecordBatch{array.NewRecordBuilder(memory.NewGoAllocator(), source.Schema()).NewRecordBatch()}, nil
		case errors.Is(err, io.EOF):
			return batches, nil
		case err != nil:
			return nil, err
		}
		if rows += batch.NumRows(); rows > most {
			return nil, tooMany
		}
		batch.Retain()
		batches = append(batches, batch)
	}
	return nil, ctx.Err()
}
