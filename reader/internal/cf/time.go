package cf

import (
	"cmp"
	"errors"
	"fmt"
	"math/big"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/zarrq/zarrq/internal/calendar"
	"github.com/zarrq/zarrq/internal/jsonx"
	"github.com/zarrq/zarrq/zarr"
)

// readTime finds out from the attributes whether numbers are times or durations.
func (d *Decoder) readTime() {
	units := d.attrs.text("units")
	var err error
	if unit, date, ok := cutSince(units); ok {
		err = d.readDate(unit, date)
	} else if d.attrs.isDuration() {
		err = d.readDuration(units)
	}
	if err != nil {
		d.Undecoded = fmt.Sprintf("cannot decode units %.100q: %v", units, err)
	} else if d.ticks != nil {
		d.ticks.units = units
		d.used = append(d.used, "units", "dtype")
	}
}

func (d *Decoder) readDate(unit, date string) error {
	c, leaps := calendar.Standard, false
	if value, ok := d.attrs.get("calendar"); ok && value != "" {
		name := cmp.Or(d.attrs.text("calendar"), jsonx.Text(value)) // 360 may be a number
		if c, ok = calendar.Parse(name); !ok {
			return fmt.Errorf("the calendar %.40s is not supported", jsonx.Text(value))
		}
		leaps = strings.EqualFold(name, "utc")
	} else if _, ok := d.attrs.get("month_lengths"); ok {
		return errors.New("calendars defined by month_lengths are not supported")
	}
	step, err := calendarUnit(unit, c)
	if err != nil {
		return err
	}
	epoch, err := parseEpoch(date, c, leaps)
	if err != nil {
		return err
	}
	tick := arrow.Microsecond
	if step%time.Microsecond != 0 || epoch.nanos%1000 != 0 {
		tick = arrow.Nanosecond
	}
	d.ticks = newTickScale(tick, big.NewInt(int64(step/tick.Multiplier())), 1, epoch)
	d.IsTime, d.Clock, d.leaps = true, calendar.NewClock(c, tick), leaps
	return nil
}

// readDuration takes the unit that the dtype attribute names, or a finer one if the values need it.
func (d *Decoder) readDuration(units string) error {
	step := fixedUnit(units)
	if step == 0 {
		return errors.New("a duration needs a unit from weeks to nanoseconds")
	}
	finest := step
	if !isInteger(d.number) || d.scaled {
		finest = min(finest, time.Microsecond)
	}
	name := strings.Trim(strings.TrimPrefix(d.attrs.text("dtype"), "timedelta64"), "[]0123456789")
	if named, ok := numpyUnits[name]; ok {
		finest = min(finest, max(named.length/time.Duration(named.divisor), time.Nanosecond))
	}
	tick := arrow.Second
	for finest < tick.Multiplier() {
		tick++
	}
	d.ticks = newTickScale(tick, big.NewInt(int64(step/tick.Multiplier())), 1, instant{})
	return nil
}

// numpyUnits gives each unit of fixed length as length/divisor.
var numpyUnits = map[string]struct {
	length  time.Duration
	divisor int64
}{
	"W": {7 * day, 1}, "D": {day, 1}, "h": {time.Hour, 1}, "m": {time.Minute, 1}, "s": {time.Second, 1},
	"ms": {time.Millisecond, 1}, "us": {time.Microsecond, 1}, "ns": {1, 1}, "ps": {1, 1e3}, "fs": {1, 1e6}, "as": {1, 1e9},
}

// readNumPyTime sets up a datetime64 or timedelta64, in the coarsest unit that holds its step.
func (d *Decoder) readNumPyTime(t zarr.DataType) error {
	scale := max(t.Scale, 1)
	d.IsTime = t.Kind == zarr.DateTime
	unit, fixed := numpyUnits[t.Unit]
	switch {
	case fixed:
		nanos := new(big.Int).Mul(big.NewInt(int64(unit.length)), big.NewInt(scale))
		for tick := arrow.Second; d.ticks == nil; tick++ {
			step := new(big.Rat).SetFrac(nanos, big.NewInt(unit.divisor*int64(tick.Multiplier())))
			if step.IsInt() || tick == arrow.Nanosecond {
				d.ticks = newTickScale(tick, step.Num(), step.Denom().Int64(), instant{})
			}
		}
	case t.Unit != "Y" && t.Unit != "M":
		return fmt.Errorf("data type %v has no unit of time", t)
	case !d.IsTime:
		return fmt.Errorf("data type %v cannot be a duration: months and years have no fixed length", t)
	case scale > maxMonths:
		return fmt.Errorf("data type %v has a step that no timestamp can hold", t)
	case t.Unit == "Y":
		d.ticks = &tickScale{unit: arrow.Second, months: 12 * scale}
	default:
		d.ticks = &tickScale{unit: arrow.Second, months: scale}
	}
	d.ticks.units = "steps of " + t.String()
	if d.IsTime {
		d.Clock = calendar.NewClock(calendar.ProlepticGregorian, d.ticks.unit)
	}
	return nil
}
