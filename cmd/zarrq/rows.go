package main

import (
	"context"
	"fmt"
	"math"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/zarrq/zarrq/cmd/zarrq/internal/format"
	"github.com/zarrq/zarrq/reader"
	"github.com/zarrq/zarrq/reader/view"
)

const (
	// previewRows is how many rows a table shows unless asked for more.
	previewRows = 20
	// flushEvery lets the few rows of a slow scan out before a buffer is full.
	flushEvery = 250 * time.Millisecond
)

// writeRows streams a query's result to out.
func (a *app) writeRows(ctx context.Context, ds *reader.Dataset, query reader.Query, flags *queryFlags, out *output) (reader.Stats, error) {
	most := int64(math.MaxInt64)
	preview := flags.format == formatTable && flags.output == "" && !flags.limit.given
	if preview {
		most = previewRows
		// A limit spares reading ahead, but must not change which queries are refused.
		if query.OrderBy == "" && query.Partition.Count == 0 {
			query.Limit = previewRows + 1
		}
	}
	plan, err := ds.Plan(ctx, query)
	if err != nil {
		return reader.Stats{}, err
	}
	a.warn(ds.Warnings())
	a.warn(plan.Warnings())

	s := &stream{buffer: format.NewBuffer(out)}
	if s.writer, err = a.newWriter(s.buffer, plan.Schema(), flags, out.terminal); err != nil {
		return reader.Stats{}, err
	}
	more := false
	if !flags.wantsNoRows() {
		more, err = a.scan(ctx, plan, s, most)
	}
	if err == nil {
		err = s.writer.Close()
	}
	if err != nil {
		if writeErr := s.buffer.Err(); writeErr != nil {
			err = writeErr // without the encoder's additions
		} else if flags.format == formatArrow {
			_ = s.buffer.Flush() // it then stops just short of the end of a batch, which every reader notices
		}
		return s.stats, err
	}
	// A write to the buffer that fails shows in Flush.
	if more {
		_, _ = fmt.Fprintf(s.buffer, "(the first %d rows; there are more: use --limit N, --output FILE or --format csv)\n", s.stats.Rows)
	} else if preview && s.stats.Rows == 0 {
		_, _ = fmt.Fprintln(s.buffer, "(no rows)")
	}
	return s.stats, s.buffer.Flush()
}

func (a *app) newWriter(out *format.Buffer, schema *arrow.Schema, flags *queryFlags, terminal bool) (format.Writer, error) {
	switch flags.format {
	case formatCSV:
		return format.NewCSV(out, schema, format.CSVOptions{Verbatim: flags.csvVerbatim, Escape: terminal})
	case formatJSONL:
		return format.NewJSONL(out, schema)
	case formatArrow:
		return format.NewArrow(out, schema), nil
	case formatFeather:
		return format.NewFeather(out, schema)
	case formatParquet:
		return format.NewParquet(out, schema, max(int64(a.store.memory)/4, 1<<20))
	default:
		return format.NewTable(out, schema)
	}
}

// scan writes at most so many of a plan's rows, and reports if there are more.
func (a *app) scan(ctx context.Context, plan *reader.Plan, s *stream, most int64) (more bool, err error) {
	rows, err := plan.Scan(ctx)
	if err != nil {
		return false, err
	}
	defer rows.Release()
	a.startProgress("reading", rows.Progress)
	defer func() {
		a.stopProgress()
		a.warn(rows.Warnings())
		s.stats.ChunksSkipped = rows.Stats().ChunksSkipped
	}()

	s.flushed = time.Now()
	for rows.Next() {
		batch := rows.RecordBatch()
		if room := most - s.stats.Rows; batch.NumRows() > room {
			first := batch.NewSlice(0, room)
			err := s.write(first)
			first.Release()
			return true, err
		}
		if err := s.write(batch); err != nil {
			return false, err
		}
	}
	return false, rows.Err()
}

// A stream is a result on its way out.
type stream struct {
	writer  format.Writer
	buffer  *format.Buffer
	stats   reader.Stats // rows written and chunks skipped
	flushed time.Time
}

func (s *stream) write(batch arrow.RecordBatch) error {
	if err := s.writer.Write(batch); err != nil {
		return err
	}
	s.stats.Rows += batch.NumRows()
	if time.Since(s.flushed) < flushEvery {
		return nil
	}
	s.flushed = time.Now()
	return s.buffer.Flush()
}

// writePicture plots a query's result.
func (a *app) writePicture(ctx context.Context, ds *reader.Dataset, query reader.Query, flags *queryFlags, out *output) (reader.Stats, error) {
	if flags.wantsNoRows() {
		return reader.Stats{}, usagef("--limit 0 leaves nothing to plot")
	}
	a.startProgress("reading", func() (done, total int64) { return ds.Stats().ChunksRead, 0 })
	table, err := ds.Collect(ctx, query)
	if err != nil {
		return reader.Stats{}, err
	}
	a.warn(table.Warnings)
	picture, err := view.Plot(table)
	if err != nil {
		return reader.Stats{}, err
	}
	_, err = out.Write(picture.PNG())
	return table.Stats, err
}
