//go:build !race

package reader_test

import (
	"testing"

	"github.com/zarrq/zarrq/reader"
)

// The race detector makes pools drop things at random, so this is not built with it.
func TestAScanAllocatesNothingForARow(t *testing.T) {
	checkAllocations(t, query("y, x, a", "a != 7"), func(cols int64) int64 { return 8*cols - 1 })
	checkAllocations(t, query("y, hypot(a, x) - 1, CASE WHEN a > 9 THEN a END", "a * 2 != 14"), func(cols int64) int64 { return 8*cols - 1 })
	checkAllocations(t, query("y, mean(a - 1, x + 1), sum(a > 5)", ""), func(int64) int64 { return 8 })
}

func checkAllocations(t *testing.T, q reader.Query, want func(cols int64) int64) {
	allocations := func(cols int64) float64 {
		a := with(chunked(plane("a", "y x", 8, cols), 1, cols), func(a *array) { a.Codec = "blosc" })
		store := storeOf(t, a, line("x", "x", ramp[float32](int(cols))))
		store.Local = true
		plan := must(open(t, store, reader.WithAllocator(nil)).Plan(t.Context(), q))
		return testing.AllocsPerRun(3, func() {
			rows := must(plan.Scan(t.Context()))
			for rows.Next() {
			}
			if rows.Release(); rows.Err() != nil || rows.Stats().Rows != want(cols) {
				t.Fatalf("%d rows, %v", rows.Stats().Rows, rows.Err())
			}
		})
	}
	if small, large := allocations(32_768), allocations(131_072); large > small+200 || large > 1000 {
		t.Errorf("%v: %v allocations for a quarter of a million rows, and %v for a million", q.Select, small, large)
	}
}
