package zarrsql

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/duckdb/duckdb-go/v2"

	"github.com/zarrq/zarrq/sql/internal/duck"
)

// Scan runs statements on a database from [Open], and streams the result of the
// last, which takes args as its parameters. It holds a connection until the rows are released.
func Scan(ctx context.Context, db *sql.DB, query string, args ...any) (*Rows, error) {
	conn, err := db.Conn(ctx)
	if err != nil {
		return nil, err
	}
	rows, err := ScanConn(ctx, conn, query, args...)
	if err != nil {
		_ = conn.Close() // which only returns it to the pool
		return nil, err
	}
	rows.ownsConn = true
	return rows, nil
}

// ScanConn is [Scan] on one connection, with its settings, transaction and temporary
// tables. The connection takes no other query until the rows end or are released.
func ScanConn(ctx context.Context, conn *sql.Conn, query string, args ...any) (*Rows, error) {
	r := &Rows{conn: conn}
	r.refs.Store(1)
	err := conn.Raw(func(driverConn any) (err error) {
		s, ok := driverConn.(*session)
		if !ok {
			return errors.New("the database is not from zarrsql.Open")
		}
		if r.call, err = s.begin(ctx); err != nil {
			return err
		}
		if err = r.call.explain(r.start(query, args)); err != nil {
			r.finish()
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return r, nil
}

// Rows is a result as a stream of Arrow batches, none of them empty. It is an
// array.RecordReader, and must be released. Use it from one goroutine at a time.
type Rows struct {
	refs     atomic.Int64
	conn     *sql.Conn
	ownsConn bool

	call   *call // nil once the rows have ended
	stmt   *duckdb.Stmt
	result *duck.Result
	schema *arrow.Schema
	batch  arrow.RecordBatch
	err    error
}

func (r *Rows) start(query string, args []any) error {
	ctx, conn := r.call.ctx, r.call.session.conn
	values, err := parameters(conn, args)
	if err != nil {
		return err
	}
	prepared, err := conn.PrepareContext(ctx, query)
	if err != nil {
		return err
	}
	r.stmt = prepared.(*duckdb.Stmt)
	if want := r.stmt.NumInput(); want != len(values) {
		return queryErrorf("the statement has %d parameters, and got %d values", want, len(values))
	}
	if err := r.stmt.Bind(values); err != nil {
		return queryError{err}
	}
	duck.ConnOf(conn).Interruptible(ctx, func() { r.result, err = duck.Execute(r.stmt) })
	if err == nil {
		r.schema = r.result.Schema
	}
	return err
}

// parameters converts arguments as database/sql does.
func parameters(conn *duckdb.Conn, args []any) (values []driver.NamedValue, err error) {
	for i, arg := range args {
		v := driver.NamedValue{Ordinal: i + 1, Value: arg}
		if named, ok := arg.(sql.NamedArg); ok {
			v.Name, v.Value = named.Name, named.Value
		}
		if err = conn.CheckNamedValue(&v); errors.Is(err, driver.ErrSkip) {
			v.Value, err = driver.DefaultParameterConverter.ConvertValue(v.Value)
		}
		if err != nil {
			return nil, queryErrorf("parameter %d: %w", i+1, err)
		}
		values = append(values, v)
	}
	return values, nil
}

// Schema returns the columns. There are none for a statement such as CREATE or COPY.
func (r *Rows) Schema() *arrow.Schema { return r.schema }

// Next moves to the next batch. It reports false at the end or on an error.
func (r *Rows) Next() bool {
	r.releaseBatch()
	if r.call == nil {
		return false
	}
	r.err = r.conn.Raw(func(any) (err error) {
		if err = r.call.ctx.Err(); err == nil {
			duck.ConnOf(r.call.session.conn).Interruptible(r.call.ctx, func() { r.batch, err = r.result.Next() })
		}
		return r.call.explain(err)
	})
	if r.batch == nil {
		r.stop()
	}
	return r.batch != nil
}

// RecordBatch returns the current batch, which is valid until the next Next unless it is retained.
// Strings that are taken from it stay valid.
func (r *Rows) RecordBatch() arrow.RecordBatch { return r.batch }

// Record is RecordBatch, under the name that array.RecordReader still requires.
func (r *Rows) Record() arrow.RecordBatch { return r.batch }

// Err returns the error that ended the rows early, if any. Check it once Next has reported false.
func (r *Rows) Err() error { return r.err }

// Retain adds a reference.
func (r *Rows) Retain() { r.refs.Add(1) }

// Release drops a reference. The last one stops the statement and its scans.
func (r *Rows) Release() {
	if r.refs.Add(-1) != 0 {
		return
	}
	r.releaseBatch()
	r.stop()
	if r.ownsConn {
		_ = r.conn.Close() // which only returns it to the pool
	}
}

func (r *Rows) releaseBatch() {
	if r.batch != nil {
		r.batch.Release()
		r.batch = nil
	}
}

func (r *Rows) stop() {
	if r.call == nil {
		return
	}
	_ = r.conn.Raw(func(any) error {
		c := r.call
		r.finish()
		// DuckDB keeps an unfinished statement, with its memory and tasks, until the next one.
		_, err := c.session.conn.ExecContext(context.WithoutCancel(c.ctx), "SELECT 1", nil)
		return err
	})
	r.finish() // if the caller has closed the connection
}

func (r *Rows) finish() {
	if r.call != nil {
		r.call.end()
	}
	if r.result != nil {
		r.result.Close()
	}
	if r.stmt != nil {
		_ = r.stmt.Close() // it has no rows of the driver's open
	}
	r.call, r.result, r.stmt = nil, nil, nil
}
