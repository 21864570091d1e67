package remote

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// The clock in these tests is synctest's, so they take no time.
func TestPolicy(t *testing.T) {
	refuse := func(status int, header ...string) func(context.Context, func()) error {
		return func(context.Context, func()) error {
			resp := &http.Response{StatusCode: status, Header: http.Header{}, Body: http.NoBody}
			for i := 0; i < len(header); i += 2 {
				resp.Header.Set(header[i], header[i+1])
			}
			return Refusal(resp)
		}
	}
	const s = time.Second
	for name, c := range map[string]struct {
		attempt     func(context.Context, func()) error
		attempts    int
		least, most time.Duration
		says        string
	}{
		"lasting":     {refuse(500), 7, 3 * s, 6300 * time.Millisecond, "status 500 Internal Server Error (tried 7 times)"},
		"final":       {refuse(400), 1, 0, 0, "status 400"},
		"seconds":     {refuse(429, "Retry-After", "10"), 7, 60 * s, 67 * s, "429"},
		"date":        {refuse(503, "Date", "Mon, 02 Jan 2006 15:04:05 GMT", "Retry-After", "Mon, 02 Jan 2006 15:04:55 GMT"), 3, 100 * s, 101 * s, "wait 50s"},
		"too long":    {refuse(503, "Retry-After", "1e30"), 1, 0, 0, "asks to wait"},
		"nonsense":    {refuse(503, "Retry-After", "-5"), 7, 3 * s, 7 * s, "503"},
		"silent":      {func(ctx context.Context, _ func()) error { <-ctx.Done(); return ctx.Err() }, 3, 60 * s, 61 * s, "timed out"},
		"slow, alive": {steady, 1, time.Hour, time.Hour, "finished"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				start, attempts := time.Now(), 0
				err := DefaultPolicy().Do(t.Context(), func(ctx context.Context, alive func()) error {
					attempts++
					return c.attempt(ctx, alive)
				})
				if took := time.Since(start); attempts != c.attempts || took < c.least || took > c.most ||
					!strings.Contains(err.Error(), c.says) || errors.Is(err, context.Canceled) {
					t.Errorf("%d attempts in %v: %v", attempts, took, err)
				}
			})
		})
	}
}

func steady(ctx context.Context, alive func()) error {
	for range 360 {
		time.Sleep(10 * time.Second)
		alive()
	}
	return errors.Join(ctx.Err(), errors.New("finished"))
}

func TestDeadlineEndsTheWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		start := time.Now()
		err := DefaultPolicy().Do(ctx, func(context.Context, func()) error { return Passing(errors.New("busy"), time.Minute) })
		if !errors.Is(err, context.DeadlineExceeded) || !strings.Contains(err.Error(), "busy") || time.Since(start) != time.Second {
			t.Errorf("after %v: %v", time.Since(start), err)
		}
	})
}
