package cf

import (
	"fmt"
	"math"
	"math/big"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/zarrq/zarrq/internal/calendar"
	"github.com/zarrq/zarrq/internal/vec"
)

// maxMonths is more months than int64 seconds can span.
const maxMonths = 1 << 42

// A tickScale turns a number x into the ticks epoch + x/divisor*step, or into the start of month x*months from 1970.
//
// The epoch and the product may each be beyond int64 while their sum is not. So
// the range of x is worked out once, exactly, and within it wrapping sums are right.
type tickScale struct {
	unit            arrow.TimeUnit
	units           string // for messages
	step, epoch     *big.Int
	divisor, months int64

	wrappedStep, wrappedEpoch int64
	signed                    interval[int64]
	unsigned                  interval[uint64]
	float                     interval[float64]
}

// An interval is the values from lo to hi.
type interval[T int64 | uint64 | float64] struct{ lo, hi T }

func newTickScale(unit arrow.TimeUnit, step *big.Int, divisor int64, epoch instant) *tickScale {
	tick := int64(unit.Multiplier())
	s := &tickScale{unit: unit, step: step, divisor: divisor, epoch: big.NewInt(epoch.seconds)}
	s.epoch.Mul(s.epoch, big.NewInt(1e9/tick)).Add(s.epoch, big.NewInt(epoch.nanos/tick))
	s.wrappedStep, s.wrappedEpoch = int64(wrap(step)), int64(wrap(s.epoch))

	// The least int64 is left out, as NumPy and pandas would show it as NaT.
	lo, hi := s.reach(math.MaxInt64)
	s.signed = clamp(lo, hi, interval[int64]{math.MinInt64, math.MaxInt64})
	s.unsigned = clamp(lo, hi, interval[uint64]{0, math.MaxUint64})
	lo, hi = s.reach(math.MaxInt64 - 2e9/tick) // room for rounding, of these limits and of a time to the second
	s.float.lo, _ = lo.Float64()
	s.float.hi, _ = hi.Float64()
	return s
}

// reach returns the least and greatest number of steps that end within ±limit ticks.
func (s *tickScale) reach(limit int64) (lo, hi *big.Int) {
	lo, hi = big.NewInt(limit), big.NewInt(limit)
	return lo.Add(lo, s.epoch).Div(lo, s.step).Neg(lo), hi.Sub(hi, s.epoch).Div(hi, s.step)
}

// wrap returns x modulo 2^64.
func wrap(x *big.Int) uint64 {
	return new(big.Int).And(x, new(big.Int).SetUint64(math.MaxUint64)).Uint64()
}

// clamp returns the part of all that lies from lo to hi, which may be empty.
func clamp[T int64 | uint64](lo, hi *big.Int, all interval[T]) interval[T] {
	least, greatest := big.NewInt(int64(all.lo)), new(big.Int).SetUint64(uint64(all.hi))
	if lo.Cmp(greatest) > 0 || hi.Cmp(least) < 0 {
		return interval[T]{1, 0}
	}
	if lo.Cmp(least) > 0 {
		all.lo = T(wrap(lo))
	}
	if hi.Cmp(greatest) < 0 {
		all.hi = T(wrap(hi))
	}
	return all
}

// loadTicks turns numbers that have their nulls into int64 ticks.
func (d *Decoder) loadTicks(v *vec.Vector) error {
	s := d.ticks
	if d.scaled || !isInteger(v.Kind) {
		if d.scaled || v.Kind != vec.Float64 {
			unpack(v, d.Scale, d.Offset)
		}
		// A float64 may have been computed, with a little more error than one rounding makes.
		tolerance := math.Nextafter(0x1p-52, 0)
		if !d.scaled && d.Stored == vec.Float32 {
			tolerance = 0x1p-24
		} else if !d.scaled && d.Stored == vec.Float16 {
			tolerance = 0x1p-11
		}
		return d.floatTicks(v, tolerance)
	}
	Widen(v)
	switch {
	case s.months != 0:
		return d.monthTicks(v)
	case v.Kind == vec.Uint64:
		return integerTicks(d, v, s.unsigned)
	case s.divisor != 1:
		if err := d.divide(v); err != nil {
			return err
		}
	}
	if s.step.IsInt64() && s.wrappedStep == 1 && s.epoch.Sign() == 0 {
		return nil
	}
	return integerTicks(d, v, s.signed)
}

func (d *Decoder) outOfRange(value any) error {
	return fmt.Errorf("%v %s is beyond the range of %v", value, d.ticks.units, d.KeyType)
}

func integerTicks[T int64 | uint64](d *Decoder, v *vec.Vector, in interval[T]) error {
	step, epoch := T(d.ticks.wrappedStep), T(d.ticks.wrappedEpoch)
	numbers := values[T](v)
	for i, x := range numbers {
		if (x < in.lo || x > in.hi) && !v.IsNull(i) {
			return d.outOfRange(x)
		}
		numbers[i] = x*step + epoch
	}
	return nil
}

// divide brings steps finer than a nanosecond to whole nanoseconds.
func (d *Decoder) divide(v *vec.Vector) error {
	numbers := values[int64](v)
	for i, x := range numbers {
		if x%d.ticks.divisor != 0 && !v.IsNull(i) {
			return fmt.Errorf("%d %s is finer than %v can hold", x, d.ticks.units, d.KeyType)
		}
		numbers[i] = x / d.ticks.divisor
	}
	return nil
}

func (d *Decoder) monthTicks(v *vec.Vector) error {
	numbers, limit := values[int64](v), maxMonths/d.ticks.months
	for i, x := range numbers {
		if v.IsNull(i) {
			continue
		}
		months := x * d.ticks.months
		month := (months%12 + 12) % 12
		seconds, err := calendar.ProlepticGregorian.Seconds(calendar.Date{Year: 1970 + int((months-month)/12), Month: int(month) + 1, Day: 1})
		if err != nil || x < -limit || x > limit {
			return d.outOfRange(x)
		}
		numbers[i] = seconds
	}
	return nil
}

// floatTicks rounds each float64 to the nearest tick, or to the nearest second
// if that is within tolerance times the greatest power of two in the float.
func (d *Decoder) floatTicks(v *vec.Vector, tolerance float64) error {
	s := d.ticks
	in, step, epoch := s.float, s.wrappedStep, s.wrappedEpoch
	second := 1e9 / int64(s.unit.Multiplier())
	wholeSeconds := step%second == 0 && s.epoch.IsInt64() && epoch%second == 0
	tolerance *= float64(step)
	numbers, out := values[float64](v), values[int64](v)
	for i, x := range numbers {
		if !(x >= in.lo && x <= in.hi) {
			if !v.IsNull(i) {
				return d.outOfRange(x)
			}
			continue
		}
		// Whole steps are multiplied as integers: a float64 has too few digits for the product.
		steps := int64(x)
		rest := x - float64(steps)
		if math.Abs(x) >= 1<<63 {
			steps, rest = 2*int64(math.Mod(x/2, 1<<63)), 0
		}
		ticks := steps*step + epoch
		if rest != 0 || !wholeSeconds {
			part := float64(rest * float64(step))
			rounded := math.RoundToEven(part)
			ticks += int64(rounded)
			if past := ticks % second; past != 0 {
				power := math.Float64frombits(math.Float64bits(x) & (0x7ff << 52))
				ticks -= snap(past, second, part-rounded, power*tolerance)
			}
		}
		out[i] = ticks
	}
	return nil
}

// snap returns the ticks by which a time is past the nearest second, if that and the fraction of a tick are within tolerance, or else 0.
func snap(past, second int64, fraction, tolerance float64) int64 {
	if 2*past >= second {
		past -= second
	} else if 2*past < -second {
		past += second
	}
	if math.Abs(float64(past)+fraction) <= tolerance {
		return past
	}
	return 0
}
