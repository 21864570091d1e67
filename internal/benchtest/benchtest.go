// Package benchtest compares two ways to do one job within a benchmark.
package benchtest

import (
	"slices"
	"testing"
	"time"
)

// Compare runs plain and ours in turn, and reports the median of the ratio of
// their times as "x-faster". A busy machine slows both, or spoils single rounds.
func Compare(b *testing.B, plain, ours func()) {
	CompareCosts(b, timed(plain), timed(ours))
}

// CompareCosts is [Compare] for functions that measure their own time.
func CompareCosts(b *testing.B, plain, ours func() time.Duration) {
	var ratios []float64
	for b.Loop() {
		ratios = append(ratios, float64(plain())/float64(max(ours(), 1)))
	}
	slices.Sort(ratios)
	b.ReportMetric(ratios[len(ratios)/2], "x-faster")
}

func timed(f func()) func() time.Duration {
	return func() time.Duration {
		start := time.Now()
		f()
		return time.Since(start)
	}
}
