// Package remote holds what stores on a network share: retries, time-outs,
// connections, and the reading of HTTP responses.
package remote

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"
)

// A Policy says how long to wait for a server and how often to try again.
type Policy struct {
	Retries int
	// Timeout is the longest silence within an attempt, if positive.
	Timeout time.Duration
	// FirstWait is the longest wait before the first retry. It then doubles.
	FirstWait time.Duration
}

// DefaultPolicy waits 6.3 seconds in all, at most, on a lasting fault.
func DefaultPolicy() Policy {
	return Policy{Retries: 6, Timeout: 20 * time.Second, FirstWait: 100 * time.Millisecond}
}

const (
	maxWait = 10 * time.Second
	// maxAsked bounds the sum of the waits that a server may ask for.
	maxAsked = 2 * time.Minute
	// maxSilences is lower than the retries, as each takes a whole Timeout.
	maxSilences = 3
)

type passing struct {
	error
	after time.Duration
}

func (p *passing) Unwrap() error { return p.error }

// Passing marks err as worth another attempt, no sooner than after.
func Passing(err error, after time.Duration) error { return &passing{err, after} }

// IsPassing reports whether err is of a kind that is retried.
func IsPassing(err error) bool {
	_, ok := errors.AsType[*passing](err)
	return ok
}

type silence time.Duration

func (s silence) Error() string {
	return fmt.Sprintf("timed out: nothing received for %v", time.Duration(s))
}

// Timeout is what os.IsTimeout and net.Error ask.
func (silence) Timeout() bool { return true }

// Do calls attempt until it succeeds, fails with an error that is not marked
// [Passing], or runs out of retries. An attempt is cancelled, and retried,
// when it has not called alive for the policy's Timeout.
func (p Policy) Do(ctx context.Context, attempt func(ctx context.Context, alive func()) error) error {
	wait, asked, silences := p.FirstWait, time.Duration(0), 0
	for n := 1; ; n++ {
		if err := ctx.Err(); err != nil {
			return err
		}
		err := p.once(ctx, attempt)
		if err == nil {
			return nil
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if errors.Is(err, silence(p.Timeout)) {
			silences++
		}
		fault, ok := errors.AsType[*passing](err)
		switch {
		case !ok || p.Retries <= 0:
			return err
		case n > p.Retries || silences == maxSilences:
			return fmt.Errorf("%w (tried %d times)", err, n)
		case fault.after > maxAsked-asked:
			return fmt.Errorf("%w (the server asks to wait %v)", err, fault.after.Round(time.Second))
		}
		asked += fault.after
		// Jitter keeps many requests that failed together from returning together.
		select {
		case <-time.After(fault.after + wait - rand.N(wait/2+1)):
		case <-ctx.Done():
			return fmt.Errorf("%w, while waiting to retry after: %s", ctx.Err(), err.Error())
		}
		wait = min(2*wait, maxWait)
	}
}

func (p Policy) once(ctx context.Context, attempt func(context.Context, func()) error) error {
	if p.Timeout <= 0 {
		return attempt(ctx, func() {})
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	timer := time.AfterFunc(p.Timeout, func() { cancel(silence(p.Timeout)) })
	defer timer.Stop()
	err := attempt(ctx, func() { timer.Reset(p.Timeout) })
	if cause, ok := errors.AsType[silence](context.Cause(ctx)); ok && err != nil {
		return Passing(cause, 0)
	}
	return err
}
