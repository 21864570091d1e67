package guard

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
)

func TestDo(t *testing.T) {
	if err := Do(func() error { return io.EOF }); !errors.Is(err, io.EOF) {
		t.Errorf("got %v, want the function's error", err)
	}
	err := Do(func() error { panic(io.EOF) })
	if text := fmt.Sprint(err); errors.Is(err, io.EOF) || !strings.HasPrefix(text, "panic: EOF") || !strings.Contains(text, "TestDo") {
		t.Errorf("got %v, want the panic's text and stack, and no wrapped error", err)
	}
}

func TestGroup(t *testing.T) {
	cancelling, ctx := WithContext(t.Context())
	cancelling.Go(func() error { <-ctx.Done(); return ctx.Err() })
	for _, g := range []*Group{cancelling, {}} {
		g.Go(func() error { panic("broken") })
		if err := g.Wait(); !strings.HasPrefix(fmt.Sprint(err), "panic: broken") {
			t.Errorf("got %v, want the panic", err)
		}
	}
}
