package zarrsql

import (
	"context"
	"database/sql"
	"errors"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/zarrq/zarrq/internal/faultstore"
	"github.com/zarrq/zarrq/reader"
)

// idle checks that no goroutine is at work in the reader, and that the database still answers.
func idle(t *testing.T, db *sql.DB) {
	t.Helper()
	stacks := make([]byte, 1<<20)
	for wait := time.Millisecond; strings.Contains(string(stacks[:runtime.Stack(stacks, true)]), "zarrq/reader"); wait *= 2 {
		if wait > 10*time.Second {
			t.Fatalf("left running:\n%s", stacks[:runtime.Stack(stacks, true)])
		}
		time.Sleep(wait)
	}
	expect(t, db, "1", "SELECT 1")
}

func TestAnErrorOfTheStoreIsReturnedAsItIs(t *testing.T) {
	eachWay(t, func(t *testing.T, run way) {
		db, store := faulty(t, ramp(100_000))
		broken := errors.New("broken \xff disk")
		store.Fail(faultstore.Key("v/c/9000"), broken)
		for _, query := range []string{"SELECT sum(v) FROM 'mem://s.zarr'", "SELECT v FROM 'mem://s.zarr'"} {
			if _, err := run(t.Context(), db, query); !errors.Is(err, broken) || errors.Is(err, reader.ErrQuery) {
				t.Errorf("%s: %v", query, err)
			}
			idle(t, db)
		}
	})
}

func TestCancellingFreesAScanThatWaits(t *testing.T) {
	eachWay(t, func(t *testing.T, run way) {
		for _, key := range []string{"zarr.json", "v/c/3"} {
			db, store := faulty(t, ramp(100))
			ctx, cancel := context.WithCancel(t.Context())
			store.Before(faultstore.Key(key), func(ctx context.Context, _ faultstore.Call) error {
				cancel()
				<-ctx.Done()
				return ctx.Err()
			})
			if _, err := run(ctx, db, "SELECT sum(v) FROM 'mem://s.zarr'"); !errors.Is(err, context.Canceled) {
				t.Errorf("at %s: %v", key, err)
			}
			cancel()
			idle(t, db)
		}
	})
}

func TestCancellingInterruptsDuckDB(t *testing.T) {
	db := open(t)
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if _, err := streamed(ctx, db, "SELECT sum(hash(i)) FROM range(1e15::BIGINT) t(i)"); !errors.Is(err, context.DeadlineExceeded) {
		t.Error(err)
	}
	idle(t, db)
}

func TestALimitEndsTheScan(t *testing.T) {
	eachWay(t, func(t *testing.T, run way) {
		db, _ := faulty(t, endless)
		if got, err := run(t.Context(), db, "SELECT v FROM 'mem://s.zarr' LIMIT 1"); got != "0" || err != nil {
			t.Errorf("got %s, %v", got, err)
		}
		idle(t, db)
	})
}

func TestAResultStreamsUntilItIsReleased(t *testing.T) {
	db, _ := faulty(t, endless)
	conn := must(db.Conn(t.Context()))
	must(conn.ExecContext(t.Context(), "BEGIN; CREATE TEMP TABLE kept AS SELECT 1"))
	rows := must(ScanConn(t.Context(), conn, "FROM 'mem://s.zarr'"))
	if !rows.Next() {
		t.Fatal(rows.Err())
	}
	if _, err := conn.ExecContext(t.Context(), "SELECT 1"); err == nil {
		t.Error("a second query has cut the first one's result short")
	}
	rows.Release()
	idle(t, db)
	must(conn.ExecContext(t.Context(), "FROM kept; COMMIT"))

	rows = must(ScanConn(t.Context(), conn, "FROM 'mem://s.zarr'"))
	if err := conn.Close(); err != nil || rows.Next() || !errors.Is(rows.Err(), sql.ErrConnDone) {
		t.Errorf("after Close: %v, %v", err, rows.Err())
	}
	rows.Release()
	idle(t, db)
}

func TestAPanicInACallbackIsAnError(t *testing.T) {
	db := open(t)
	conn := must(db.Conn(t.Context()))
	defer conn.Close()
	check(t, conn.Raw(func(s any) error {
		s.(*session).config = nil // which a table reads when it is bound
		return nil
	}))
	if _, err := ScanConn(t.Context(), conn, "FROM 's.zarr'"); err == nil || !strings.Contains(err.Error(), "panic: ") {
		t.Error(err)
	}
	idle(t, db)
}

func TestAPanicInAStoreIsAnError(t *testing.T) {
	eachWay(t, func(t *testing.T, run way) {
		for _, key := range []string{"zarr.json", "v/c/3"} {
			db, store := faulty(t, ramp(100))
			store.Before(faultstore.Key(key), func(context.Context, faultstore.Call) error { panic("broken") })
			if _, err := run(t.Context(), db, "SELECT sum(v) FROM 'mem://s.zarr'"); err == nil || !strings.Contains(err.Error(), "panic: broken") {
				t.Errorf("at %s: %v", key, err)
			}
			idle(t, db)
		}
	})
}

func TestAnErrorOfSQLEndsTheScan(t *testing.T) {
	eachWay(t, func(t *testing.T, run way) {
		db, _ := faulty(t, endless)
		if _, err := run(t.Context(), db, "SELECT sum(x::TINYINT) FROM 'mem://s.zarr'"); !errors.Is(err, reader.ErrQuery) {
			t.Error(err)
		}
		idle(t, db)
	})
}

func TestAnUnreadResultHoldsTheScanBack(t *testing.T) {
	db, _ := faulty(t, endless)
	var trace Trace
	rows := must(Scan(trace.Context(t.Context()), db, "FROM 'mem://s.zarr'"))
	defer rows.Release()
	taken := int64(0)
	for taken < 2e7 && rows.Next() {
		taken += rows.RecordBatch().NumRows()
		if ahead := trace.Scans()[0].Stats.Rows - taken; ahead > 5e6 {
			t.Fatalf("DuckDB holds %d rows", ahead)
		}
	}
	check(t, rows.Err())
}

func TestConcurrentQueriesKeepTheirOwnTraces(t *testing.T) {
	db, path := open(t), write(t, ramp(100))
	var wg sync.WaitGroup
	for n := 1; n <= 8; n++ {
		wg.Go(func() {
			scans := expect(t, db, "0", "SELECT min(v) FROM read_zarr(?) WHERE x < ?", path, 10*n).Scans()
			if len(scans) != 1 || scans[0].Stats.ChunksRead != int64(n) {
				t.Errorf("query %d: %+v", n, scans)
			}
		})
	}
	wg.Wait()
}
