//go:build !race

package blosc

import (
	"errors"
	"testing"
)

// The race detector makes pools drop things at random, so this is not built with it.
func TestReadingDoesNotAllocate(t *testing.T) {
	for _, fx := range fixtures(t, "field") {
		plain := decoded(t, fx.frame)
		var f Frame
		var c Cursor
		if n := testing.AllocsPerRun(50, func() {
			if err := errors.Join(Decode(plain, fx.frame), f.Parse(fx.frame), c.Read(&f, plain[:7], 5001, 0)); err != nil {
				t.Fatal(err)
			}
			c.Release()
		}); n != 0 {
			t.Errorf("%s: %v allocations", fx.name, n)
		}
	}
}
