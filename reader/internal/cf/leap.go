package cf

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/zarrq/zarrq/internal/calendar"
	"github.com/zarrq/zarrq/internal/vec"
)

// leapMidnights has the Unix time of the midnight that follows each leap second
// announced by the IERS. All of them were added, and none taken away.
var leapMidnights = func() (midnights []int64) {
	for _, month := range [...]int{
		1972_07, 1973_01, 1974_01, 1975_01, 1976_01, 1977_01, 1978_01, 1979_01, 1980_01,
		1981_07, 1982_07, 1983_07, 1985_07, 1988_01, 1990_01, 1991_01, 1992_07, 1993_07,
		1994_07, 1996_01, 1997_07, 1999_01, 2006_01, 2009_01, 2012_07, 2015_07, 2017_01,
	} {
		midnights = append(midnights, time.Date(month/100, time.Month(month%100), 1, 0, 0, 0, 0, time.UTC).Unix())
	}
	return midnights
}()

// countLeaps returns the seconds that passed from 1970 to a date of the utc
// calendar, which is offset seconds ahead of UTC and may be a leap second.
func countLeaps(date calendar.Date, offset int64) (int64, error) {
	before := date
	if date.Second == 60 {
		before.Second = 59
	}
	seconds, err := calendar.ProlepticGregorian.Seconds(before)
	seconds += int64(date.Second-before.Second) - offset
	leaps, follows := slices.BinarySearch(leapMidnights, seconds)
	switch {
	case err != nil:
		return 0, err
	case seconds < 0: // UTC drifted from TAI by ten seconds in fractions, which some count and some do not
		return 0, errors.New("the utc calendar has no agreed count of leap seconds before 1970")
	case date.Second == 60 && !follows:
		return 0, fmt.Errorf("%v is not a leap second", date)
	case date.Second != 60 && follows:
		leaps++
	}
	return seconds + int64(leaps), nil
}

// dropLeaps turns ticks that count leap seconds into those of a timestamp. A
// time within a leap second becomes the last tick of its day, which keeps the order.
func (d *Decoder) dropLeaps(v *vec.Vector) {
	second := d.Clock.PerSecond
	ticks := values[int64](v)
	for i, t := range ticks {
		leaps := len(leapMidnights)
		for leaps > 0 && t < (leapMidnights[leaps-1]+int64(leaps-1))*second {
			leaps--
		}
		if leaps > 0 {
			ticks[i] = t - int64(leaps)*second
			if t < (leapMidnights[leaps-1]+int64(leaps))*second {
				ticks[i] = leapMidnights[leaps-1]*second - 1
			}
		}
	}
}
