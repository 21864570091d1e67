package kernel

import "math/bits"

// Columns is the length of a row for [SortColumns].
const Columns = 16

// A pass orders rows i and i+distance, for each i below end that has the bits of set among those of mask.
type pass struct{ end, distance, mask, set int }

// SortColumns sorts each column of rows that are [Columns] long and hold no NaN. It may turn one kind of zero into
// the other. It is a sorting network, Batcher's merge exchange, and so worth calling only if [SortsColumns].
func SortColumns[T Number](rows []T) {
	n := len(rows) / Columns
	if n < 2 {
		return
	}
	top := 1 << (bits.Len(uint(n-1)) - 1)
	for p := top; p > 0; p /= 2 {
		exchange(rows, &pass{n - p, p, p, 0})
		for q := top; q > p; q /= 2 {
			exchange(rows, &pass{n - (q - p), q - p, p, p})
		}
	}
}

func exchange[T Number](rows []T, p *pass) {
	if p.set >= p.end || exchangeVector(rows, p) {
		return
	}
	for i := range p.end {
		if i&p.mask == p.set {
			low, high := rows[i*Columns:][:Columns], rows[(i+p.distance)*Columns:][:Columns]
			for c := range low {
				low[c], high[c] = min(low[c], high[c]), max(low[c], high[c])
			}
		}
	}
}
