package main

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"

	"github.com/duckdb/duckdb-go/v2"

	"github.com/zarrq/zarrq/internal/cli"
	"github.com/zarrq/zarrq/internal/display"
	"github.com/zarrq/zarrq/reader"
	zarrsql "github.com/zarrq/zarrq/sql"
)

// previewRows is how many rows a table shows. It is more than zarrq's, where --limit lifts it.
const previewRows = 100

// A session runs statements on one connection, and writes their results.
type session struct {
	console *cli.Console
	conn    *sql.Conn
	options cli.StreamOptions
	// trace is that of the last statements.
	trace *zarrsql.Trace
}

func (a *app) withSession(ctx context.Context, use func(*session) error) error {
	if a.tuneMemory != nil {
		a.tuneMemory(int64(a.memory) / 2) // the other half is DuckDB's
	}
	db, err := zarrsql.Open(a.options()...)
	if err != nil {
		return err
	}
	conn, err := db.Conn(ctx)
	if err == nil {
		s := &session{console: a.console, conn: conn, trace: new(zarrsql.Trace), options: cli.StreamOptions{Flags: a.result, Memory: int64(a.memory)}}
		err = errors.Join(use(s), conn.Close())
	}
	return errors.Join(err, db.Close())
}

// write runs statements, and writes the result of the last to out.
func (s *session) write(ctx context.Context, query string, out *cli.Output) (stats reader.Stats, err error) {
	s.console.HideSecrets(urls(query))
	s.trace = new(zarrsql.Trace)
	s.console.StartProgress("reading", s.progress)
	stats.Rows, err = s.copyResult(s.trace.Context(ctx), query, out)
	s.console.StopProgress()
	s.console.Warn(s.trace.Warnings())
	for _, scan := range s.trace.Scans() {
		stats.ChunksRead += scan.Stats.ChunksRead
		stats.ChunksSkipped += scan.Stats.ChunksSkipped
		stats.BytesRead += scan.Stats.BytesRead
		stats.Requests += scan.Stats.Requests
	}
	if failure, ok := errors.AsType[*duckdb.Error](err); ok {
		err = explained(err, failure.Msg, query)
	}
	return stats, err
}

// explained lays out the lines of a message of DuckDB's. Its excerpt of the query may hold a part of a secret.
func explained(err error, message, query string) error {
	if hasSecret(query) {
		message, _, _ = strings.Cut(message, "\nLINE ")
	}
	lines := strings.FieldsFunc(strings.ReplaceAll(message, "\t", " "), func(r rune) bool { return r == '\n' })
	return cli.WithLines(err, lines)
}

func (s *session) progress() (done, total int64) {
	for _, scan := range s.trace.Scans() {
		done, total = done+scan.ChunksDone, total+scan.Chunks
	}
	return done, total
}

func (s *session) copyResult(ctx context.Context, query string, out *cli.Output) (written int64, err error) {
	rows, err := zarrsql.ScanConn(ctx, s.conn, query)
	if err != nil {
		return 0, err
	}
	defer rows.Release()
	schema, isTable := rows.Schema(), s.options.Flags.Format == cli.FormatTable
	switch {
	case schema.NumFields() == 0:
		rows.Next()
		return 0, rows.Err()
	case isTable && schema.NumFields() == 2 && schema.Field(0).Name == "explain_key" && schema.Field(1).Name == "explain_value":
		return s.writePlans(rows, out)
	}
	if format := s.options.Flags.Format; format == cli.FormatJSONL || format == cli.FormatParquet {
		for _, field := range schema.Fields() {
			if len(schema.FieldIndices(field.Name)) > 1 {
				return 0, cli.Usagef("two columns are named %q, and readers of %s would lose one: rename it with AS", field.Name, format)
			}
		}
	}
	stream, err := cli.NewStream(out, schema, s.options)
	if err != nil {
		return 0, err
	}
	err = stream.Finish(stream.Copy(rows))
	return stream.Rows(), err
}

// writePlans writes the drawings of EXPLAIN, and then what they lack: the work of the scans.
func (s *session) writePlans(rows *zarrsql.Rows, out *cli.Output) (written int64, err error) {
	var text strings.Builder
	for rows.Next() {
		plans := rows.RecordBatch().Column(1)
		for i := range plans.Len() {
			for line := range strings.SplitSeq(strings.TrimSpace(plans.ValueStr(i)), "\n") {
				text.WriteString(display.Printable(line) + "\n")
			}
			written++
		}
	}
	if rows.Err() != nil {
		return 0, rows.Err()
	}
	_, err = fmt.Fprint(out, text.String(), s.scans())
	return written, err
}

// scans describes the scans of the last statements.
func (s *session) scans() string {
	var text strings.Builder
	for _, scan := range s.trace.Scans() {
		fmt.Fprintf(&text, "scan of %s\n  columns  %s\n  pushed   %s\n  chunks   %d read, %d skipped\n  rows     %d\n",
			display.Printable(scan.Store), display.Printable(strings.Join(scan.Columns, ", ")), display.Printable(cmp.Or(scan.Pushed.String(), "nothing")),
			scan.Stats.ChunksRead, scan.Stats.ChunksSkipped, scan.Stats.Rows)
	}
	return text.String()
}
