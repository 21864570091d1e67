package main

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/zarrq/zarrq/internal/cli"
	"github.com/zarrq/zarrq/internal/zarrtest"
)

var checkout = must(filepath.Abs("../../.."))

// asCommand, in the environment, makes the test binary the command itself.
const asCommand = "ZARRQ_TEST_AS_COMMAND"

func TestMain(m *testing.M) {
	if os.Getenv(asCommand) != "" {
		cli.WindDown = time.Hour // a busy machine may need more than is usual
		main()
	}
	os.Exit(m.Run())
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type result struct {
	code     int
	out, err string
}

// call runs the command in this process.
func call(t *testing.T, stdin string, args ...string) result {
	var stdout, stderr strings.Builder
	code := (&app{stdin: strings.NewReader(stdin)}).run(t.Context(), args, &stdout, &stderr)
	return result{code, stdout.String(), stderr.String()}
}

// enterFolder moves to a new folder with the stores s.zarr, of 40 rows in 4 chunks, and endless.zarr.
func enterFolder(t *testing.T) {
	t.Chdir(t.TempDir())
	rain := make([]int32, 40)
	for i := range rain {
		rain[i] = int32(i * i)
	}
	zarrtest.Write(t, zarrtest.Dir(t, "s.zarr"), zarrtest.Array{Name: "rainfall", Dims: []string{"x"}, Chunks: []int64{10}, Values: rain})
	zarrtest.Write(t, zarrtest.Dir(t, "endless.zarr"), zarrtest.Array{Name: "v", Dims: []string{"x"}, Shape: []int64{1e15}, Chunks: []int64{1e6}, Type: "float32"})
	zarrtest.WriteChunk(t, zarrtest.Dir(t, "endless.zarr"), zarrtest.Array{Name: "v", Dims: []string{"x"}, Values: make([]float32, 1e6)}, []int64{0})
}

func TestResults(t *testing.T) {
	enterFolder(t)
	check(t, os.WriteFile("utf8.sql", []byte("\ufeff-- a note\r\nCREATE VIEW v AS FROM 's.zarr';\r\nSELECT max(rainfall) AS m FROM v; -- done\r\n"), 0o600))
	check(t, os.WriteFile("utf16.sql", []byte("\xff\xfeS\x00E\x00L\x00E\x00C\x00T\x00 \x001\x00 \x00m\x00"), 0o600))
	for _, c := range []struct {
		stdin string
		args  []string
		want  string
	}{
		{"", []string{"FROM 's.zarr' WHERE x = 3", "-f", "csv"}, "x,rainfall\n3,9\n"},
		{"", []string{"-- a note\nSELECT 1; SELECT 2 AS m", "-f", "jsonl"}, `{"m":2}` + "\n"},
		{"", []string{"--file", "utf8.sql", "-f", "csv"}, "m\n1521\n"},
		{"", []string{"--file", "utf16.sql", "-f", "csv"}, "m\n1\n"},
		{"SELECT sum(rainfall) AS m FROM 's.zarr'", []string{"-f", "csv"}, "m\n20540\n"},
		{"", []string{"SELECT '=1+1' AS a, [1.5] AS b, DATE '2020-02-29' AS c", "-f", "csv"}, "a,b,c\n'=1+1,[1.5],2020-02-29\n"},
		{"", []string{"SELECT chr(27) || '[2J' AS a"}, "a\n---------\n\\u001b[2J\n"},
		{"", []string{"CREATE TABLE t AS SELECT 1"}, ""},
	} {
		if got := call(t, c.stdin, c.args...); got != (result{out: c.want}) {
			t.Errorf("%q gives %+v, want %q", c.args, got, c.want)
		}
	}
	if r := call(t, "", "FROM 'endless.zarr'"); r.code != 0 || !strings.Contains(r.out, "the first 100 rows") {
		t.Errorf("a long table gives %+v", r)
	}
}

func TestEveryTypeOfDuckDBInEveryFormat(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, value := range []string{
		"NULL", "1::HUGEINT", "1.5", "uuid()", "'a'::ENUM('a')", "'a'::BLOB", "'{}'::JSON", "DATE '2020-01-01'", "TIME '01:02'", "now()",
		"INTERVAL 1 DAY", "[1]", "[1]::INT[1]", "{a: 1}", "MAP {'a': 1}", "TIMESTAMP_S '2020-01-01'", "TIMESTAMP_NS '2020-01-01'",
	} {
		for _, format := range []string{"table", "csv", "jsonl", "arrow", "feather", "parquet"} {
			if r := call(t, "", "SELECT "+value+" AS v", "-f", format); r.code != 0 || r.out == "" {
				t.Errorf("%s as %s: %+v", value, format, r)
			}
		}
	}
}

func TestFailures(t *testing.T) {
	enterFolder(t)
	check(t, os.WriteFile("s.zarr/rainfall/c/3", []byte("cut"), 0o600))
	check(t, os.WriteFile("latin1.sql", []byte("SELECT '\xe9'"), 0o600))
	for _, c := range []struct {
		args []string
		code int
		want string
	}{
		{[]string{"SELECT sum(rainfall) FROM 's.zarr'", "-o", "out.csv"}, 1, "rainfall"},
		{[]string{"FROM 'none.zarr'"}, 1, "none.zarr"},
		{[]string{"--file", "none.sql"}, 1, "none.sql"},
		{[]string{"SELECT snow FROM 's.zarr'"}, 2, "snow"},
		{[]string{"FROM read_zarr('s.zarr', filter := 'x >')"}, 2, "expected"},
		{[]string{"SELEKT 1"}, 2, "SELEKT"},
		{[]string{"SELECT 1", "-o", "out.png"}, 2, "pictures"},
		{[]string{"SELECT 1 AS a, 2 AS a", "-o", "out.jsonl"}, 2, "rename"},
		{[]string{"SELECT INTERVAL 1 MONTH", "-o", "out.parquet"}, 1, "months"},
		{[]string{"SELECT", "1"}, 2, "quotes"},
		{[]string{" ; /* nothing */"}, 2, "no statement"},
		{[]string{"--file", "latin1.sql"}, 2, "UTF-8"},
	} {
		if r := call(t, "", c.args...); r.code != c.code || !strings.Contains(r.err, c.want) || r.out != "" {
			t.Errorf("%q gives %+v, want exit %d and %q", c.args, r, c.code, c.want)
		}
	}
	if left := must(filepath.Glob("*out*")); len(left) > 0 {
		t.Errorf("a failure leaves %v", left)
	}
}

func TestMessagesHoldNoSecret(t *testing.T) {
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	for _, query := range []string{"FROM '%s'", "SELEKT * FROM '%s'", "FROM read_zarr('%s', grids := 1)", "FROM read_zarr('x', grids := 1, header := 'A: hush')"} {
		r := call(t, "", strings.ReplaceAll(query, "%s", server.URL+"/s.zarr?sig="+strings.Repeat("hush", 50)))
		if r.code == 0 || strings.Contains(r.err, "hush") {
			t.Errorf("%s: %+v", query, r)
		}
	}
}

func TestTheWorkOfScansIsReported(t *testing.T) {
	enterFolder(t)
	const query = "SELECT rainfall FROM 's.zarr' WHERE x = 3 UNION ALL SELECT rainfall FROM 's.zarr' WHERE x > 37"
	for flag, want := range map[string]int64{"--no-pushdown=false": 2, "--no-pushdown": 8} {
		var stats cli.StatsReport
		call(t, "", query, flag, "--stats", "stats.json")
		check(t, json.Unmarshal(must(os.ReadFile("stats.json")), &stats))
		if stats.Rows != 3 || stats.ChunksRead != want || stats.BytesRead < 40*want {
			t.Errorf("%s: %+v", flag, stats)
		}
	}
	if r := call(t, "", "EXPLAIN ANALYZE "+query); !strings.Contains(r.out, "pushed   x = 3\n  chunks   1 read, 3 skipped") {
		t.Errorf("EXPLAIN ANALYZE gives %+v", r)
	}
}

func TestExamine(t *testing.T) {
	for text, want := range map[string][2]bool{
		"": {true, false}, "-- a;": {true, false}, "/* a */ ;": {true, true}, "a": {}, "a; -- it's": {false, true}, "a ';": {},
		`a 'it''s' ";" ;`: {false, true}, "a /* ;": {}, "a $$;": {}, "a $x$ $$; $x$;": {false, true}, "a $1;": {false, true},
		`a E'it\'s';`: {false, true}, `a 'c:\';`: {false, true}, "a /* /* */ ; */": {}, "a /* /* */ ' */;": {false, true},
	} {
		if blank, complete := examine(text); [2]bool{blank, complete} != want {
			t.Errorf("%q: blank %t, complete %t", text, blank, complete)
		}
	}
}
