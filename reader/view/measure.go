package view

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"gonum.org/v1/plot"

	"github.com/zarrq/zarrq/internal/calendar"
	"github.com/zarrq/zarrq/reader"
)

// largest is the greatest magnitude that is drawn. It leaves room to subtract
// and pad without overflow.
const largest = math.MaxFloat64 / 16

// A measure is a column as positions along an axis.
type measure struct {
	name, units string
	column      *reader.Column
	attrs       map[string]string
	values      []float64 // NaN where there is nothing to draw
	sorted      []float64 // see keys
	// formula is the expression that it was computed by, if that is known.
	formula string
	// site says that it tells points or regions apart.
	site bool
	// spacing is known only for the values of a dimension, or of a function of one.
	spacing spacing

	// labels is set for text and bools. Values index it.
	labels []string
	// clock is set for dates. Values count seconds from origin, as seconds
	// from 1970 would lose their fractions.
	clock  *calendar.Clock
	origin int64
}

// describe returns a measure with no values.
func describe(name string, attrs map[string]string) *measure {
	return &measure{name: name, units: attrs["units"], attrs: attrs, site: namesSite(name)}
}

func newMeasure(c *reader.Column) (*measure, error) {
	m := describe(c.Name, c.Attrs)
	m.column = c
	if cal, at, ok := dates(c, c.Len()); ok {
		m.setDates(c, cal, at)
		return m, nil
	}
	switch values := c.Values.(type) {
	case []string:
		m.setLabels(c, values)
	case []bool:
		m.labels, m.values = []string{"false", "true"}, make([]float64, len(values))
		for i, v := range values {
			if v {
				m.values[i] = 1
			}
		}
	case []time.Duration:
		m.setDurations(values)
	default:
		var ok bool
		if m.values, ok = numbers(values); !ok {
			return nil, unplottable("column %q holds values with no order", c.Name)
		}
	}
	for i, v := range m.values {
		if isMissing(c, i) || math.Abs(v) > largest {
			m.values[i] = math.NaN()
		}
	}
	return m, nil
}

// numbers copies a slice of numbers. Unlike Column.Float64s it may round, which
// no pixel shows, and the copy is ours to change.
func numbers(values any) ([]float64, bool) {
	switch v := values.(type) {
	case []float64:
		return floats(v), true
	case []float32:
		return floats(v), true
	case []int:
		return floats(v), true
	case []int64:
		return floats(v), true
	case []int32:
		return floats(v), true
	case []int16:
		return floats(v), true
	case []int8:
		return floats(v), true
	case []uint64:
		return floats(v), true
	case []uint32:
		return floats(v), true
	case []uint16:
		return floats(v), true
	case []uint8:
		return floats(v), true
	}
	return nil, false
}

func floats[T ~int | ~int8 | ~int16 | ~int32 | ~int64 | uint8 | uint16 | uint32 | uint64 | float32 | float64](values []T) []float64 {
	out := make([]float64, len(values))
	for i, v := range values {
		out[i] = float64(v)
	}
	return out
}

func rowNumbers(n int) *measure {
	m := &measure{name: "row", values: make([]float64, n)}
	for i := range m.values {
		m.values[i] = float64(i)
	}
	return m
}

// An instant is a time in some calendar.
type instant struct {
	seconds  int64
	fraction float64
}

// dates returns the first n values of c if it holds times, or the text that
// stands for them in a calendar that time.Time cannot follow.
func dates(c *reader.Column, n int) (cal calendar.Calendar, at []instant, ok bool) {
	n = min(n, c.Len())
	switch values := c.Values.(type) {
	case []time.Time:
		at = make([]instant, n)
		for i := range at {
			at[i] = instant{values[i].Unix(), float64(values[i].Nanosecond()) / 1e9}
		}
		return calendar.ProlepticGregorian, at, true
	case []string:
		if cal, ok = calendar.Parse(c.Attrs["calendar"]); !ok || c.Attrs["calendar"] == "" {
			return cal, nil, false
		}
		at = make([]instant, n)
		for i := 0; i < n && ok; i++ {
			switch {
			case isMissing(c, i):
			case i > 0 && values[i] == values[i-1] && !isMissing(c, i-1):
				at[i] = at[i-1]
			default:
				at[i], ok = parseDate(cal, values[i])
			}
		}
	}
	return cal, at, ok
}

// parseDate reads a date in the form 2000-02-30T00:00:00.5.
func parseDate(cal calendar.Calendar, text string) (instant, bool) {
	whole, decimals, _ := strings.Cut(text, ".")
	fields := strings.FieldsFunc(whole, func(r rune) bool { return r == '-' || r == 'T' || r == ':' })
	var d calendar.Date
	parts := []*int{&d.Year, &d.Month, &d.Day, &d.Hour, &d.Minute, &d.Second}
	if len(fields) != len(parts) {
		return instant{}, false
	}
	for i, part := range parts {
		var err error
		if *part, err = strconv.Atoi(fields[i]); err != nil {
			return instant{}, false
		}
	}
	if whole[0] == '-' {
		d.Year = -d.Year
	}
	seconds, err := cal.Seconds(d)
	fraction, fractionErr := strconv.ParseFloat("0."+decimals, 64)
	return instant{seconds, fraction}, err == nil && fractionErr == nil
}

func (m *measure) setDates(c *reader.Column, cal calendar.Calendar, at []instant) {
	m.values, m.units = make([]float64, len(at)), ""
	for i, t := range at {
		if isMissing(c, i) {
			m.values[i] = math.NaN()
			continue
		}
		if m.clock == nil {
			m.clock, m.origin = &calendar.Clock{Calendar: cal, PerSecond: 1}, t.seconds
		}
		m.values[i] = float64(t.seconds) - float64(m.origin) + t.fraction
	}
	if cal != calendar.ProlepticGregorian {
		m.units = cal.String() + " calendar"
	}
	// Too short a stretch has no whole seconds to mark.
	if lo, hi := m.extent(); lo < hi && hi-lo < 3 {
		m.units, m.clock = "s after "+m.clock.Format(m.origin), nil
	}
}

// setLabels numbers texts in the order of their first use, but seasons by date.
func (m *measure) setLabels(c *reader.Column, texts []string) {
	number := make(map[string]int)
	for i, text := range texts {
		if _, ok := number[text]; !ok && !isMissing(c, i) {
			number[text] = len(m.labels)
			m.labels = append(m.labels, text)
		}
	}
	season := func(label string) int { return slices.Index(calendar.Seasons[:], label) }
	if areSeasons(m.labels) {
		slices.SortFunc(m.labels, func(a, b string) int { return season(a) - season(b) })
		for i, label := range m.labels {
			number[label] = i
		}
	}
	m.values = make([]float64, len(texts))
	for i, text := range texts {
		m.values[i] = float64(number[text])
	}
}

func (m *measure) setDurations(durations []time.Duration) {
	m.values = floats(durations)
	lo, hi := m.extent()
	var size time.Duration
	for _, unit := range []struct {
		name string
		size time.Duration
	}{
		{"days", 24 * time.Hour}, {"hours", time.Hour}, {"minutes", time.Minute},
		{"s", time.Second}, {"ms", time.Millisecond}, {"µs", time.Microsecond}, {"ns", 1},
	} {
		if m.units, size = unit.name, unit.size; max(-lo, hi) >= 3*float64(size) {
			break
		}
	}
	for i := range m.values {
		m.values[i] /= float64(size)
	}
}

// extent returns the least and greatest value, or +Inf and -Inf if there is none.
func (m *measure) extent() (lo, hi float64) {
	lo, hi = math.Inf(1), math.Inf(-1)
	for _, v := range m.values {
		if !math.IsNaN(v) {
			lo, hi = min(lo, v), max(hi, v)
		}
	}
	return lo, hi
}

// magnitude returns the greatest absolute value, or 0 if there is none.
func (m *measure) magnitude() float64 {
	lo, hi := m.extent()
	return max(-lo, hi, 0)
}

func (m *measure) present() (n int) {
	for _, v := range m.values {
		if !math.IsNaN(v) {
			n++
		}
	}
	return n
}

func (m *measure) isConstant() bool {
	lo, hi := m.extent()
	return lo > hi || lo == hi && m.present() == len(m.values)
}

func (m *measure) isMonotonic() bool {
	return slices.IsSorted(m.values) || slices.IsSortedFunc(m.values, func(a, b float64) int { return cmp.Compare(b, a) })
}

func (m *measure) isAmount() bool { return m.labels == nil && m.clock == nil }

// isCategory reports whether m names things that follow no order of their own, as sites do and seasons do not.
func (m *measure) isCategory() bool {
	return m.labels != nil && !areSeasons(m.labels) || m.site && !strings.Contains(m.name, ".")
}

func areSeasons(labels []string) bool {
	return !slices.ContainsFunc(labels, func(label string) bool { return !slices.Contains(calendar.Seasons[:], label) })
}

func (m *measure) label() string { return withUnits(m.name, m.units) }

// ticker marks an axis of m with at most about n labels.
func (m *measure) ticker(n int) plot.Ticker {
	n = max(n, 2)
	return plot.TickerFunc(func(lo, hi float64) []plot.Tick {
		switch {
		case m.labels != nil:
			return labelTicks(m.labels, n)
		case m.clock != nil:
			return dateTicks(*m.clock, m.origin, lo, hi, n)
		case (m.isLatitude() || m.isLongitude()) && hi-lo > 10*float64(n) && hi-lo < 720:
			return stepTicks(lo, hi, firstAtLeast((hi-lo)/float64(n), 15, 30, 60, 90, 180, 360))
		}
		step := roundStep((hi - lo) / float64(n))
		if step < 1 && hi-lo >= 1 && !slices.ContainsFunc(m.values, func(v float64) bool { return math.Abs(v-math.Round(v)) > 0 }) {
			step = 1 // there is no month 2.5
		}
		return stepTicks(lo, hi, step)
	})
}
