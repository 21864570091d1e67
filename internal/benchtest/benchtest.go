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
	b.ReportMetric(medianRatio(b, plain, ours), "x-faster")
}

// Cost runs job and base in turn, and reports the median of how many times as long job takes.
func Cost(b *testing.B, unit string, base, job func()) {
	b.ReportMetric(medianRatio(b, timed(job), timed(base)), unit)
}

func medianRatio(b *testing.B, over, under func() time.Duration) float64 {
	var ratios []float64
	for b.Loop() {
		ratios = append(ratios, float64(over())/float64(max(under(), 1)))
	}
	slices.Sort(ratios)
	return ratios[len(ratios)/2]
}

func timed(f func()) func() time.Duration {
	return func() time.Duration {
		start := time.Now()
		f()
		return time.Since(start)
	}
}
