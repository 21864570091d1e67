package expr

import (
	"errors"
	"math"
	"math/big"

	"github.com/zarrq/zarrq/internal/exact"
	"github.com/zarrq/zarrq/internal/literal"
	"github.com/zarrq/zarrq/internal/valueset"
	"github.com/zarrq/zarrq/internal/vec"
)

// A Lookup finds numbers on an axis as nearest() and = do. It takes microseconds, so a caller with many
// numbers asks only about those within [Lookup.Doubt] of a value or of a tie. It is not safe for concurrent use.
type Lookup struct {
	x *subject
	// noise is that of a float axis, and rounding what computing with a number may add.
	noise, rounding float64
}

// NewLookup returns the lookup of a dimension. An error completes a sentence that starts with the column.
func NewLookup(dim Column) (*Lookup, error) {
	c, err := newInputColumn(dim)
	if err != nil {
		return nil, err
	}
	l := &Lookup{x: c.values}
	if l.x.axis == nil || l.x.class == unorderedClass || l.x.class == boolClass {
		return nil, errors.New("is not an axis of numbers, times, durations or text")
	}
	if l.x.isLongitude() {
		if _, _, ok := l.x.turns(); !ok {
			return nil, errTurns
		}
		l.rounding = 8 * ulp(1000, 64)
	}
	if l.x.domain.IsFloat() {
		least, greatest, _ := l.x.extent()
		size := max(-l.x.domain.Float(least), l.x.domain.Float(greatest))
		l.noise, l.rounding = l.x.noise(), l.rounding+8*ulp(size, 64)
		if l.x.domain.Kind == vec.Float32 {
			l.rounding += ulp(size, 32)
		} else if l.x.isPacked() {
			l.rounding += 2 * ulp(max(size, math.Abs(dim.Packing.Offset)), 32)
		}
	}
	return l, nil
}

// Doubt returns how far a number can be from a value, or from the middle of two that are gap apart, and still stand for it.
func (l *Lookup) Doubt(gap float64) float64 { return l.rounding + min(l.noise, 0.011*gap) }

// Nearest returns a position of the value that nearest() takes for the finite number or ticks v, or -1.
func (l *Lookup) Nearest(v exact.Number) int64 {
	targets, _ := l.x.inEachTurn(asTyped(v))
	if best, ok := l.x.nearestTo(targets...); ok {
		return l.position(best.key)
	}
	return -1
}

// Equal returns a position of the value that equals v, on a longitude in any turn, or -1.
func (l *Lookup) Equal(v exact.Number) int64 {
	targets, _ := l.x.inEachTurn(asTyped(v))
	for i := len(targets) - 1; i >= 0; i-- {
		if at := l.x.placeRat(targets[i]); !at.IsEmpty() && l.x.hasAny(at) {
			return l.position(at.Lo)
		}
	}
	return -1
}

func (l *Lookup) position(k valueset.Key) int64 {
	p, _, _ := l.x.axis.Neighbors(l.x.domain.Value(k))
	return p
}

// asTyped returns v as someone would write it in a filter.
func asTyped(v exact.Number) *big.Rat {
	if i, ok := exact.As[int64](v); ok {
		return new(big.Rat).SetInt64(i)
	}
	return literal.Shortest(v.Float64()).Rat()
}
