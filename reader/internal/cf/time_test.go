package cf

import (
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/zarrq/zarrq/internal/calendar"
	"github.com/zarrq/zarrq/internal/pool"
	"github.com/zarrq/zarrq/internal/vec"
	"github.com/zarrq/zarrq/zarr"
)

const nat = math.MinInt64

func TestTimesAgreeWithCftime(t *testing.T) {
	table, err := os.ReadFile("testdata/times.tsv")
	if err != nil {
		t.Fatal(err)
	}
	for _, line := range strings.Split(strings.TrimSpace(string(table)), "\n")[1:] {
		f := strings.Split(strings.TrimSpace(line), "\t")
		x, err := strconv.ParseFloat(f[2], 64)
		if err != nil {
			t.Fatal(err)
		}
		samples := []sample{of(x)}
		if x == math.Trunc(x) {
			samples = append(samples, of(int32(x)), of(int64(x)))
		}
		for _, s := range samples {
			got := decode(t, s, Variable{Attrs: map[string]any{"calendar": f[0], "units": f[1]}})
			if _, date, _ := strings.Cut(got, ": "); date != f[3] {
				t.Errorf("%s as %v: got %s", line, s.dtype, got)
			}
		}
	}
}

func TestEpochs(t *testing.T) {
	for epoch, want := range map[string]string{
		"2000":                           "2000-01-01T00:00:00",
		"2000-7":                         "2000-07-01T00:00:00",
		"2000/7/4 12":                    "2000-07-04T12:00:00",
		"20000704":                       "2000-07-04T00:00:00",
		"20000704T123015Z":               "2000-07-04T12:30:15",
		"  2000-07-04   1:2:3. gmt":      "2000-07-04T01:02:03",
		"2000-07-04 UTC":                 "2000-07-04T00:00:00",
		"2000-07-04Z":                    "2000-07-04T00:00:00",
		"2000-07-04 00:00 -6:00":         "2000-07-04T06:00:00",
		"2000-07-04 00:00 -6":            "2000-07-04T06:00:00",
		"2000-07-04 12:00 +530":          "2000-07-04T06:30:00",
		"2000-07-04 12:00 UTC+10":        "2000-07-04T02:00:00",
		"2000-07-04 12:00:00+00:00 UTC":  "2000-07-04T12:00:00",
		"2000-07-04 00:00:00.0000000000": "2000-07-04T00:00:00",
		"2000-07-04 00:00:00.000000001":  "2000-07-04T00:00:00.000000001",
		"2000-07-04 00:00:00.0000000001": "finer than a nanosecond",
		"01-JAN-2000":                    "2000-01-01T00:00:00",
		"15-Dec-1901:06:30:00":           "1901-12-15T06:30:00",
		"4 July 2000 12:00 UTC":          "2000-07-04T12:00:00",
		"2000-Sep-04T12":                 "2000-09-04T12:00:00",
		"March 4, 2000":                  "2000-03-04T00:00:00",
		"2000-07-04 12:00:00 5:30":       "2000-07-04T06:30:00",
		"01-JAN-00":                      "year-month-day",
		"30-FEB-2000":                    "not a date of the standard calendar",
		"0000-01-01":                     "not a date of the standard calendar",
		"1582-10-10":                     "not a date of the standard calendar",
		"2001-02-29":                     "not a date of the standard calendar",
		"2000-07-04 12:00 EST":           "not UTC",
		"2000-07-04 12:00 PM":            "not UTC",
		"2000-07-04 12:00 6:00":          "not UTC",
		"2000-07-04 12:00 +25:00":        "not UTC",
		"2000-07-04-06:00":               "not UTC",
		"04-07-2000":                     "year-month-day",
		"04/07/00":                       "year-month-day",
		"launch":                         "year-month-day",
		"":                               "year-month-day",
	} {
		got := decode(t, of[int32](0), Variable{Attrs: map[string]any{"units": "days since " + epoch}})
		if !strings.Contains(got, want) || strings.HasPrefix(got, "timestamp") != strings.HasSuffix(got, ": "+want) {
			t.Errorf("%q: got %s, want %s", epoch, got, want)
		}
	}
}

func TestTimes(t *testing.T) {
	const us, ns = "timestamp[us]: ", "timestamp[ns]: "
	checkDecodings(t, Variable{}, []decoding{
		{of[int64](nat, 1, -5), `"units": ["Weeks SINCE 2000-01-01"], "_FillValue": -5`, us + "null 2000-01-08T00:00:00 null"},
		{of(nan, 9e36, 1), `"units": "days since 2000-01-01\u0000", "_FillValue": 9e36, "calendar": ""`, us + "null null 2000-01-02T00:00:00"},
		{of[int8](-1), `"units": "days since 2000-01-01", "_Unsigned": "true"`, us + "2000-09-12T00:00:00"},
		{of[int16](25, 0), `"units": "days since 1850-01-01", "scale_factor": 0.041666666666666664, "add_offset": 60000, "_FillValue": 0`, us + "2014-04-12T01:00:00 null"},
		{of[int64](1<<53 + 1), `"units": "nanoseconds since 1970-01-01"`, ns + "1970-04-15T05:59:59.254740993"},
		{of[uint64](1<<63 + 1), `"units": "ns since 1600-01-01"`, ns + "1892-04-10T23:47:16.854775809"},
		{of(6.3e19), `"units": "ns since 0001-01-01", "calendar": "proleptic_gregorian"`, ns + "1997-05-23T16:00:00"},
		{of[int64](), `"units": "days since 2000-01-01", "calendar": "360_day"`, "utf8:"},

		// Floats land on a second only within their own error.
		{of(60000+1.0/24, 60000+2e-6/86400), `"units": "days since 1850-01-01"`, us + "2014-04-11T01:00:00 2014-04-11T00:00:00.000002"},
		{of(725738+1.0/24, 725738+5.0/24), `"units": "days since 1-1-1"`, us + "1988-01-01T01:00:00 1988-01-01T05:00:00"},
		{of[float32](1.0/24, -1.0/3, 0.1), `"units": "days since 1950-01-01"`, us + "1950-01-01T01:00:00 1949-12-31T16:00:00 1950-01-01T02:24:00"},
		{of[float32](8388607.5, 0.1), `"units": "seconds since 1970-01-01"`, us + "1970-04-08T02:10:07.500000 1970-01-01T00:00:00.100000"},
		{of(1600000000.000001, 1600000000.999999), `"units": "seconds since 1970-01-01"`, us + "2020-09-13T12:26:40.000001 2020-09-13T12:26:40.999999"},
		{of(6.3000000001e19), `"units": "ns since 0001-01-01", "calendar": "proleptic_gregorian"`, ns + "1997-05-23T16:00:01"},
		{halves(0x2955), `"units": "days since 2000-01-01"`, us + "2000-01-01T00:59:59"},

		// Other calendars keep their year, month and day.
		{of[int32](58, 59, 59, -1, 365*400), `"units": "days since 2000-01-01", "calendar": "noleap"`,
			us + "2000-02-28T00:00:00 2000-03-01T00:00:00 2000-03-01T00:00:00 1999-12-31T00:00:00 2400-01-01T00:00:00"},
		{of[int32](0, 1, 0, -1), `"units": "days since 1582-10-04"`, us + "1582-10-04T00:00:00 1582-10-15T00:00:00 1582-10-04T00:00:00 1582-10-03T00:00:00"},
		{of[int32](0, 2, 1), `"units": "days since 1500-02-28", "_FillValue": 1`, us + "1500-02-28T00:00:00 1500-03-01T00:00:00 null"},
		{of[int32](0, 1), `"units": "days since 1500-02-28"`, "error: 1500-02-29T00:00:00 of the standard calendar cannot be a timestamp..."},
		{of(nan, 59, 59, 59.5), `"units": "days since 2001-01-01", "calendar": "all_leap"`, "utf8: null 2001-02-29T00:00:00 2001-02-29T00:00:00 2001-02-29T12:00:00"},

		{of[int64](1 << 40), `"units": "days since 2000-01-01"`, "error: 1099511627776 days since 2000-01-01 is beyond the range of timestamp[us]"},
		{of[int64](0), `"units": "ns since 0001-01-01"`, "error: ...range of timestamp[ns]"},
		{of[uint64](math.MaxUint64), `"units": "us since 1970-01-01"`, "error: ...range"},
		{of(inf), `"units": "days since 2000-01-01"`, "error: ...range"},
		{of[float32](9.96921e36), `"units": "days since 2000-01-01"`, "error: ...range"},
		{of[int64](math.MaxInt64 - 5), `"units": "ns since 1970-01-01", "calendar": "noleap"`, "error: ...range"},

		{of(0.5), `"units": "months since 1960-01-01"`, "float64: 0.5; ...months have no agreed length"},
		{of[int16](1), `"units": "years since 1960-01-01", "scale_factor": 2`, "float64: 2; ...years"},
		{of[int64](nat), `"units": "metres since 1960-01-01"`, "int64: -9223372036854775808; ...not a unit of time"},
		{of(0.5), `"units": "days since 1960-01-01", "calendar": "none"`, `float64: 0.5; ...calendar "none"`},
		{of(0.5), `"units": "days since 1960-01-01", "calendar": 364`, "float64: 0.5; ...calendar 364"},
		{of(1.5), `"units": "months since 1960-01-01", "calendar": 360`, "utf8: 1960-02-16T00:00:00"},
		{of(1.5), `"units": "months after 1960-01-01", "calendar": "360"`, "utf8: 1960-02-16T00:00:00"},
		{of(1.0), `"units": "Days AFTER 2000-01-01"`, us + "2000-01-02T00:00:00"},
		{of(1.0), `"units": "3 hours from 1 Jan 2000"`, us + "2000-01-01T03:00:00"},
		{of(1.0), `"units": "fortnights ref 20000101"`, us + "2000-01-15T00:00:00"},
		{of(1.0), `"units": "s@2000-01-01"`, us + "2000-01-01T00:00:01"},
		{of(1.0), `"units": "days from 01/02/2000"`, "float64: 1; ...year-month-day"},
		{of(1.0), `"units": "years after 2000-01-01"`, "float64: 1; ...no agreed length"},
		{of(1.0), `"units": "days after planting"`, "float64: 1"},
		{of(1.0), `"units": "seconds from 1200"`, "float64: 1"},
		{of(1.0), `"units": "K @ 273.15"`, "float64: 1"},
		{of(0.5), `"units": "days since 1960-01-01", "month_lengths": [34, 31]`, "float64: 0.5; ...month_lengths"},
		{texts(zarr.String, "1"), `"units": "days since 1960-01-01"`, "utf8: 1"},
	})
}

func TestBoundsInherit(t *testing.T) {
	checkDecodings(t, Variable{Owner: attrs(`"units": "days since 2000-01-01", "calendar": "360_day", "scale_factor": 2, "_FillValue": 59`)}, []decoding{
		{of[int32](59), ``, "utf8: 2000-02-30T00:00:00"},
		{of[int32](59), `"units": "days since 2001-01-01"`, "utf8: 2001-02-30T00:00:00"},
		{of[int32](59), `"calendar": "standard"`, "timestamp[us]: 2000-02-29T00:00:00"},
	})
	checkDecodings(t, Variable{Owner: attrs(`"units": "hours", "dtype": "timedelta64[s]"`)}, []decoding{{of[int32](1), ``, "duration[s]: 3600"}})
}

func TestDurations(t *testing.T) {
	checkDecodings(t, Variable{}, []decoding{
		{of(7.5), `"units": "seconds"`, "float64: 7.5"},
		{of[int64](6, nat), `"units": "hours", "dtype": "timedelta64[ns]"`, "duration[ns]: 21600000000000 null"},
		{of[int32](-2), `"units": "days", "dtype": "timedelta64[D]"`, "duration[s]: -172800"},
		{of[int32](1), `"units": "milliseconds", "dtype": "timedelta64[s]"`, "duration[ms]: 1"},
		{of[int32](1), `"units": "minutes", "dtype": "timedelta64"`, "duration[s]: 60"},
		{of(1.5, nan), `"units": "seconds", "dtype": "timedelta64[s]"`, "duration[us]: 1500000 null"},
		{of[float32](1.0 / 3), `"units": "hours", "dtype": "timedelta64[ns]"`, "duration[ns]: 1200000000000"},
		{of[int32](200_000), `"units": "days", "dtype": "timedelta64[ns]"`, "error: ...range of duration[ns]"},
		{of[int32](1), `"units": "months", "dtype": "timedelta64[ns]"`, "int32: 1; ...a duration needs a unit"},
	})
}

func TestNumPyTimes(t *testing.T) {
	const date, delta = zarr.DateTime, zarr.TimeDelta
	checkDecodings(t, Variable{}, []decoding{
		{numpy(date, 1, "Y", 30, -1970, nat), ``, "timestamp[s]: 2000-01-01T00:00:00 0000-01-01T00:00:00 null"},
		{numpy(date, 3, "M", 1, -1, -4), ``, "timestamp[s]: 1970-04-01T00:00:00 1969-10-01T00:00:00 1969-01-01T00:00:00"},
		{numpy(date, 1, "W", 1, 7), `"_FillValue": 7, "missing_value": "NaT"`, "timestamp[s]: 1970-01-08T00:00:00 null"},
		{numpy(date, 1, "D", -719162), `"calendar": "noleap"`, "timestamp[s]: 0001-01-01T00:00:00"},
		{numpy(date, 10, "ms", 1), ``, "timestamp[ms]: 1970-01-01T00:00:00.010000"},
		{numpy(date, 1, "ns", nat, nat+1), ``, "timestamp[ns]: null 1677-09-21T00:12:43.145224193"},
		{numpy(delta, 15, "m", -2, nat), ``, "duration[s]: -1800 null"},
		{numpy(delta, 2000, "ms", 3), ``, "duration[s]: 6"},
		{numpy(delta, 1, "us", 3), ``, "duration[us]: 3"},
		{numpy(delta, 1e6, "ps", 3), ``, "duration[us]: 3"},
		{numpy(delta, 1500, "ps", -2, nat), ``, "duration[ns]: -3 null"},
		{numpy(delta, 1, "as", 5e9), ``, "duration[ns]: 5"},
		{numpy(delta, 1, "fs", 5), ``, "error: 5 steps of timedelta64[fs] is finer than duration[ns] can hold"},
		{numpy(delta, 1, "M", 1), ``, "error: ...no fixed length"},
		{numpy(delta, 1, "", 1), ``, "error: ...no unit"},
		{numpy(delta, math.MaxInt64, "W", 0, 1), ``, "error: 1 steps...range"},
		{numpy(date, 1, "D", 1<<60), ``, "error: ...range of timestamp[s]"},
		{numpy(date, 1, "Y", 1<<62), ``, "error: ...range"},
		{numpy(date, 1, "Y", 3e11), ``, "error: ...range"},
	})
}

// loadOne returns the ticks of one value.
func loadOne(d *Decoder, s sample) (int64, error) {
	v := s.vector(memory.DefaultAllocator, d)
	if err := d.Load(&v); err != nil {
		return 0, err
	}
	return values[int64](&v)[0], nil
}

// checkExact checks that x decodes to its exact ticks if those fit, and else to an error.
func checkExact(t *testing.T, d *Decoder, x int64) {
	t.Helper()
	want := big.NewInt(x)
	want.Mul(want, d.ticks.step).Add(want, d.ticks.epoch)
	got, err := loadOne(d, of(x))
	if fits := want.IsInt64() && want.Int64() != nat; x != nat && (fits != (err == nil) || fits && got != want.Int64()) {
		t.Fatalf("%d %s: got %d, %v; want %v", x, d.ticks.units, got, err, want)
	}
}

func TestIntegerTimesAreExactUpToTheLimits(t *testing.T) {
	for _, unit := range []string{"ns", "us", "ms", "s", "days"} {
		for _, epoch := range []string{"-400000-1-1", "1-1-1", "1600-1-1", "1970-1-1", "2000-1-1 0:0:0.000000007", "2500-1-1", "9999999-1-1"} {
			d := mustDecoder(t, Variable{Type: of[int64]().dtype, Attrs: map[string]any{"units": unit + " since " + epoch}})
			in := d.ticks.signed
			for _, x := range []int64{0, 1, nat + 1, math.MaxInt64, in.lo - 1, in.lo, in.hi, in.hi + 1} {
				checkExact(t, d, x)
			}
		}
	}
}

func TestFloatTimesComeBackToTheirSecond(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for unit, length := range map[string]float64{"days": 86400, "hours": 3600, "minutes": 60} {
		d := mustDecoder(t, Variable{Type: of(0.0).dtype, Attrs: map[string]any{"units": unit + " since 1970-01-01"}})
		for range 5000 {
			second := (rng.Int64N(4e11) - 2e11) >> rng.IntN(30)
			if got, err := loadOne(d, of(float64(second)/length)); err != nil || got != second*1e6 {
				t.Fatalf("second %d in %s: got %d, %v", second, unit, got, err)
			}
		}
	}
}

func FuzzTimeUnits(f *testing.F) {
	for i, units := range []string{
		"days since 1-1-1 00:00:0.0", "HOURS since 2020-01-01T00:00:00-06:00", "ns since -4712-01-01 12:00 UTC", "months since 0-1-1",
		"s since 19700101T000000.5Z", "common_years since 9999999-12-31 23:59:59.999999999 +2359", "d since 2000/1/1", "since", "µs since 1582-10",
	} {
		f.Add(units, uint8(i), int64(1)<<(7*i), math.Pow(-77.7, float64(i)))
	}
	f.Fuzz(func(t *testing.T, units string, which uint8, n int64, x float64) {
		c := calendar.Calendar(which % 6)
		v := Variable{Type: of(n).dtype, Attrs: map[string]any{"units": units, "calendar": c.String()}}
		d := mustDecoder(t, v)
		if _, _, since := cutSince(trim(units)); since != (d.IsTime || d.Undecoded != "") {
			t.Fatalf("%q is passed over in silence", units)
		}
		decode(t, of(n), v)
		decode(t, of(x), v)
		if !d.IsTime {
			return
		}
		checkExact(t, d, n)
		// The epoch, written out in full, is the same epoch.
		if ticks, err := loadOne(d, of[int64](0)); err == nil {
			again, err := parseEpoch(d.Clock.Format(ticks), c, false)
			if err != nil || again.seconds*d.Clock.PerSecond+again.nanos/(1e9/d.Clock.PerSecond) != ticks {
				t.Fatalf("%q starts at %s, which reads as %v, %v", units, d.Clock.Format(ticks), again, err)
			}
		}
		// A float is off by no more than its own spacing and the rounding to a tick.
		v.Type = of(x).dtype
		if ticks, err := loadOne(mustDecoder(t, v), of(x)); err == nil && !math.IsNaN(x) {
			off := new(big.Rat).SetFloat64(x)
			off.Mul(off, new(big.Rat).SetInt(d.ticks.step)).Add(off, new(big.Rat).SetInt(d.ticks.epoch)).Sub(off, big.NewRat(ticks, 1))
			if e, _ := off.Float64(); math.Abs(e) > 0.51+math.Abs(x)*0x1p-52*float64(d.ticks.wrappedStep) {
				t.Fatalf("%v %q is off by %v ticks", x, units, e)
			}
		}
	})
}

// BenchmarkTimeAxis decodes 151 years of hours.
func BenchmarkTimeAxis(b *testing.B) {
	const n = 1_323_648
	hours, days := make([]int64, n), make([]float64, n)
	for i := range hours {
		hours[i], days[i] = int64(i), float64(i)/24
	}
	for _, c := range []struct {
		stored         sample
		unit, calendar string
	}{{of(hours...), "hours", "standard"}, {of(hours...), "hours", "noleap"}, {of(days...), "days", "standard"}} {
		b.Run(fmt.Sprint(c.stored.dtype, "/", c.calendar), func(b *testing.B) {
			for b.Loop() {
				d := mustDecoder(b, Variable{Type: c.stored.dtype, Attrs: map[string]any{"units": c.unit + " since 1900-01-01", "calendar": c.calendar}})
				v := vec.New(pool.Allocator{}, d.Stored, n)
				copy(v.Data, c.stored.data)
				if d.Load(&v) != nil || d.Present(&v) != nil {
					b.Fatal("decoding failed")
				}
				v.Release()
			}
		})
	}
}

func BenchmarkNewDecoder(b *testing.B) {
	v := Variable{Type: of[int64]().dtype, Attrs: attrs(`"units": "hours since 1900-01-01 00:00:00", "calendar": "gregorian"`)}
	b.ReportAllocs()
	for b.Loop() {
		mustDecoder(b, v)
	}
}
