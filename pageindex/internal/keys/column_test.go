package keys

import (
	"fmt"
	"testing"
)

func TestBisectFindsEveryPlaceInFewComparisons(t *testing.T) {
	const n, log = 10_000, 14
	values, names := make(numbers[int32], n), make([]string, n)
	for i := range n {
		values[i], names[i] = int32(i/2), fmt.Sprintf("%05d", i/2)
	}
	var reads int
	counted := &texts{other: func(i int) string { reads++; return names[i] }}
	for i := 0; i < n; i += 2 {
		reads = 0
		before := values.Bisect(0, n, Cut{Key: values.Key(i)})
		after := counted.Bisect(0, n, Cut{Key{S: names[i]}, After})
		if before != i || after != i+2 || reads > log {
			t.Fatalf("value %d lies from %d to %d, by %d comparisons", i/2, before, after, reads)
		}
	}
}
