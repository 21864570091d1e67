package codec

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"time"

	"github.com/zarrq/zarrq/zarr/internal/dtype"
)

// unitLengths has years and months in months, and the other units in seconds.
var unitLengths = map[string][2]int64{
	"Y": {12, 1}, "M": {1, 1}, "W": {7 * 86400, 1}, "D": {86400, 1}, "h": {3600, 1}, "m": {60, 1}, "s": {1, 1},
	"ms": {1, 1e3}, "us": {1, 1e6}, "ns": {1, 1e9}, "ps": {1, 1e12}, "fs": {1, 1e15}, "as": {1, 1e18},
}

func stepOf(t dtype.Type) (length *big.Rat, inMonths bool) {
	unit := unitLengths[t.Unit]
	return big.NewRat(unit[0]*t.Scale, unit[1]), t.Unit == "Y" || t.Unit == "M"
}

func otherStep(x, y dtype.Type) bool {
	return x.Unit != "" && y.Unit != "" && (x.Unit != y.Unit || x.Scale != y.Scale)
}

// castTimes adds a cast between units of time. As in NumPy, it rounds down and keeps "not a time".
func (b *builder) castTimes(name string, decoded, stored dtype.Type) error {
	from, fromMonths := stepOf(stored)
	to, toMonths := stepOf(decoded)
	var months int64 // in a stored step, if that must become days first
	if fromMonths && !toMonths && stored.Kind == dtype.DateTime {
		months, from, fromMonths = from.Num().Int64(), big.NewRat(86400, 1), false
	}
	ratio := from.Quo(from, to)
	if decoded.Kind != stored.Kind || fromMonths != toMonths || !ratio.Num().IsInt64() || !ratio.Denom().IsInt64() {
		return fmt.Errorf("%s stored as %s: %w", decoded, stored, errors.ErrUnsupported)
	}
	times, over := ratio.Num().Int64(), ratio.Denom().Int64()
	within := func(v, most int64) bool { return -most <= v && v <= most }
	return b.checkedNumeric(name, "", decoded, stored, func(dst, src []byte) (err error) {
		convert(dst, src, decoded, stored, func(values []int64) {
			for i, v := range values {
				if v == math.MinInt64 {
					continue
				}
				ok := months == 0 || within(v, math.MaxInt32/months)
				if ok && months > 0 {
					v = time.Date(1970, time.Month(1+v*months), 1, 0, 0, 0, 0, time.UTC).Unix() / 86400
				}
				if !ok || !within(v, math.MaxInt64/times) {
					err = fmt.Errorf("%d in %s is out of the range of %s", values[i], stored, decoded)
				}
				if values[i] = v * times / over; v*times%over < 0 {
					values[i]--
				}
			}
		})
		return err
	})
}
