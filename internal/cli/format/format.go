// Package format writes Arrow record batches as an aligned table, CSV, JSON
// lines, an Arrow IPC stream or file, or Parquet.
package format

import (
	"io"

	"github.com/apache/arrow-go/v18/arrow"
)

// A Writer writes batches that have the schema it was made for.
type Writer interface {
	// Write keeps no reference to the batch's rows.
	Write(batch arrow.RecordBatch) error
	// Close completes the format, also after no batch at all. It is not
	// called after a failure, so that a broken file does not look whole. It
	// does not flush the Buffer.
	Close() error
}

const (
	// flushSize is how many bytes a Buffer gathers for one system call.
	flushSize = 64 << 10
	// directSize is the size from which a system call is cheaper than a copy.
	directSize = 32 << 10
)

// A Buffer gathers small writes. Unlike a bufio.Writer it copies no part of a
// large one, and text formats append to it in place. Its first error sticks.
type Buffer struct {
	w    io.Writer
	data []byte
	err  error
}

// NewBuffer returns a Buffer that writes to w.
func NewBuffer(w io.Writer) *Buffer { return &Buffer{w: w} }

// Write implements io.Writer.
func (b *Buffer) Write(p []byte) (int, error) {
	if len(p) < directSize {
		b.data = append(b.data, p...)
		return len(p), b.flushIfFull()
	}
	if b.Flush() != nil {
		return 0, b.err
	}
	var n int
	n, b.err = b.w.Write(p)
	return n, b.err
}

// Flush writes what has been gathered.
func (b *Buffer) Flush() error {
	if b.err == nil && len(b.data) > 0 {
		_, b.err = b.w.Write(b.data)
	}
	b.data = b.data[:0]
	return b.err
}

// Err returns the underlying writer's first error, which an encoder may have
// reworded or dropped.
func (b *Buffer) Err() error { return b.err }

func (b *Buffer) flushIfFull() error {
	if len(b.data) < flushSize {
		return b.err
	}
	return b.Flush()
}
