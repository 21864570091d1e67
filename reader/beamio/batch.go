package beamio

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"reflect"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/zarrq/zarrq/reader"
)

// A Batch is an Arrow record batch as an element of a PCollection. Its coder
// writes an Arrow IPC stream that holds the schema and this one batch.
//
// A Batch from this package has memory of its own, which the garbage collector
// frees. It may be kept for any time. Other steps may get the same one, so do not change or release it.
type Batch struct {
	arrow.RecordBatch
}

func init() {
	beam.RegisterCoder(reflect.TypeFor[Batch](), encodeBatch, decodeBatch)
}

func encodeBatch(b Batch) ([]byte, error) {
	if b.RecordBatch == nil {
		return nil, errors.New("cannot encode a Batch that holds no record batch")
	}
	var out bytes.Buffer
	w := ipc.NewWriter(&out, ipc.WithSchema(b.Schema()))
	if err := errors.Join(w.Write(b.RecordBatch), w.Close()); err != nil {
		return nil, fmt.Errorf("encoding a batch: %w", err)
	}
	return out.Bytes(), nil
}

func decodeBatch(data []byte) (Batch, error) {
	// Arrow's default limit would refuse a large batch that encodeBatch has written.
	r, err := ipc.NewReader(bytes.NewReader(data), ipc.WithBodySizeLimit(int64(len(data))))
	if err != nil {
		return Batch{}, fmt.Errorf("decoding a batch: %w", err)
	}
	defer r.Release()
	if !r.Next() {
		return Batch{}, fmt.Errorf("decoding a batch: %w", cmp.Or(r.Err(), io.ErrUnexpectedEOF))
	}
	return keep(r.RecordBatch()), nil
}

// keep takes a reference that is never released.
func keep(batch arrow.RecordBatch) Batch {
	batch.Retain()
	return Batch{batch}
}

func emitAll(ctx context.Context, rows *reader.Rows, emit func(Batch)) error {
	for rows.Next() {
		rowsEmitted.Inc(ctx, rows.RecordBatch().NumRows())
		emit(keep(rows.RecordBatch()))
	}
	return rows.Err()
}
