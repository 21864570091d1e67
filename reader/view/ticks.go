package view

import (
	"math"
	"strconv"
	"strings"

	"gonum.org/v1/plot"

	"github.com/zarrq/zarrq/internal/calendar"
)

// mostTicks bounds each loop here, whatever rounding does to a step.
const mostTicks = 400

// firstAtLeast returns the first step that is at least least, or else the last.
func firstAtLeast(least float64, steps ...float64) float64 {
	for _, step := range steps {
		if step >= least {
			return step
		}
	}
	return steps[len(steps)-1]
}

// roundStep returns the least of 1, 2 and 5 times a power of ten that is at least least.
func roundStep(least float64) float64 {
	power := math.Pow(10, math.Floor(math.Log10(least)))
	return firstAtLeast(least, power, 2*power, 5*power, 10*power)
}

// stepTicks marks the multiples of step, with as many digits as tell them apart.
func stepTicks(lo, hi, step float64) []plot.Tick {
	if !(step > 0) {
		return nil
	}
	size := max(math.Abs(lo), math.Abs(hi))
	last := int(math.Floor(math.Log10(step) + 1e-9)) // the power of ten of the last digit
	form, digits := byte('f'), max(-last, 0)
	if size >= 1e7 || size < 1e-3 {
		form, digits = 'e', max(int(math.Floor(math.Log10(size)))-last, 0)
	}
	var ticks []plot.Tick
	for i, first := 0.0, math.Ceil(lo/step); i < mostTicks && (first+i)*step <= hi; i++ {
		tick := plot.Tick{Value: (first + i) * step, Label: "0"}
		if tick.Value != 0 {
			tick.Label = strconv.FormatFloat(tick.Value, form, digits, 64)
		}
		ticks = append(ticks, tick)
	}
	return ticks
}

func labelTicks(labels []string, n int) []plot.Tick {
	const shownRunes = 16
	var ticks []plot.Tick
	for i := 0; i < len(labels); i += (len(labels) + n - 1) / n {
		// An empty label would make a minor tick.
		ticks = append(ticks, plot.Tick{Value: float64(i), Label: drawable(labels[i], shownRunes) + " "})
	}
	return ticks
}

// dateTicks marks round dates of a calendar from lo to hi seconds after origin.
func dateTicks(clock calendar.Clock, origin int64, lo, hi float64, n int) []plot.Tick {
	const (
		minute = 60
		hour   = 60 * minute
		day    = calendar.SecondsPerDay
		month  = 30 * day
	)
	if max(math.Abs(float64(origin)+lo), math.Abs(float64(origin)+hi)) > 1<<60 {
		return nil
	}
	first, last := origin+int64(math.Ceil(lo)), origin+int64(math.Floor(hi))
	var ticks []plot.Tick
	// mark labels a time, less so many of its fields from the end.
	mark := func(at int64, dropped int) {
		label := clock.Format(at)
		label = strings.Replace(label[:len(label)-3*dropped], "T", "\n", 1)
		ticks = append(ticks, plot.Tick{Value: float64(at - origin), Label: label})
	}

	least := (hi - lo) / float64(n)
	if least <= 15*day {
		step := int64(firstAtLeast(least, 1, 2, 5, 15, 30, minute, 2*minute, 5*minute, 15*minute, 30*minute,
			hour, 3*hour, 6*hour, 12*hour, day, 2*day, 5*day, 10*day, 15*day))
		dropped := 0
		if step >= day {
			dropped = 3
		} else if step >= minute {
			dropped = 1
		}
		for at := first + (step-first%step)%step; at <= last && len(ticks) < mostTicks; at += step {
			mark(at, dropped)
		}
		return ticks
	}

	months, dropped := int(firstAtLeast(least/month, 1, 2, 3, 6)), 4
	if least > 6*month {
		months, dropped = 12*int(roundStep(max(least/(366*day), 1))), 5
	}
	// Months count from January of year 0, so that steps fall on round years.
	start := clock.Date(first)
	count := start.Year*12 + start.Month - 1
	count -= (count%months + months) % months
	for range mostTicks {
		inYear := (count%12 + 12) % 12
		at, err := clock.Calendar.Seconds(calendar.Date{Year: (count - inYear) / 12, Month: inYear + 1, Day: 1})
		if err == nil && at > last {
			break
		}
		if count += months; err == nil && at >= first { // some calendars have no year 0
			mark(at, dropped)
		}
	}
	return ticks
}
