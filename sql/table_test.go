package zarrsql

import (
	"bytes"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/zarrq/zarrq/filter"
	"github.com/zarrq/zarrq/internal/zarrtest"
	"github.com/zarrq/zarrq/reader"
	"github.com/zarrq/zarrq/zarr"
)

func TestEveryTypeCrossesOver(t *testing.T) {
	db := open(t)
	typed := func(typ string, values any) zarrtest.Array {
		a := along("v", values)
		a.Type = typ
		return a
	}
	const nat = math.MinInt64
	for _, c := range []struct {
		array     zarrtest.Array
		typ, want string
	}{
		{along("v", []bool{true, false}), "BOOLEAN", "true; false"},
		{along("v", []int8{-128, 127}), "TINYINT", "-128; 127"},
		{along("v", []int16{-32768, 1}), "SMALLINT", "-32768; 1"},
		{along("v", []int32{-1 << 31, 1}), "INTEGER", "-2147483648; 1"},
		{along("v", []int64{1<<63 - 1, 1}), "BIGINT", "9223372036854775807; 1"},
		{along("v", []uint8{255, 1}), "UTINYINT", "255; 1"},
		{along("v", []uint16{65535, 1}), "USMALLINT", "65535; 1"},
		{along("v", []uint32{1<<32 - 1, 1}), "UINTEGER", "4294967295; 1"},
		{along("v", []uint64{1<<64 - 1, 1}), "UBIGINT", "18446744073709551615; 1"},
		{typed("float16", []uint16{0x3e00, 0x7e00}), "FLOAT", "1.5; (null)"},
		{along("v", []float32{0.1, float32(math.NaN())}), "FLOAT", "0.1; (null)"},
		{along("v", []float64{math.Inf(-1), 0.1}), "DOUBLE", "-inf; 0.1"},
		{along("v", []complex64{1 + 2i, -1}), "STRUCT(re FLOAT, im FLOAT)", "{'re': 1.0, 'im': 2.0}; {'re': -1.0, 'im': 0.0}"},
		{along("v", []string{"", "twelve bytes", "thirteen byte", "größer als zwölf"}), "VARCHAR", "; twelve bytes; thirteen byte; größer als zwölf"},
		{typed("datetime64[s]", []int64{1, nat}), "TIMESTAMP_S", "1970-01-01 00:00:01; (null)"},
		{typed("datetime64[ms]", []int64{-1}), "TIMESTAMP_MS", "1969-12-31 23:59:59.999"},
		{typed("datetime64[us]", []int64{1}), "TIMESTAMP", "1970-01-01 00:00:00.000001"},
		{typed("datetime64[ns]", []int64{1}), "TIMESTAMP_NS", "1970-01-01 00:00:00.000000001"},
		{typed("timedelta64[s]", []int64{-90, nat}), "INTERVAL", "-00:01:30; (null)"},
		{typed("timedelta64[s]", []int64{86400 * 200_000}), "INTERVAL", "200000 days"},
		{typed("timedelta64[ns]", []int64{1999}), "INTERVAL", "00:00:00.000001"},
		{typed("timedelta64[ns]", []int64{2000, nat}), "INTERVAL", "00:00:00.000002; (null)"},
	} {
		path := write(t, c.array)
		expect(t, db, c.typ, "SELECT DISTINCT typeof(v) FROM read_zarr(?)", path)
		warnings := expect(t, db, c.want, "SELECT v::VARCHAR FROM read_zarr(?)", path).Warnings()
		if (len(warnings) == 1 && warnings[0].Code == WarnNanoseconds) != (c.want == "00:00:00.000001") {
			t.Errorf("%s: warnings %v", c.typ, warnings)
		}
	}
	if _, err := streamed(t.Context(), db, "FROM read_zarr(?)", write(t, typed("timedelta64[s]", []int64{1 << 60}))); err == nil || !strings.Contains(err.Error(), "too long") {
		t.Errorf("a duration that overflows gives %v", err)
	}

	// Raw bits are what a chunk of 16-bit integers holds.
	path := write(t, along("v", []uint16{0xff41}))
	edit(t, path, "v", object{"data_type": "r16", "fill_value": []int{0, 0}})
	expect(t, db, `BLOB A\xFF`, "SELECT typeof(v), v::VARCHAR FROM read_zarr(?)", path)
}

func TestAValueThatArrowWouldChangeIsRefused(t *testing.T) {
	db := open(t)
	for _, value := range []string{
		"'1'::BIT", "1::BIGNUM", "TIMETZ '01:02:03+04'", "1::VARIANT", "~0::UHUGEINT", "INTERVAL 10000000 HOURS", "'infinity'::DATE", "'-infinity'::TIMESTAMP",
	} {
		for _, shape := range []string{"x", "[NULL, x]", "array_value(NULL, x)", "{a: 1, b: x}", "MAP {1: x}", "(1, x)", "union_value(a := x)"} {
			query := "SELECT " + shape + " FROM (SELECT if(i = 70, " + value + ", NULL) AS x FROM range(?) t(i))"
			if _, err := streamed(t.Context(), db, query, 71); !errors.Is(err, reader.ErrQuery) || !strings.Contains(err.Error(), "cast it to VARCHAR") {
				t.Errorf("%s: %v", query, err)
			}
		}
		expect(t, db, "(null)", "SELECT if(i = 1, "+value+", NULL) FROM range(1) t(i)")
	}
}

func TestCompositeColumnsCrossOver(t *testing.T) {
	db, path := open(t), weather(t, "360_day", "2000-01-01")
	const columns = `time, station, kind, dose, n, "r.a", "r.b"`
	expect(t, db, "VARCHAR VARCHAR VARCHAR DOUBLE INTEGER TINYINT UTINYINT", "SELECT DISTINCT typeof(COLUMNS(*)) FROM (SELECT "+columns+" FROM read_zarr(?))", path)
	expect(t, db, "2000-02-30T00:00:00 Ås (null) (null) (null) 4 0; 2000-02-30T00:00:00 b ab 0.1 5 4 1", "SELECT "+columns+" FROM read_zarr(?) WHERE time LIKE '2000-02-30%' AND lat < 0.15 ORDER BY lat", path)
}

func TestUnusualTables(t *testing.T) {
	db := open(t)
	path := write(t, zarrtest.Array{Name: "level", Dims: []string{"level", "x"}, Shape: []int64{2, 1}, Values: []int8{7, 8}})
	expect(t, db, "1 0 8", `FROM read_zarr(?, grid := 'level') WHERE "index(level)" = 1`, path)
	expect(t, db, "8", "SELECT max(value) FROM read_zarr(?)", filepath.Join(path, "level"))
	expect(t, db, "5", "FROM read_zarr(?, grid := 'one')", write(t, zarrtest.Array{Name: "one", Values: []int8{5}}))
	expect(t, db, "0", "SELECT count(*) FROM read_zarr(?)", write(t, zarrtest.Array{Name: "v", Dims: []string{"x"}, Shape: []int64{0}, Chunks: []int64{1}, Type: "int8"}))
}

func TestLongColumnsKeepTheirOrderAndNulls(t *testing.T) {
	const n = 300_000
	v := along("v", series(n, func(i int) float64 { return [...]float64{math.NaN(), float64(i), float64(i)}[i%3] }))
	s := along("s", series(n, func(i int) string { return strings.Repeat("-", i%20) + fmt.Sprint(i) }))
	v.Chunks, s.Chunks = []int64{7001}, []int64{7001}
	db, path := open(t, WithWorkers(4)), write(t, v, s)
	expect(t, db, "300000", `SELECT count(*) FROM (SELECT *, row_number() OVER () - 1 AS i FROM read_zarr(?))
		WHERE x = i AND s = repeat('-', x % 20) || x AND v IS NOT DISTINCT FROM if(x % 3 = 0, NULL, x)`, path)
	expect(t, db, strings.Join(series(n, func(i int) string { return fmt.Sprint(i) }), "; "), "SELECT x FROM read_zarr(?)", path)
	// Without text, batches take another way into DuckDB.
	expect(t, db, "300000", "SELECT count(*) FILTER (v IS NOT DISTINCT FROM if(x % 3 = 0, NULL, x)) FROM read_zarr(?)", path)
	expect(t, db, "300000 200000", "SELECT count(*), count(v) FROM read_zarr(?)", path)
}

func TestArguments(t *testing.T) {
	db := open(t)
	packed := zarrtest.Array{Name: "g/p", Shape: []int64{2}, Values: []int16{1, 2}, Attrs: map[string]any{"scale_factor": 0.5, "units": "K"}}
	path := write(t, ramp(100), packed, zarrtest.Array{Name: "w", Dims: []string{"y"}, Values: []int8{7, 8}})
	expect(t, db, "0 7; 1 8", "FROM read_zarr(?, grid := 'w')", path)
	expect(t, db, "0 0.5; 1 1", "SELECT k, p FROM read_zarr(?, group_path := 'g', dims := ['k'], raw := false)", path)
	expect(t, db, "1; 2", "SELECT p FROM read_zarr(?, group_path := 'g', raw := true, filter := NULL)", path)
	expect(t, db, "4", "SELECT v FROM read_zarr(?, grid := 'v', filter := ?)", path, "nearest(x, 4.2)")
	expect(t, db, "p float64 [k] [2] [2] K", "SELECT COLUMNS(*)::VARCHAR FROM zarr_info(?, group_path := 'g', dims := ['k'])", path)
	expect(t, db, "2", "SELECT count(*) FROM zarr_info($p)", sql.Named("p", path))

	absent := write(t, zarrtest.Array{Name: "v", Dims: []string{"x"}, Shape: []int64{2}, Chunks: []int64{1}, Values: []int8{0, 1}, Fill: 0, Format: 2, OmitFill: true})
	expect(t, db, "1 2", "SELECT (SELECT count(v) FROM read_zarr($1)), (SELECT count(v) FROM read_zarr($1, no_fill_mask := true))", absent)
	if _, err := streamed(t.Context(), db, "FROM read_zarr(?, require_chunks := true)", absent); err == nil {
		t.Error("require_chunks passes an absent chunk")
	}

	index := filepath.Join(t.TempDir(), "elsewhere")
	ds := must(reader.Open(t.Context(), path, reader.WithIndex(index)))
	must(ds.BuildIndex(t.Context(), reader.BuildOptions{Columns: []string{"v"}}))
	check(t, ds.Close())
	scans := expect(t, db, "42", "SELECT x FROM read_zarr(?, grid := 'v', index_path := ?, trust_index := true) WHERE v = 42", path, index).Scans()
	if len(scans) != 1 || scans[0].Stats.ChunksRead != 1 {
		t.Errorf("with an index: %+v", scans)
	}

	for _, query := range []string{
		"FROM read_zarr($1)", "FROM read_zarr($1, grid := 'none')", "FROM read_zarr($1, grid := 'v', filter := 'x >')", "FROM read_zarr($1, dims := [NULL])",
		"FROM read_zarr($1, grids := 'v')", "FROM read_zarr(nullif($1::VARCHAR, $1))", "SELECT snow FROM read_zarr($1, grid := 'v')", "SELEKT $1", "SELECT $1, $2",
	} {
		if _, err := streamed(t.Context(), db, query, path); !errors.Is(err, reader.ErrQuery) && !errors.As(err, new(*filter.Error)) {
			t.Errorf("%s: %v", query, err)
		}
	}
}

func TestTheGridIsFixedAndNamesDiffer(t *testing.T) {
	grid := func(name string, v int8) zarrtest.Array {
		return zarrtest.Array{Name: name, Dims: []string{"y", "x"}, Shape: []int64{2, 3}, Values: series(6, func(int) int8 { return v })}
	}
	db, path := open(t), write(t, grid("u", 1), grid("u_1", 2), grid(`a "b", c`, 3), along("w", []int8{1, 2, 3}), grid("y_1", 4), grid("Y", 5))
	expect(t, db, "6 12", "SELECT count(*), sum(w)::INT FROM '"+path+"/'")
	expect(t, db, "6", "SELECT count(x) FROM '"+path+"'")
	expect(t, db, "3 0 4 5", `SELECT "a ""b"", c", y, y_1, y_2 FROM read_zarr(?) WHERE y_2 = 5 LIMIT 1`, path)
}

func TestRepositoriesAndReferences(t *testing.T) {
	db, dir := open(t), must(filepath.Abs("../testdata/references"))
	expect(t, db, "33", "SELECT max(rain) FROM read_zarr(?, at_ref := 'first')", dir+"/rain-v2.icechunk")
	expect(t, db, "51", "SELECT rain FROM '"+dir+"/rain-v2.icechunk' WHERE day = 5 AND gauge = 102")
	expect(t, db, "51", "SELECT rain FROM read_zarr(?) WHERE day = 5 AND gauge = 102", dir+"/rain.parquet")

	moved, target := filepath.Join(t.TempDir(), "rain.json"), must(json.Marshal(filepath.Join(dir, "rain.nc")))
	check(t, os.WriteFile(moved, bytes.ReplaceAll(must(os.ReadFile(dir+"/rain.json")), []byte(`"rain.nc"`), target), 0o600))
	if _, err := streamed(t.Context(), db, "FROM read_zarr(?)", moved); !errors.Is(err, zarr.ErrNotAllowed) {
		t.Errorf("without allow: %v", err)
	}
	expect(t, db, "51", "SELECT rain FROM read_zarr(?, allow := [?]) WHERE day = 5 AND gauge = 102", moved, dir)
}

func TestAHeaderGoesOnlyToItsStore(t *testing.T) {
	files := http.FileServer(http.Dir("../testdata/zarr"))
	serve := func(token string) string {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if got := r.Header.Get("X-Token"); got != token {
				t.Errorf("%s got the token %q, want %q", r.URL, got, token)
			}
			files.ServeHTTP(w, r)
		}))
		t.Cleanup(server.Close)
		return server.URL + "/coads_climatology.zarr"
	}
	db := open(t)
	expect(t, db, "12", "SELECT max(month) FROM (FROM read_zarr(?, header := ?) UNION ALL FROM read_zarr(?)) WHERE lat = 1", serve("a:b"), "Accept: */*\nX-Token: a:b\n", serve(""))
	if _, err := streamed(t.Context(), db, "FROM read_zarr(?, header := 'hush')", serve("")); !errors.Is(err, reader.ErrQuery) || strings.Contains(err.Error(), "hush") {
		t.Errorf("a header with no name gives %v", err)
	}
}

func TestNamesOfStores(t *testing.T) {
	for name, want := range map[string]bool{
		"a.zarr": true, "A.ZARR/": true, "a.zarr.zip": true, "a.icechunk": true, "a.zarr/ocean/deep": true, "https://h/a.zarr?sig=x.csv": true,
		"a.csv": false, "zarr": false, "a.zarr/notes.csv": false, "a.zarr.csv": false, "https://h/a.csv?x=b.zarr": false,
	} {
		if storeName().MatchString(name) != want {
			t.Errorf("%s: want %t", name, want)
		}
	}
}

func TestParametersStayValues(t *testing.T) {
	const evil = `'); DROP TABLE kept; --`
	db, path := open(t), filepath.Join(t.TempDir(), evil+".zarr")
	zarrtest.Write(t, zarrtest.Dir(t, path), along("s", []string{evil, "other"}), ramp(2))
	must(db.Exec("CREATE TABLE kept AS SELECT 1"))
	expect(t, db, "0", "SELECT x FROM read_zarr(?, filter := ?) WHERE s = ?", path, filter.Eq("s", evil).String(), evil)
	expect(t, db, "1", "FROM kept")
}

func TestAPreparedStatementForgetsItsLastFilter(t *testing.T) {
	db, path := open(t), write(t, ramp(100))
	stmt := must(db.Prepare("SELECT sum(v)::INT FROM '" + path + "' WHERE x = ?"))
	defer func() { _ = stmt.Close() }()
	for _, x := range []int{5, 55, 5} {
		var trace Trace
		var got int
		if err := stmt.QueryRowContext(trace.Context(t.Context()), x).Scan(&got); err != nil || got != x || trace.Scans()[0].Stats.ChunksRead != 1 {
			t.Errorf("x = %d gives %d, %v, %+v", x, got, err, trace.Scans())
		}
	}
}

func TestNoExtensionIsDownloaded(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("%s was requested", r.URL) }))
	defer server.Close()
	db := open(t)
	expect(t, db, "false false", "SELECT current_setting('autoinstall_known_extensions'), current_setting('autoload_known_extensions')")
	if _, err := db.Exec("INSTALL made_up FROM '" + server.URL + "'"); err == nil {
		t.Error("INSTALL succeeded")
	}
}
