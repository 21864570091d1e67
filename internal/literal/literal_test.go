package literal

import (
	"math"
	"math/big"
	"strings"
	"testing"
)

// Times and most else are covered by the cases of package filter.

func TestNumbersOfAnyLength(t *testing.T) {
	zeros := strings.Repeat("0", 50_000)
	for _, c := range []struct {
		text    string
		whole   uint64
		inexact bool
		float   float64
	}{
		{"0." + zeros + "25e50001", 2, true, 2.5},
		{"-7" + zeros + "e-50000", 7, false, -7},
		{"9007199254740993." + zeros + "1", 1<<53 + 1, true, 1<<53 + 2},
		{"18446744073709551615", math.MaxUint64, false, 1 << 64},
		{"18446744073709551616", math.MaxUint64, true, 1 << 64},
		{"1e" + zeros + "1", 10, false, 10},
		{"1e9" + zeros, math.MaxUint64, true, math.Inf(1)},
		{"1e-9" + zeros, 0, true, 0},
		{"0e9" + zeros, 0, false, 0},
	} {
		n := ParseNumber(c.text)
		if whole, inexact := n.Whole(); whole != c.whole || inexact != c.inexact || n.Float(64) != c.float {
			t.Errorf("%.30s: got %d, %v and %v", c.text, whole, inexact, n.Float(64))
		}
	}
}

func TestDurationsReadBack(t *testing.T) {
	for _, perSecond := range []int64{1, 1e3, 1e6, 1e9} {
		for _, ticks := range []int64{0, 1, -90, 86400e3, math.MinInt64} {
			text := FormatDuration(ticks, perSecond)
			if got, err := ParseDuration(text); err != nil || got.Cmp(big.NewRat(ticks, perSecond)) != 0 {
				t.Errorf("%d of 1/%d s is %s, and then %v, %v", ticks, perSecond, text, got, err)
			}
		}
	}
}
