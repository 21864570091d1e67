package zarrsql

import (
	"context"
	"crypto/rand"
	"database/sql/driver"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/duckdb/duckdb-go/v2"

	"github.com/zarrq/zarrq/sql/internal/duck"
)

// A connector is DuckDB's, but its connections tell the table functions which call they serve.
type connector struct {
	db     *duckdb.Connector
	config *config

	setUp    sync.Once
	setUpErr error
}

func (c *connector) Driver() driver.Driver { return c.db.Driver() }
func (c *connector) Close() error          { return c.db.Close() }

func (c *connector) Connect(ctx context.Context) (driver.Conn, error) {
	opened, err := c.db.Connect(ctx)
	if err != nil {
		return nil, err
	}
	s := &session{conn: opened.(*duckdb.Conn), config: c.config, token: rand.Text()}
	c.setUp.Do(func() { c.setUpErr = duck.AddSessionSetting(duck.ConnOf(s.conn)) })
	if err = c.setUpErr; err == nil {
		_, err = s.conn.ExecContext(ctx, "SET SESSION "+duck.SessionSetting+" = '"+s.token+"'", nil)
	}
	if err != nil {
		return nil, errors.Join(err, opened.Close())
	}
	sessions.Store(s.token, s)
	return s, nil
}

// sessions has each open session by its token, which is all that a callback gets from DuckDB.
var sessions sync.Map

// A session is a connection.
type session struct {
	conn   *duckdb.Conn
	config *config
	token  string
	call   atomic.Pointer[call] // nil between calls
}

// within runs one call of the driver.
func within[T any](ctx context.Context, s *session, run func() (T, error)) (result T, err error) {
	c, err := s.begin(ctx)
	if err != nil {
		return result, err
	}
	defer c.end()
	result, err = run()
	return result, c.explain(err)
}

func (s *session) ExecContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Result, error) {
	return within(ctx, s, func() (driver.Result, error) { return s.conn.ExecContext(ctx, query, args) })
}

func (s *session) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	return within(ctx, s, func() (driver.Rows, error) { return s.conn.QueryContext(ctx, query, args) })
}

func (s *session) PrepareContext(ctx context.Context, query string) (driver.Stmt, error) {
	return within(ctx, s, func() (driver.Stmt, error) {
		prepared, err := s.conn.PrepareContext(ctx, query)
		if err != nil {
			return nil, err
		}
		return &statement{Stmt: prepared, session: s}, nil
	})
}

func (s *session) Prepare(query string) (driver.Stmt, error) {
	return s.PrepareContext(context.Background(), query)
}

func (s *session) BeginTx(ctx context.Context, opts driver.TxOptions) (driver.Tx, error) {
	return within(ctx, s, func() (driver.Tx, error) { return s.conn.BeginTx(ctx, opts) })
}

func (s *session) Begin() (driver.Tx, error) {
	return s.BeginTx(context.Background(), driver.TxOptions{})
}

func (s *session) CheckNamedValue(v *driver.NamedValue) error { return s.conn.CheckNamedValue(v) }

// IsValid keeps a connection from the pool if it is closed while a result streams from it.
func (s *session) IsValid() bool { return s.call.Load() == nil }

func (s *session) Close() error {
	if c := s.call.Load(); c != nil {
		c.end()
	}
	sessions.Delete(s.token)
	return s.conn.Close()
}

// A statement is a prepared one, each run of which is a call.
type statement struct {
	driver.Stmt
	session *session
}

func (s *statement) ExecContext(ctx context.Context, args []driver.NamedValue) (driver.Result, error) {
	return within(ctx, s.session, func() (driver.Result, error) { return s.Stmt.(*duckdb.Stmt).ExecContext(ctx, args) })
}

func (s *statement) QueryContext(ctx context.Context, args []driver.NamedValue) (driver.Rows, error) {
	return within(ctx, s.session, func() (driver.Rows, error) { return s.Stmt.(*duckdb.Stmt).QueryContext(ctx, args) })
}
