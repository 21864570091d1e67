//go:build !race

package reader_test

import (
	"testing"

	"github.com/zarrq/zarrq/reader"
)

// The race detector makes pools drop things at random, so this is not built with it.
func TestAScanAllocatesNothingForARow(t *testing.T) {
	allocations := func(cols int64) float64 {
		a := with(chunked(plane("a", "y x", 8, cols), 1, cols), func(a *array) { a.Codec = "blosc" })
		store := storeOf(t, a, line("x", "x", ramp[float32](int(cols))))
		store.Local = true
		plan := must(open(t, store, reader.WithAllocator(nil)).Plan(t.Context(), query("y, x, a", "a != 7")))
		return testing.AllocsPerRun(3, func() {
			rows := must(plan.Scan(t.Context()))
			for rows.Next() {
			}
			rows.Release()
		})
	}
	if small, large := allocations(32_768), allocations(131_072); large > small+200 || large > 1000 {
		t.Errorf("%v allocations for a quarter of a million rows, and %v for a million", small, large)
	}
}
