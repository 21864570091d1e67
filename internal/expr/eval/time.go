package eval

import (
	"fmt"
	"math"
	"slices"

	"github.com/zarrq/zarrq/internal/calendar"
	"github.com/zarrq/zarrq/internal/pool"
	"github.com/zarrq/zarrq/internal/vec"
)

// A Cycle describes a date part that repeats.
type Cycle struct {
	First, Last int64
	// Seconds is the length of one value, or 0 if that varies.
	Seconds int64
	// Parent is the part within which it only rises. A season, which may span two years, has itself.
	Parent calendar.Part
}

// Cycles has the cycle of each date part but the year.
var Cycles = [...]Cycle{
	calendar.Month:     {1, 12, 0, calendar.Year},
	calendar.Day:       {1, 31, calendar.SecondsPerDay, calendar.Month},
	calendar.Hour:      {0, 23, 3600, calendar.Day},
	calendar.Minute:    {0, 59, 60, calendar.Hour},
	calendar.DayOfYear: {1, 366, calendar.SecondsPerDay, calendar.Year},
	calendar.Season:    {0, 3, 0, calendar.Season},
}

// PartBounds returns the interval of a date part of some times.
func PartBounds(clock calendar.Clock, part calendar.Part, times Interval) Interval {
	lo, hi := times.ints()
	cycle := Cycles[part]
	result := intRange(cycle.First, cycle.Last)
	if _, last := clock.Period(cycle.Parent, lo); part == calendar.Year || hi <= last {
		result = intRange(clock.Part(part, lo), clock.Part(part, hi))
	}
	result.Empty, result.Null, result.Overflow = times.Empty, times.Null, times.Overflow
	return result
}

// byPeriod returns the loop of a step whose result is the same throughout a period. It computes once for each run of rows in one.
func byPeriod(clock calendar.Clock, period calendar.Part, f func(first, ticks int64) (int64, outcome)) func(*block, []*block) {
	return func(dst *block, args []*block) {
		out := pool.As[int64](dst.data)
		times, index := values[int64](args[0])
		first, last, result, why := int64(1), int64(0), int64(0), fine
		for i := range out {
			if ticks := times[i&index]; ticks < first || ticks > last {
				first, last = clock.Period(period, ticks)
				result, why = f(first, ticks)
			}
			if out[i] = result; why != fine {
				dst.fail(i, why)
			}
		}
	}
}

// DatePart returns the step that gives one part of a time, as int64.
func DatePart(clock calendar.Clock, part calendar.Part) *Op {
	return &Op{
		Name:  fmt.Sprint("part ", uint8(part), clock),
		run:   byPeriod(clock, part, func(_, ticks int64) (int64, outcome) { return clock.Part(part, ticks), fine }),
		bound: func(_ vec.Kind, args []Interval) Interval { return PartBounds(clock, part, args[0]) },
	}
}

// Truncate returns the step that gives the start of the period that a time lies in.
func Truncate(clock calendar.Clock, period calendar.Part) *Op {
	// Period gives the least int64 for a start that lies before it.
	start := func(first, _ int64) (int64, outcome) { return first, overflowIf(first == math.MinInt64) }
	bound := intCorners(func(ticks, _ int64) (int64, outcome) { return start(clock.Period(period, ticks)) })
	return &Op{Name: fmt.Sprint("truncate ", uint8(period), clock), Overflows: true, run: byPeriod(clock, period, start), bound: binaryBound(bound)}
}

// SeasonName gives the text for the date part [calendar.Season].
var SeasonName = &Op{
	Name: "season name",
	run: func(dst *block, args []*block) {
		seasons, index := values[int64](args[0])
		for i := range dst.text {
			dst.text[i] = calendar.Seasons[seasons[i&index]&3] // a null holds any number
		}
	},
	bound: func(kind vec.Kind, _ []Interval) Interval {
		result := Unknown(kind)
		result.Null = false
		return result
	},
}

// InSeason gives, for the text of a season, a time that lies in it, in seconds since 1970.
var InSeason = &Op{
	Name: "in season",
	run: func(dst *block, args []*block) {
		seconds, _ := values[int64](dst)
		for i := range seconds {
			season := slices.Index(calendar.Seasons[:], args[0].text[i&args[0].index()])
			seconds[i] = (15 + 91*int64(season)) * calendar.SecondsPerDay
		}
	},
	bound: func(kind vec.Kind, _ []Interval) Interval { return Unknown(kind) },
}
