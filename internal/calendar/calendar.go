// Package calendar does date arithmetic in the calendars of the CF conventions.
//
// Every calendar counts days of 86,400 seconds from its own 1970-01-01. Years
// are numbered as cftime numbers them: in Standard and Julian, -1 is followed
// by 1, and the other calendars have a year 0.
package calendar

import (
	"fmt"
	"math"
	"strings"
)

// A Calendar is a way to group days into months and years.
type Calendar uint8

// The calendars.
const (
	ProlepticGregorian Calendar = iota
	Standard                    // Julian up to 1582-10-04, which is followed by the Gregorian 1582-10-15
	NoLeap
	AllLeap
	Day360
	Julian
)

var calendarNames = [...]string{"proleptic_gregorian", "standard", "noleap", "all_leap", "360_day", "julian"}

// Parse returns the calendar that has this CF name or alias, in any letter case. The
// dates of "tai" and "utc" are Gregorian; leap seconds are left to the caller.
func Parse(name string) (Calendar, bool) {
	switch strings.ToLower(strings.TrimSpace(name)) {
	case "proleptic_gregorian", "tai", "utc":
		return ProlepticGregorian, true
	case "standard", "gregorian":
		return Standard, true
	case "noleap", "no_leap", "365_day", "365_days", "365":
		return NoLeap, true
	case "all_leap", "allleap", "366_day", "366_days", "366":
		return AllLeap, true
	case "360_day", "360_days", "360":
		return Day360, true
	case "julian":
		return Julian, true
	}
	return 0, false
}

// String returns the CF name.
func (c Calendar) String() string { return calendarNames[c] }

// A Date is a date and a time of day in some calendar. Months and days count from 1.
type Date struct{ Year, Month, Day, Hour, Minute, Second, Nano int }

// String returns d as 2000-02-30T00:00:00, with 6 or 9 decimals if it has a fraction of a second.
func (d Date) String() string { return string(d.Append(make([]byte, 0, 40))) }

// Append appends the text of [Date.String].
func (d Date) Append(b []byte) []byte {
	b = appendPadded(b, d.Year, 4)
	b = appendPadded(append(b, '-'), d.Month, 2)
	b = appendPadded(append(b, '-'), d.Day, 2)
	b = appendPadded(append(b, 'T'), d.Hour, 2)
	b = appendPadded(append(b, ':'), d.Minute, 2)
	b = appendPadded(append(b, ':'), d.Second, 2)
	switch {
	case d.Nano%1000 != 0:
		return appendPadded(append(b, '.'), d.Nano, 9)
	case d.Nano != 0:
		return appendPadded(append(b, '.'), d.Nano/1000, 6)
	}
	return b
}

func appendPadded(b []byte, v, width int) []byte {
	u := uint(v)
	if v < 0 {
		b, u = append(b, '-'), -u
	}
	var digits [20]byte
	i := len(digits)
	for ; u > 0 || width > 0; u, width = u/10, width-1 {
		i--
		digits[i] = '0' + byte(u%10)
	}
	return append(b, digits[i:]...)
}

const (
	// SecondsPerDay is the length of every day: there are no leap seconds.
	SecondsPerDay = 86400
	// Reform is the day 1582-10-15, from which Standard is ProlepticGregorian.
	Reform = -141427
	// julianLag is the number of days from the Gregorian 1970-01-01 to the Julian one.
	julianLag = 13
	// maxYear is beyond any that int64 seconds reach, and keeps counts of days far from overflow.
	maxYear = 1 << 40
)

// Valid reports whether d is a date and time of c.
func (c Calendar) Valid(d Date) bool {
	switch {
	case d.Year == 0 && c.skipsYearZero(),
		c == Standard && d.Year == 1582 && d.Month == 10 && d.Day > 4 && d.Day < 15:
		return false
	}
	return d.Day >= 1 && d.Day <= c.DaysInMonth(d.Year, d.Month) &&
		uint(d.Hour) < 24 && uint(d.Minute) < 60 && uint(d.Second) < 60 && uint(d.Nano) < 1e9
}

// DaysInMonth returns the number of the last day of a month (31 for the short
// October 1582 of Standard), or 0 if month is not 1 to 12.
func (c Calendar) DaysInMonth(year, month int) int {
	switch {
	case month < 1 || month > 12:
		return 0
	case c == Day360:
		return 30
	case month == 2 && c.isLeap(c.unbroken(year)):
		return 29
	}
	return [...]int{31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31}[month-1]
}

// Seconds returns the seconds from 1970-01-01 of c to d, without d.Nano. It is
// an error if d is not a date of c, or is too far away for an int64.
func (c Calendar) Seconds(d Date) (int64, error) {
	if !c.Valid(d) {
		return 0, fmt.Errorf("%v is not a date of the %v calendar", d, c)
	}
	if year := int64(d.Year); year > -maxYear && year < maxYear {
		days := c.days(c.unbroken(d.Year), d.Month, d.Day)
		if days > math.MinInt64/SecondsPerDay && days < math.MaxInt64/SecondsPerDay {
			return days*SecondsPerDay + int64(d.Hour*3600+d.Minute*60+d.Second), nil
		}
	}
	return 0, fmt.Errorf("the year %d is out of range", d.Year)
}

func (c Calendar) skipsYearZero() bool { return c == Standard || c == Julian }

// unbroken renumbers a year of c so that 0 precedes 1. The functions below take years in that form.
func (c Calendar) unbroken(year int) int64 {
	if year < 0 && c.skipsYearZero() {
		year++
	}
	return int64(year)
}

// numbered undoes unbroken.
func (c Calendar) numbered(year int64) int {
	if year <= 0 && c.skipsYearZero() {
		year--
	}
	return int(year)
}

func (c Calendar) isLeap(year int64) bool {
	switch {
	case c == NoLeap || c == AllLeap:
		return c == AllLeap
	case c == Julian || c == Standard && year < 1582:
		return year%4 == 0
	}
	return year%4 == 0 && (year%100 != 0 || year%400 == 0)
}

// march returns the day of 1 March of a year, in a calendar that is not Standard or Day360.
// Counting years from March puts the leap day last, where it disturbs no month.
func (c Calendar) march(year int64) int64 {
	switch c {
	case NoLeap:
		return (year-1970)*365 + 59
	case AllLeap:
		return (year-1970)*366 + 60
	case Julian:
		return year*365 + year>>2 - 719483
	}
	centuries := floorDiv(year, 100)
	return year*365 + year>>2 - centuries + centuries>>2 - 719468
}

// days returns the day of a date. The month may run over into other years.
func (c Calendar) days(year int64, month, day int) int64 {
	switch c {
	case Day360:
		return (year-1970)*360 + int64((month-1)*30+day-1)
	case Standard:
		if days := ProlepticGregorian.days(year, month, day); days >= Reform {
			return days
		}
		return Julian.days(year, month, day) + julianLag
	}
	years := floorDiv(int64(month-3), 12)
	sinceMarch := int64(month-3) - years*12
	return c.march(year+years) + (153*sinceMarch+2)/5 + int64(day-1) // any five months from March have 153 days
}

// date undoes days.
func (c Calendar) date(days int64) (year int64, month, day int) {
	switch c {
	case Day360:
		year = floorDiv(days, 360)
		rest := int(days - year*360)
		return 1970 + year, rest/30 + 1, rest%30 + 1
	case Standard:
		if days >= Reform {
			return ProlepticGregorian.date(days)
		}
		return Julian.date(days - julianLag)
	case NoLeap:
		year = floorDiv(days-c.march(0), 365)
	case AllLeap:
		year = floorDiv(days-c.march(0), 366)
	case Julian:
		year = floorDiv(4*(days-c.march(0))+3, 1461)
	case ProlepticGregorian:
		// The mean year gives this year or the next.
		if year = floorDiv(400*(days-c.march(0)+2), 146097); c.march(year) > days {
			year--
		}
	}
	rest := int(days - c.march(year))
	sinceMarch := (5*rest + 2) / 153
	day = rest - (153*sinceMarch+2)/5 + 1
	if sinceMarch >= 10 {
		return year + 1, sinceMarch - 9, day
	}
	return year, sinceMarch + 3, day
}

// floorDiv rounds down; b is positive.
func floorDiv(a, b int64) int64 { return a/b + a%b>>63 }
