// Package guard turns panics into errors. A caller's own store or codec runs on
// goroutines that the library starts, where the caller cannot recover.
package guard

import (
	"cmp"
	"context"
	"fmt"
	"runtime/debug"

	"golang.org/x/sync/errgroup"
)

// Do returns f's error or, if f panics, an error with the panic's value and
// stack. That error wraps nothing, so a panic never passes for an absent key.
func Do(f func() error) (err error) {
	defer Recover(&err)
	return f()
}

// Recover is [Do] for the function that defers it: it sets *err if there is a panic.
func Recover(err *error) {
	if value := recover(); value != nil {
		*err = fmt.Errorf("panic: %v\n\n%s", value, debug.Stack())
	}
}

// A Group is an errgroup.Group whose functions run under [Do]. The zero Group
// has no limit and cancels nothing.
type Group struct {
	own    errgroup.Group
	shared *errgroup.Group // from WithContext, in place of own
}

// WithContext returns a Group, and a context that ends at its first error or when Wait returns.
func WithContext(ctx context.Context) (*Group, context.Context) {
	group, ctx := errgroup.WithContext(ctx)
	return &Group{shared: group}, ctx
}

func (g *Group) group() *errgroup.Group { return cmp.Or(g.shared, &g.own) }

// SetLimit makes Go wait while n functions are running.
func (g *Group) SetLimit(n int) { g.group().SetLimit(n) }

// Go calls f on a new goroutine.
func (g *Group) Go(f func() error) { g.group().Go(func() error { return Do(f) }) }

// Wait returns the first error, once every function has returned.
func (g *Group) Wait() error { return g.group().Wait() }
