// Package meter counts store requests for whoever started the work, through its context.
package meter

import (
	"context"
	"sync/atomic"
)

// A Meter counts work. What it counts is also counted by its Parent, if any.
type Meter struct {
	Parent                  *Meter
	Requests, Bytes, Chunks atomic.Int64
}

type key struct{}

// With returns a context whose work is counted by m.
func With(ctx context.Context, m *Meter) context.Context {
	return context.WithValue(ctx, key{}, m)
}

// Request counts one store request that returned n bytes.
func Request(ctx context.Context, n int) {
	for m := from(ctx); m != nil; m = m.Parent {
		m.Requests.Add(1)
		m.Bytes.Add(int64(n))
	}
}

// Chunks counts n data chunks as read.
func Chunks(ctx context.Context, n int) {
	for m := from(ctx); m != nil; m = m.Parent {
		m.Chunks.Add(int64(n))
	}
}

func from(ctx context.Context) *Meter {
	m, _ := ctx.Value(key{}).(*Meter)
	return m
}
