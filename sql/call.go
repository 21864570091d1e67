package zarrsql

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/duckdb/duckdb-go/v2"

	"github.com/zarrq/zarrq/reader"
	"github.com/zarrq/zarrq/sql/internal/duck"
)

// A call is one query of the caller's, with all of its statements. It gives the table
// functions their context, and keeps their errors, which cross DuckDB only as text.
type call struct {
	ctx     context.Context
	cancel  context.CancelFunc
	session *session
	trace   *Trace

	mu       sync.Mutex
	datasets map[string]*dataset // by their arguments
	scans    []*scan
	failures []error
}

func (s *session) begin(ctx context.Context) (*call, error) {
	c := &call{session: s, trace: traceOf(ctx), datasets: map[string]*dataset{}}
	c.ctx, c.cancel = context.WithCancel(ctx)
	if !s.call.CompareAndSwap(nil, c) {
		c.cancel()
		return nil, errors.New("the connection is streaming a result: release its Rows first")
	}
	return c, nil
}

// serve runs a table function's work for the current call of the session that has this token.
func serve[T any](token string, work func(*call) (T, error)) (result T, err error) {
	if s, ok := sessions.Load(token); ok {
		if c := s.(*session).call.Load(); c != nil {
			result, err = work(c)
			return result, c.keep(err)
		}
	}
	return result, fmt.Errorf("a Zarr store can be read only in a database from zarrsql.Open, with %s left as it is", duck.SessionSetting)
}

// end stops the call's scans, which DuckDB may hold until the next statement. It may be called again.
func (c *call) end() {
	c.cancel()
	c.mu.Lock()
	scans, datasets := c.scans, c.datasets
	c.scans, c.datasets = nil, map[string]*dataset{}
	c.mu.Unlock()
	for _, s := range scans {
		s.Close()
	}
	for _, d := range datasets {
		d.release()
	}
	c.session.call.CompareAndSwap(c, nil)
}

// keep notes an error on its way to DuckDB.
func (c *call) keep(err error) error {
	if err != nil {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.failures = append(c.failures, err)
	}
	return err
}

// explain returns what the caller gets for an error from DuckDB.
func (c *call) explain(err error) error {
	if err == nil {
		return nil
	}
	if c.ctx.Err() != nil {
		return c.ctx.Err()
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, failure := range c.failures {
		if strings.Contains(err.Error(), duck.Message(failure)) {
			return failure
		}
	}
	if e, ok := errors.AsType[*duckdb.Error](err); ok && wrongStatement[e.Type] {
		return queryError{err}
	}
	return err
}

var wrongStatement = map[duckdb.ErrorType]bool{
	duckdb.ErrorTypeParser: true, duckdb.ErrorTypeSyntax: true, duckdb.ErrorTypeBinder: true, duckdb.ErrorTypeCatalog: true,
	duckdb.ErrorTypeConversion: true, duckdb.ErrorTypeMismatchType: true, duckdb.ErrorTypeInvalidType: true,
	duckdb.ErrorTypeNotImplemented: true, duckdb.ErrorTypeParameterNotResolved: true, duckdb.ErrorTypeParameterNotAllowed: true,
}

// A queryError is also reader.ErrQuery.
type queryError struct{ cause error }

func queryErrorf(format string, args ...any) error { return queryError{fmt.Errorf(format, args...)} }

func (e queryError) Error() string      { return e.cause.Error() }
func (e queryError) Unwrap() error      { return e.cause }
func (queryError) Is(target error) bool { return target == reader.ErrQuery }

// A dataset is shared by a call and its tables. Those of a prepared statement outlive the call.
type dataset struct {
	reader *reader.Dataset
	refs   atomic.Int64
	// whole returns the request's query, with its places, and its plan. It serves only the call that opened the store.
	whole func() (wholeTable, error)
}

type wholeTable struct {
	query reader.Query
	plan  *reader.Plan
}

// open returns a dataset that the caller releases. DuckDB binds a table several
// times over, and the store is opened and the places are read only the first time.
func (c *call) open(r *request) (*dataset, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	d := c.datasets[r.key]
	if d == nil {
		opened, err := reader.Open(c.ctx, r.path, append(c.session.config.readerOptions(), r.options...)...)
		if err != nil {
			return nil, err
		}
		d = &dataset{reader: opened, whole: sync.OnceValues(func() (w wholeTable, err error) {
			if w.query, err = r.readPlaces(c.ctx); err == nil {
				w.plan, err = opened.Plan(c.ctx, w.query)
			}
			return w, err
		})}
		d.refs.Add(1)
		c.datasets[r.key] = d
	}
	d.refs.Add(1)
	return d, nil
}

func (d *dataset) release() {
	if d.refs.Add(-1) == 0 {
		_ = d.reader.Close() // the store was only read
	}
}
