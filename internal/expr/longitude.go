package expr

import (
	"fmt"
	"math"
	"math/big"
	"slices"
	"strings"

	"github.com/zarrq/zarrq/internal/expr/match"
	"github.com/zarrq/zarrq/internal/expr/syntax"
	"github.com/zarrq/zarrq/internal/kernel"
	"github.com/zarrq/zarrq/internal/pool"
	"github.com/zarrq/zarrq/internal/valueset"
	"github.com/zarrq/zarrq/internal/vec"
)

// maxTurns is how far from zero an axis may wind and still be handled turn by turn.
const maxTurns = 1000

// IsEastUnits reports whether units are those of a longitude: degrees_east and its kin.
func IsEastUnits(units string) bool { return areDegrees(units, "east") }

// IsNorthUnits reports whether units are those of a latitude.
func IsNorthUnits(units string) bool { return areDegrees(units, "north") }

func areDegrees(units, direction string) bool {
	rest, ok := strings.CutPrefix(strings.ReplaceAll(strings.ToLower(strings.TrimSpace(units)), " ", "_"), "degree")
	return ok && slices.Contains([]string{"_" + direction, "_" + direction[:1], direction[:1]}, strings.TrimPrefix(rest, "s"))
}

func (x *subject) isLongitude() bool {
	return x.kind == ofValues && x.class == numberClass && IsEastUnits(x.column.Units)
}

// turns returns the first and last turn of the circle that the axis has a value in. Turn 0 is from 0 to 360.
func (x *subject) turns() (first, last int64, ok bool) {
	least, greatest, some := x.extent()
	if !some {
		return 0, 0, true
	}
	lo, hi := math.Floor(x.domain.Float(least)/360), math.Floor(x.domain.Float(greatest)/360)
	if lo < -maxTurns || hi > maxTurns {
		return 0, 0, false
	}
	return int64(lo), int64(hi), true
}

var errTurns = fmt.Errorf("has the units of a longitude, but values of more than %d turns", maxTurns)

// inEachTurn returns the target or, on a longitude, its equals in and next to the turns of the axis.
func (x *subject) inEachTurn(target *big.Rat) (targets []*big.Rat, ok bool) {
	if !x.isLongitude() {
		return []*big.Rat{target}, true
	}
	first, last, ok := x.turns()
	for turn := first - 1; turn <= last+1; turn++ {
		targets = append(targets, turned(target, turn))
	}
	return targets, ok
}

// turned returns the same longitude as degrees, in the given turn.
func turned(degrees *big.Rat, turn int64) *big.Rat {
	shift := new(big.Int).Div(degrees.Num(), new(big.Int).Mul(degrees.Denom(), big.NewInt(360)))
	shift.Mul(shift.Sub(big.NewInt(turn), shift), big.NewInt(360))
	return new(big.Rat).Add(degrees, new(big.Rat).SetInt(shift))
}

// lonBetween repeats the arc as a range in each turn where values are to be
// expected. Its ends are moved as decimals, so -0.1 is exactly the bound 359.9.
func (*binder) lonBetween(s *Node, x *subject, not bool) (predicate, error) {
	if x.class != numberClass || x.kind != ofValues {
		return nil, s.ErrorAt(s.Args()[0], "lon_between expects a column of longitudes, but %s", x.holds())
	}
	if s.Args()[1].Form == syntax.Null || s.Args()[2].Form == syntax.Null {
		return x.within(false), nil
	}
	west, err := x.amount(s, s.Args()[1], numberClass)
	if err != nil {
		return nil, err
	}
	east, err := x.amount(s, s.Args()[2], numberClass)
	if err != nil {
		return nil, err
	}
	width := new(big.Rat).Sub(east, west)
	if new(big.Rat).Abs(width).Cmp(big.NewRat(360, 1)) >= 0 {
		return x.within(!not), nil
	}
	width = turned(width, 0)

	first, last, covered := int64(0), int64(0), false
	if x.axis != nil {
		first, last, covered = x.turns()
	}
	if !covered {
		first, last = -2, 1
	}
	var spans []valueset.Span
	for turn := first - 2; turn <= last+1; turn++ {
		from := turned(west, turn)
		spans = append(spans, valueset.Span{Lo: x.placeRat(from).Lo, Hi: x.placeRat(new(big.Rat).Add(from, width)).Hi})
	}
	ranges := x.within(not, spans...)
	if covered {
		return ranges, nil
	}
	usual := valueset.Span{Lo: x.placeRat(big.NewRat(360*first, 1)).Lo, Hi: x.placeRat(big.NewRat(360*(last+1), 1)).Hi}
	far := &arc{subject: x, not: not}
	far.west, _ = turned(west, 0).Float64()
	far.east, _ = turned(east, 0).Float64()
	return join(OpOr, join(OpAnd, x.within(false, usual), ranges), join(OpAnd, x.within(true, usual), far)), nil
}

// An arc tests longitudes of any size, by their remainders. Its ends are from 0 to 360.
type arc struct {
	subject    *subject
	west, east float64
	not        bool
}

func (a *arc) test(dst []byte, values vec.Vector, stored bool) {
	x := a.subject
	scratch := pool.Get(8 * values.Len)
	defer pool.Put(scratch)
	degrees := pool.As[float64](scratch)
	if match.Floats(degrees, values.Kind, values.Data); stored {
		kernel.Unpack(degrees, degrees, x.column.Packing.Scale, x.column.Packing.Offset)
	}
	clear(dst)
	for i, v := range degrees {
		r := math.Mod(v, 360)
		if r < 0 {
			r += 360
		}
		inside := a.west <= r && r <= a.east || a.west > a.east && (a.west <= r || r <= a.east)
		dst[i/8] |= match.Bit(inside != a.not && !math.IsNaN(v)) << (i % 8)
	}
	match.DropNulls(dst, values.Valid)
}
