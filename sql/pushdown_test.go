package zarrsql

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/zarrq/zarrq/filter"
	"github.com/zarrq/zarrq/internal/zarrtest"
	"github.com/zarrq/zarrq/reader"
)

var (
	seed   = flag.Uint64("seed", 1, "the seed of the random queries")
	rounds = flag.Int("rounds", 30, "how many random queries to run on each store")
)

// weather has a column of each kind that the two languages could disagree on.
func weather(t *testing.T, calendar, since string) string {
	const times, lats = 8, 7
	cells := func(name, typ string, values any, attrs map[string]any) zarrtest.Array {
		return zarrtest.Array{Name: name, Type: typ, Dims: []string{"time", "lat"}, Shape: []int64{times, lats}, Chunks: []int64{2, 3}, Values: values, Attrs: attrs}
	}
	const n = times * lats
	// The noise of the axis is that of float64 arithmetic, of a float32 or of a widened float32.
	lat := map[string]any{
		"standard": series(lats, func(i int) float32 { return float32(i) * 0.1 }),
		"noleap":   series(lats, func(i int) float64 { return float64(float32(i) * 0.1) }),
	}[calendar]
	if lat == nil {
		lat = series(lats, func(i int) float64 { return float64(i) * 0.1 })
	}
	path := write(t,
		zarrtest.Array{Name: "time", Dims: []string{"time"}, Values: []float64{0, 30, 57.5, 58, 59, 60, 61, 400}, Attrs: map[string]any{"units": "days since " + since, "calendar": calendar}},
		zarrtest.Array{Name: "lat", Dims: []string{"lat"}, Values: lat},
		cells("f", "", series(n, func(i int) float32 {
			return [...]float32{0.1, 0.3, float32(math.NaN()), -0.5, float32(math.Inf(1)), 0}[i*i/7%6]
		}), nil),
		cells("p", "", series(n, func(i int) int16 { return int16(i/3%9 - 1) }), map[string]any{"scale_factor": float32(0.1), "_FillValue": -1}),
		cells("i", "", series(n, func(i int) int8 { return int8(i/5 - 2) }), map[string]any{"_FillValue": 3}),
		cells("s", "", series(n, func(i int) string { return [...]string{"a", "A", "ab", "a%", "", "é", "b"}[i/4%7] }), nil),
		cells("b", "", series(n, func(i int) bool { return i%3 == 0 }), nil),
		cells("d", "timedelta64[s]", series(n, func(i int) int64 { return int64(i-9) * 43200 }), nil),
		cells("u", "datetime64[s]", series(n, func(i int) int64 { return int64(i) * 43200 }), nil),
		cells("dn", "timedelta64[ns]", series(n, func(i int) int64 { return int64(i-28) * 300 }), nil),
		cells("un", "datetime64[ns]", series(n, func(i int) int64 { return int64(i-28) * 300 }), nil),
		cells("r", "", series(n, func(i int) uint16 { return uint16(i%7<<8 | i/7) }), nil),
		cells("kind/codes", "", series(n, func(i int) int8 { return int8(i%4 - 1) }), nil),
		cells("dose/codes", "", series(n, func(i int) int8 { return int8(i%4 - 1) }), nil),
		zarrtest.Array{Name: "kind/categories", Shape: []int64{3}, Values: []string{"ab", "A", "a"}},
		zarrtest.Array{Name: "dose/categories", Shape: []int64{3}, Values: []float64{0.1, 0.30000000000000004, 0}},
		cells("n/values", "", series(n, func(i int) int32 { return int32(i % 6) }), nil),
		cells("n/mask", "", series(n, func(i int) bool { return i%7 == 0 }), nil),
		zarrtest.Array{Name: "station", Dims: []string{"lat", "letters"}, Shape: []int64{lats, 3}, Values: []byte("Åsb\x00\x00a\x00\x00ab\x00A\x00\x00\x00\x00\x00a%\x00")},
	)
	edit(t, path, "r", object{"fill_value": object{"a": 0, "b": 0}, "data_type": object{"name": "struct", "configuration": object{
		"fields": []object{{"name": "a", "data_type": "int8"}, {"name": "b", "data_type": "uint8"}},
	}}})
	edit(t, path, "station", object{"fill_value": "", "data_type": object{"name": "null_terminated_bytes", "configuration": object{"length_bytes": 1}}})
	for group, kind := range map[string]string{"kind": "categorical", "dose": "categorical", "n": "nullable-integer"} {
		edit(t, path, group, object{"attributes": object{"encoding-type": kind}})
	}
	ds := must(reader.Open(t.Context(), path))
	must(ds.BuildIndex(t.Context(), reader.BuildOptions{Columns: []string{"f", "p", "i", "kind", "n", "r.a"}}))
	check(t, ds.Close())
	return path
}

func TestWhatIsPushed(t *testing.T) {
	db, path := open(t), weather(t, "noleap", "2000-01-01")
	for where, want := range map[string]string{
		"i > 2":                              "i > 2",
		"2 >= i":                             "i <= 2",
		"i NOT IN (1, 5)":                    "i NOT IN (1, 5)",
		"lat > 0.25":                         "lat >= 0.25",
		"f < 0.5::DOUBLE":                    "f <= 0.5",
		"lat IN (0.5, 7, NULL)":              "lat IN (0.5, 7)",
		"NOT (i = 1 OR p IS NULL)":           "p IS NOT NULL AND i != 1",
		"i = 1 OR (s = 'a' AND sin(f) > 0)":  "i = 1 OR s = 'a'",
		"d > INTERVAL 1 DAY":                 filter.Gt("d", 24*time.Hour).String(),
		"year(u) = 1970 OR month(u) = 2":     "year(u) = 1970 OR month(u) = 2",
		"i = 1 AND time < '2000-02-29'":      "i = 1",
		`kind = 'a' AND n > 1 AND "r.a" = 2`: `kind = 'a' AND n > 1 AND "r.a" = 2`,
		"dn >= INTERVAL 3 MICROSECOND":       filter.Gt("dn", 2*time.Microsecond).String(),
		"lat <> 0.3":                         "",
		"f < 'nan'::FLOAT":                   "",
		"month(time) = 2":                    "",
		"s COLLATE NOCASE = 'a'":             "",
		"lat::INT = 1":                       "",
		"i = 1 OR sin(f) > 0":                "",
	} {
		var trace Trace
		must(streamed(trace.Context(t.Context()), db, "SELECT count(*) FROM read_zarr(?) WHERE "+where, path))
		if got := trace.Scans()[0].Pushed.String(); got != want || slices.ContainsFunc(trace.Warnings(), func(w reader.Warning) bool { return w.Code != WarnNanoseconds }) {
			t.Errorf("%s pushes %s, want %s; warnings %v", where, got, want, trace.Warnings())
		}
	}
	if w := expect(t, db, "0", "SELECT count(*) FROM read_zarr(?) WHERE lat = 0.25", path).Warnings(); len(w) > 0 {
		t.Errorf("a hint causes %v", w)
	}
	if w := expect(t, db, "0", "SELECT count(*) FROM read_zarr(?, filter := 'lat = 0.25')", path).Warnings(); len(w) != 1 {
		t.Errorf("a filter of the user's causes %v", w)
	}
}

// A conditions makes random conditions on the store of weather.
type conditions struct {
	*rand.Rand
	// subjects has for each expression the constants to compare it with.
	subjects [][]string
}

func newConditions(r *rand.Rand, year string, raw, textTimes bool) conditions {
	floats := []string{"0.1", "0.3", "0.1::DOUBLE", "0.3::DOUBLE", "0.30000000000000004::DOUBLE", "0.6::FLOAT", "0.30000000447034836::DOUBLE", "0", "-0.0::DOUBLE", "1e300", "'nan'::DOUBLE", "'inf'::FLOAT"}
	c := conditions{Rand: r}
	add := func(constants []string, names ...string) {
		for _, name := range names {
			c.subjects = append(c.subjects, append([]string{name}, constants...))
		}
	}
	add(floats, "lat", "lat", "f", "f::DOUBLE", "p", "lat::FLOAT", "dose")
	add([]string{"-1", "0", "3", "4", "2.5", "300", "p"}, "i", "i + 1", "n", `"r.a"`, `"r.b"`)
	add([]string{"'a'", "'A'", "'a%'", "''", "'f'"}, "s", "s COLLATE NOCASE", "kind")
	add([]string{"true", "false"}, "b")
	add([]string{"INTERVAL 1 DAY", "INTERVAL '-12 hours'", "INTERVAL 1 MONTH", "INTERVAL '2 days -12 hours'", "INTERVAL '-1 day'", "INTERVAL '1 month -25 days'"}, "d")
	add([]string{"'1970-01-03'", "DATE '1970-01-05'", "TIMESTAMP '1970-01-02 12:00:00.5'", "'infinity'::TIMESTAMP"}, "u")
	add([]string{"INTERVAL 0 DAY", "INTERVAL 3 MICROSECOND", "INTERVAL 1 MICROSECOND", "INTERVAL '-2 microseconds'"}, "dn")
	add([]string{"DATE '1970-01-01'", "TIMESTAMP '1970-01-01 00:00:00.000002'", "TIMESTAMP '1969-12-31 23:59:59.999999'", "'1970-01-01 00:00:00.000000300'"}, "un", "un::TIMESTAMP", "un::DATE")
	add([]string{"1969", "1970"}, "year(un)")
	if raw {
		return c
	}
	add([]string{"'a'", "'Ås'", "''"}, "station")
	var days []string
	for _, day := range []string{"-01-31", "-02-27 12:00:00", "-02-28", "-03-01", "-03-01T00:00:00", "-03-02", "-03-10"} {
		days = append(days, "'"+year+day+"'")
	}
	if year == "2000" {
		days = append(days, "'2000-02-29'")
	}
	add(days, "time", "time", "time", "time")
	if !textTimes {
		add([]string{"1", "2", "3", "12", "28", "60", year}, "month(time)", "day(time)", "dayofyear(time)", "year(time)", "hour(time)")
	}
	return c
}

func (c conditions) pick(list ...string) string { return list[c.IntN(len(list))] }

func (c conditions) make(depth int) string {
	if depth > 0 && c.IntN(3) > 0 {
		return c.pick("", "", "NOT ") + "(" + c.make(depth-1) + c.pick(" AND ", " OR ") + c.make(depth-1) + ")"
	}
	subject := c.subjects[c.IntN(len(c.subjects))]
	x, not := "("+subject[0]+")", c.pick("", "NOT ")
	value := func() string { return c.pick(subject[1:]...) }
	switch c.IntN(12) {
	case 0:
		return x + " IS " + not + "NULL"
	case 1, 2:
		return fmt.Sprintf("%s %sIN (%s, %s)", x, not, value(), c.pick(value(), value(), "NULL"))
	case 3:
		return fmt.Sprintf("%s %sBETWEEN %s AND %s", x, not, value(), value())
	case 4:
		return fmt.Sprintf("%s(%s > %s AND %s < %s)", not, x, value(), x, value())
	case 5:
		return not + c.pick("b", "s LIKE 'a%'", "prefix(s, 'a%')")
	}
	return x + c.pick(" = ", " <> ", " < ", " <= ", " > ", " >= ", " IS DISTINCT FROM ") + value()
}

var shapes = []string{
	"FROM {t} WHERE {a}",
	"FROM {t} WHERE {a} AND {b}",
	"CREATE OR REPLACE TEMP VIEW v AS FROM {t} WHERE {a}; FROM v WHERE {b} UNION ALL FROM v WHERE NOT ({b})",
	"WITH c AS (FROM {t}) SELECT (SELECT count(*) FROM c WHERE {a}), (SELECT count(*) FROM c WHERE {b})",
	"WITH c AS NOT MATERIALIZED (FROM {t} WHERE {a}) FROM c WHERE {b} UNION ALL FROM c",
	"SELECT count(f) FROM {t} WHERE {a} UNION ALL SELECT count(f) FROM {t} WHERE {b}",
	"SELECT l.i, r.i FROM (FROM {t} WHERE {a}) l JOIN (FROM {t} WHERE {b}) r USING (time, lat)",
	"SELECT l.i, r.i FROM (FROM {t} WHERE {a}) l FULL JOIN (FROM {t} WHERE {b}) r USING (time, lat)",
	"SELECT i, n FROM (SELECT *, count(*) OVER (PARTITION BY lat) AS n FROM {t} WHERE {a}) WHERE {b}",
	"WITH c AS MATERIALIZED (FROM {t}) FROM c WHERE {a} EXCEPT ALL FROM c WHERE {b}",
	"SELECT l.i, r.i FROM {t} l LEFT JOIN (FROM {t} WHERE {b}) r ON l.lat = r.lat AND l.time < r.time WHERE l.lat IN (SELECT lat FROM {t} WHERE {a})",
	"SELECT lat, count(*) FILTER ({b}) FROM {t} WHERE {a} GROUP BY ROLLUP (lat) HAVING lat > 0.3 OR lat IS NULL",
	"SELECT time, lat FROM {t} WHERE {a} QUALIFY count(*) OVER (PARTITION BY lat) > 2 AND {b}",
	"SELECT time, lat FROM {t} WHERE {a} QUALIFY row_number() OVER (PARTITION BY lat ORDER BY time, i, s) = 1 AND {b}",
	"FROM (SELECT lat, b, count(DISTINCT i) AS m, count(DISTINCT s), sum(i) FROM {t} WHERE {a} GROUP BY CUBE (lat, b)) WHERE b OR m > 1",
	"SELECT i FROM {t} WHERE {a} AND i >= (SELECT avg(i) FROM {t} WHERE {b})",
	"SELECT i FROM {t} o WHERE {a} AND EXISTS (FROM {t} WHERE lat = o.lat AND {b})",
}

// TestPushdownChangesNoAnswer compares with a database that pushes nothing down.
func TestPushdownChangesNoAnswer(t *testing.T) {
	pushing, plain := open(t), open(t, WithoutPushdown())
	r := rand.New(rand.NewPCG(*seed, 0))
	ran, narrowed := 0, 0
	for _, store := range []struct {
		calendar, year string
		raw, textTimes bool
		method         string // of points
	}{
		{"proleptic_gregorian", "2000", false, false, ""}, {"standard", "2000", false, false, ""}, {"standard", "1500", false, false, ""},
		{"noleap", "2000", false, false, ""}, {"utc", "2000", false, false, ""}, {"tai", "2000", false, false, ""}, {"standard", "2000", true, false, ""},
		{"360_day", "2000", false, true, ""}, {"all_leap", "2001", false, true, ""}, {"julian", "2000", false, true, ""},
		{"standard", "2000", false, false, "nearest"}, {"noleap", "2000", false, false, "linear"},
	} {
		since := store.year + "-01-01"
		if store.year == "1500" {
			since = "1500-01-06" // which passes over 29 February, a day that no timestamp can show
		}
		more := ""
		if store.method != "" {
			more = fmt.Sprintf(", method := '%s', points := '%s'", store.method, file(t, "p.csv", "lat\n0.3\n0.1\n0.12\n9\n0.6\n0.3\n"))
		}
		table := fmt.Sprintf("read_zarr('%s', grid := 'f', raw := %t%s)", weather(t, store.calendar, since), store.raw, more)
		c := newConditions(r, store.year, store.raw, store.textTimes)
		for range *rounds {
			query := strings.NewReplacer("{t}", table, "{a}", c.make(r.IntN(3)), "{b}", c.make(r.IntN(2))).Replace(c.pick(shapes...)) + " ORDER BY ALL"
			want, err := streamed(t.Context(), plain, query)
			if err != nil {
				t.Fatalf("%s: %v", query, err)
			}
			ran++
			for _, scan := range expect(t, pushing, want, query).Scans() {
				if !scan.Pushed.IsZero() {
					narrowed++
					break
				}
			}
		}
	}
	if narrowed < ran/4 {
		t.Errorf("only %d of %d queries pushed anything", narrowed, ran)
	}
}

func TestADefaultCollationIsNotPushed(t *testing.T) {
	db, path := open(t), write(t, along("s", []string{"a", "A", "Ab", "b"}))
	must(db.Exec("SET GLOBAL default_collation = 'nocase'"))
	must(db.Exec("CREATE TABLE native AS FROM read_zarr(?)", path))
	for _, where := range []string{"s = 'a'", "s IN ('a', 'c')", "s >= 'a'", "s BETWEEN 'a' AND 'b'", "s LIKE 'a%'"} {
		expect(t, db, must(streamed(t.Context(), db, "SELECT x FROM native WHERE "+where)), "SELECT x FROM read_zarr(?) WHERE "+where, path)
	}
}

func TestScansThatLookAlikeAreNeverMixedUp(t *testing.T) {
	db, path, other := open(t), write(t, ramp(100)), write(t, ramp(50))
	part := func(path, where string) string { return "(SELECT count(v) FROM '" + path + "' WHERE " + where + ")" }
	query := "SELECT " + part(path, "x < 5") + ", " + part(path, "x > 39") + ", " + part(other, "x > 39")
	for _, setting := range []string{"", "SET disabled_optimizers = 'join_order'; "} {
		for _, scan := range expect(t, db, "5 60 10", setting+query).Scans() {
			if scan.Pushed.IsZero() != (setting != "") {
				t.Errorf("after %q, %q is pushed", setting, scan.Pushed)
			}
		}
	}
}

func TestALeapSecondIsNotLost(t *testing.T) {
	leap := along("x", []float64{86399, 86400, 86400.5, 86401})
	leap.Attrs = object{"units": "seconds since 2016-12-31", "calendar": "utc"}
	db, path := open(t), write(t, leap, ramp(4))
	expect(t, db, "1; 2", "SELECT v FROM read_zarr(?) WHERE x = '2016-12-31 23:59:59.999999'", path)
}
