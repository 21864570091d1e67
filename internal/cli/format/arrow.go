package format

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"
)

// NewFeather returns a Writer of the Arrow IPC file format.
func NewFeather(out *Buffer, schema *arrow.Schema) (Writer, error) {
	return ipc.NewFileWriter(out, ipc.WithSchema(schema))
}

// NewArrow returns a Writer of the Arrow IPC stream format.
//
// Readers take a stream that stops between two batches for a whole one. So the
// output stays one byte short until Close, and a failure, an interrupt or a
// crash leaves it in the middle of a batch.
func NewArrow(out *Buffer, schema *arrow.Schema) Writer {
	w := &streamWriter{short: shortWriter{out: out}}
	w.encoder = ipc.NewWriter(&w.short, ipc.WithSchema(schema))
	return w
}

type streamWriter struct {
	encoder *ipc.Writer
	short   shortWriter
}

func (w *streamWriter) Write(batch arrow.RecordBatch) error { return w.encoder.Write(batch) }

func (w *streamWriter) Close() error {
	if err := w.encoder.Close(); err != nil {
		return err
	}
	_, err := w.short.out.Write(w.short.last)
	return err
}

// A shortWriter passes on all but the last byte that it has been given.
type shortWriter struct {
	out  *Buffer
	last []byte
}

func (w *shortWriter) Write(p []byte) (int, error) {
	if len(p) == 0 {
		return 0, nil
	}
	w.out.data = append(w.out.data, w.last...)
	w.last = append(w.last[:0], p[len(p)-1])
	if n, err := w.out.Write(p[:len(p)-1]); err != nil {
		return n, err
	}
	return len(p), nil
}
