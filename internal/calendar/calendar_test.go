package calendar

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
)

func TestDatesAgreeWithCftime(t *testing.T) {
	table, err := os.ReadFile("testdata/dates.tsv")
	if err != nil {
		t.Fatal(err)
	}
	for _, line := range strings.Split(strings.TrimSpace(string(table)), "\n")[1:] {
		var name, text string
		var seconds, dayOfYear int64
		var monthDays int
		if _, err := fmt.Sscan(line, &name, &seconds, &text, &dayOfYear, &monthDays); err != nil {
			t.Fatal(err)
		}
		c, _ := Parse(name)
		k := NewClock(c, arrow.Microsecond)
		ticks := seconds * 1e6
		d := k.Date(ticks)
		back, err := c.Seconds(d)
		if c.String() != name || k.Format(ticks) != text || back != seconds || k.Part(DayOfYear, ticks) != dayOfYear || c.DaysInMonth(d.Year, d.Month) != monthDays {
			t.Errorf("%s: got %v, %d (%v), day %d, %d days", line, d, back, err, k.Part(DayOfYear, ticks), c.DaysInMonth(d.Year, d.Month))
		}
	}
}

// Walking the valid dates in order must count the days one by one.
func TestDaysFollowEachOther(t *testing.T) {
	for c := range Calendar(len(calendarNames)) {
		for _, years := range [][2]int{{-402, 5}, {1498, 2001}} {
			k := NewClock(c, arrow.Second)
			want, _ := c.Seconds(Date{Year: years[0], Month: 1, Day: 1})
			for i := range (years[1] - years[0]) * 12 * 32 {
				d := Date{Year: years[0] + i/32/12, Month: 1 + i/32%12, Day: i % 32}
				if !c.Valid(d) {
					continue
				}
				if got, err := c.Seconds(d); err != nil || got != want || k.Date(got) != d {
					t.Fatalf("%v %v: second %d (%v), want %d; back to %v", c, d, got, err, want, k.Date(got))
				}
				want += SecondsPerDay
			}
		}
	}
}

func TestProlepticGregorianAgreesWithPackageTime(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 20_000 {
		ticks := int64(rng.Uint64()) >> rng.IntN(30)
		for unit, u := range map[arrow.TimeUnit]time.Time{arrow.Millisecond: time.UnixMilli(ticks), arrow.Nanosecond: time.Unix(0, ticks)} {
			u = u.UTC()
			want := Date{u.Year(), int(u.Month()), u.Day(), u.Hour(), u.Minute(), u.Second(), u.Nanosecond()}
			if got := NewClock(ProlepticGregorian, unit).Date(ticks); got != want {
				t.Fatalf("%d %v: %v, want %v", ticks, unit, got, want)
			}
		}
	}
}

func TestAPeriodIsAllOfOnePart(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	for range 100_000 {
		k := NewClock(Calendar(rng.IntN(len(calendarNames))), arrow.TimeUnit(rng.IntN(4)))
		p := Part(rng.IntN(len(partNames)))
		near := []int64{0, math.MinInt64, math.MaxInt64, Reform * SecondsPerDay * k.PerSecond, -719164 * SecondsPerDay * k.PerSecond, int64(rng.Uint64())}
		ticks := near[rng.IntN(len(near))] + (rng.Int64N(8e7)-4e7)>>rng.IntN(28)*k.PerSecond
		first, last := k.Period(p, ticks)
		want := k.Part(p, ticks)
		if first > ticks || last < ticks || k.Part(p, first) != want || k.Part(p, last) != want ||
			first > math.MinInt64 && k.Part(p, first-1) == want || last < math.MaxInt64 && k.Part(p, last+1) == want {
			t.Fatalf("%v: the %v of %s runs from %s to %s", k, p, k.Format(ticks), k.Format(first), k.Format(last))
		}
	}
}

func TestParts(t *testing.T) {
	k := NewClock(Day360, arrow.Millisecond)
	seconds, _ := Day360.Seconds(Date{Year: 1969, Month: 12, Day: 30, Hour: 23, Minute: 58})
	for name, want := range map[string]int64{"YEAR": 1969, "month": 12, "day": 30, "hour": 23, "minute": 58, "DayOfYear": 360, "season": 0} {
		p, ok := ParsePart(name)
		if got := k.Part(p, seconds*1000); !ok || got != want || p.String() != strings.ToLower(name) {
			t.Errorf("%s = %d, want %d", name, got, want)
		}
	}
	if _, ok := ParsePart("week"); ok {
		t.Error("week is a part")
	}
}

func TestWhatIsNoDateIsRefused(t *testing.T) {
	for _, c := range []struct {
		calendar Calendar
		date     Date
	}{
		{Standard, Date{Year: 0, Month: 1, Day: 1}},
		{Standard, Date{Year: 1582, Month: 10, Day: 5}},
		{NoLeap, Date{Year: 2000, Month: 2, Day: 29}},
		{Day360, Date{Year: 2000, Month: 1, Day: 31}},
		{Julian, Date{Year: 2000, Month: 13, Day: 1}},
		{Julian, Date{Year: 2000, Month: 1, Day: 1, Hour: 24}},
		{Julian, Date{Year: 2000, Month: 1, Day: 1, Second: -1}},
		{AllLeap, Date{Year: 3e11, Month: 1, Day: 1}},
		{AllLeap, Date{Year: math.MinInt, Month: 1, Day: 1}},
	} {
		if seconds, err := c.calendar.Seconds(c.date); err == nil {
			t.Errorf("%v %v is second %d", c.calendar, c.date, seconds)
		}
	}
}

func TestFractionsOfASecond(t *testing.T) {
	for ticks, want := range map[int64]string{5e8: "1970-01-01T00:00:00.500000", -1: "1969-12-30T23:59:59.999999999"} {
		if got := NewClock(Day360, arrow.Nanosecond).Format(ticks); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
