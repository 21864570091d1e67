package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestSortColumns(t *testing.T) {
	rng := rand.New(rand.NewPCG(7, 8))
	for n := range 140 {
		checkSortColumns(t, rng, n, float32(math.Inf(1)))
		checkSortColumns(t, rng, n, math.Inf(-1))
		checkSortColumns(t, rng, n, int16(math.MaxInt16))
	}
	checkSortColumns(t, rng, 1025, float32(0))
}

func checkSortColumns[T Number](t *testing.T, rng *rand.Rand, n int, extreme T) {
	const beyond = 2 * Columns
	rows := make([]T, n*Columns+beyond)
	for i := range rows {
		if rows[i] = T(rng.IntN(2*n+1) - n); rng.IntN(20) == 0 {
			rows[i] = extreme
		}
	}
	want, column := slices.Clone(rows), make([]T, n)
	for c := range Columns {
		for k := range column {
			column[k] = want[k*Columns+c]
		}
		slices.Sort(column)
		for k, x := range column {
			want[k*Columns+c] = x
		}
	}
	if SortColumns(rows[:n*Columns]); !slices.Equal(rows, want) {
		t.Errorf("%d rows of %T", n, extreme)
	}
}
