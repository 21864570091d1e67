package cli

import (
	"fmt"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/zarrq/zarrq/internal/cli/format"
)

const (
	// PreviewRows is how many rows a table shows unless asked for more.
	PreviewRows = 20
	// flushEvery lets the few rows of a slow scan out before a buffer is full.
	flushEvery = 250 * time.Millisecond
)

// StreamOptions say how a result is written.
type StreamOptions struct {
	Flags ResultFlags
	// Memory is the budget in bytes, of which a Parquet row group takes a part.
	Memory int64
	// Preview, unless 0, is the most rows to write. ForMore tells the user how to get the others.
	Preview int64
	ForMore string
}

// A Stream is a result on its way out.
type Stream struct {
	opts    StreamOptions
	writer  format.Writer
	buffer  *format.Buffer
	rows    int64
	more    bool // the preview has left rows out
	flushed time.Time
}

// NewStream returns a Stream of batches that have this schema.
func NewStream(out *Output, schema *arrow.Schema, opts StreamOptions) (s *Stream, err error) {
	s = &Stream{opts: opts, buffer: format.NewBuffer(out), flushed: time.Now()}
	switch opts.Flags.Format {
	case FormatCSV:
		s.writer, err = format.NewCSV(s.buffer, schema, format.CSVOptions{Verbatim: opts.Flags.CSVVerbatim, Escape: out.to.terminal})
	case FormatJSONL:
		s.writer, err = format.NewJSONL(s.buffer, schema)
	case FormatArrow:
		s.writer = format.NewArrow(s.buffer, schema)
	case FormatFeather:
		s.writer, err = format.NewFeather(s.buffer, schema)
	case FormatParquet:
		s.writer, err = format.NewParquet(s.buffer, schema, max(opts.Memory/4, 1<<20))
	default:
		s.writer, err = format.NewTable(s.buffer, schema)
	}
	return s, err
}

// Rows returns how many rows have been written.
func (s *Stream) Rows() int64 { return s.rows }

// Copy writes rows until they end or the preview is full.
func (s *Stream) Copy(rows array.RecordReader) error {
	for rows.Next() {
		batch := rows.RecordBatch()
		if room := s.opts.Preview - s.rows; s.opts.Preview > 0 && batch.NumRows() > room {
			s.more = true
			first := batch.NewSlice(0, room)
			err := s.write(first)
			first.Release()
			return err
		}
		if err := s.write(batch); err != nil {
			return err
		}
	}
	return rows.Err()
}

func (s *Stream) write(batch arrow.RecordBatch) error {
	if err := s.writer.Write(batch); err != nil {
		return err
	}
	s.rows += batch.NumRows()
	if time.Since(s.flushed) < flushEvery {
		return nil
	}
	s.flushed = time.Now()
	return s.buffer.Flush()
}

// Finish completes the format, unless err says that the rows ended too soon. It returns the error to report.
func (s *Stream) Finish(err error) error {
	if err == nil {
		err = s.writer.Close()
	}
	if err != nil {
		if writeErr := s.buffer.Err(); writeErr != nil {
			err = writeErr // without the encoder's additions
		} else if s.opts.Flags.Format == FormatArrow {
			_ = s.buffer.Flush() // it then stops just short of the end of a batch, which every reader notices
		}
		return err
	}
	// A write to the buffer that fails shows in Flush.
	if s.more {
		_, _ = fmt.Fprintf(s.buffer, "(the first %d rows; there are more: %s)\n", s.rows, s.opts.ForMore)
	} else if s.opts.Preview > 0 && s.rows == 0 {
		_, _ = fmt.Fprintln(s.buffer, "(no rows)")
	}
	return s.buffer.Flush()
}
