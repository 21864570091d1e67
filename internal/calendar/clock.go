package calendar

import (
	"math"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
)

// A Clock gives meaning to ticks, which count evenly from 1970-01-01T00:00 of its calendar.
type Clock struct {
	Calendar  Calendar
	PerSecond int64 // 1, 1e3, 1e6 or 1e9
}

// NewClock returns the clock that ticks once in each unit.
func NewClock(c Calendar, unit arrow.TimeUnit) Clock {
	return Clock{c, 1e9 / int64(unit.Multiplier())}
}

// Date returns the date and time at ticks.
func (k Clock) Date(ticks int64) Date {
	days, rest := k.split(ticks)
	year, month, day := k.Calendar.date(days)
	second := int(rest / k.PerSecond)
	return Date{
		Year: k.Calendar.numbered(year), Month: month, Day: day,
		Hour: second / 3600, Minute: second / 60 % 60, Second: second % 60,
		Nano: int(rest % k.PerSecond * (1e9 / k.PerSecond)),
	}
}

// Format returns the date at ticks as [Date.String] writes it.
func (k Clock) Format(ticks int64) string { return k.Date(ticks).String() }

// split returns the day of ticks, and the ticks since its midnight.
func (k Clock) split(ticks int64) (days, rest int64) {
	perDay := k.PerSecond * SecondsPerDay
	days = floorDiv(ticks, perDay)
	return days, ticks - days*perDay
}

// A Part is one field of a date.
type Part uint8

// The parts.
const (
	Year Part = iota
	Month
	Day
	Hour
	Minute
	DayOfYear
	Season
	// Quarter and Week are periods only: they have no name, and [Clock.Part] does not take them.
	Quarter
	Week
)

var partNames = [...]string{"year", "month", "day", "hour", "minute", "dayofyear", "season"}

// Seasons names the values of the part Season.
var Seasons = [4]string{"DJF", "MAM", "JJA", "SON"}

// ParsePart returns the part of that name, in any letter case.
func ParsePart(name string) (Part, bool) {
	for p, known := range partNames {
		if strings.EqualFold(name, known) {
			return Part(p), true
		}
	}
	return 0, false
}

// String returns the name of p's function in a filter.
func (p Part) String() string { return partNames[p] }

// Part returns one field of the date at ticks. Season gives an index into [Seasons].
func (k Clock) Part(p Part, ticks int64) int64 {
	days, rest := k.split(ticks)
	switch p {
	case Hour:
		return rest / (3600 * k.PerSecond)
	case Minute:
		return rest / (60 * k.PerSecond) % 60
	}
	year, month, day := k.Calendar.date(days)
	switch p {
	case Year:
		return int64(k.Calendar.numbered(year))
	case Month:
		return int64(month)
	case Day:
		return int64(day)
	case Season:
		return int64(month % 12 / 3)
	}
	if k.Calendar == Standard && year == 1582 {
		// As in cftime, the days that the reform left out are counted.
		return Julian.days(year, month, day) - Julian.days(year, 1, 1) + 1
	}
	return days - k.Calendar.days(year, 1, 1) + 1
}

// epochWeekdays has the day of the week of 1970-01-01, from 0 for Monday, as cftime gives it.
var epochWeekdays = [...]int64{ProlepticGregorian: 3, Standard: 3, NoLeap: 1970 * 365 % 7, AllLeap: 1970 * 366 % 7, Day360: 1970 * 360 % 7, Julian: 2}

// Period returns the first and last tick of the stretch around ticks in which
// the part stays the same. An end beyond the range of int64 is given as that limit.
func (k Clock) Period(p Part, ticks int64) (first, last int64) {
	days, rest := k.split(ticks)
	length := k.PerSecond * SecondsPerDay
	switch p {
	case Hour:
		length /= 24
	case Minute:
		length /= 24 * 60
	case Week:
		sinceMonday := (days%7 + 7 + epochWeekdays[k.Calendar]) % 7
		rest += sinceMonday * length
		length *= 7
	case Year, Month, Season, Quarter:
		year, month, _ := k.Calendar.date(days)
		months := 1
		switch p {
		case Year:
			month, months = 1, 12
		case Season:
			month, months = month-month%3, 3
		case Quarter:
			month, months = month-(month-1)%3, 3
		}
		start, end := k.Calendar.days(year, month, 1), k.Calendar.days(year, month+months, 1)
		rest += (days - start) * length
		length *= end - start
	}
	before := rest % length
	after := length - 1 - before
	return max(ticks, math.MinInt64+before) - before, min(ticks, math.MaxInt64-after) + after
}
