package coords

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
	"strings"

	"github.com/zarrq/zarrq/internal/exact"
)

// Sort is a radix sort, which on millions of values is several times faster than one that compares.
func (numberElement[T]) Sort(v []T, positions []int64) {
	const digitBits = 11
	const mask = 1<<digitBits - 1
	if slices.IsSorted(v) {
		return
	}
	least := sortBits(slices.Min(v))
	width := bits.Len64(sortBits(slices.Max(v)) - least)
	from, fromAt := v, positions
	to, toAt := make([]T, len(v)), make([]int64, len(v))
	for shift := 0; shift < width; shift += digitBits {
		var next [mask + 1]int
		for _, x := range from {
			next[(sortBits(x)-least)>>shift&mask]++
		}
		sum := 0
		for digit, count := range &next {
			next[digit] = sum
			sum += count
		}
		for i, x := range from {
			slot := &next[(sortBits(x)-least)>>shift&mask]
			to[*slot], toAt[*slot] = x, fromAt[i]
			*slot++
		}
		from, fromAt, to, toAt = to, toAt, from, fromAt
	}
	copy(v, from)
	copy(positions, fromAt)
}

// sortBits maps numbers to unsigned integers of the same order.
func sortBits[T exact.Real](x T) uint64 {
	var zero T
	switch {
	case exact.IsFloat[T]():
		b := math.Float64bits(math.Abs(float64(x)))
		if x < 0 {
			return 1<<63 - b
		}
		return 1<<63 + b
	case zero-1 < 0:
		return uint64(int64(x)) + 1<<63
	}
	return uint64(x)
}

func (textElement) Sort(v []string, positions []int64) {
	type entry struct {
		text string
		at   int64
	}
	entries := make([]entry, len(v))
	for i, s := range v {
		entries[i] = entry{s, positions[i]}
	}
	slices.SortFunc(entries, func(a, b entry) int {
		if c := strings.Compare(a.text, b.text); c != 0 {
			return c
		}
		return cmp.Compare(a.at, b.at)
	})
	for i, e := range entries {
		v[i], positions[i] = e.text, e.at
	}
}
