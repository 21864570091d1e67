package main

import (
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/zarrq/zarrq/internal/cli"
	"github.com/zarrq/zarrq/internal/zarrtest"
)

func TestWrongCallsAndFailures(t *testing.T) {
	writeStore(t, ramp(30), zarrtest.Array{Name: "big", Dims: []string{"y"}, Values: []int64{1 << 62, 1 << 62}})
	for _, c := range []struct {
		args, says string
		code       int
	}{
		{"", "expected a command", cli.ExitUsage},
		{"qeury s.zarr --where x=1", "did you mean query", cli.ExitUsage},
		{"index", "build, update, info", cli.ExitUsage},
		{"index shrink s.zarr", "shrink", cli.ExitUsage},
		{"completion bsh", "did you mean", cli.ExitUsage},
		{"help qeury", "did you mean query", cli.ExitUsage},
		{"help index shrink", "build, update, info", cli.ExitUsage},
		{"query", "STORE", cli.ExitUsage},
		{"query s.zarr -s x,v -n 1 --order-by v --order-by x", "only once", cli.ExitUsage},
		{"query s.zarr --from v --from big", "only once", cli.ExitUsage},
		{"query s.zarr -s v -o a.csv -o a.parquet", "only once", cli.ExitUsage},
		{"query s.zarr -s v --output=", "expected a value", cli.ExitUsage},
		{"query s.zarr -s v --stats=", "expected a value", cli.ExitUsage},
		{"query s.zarr -w x > 1", "quotes", cli.ExitUsage},
		{"query s.zarr --wehre x", "wehre", cli.ExitUsage},
		{"query s.zarr -w x>>1", "x>>1\n    ^", cli.ExitUsage},
		{"query s.zarr -s bgi", "big", cli.ExitUsage},
		{"query s.zarr -s v --having v>1", "--where filters rows", cli.ExitUsage},
		{"query s.zarr -s v --partition 0/2 --limit 0", "partition", cli.ExitUsage},
		{"query s.zarr --partition 2/2", "I/N", cli.ExitUsage},
		{"query s.zarr --limit -1", "0 or more", cli.ExitUsage},
		{"query s.zarr --workers 0", "1 or more", cli.ExitUsage},
		{"query s.zarr --memory lots", "512MiB", cli.ExitUsage},
		{"query s.zarr --format xml", "parquet", cli.ExitUsage},
		{"query s.zarr -o out.xlsx", "--format", cli.ExitUsage},
		{"query s.zarr -o a.json --stats ./a.json", "same file", cli.ExitUsage},
		{"query s.zarr -s v -w v<0 -o out.png", "no rows", cli.ExitUsage},
		{"index build s.zarr", "--columns", cli.ExitUsage},
		{"index build s.zarr --columns v --kind tree", "values", cli.ExitUsage},
		{"index drop s.zarr", "--columns", cli.ExitUsage},
		{"index verify s.zarr", "no index", cli.ExitFailure},
		{"index update s.zarr --merge -1", "0 or more", cli.ExitUsage},
		{"info nowhere.zarr", "nowhere.zarr", cli.ExitFailure},
		{"query s.zarr -s v -o nowhere/out.csv", "nowhere/out.csv", cli.ExitFailure},
		{"query s.zarr -s v --stats nowhere/s.json", "nowhere/s.json", cli.ExitFailure},
		{"query s.zarr -s sum(big)", "overflow", cli.ExitFailure},
	} {
		r := call(t, strings.Fields(c.args)...)
		if r.code != c.code || !strings.Contains(r.err, c.says) || r.out != "" || files() != "s.zarr" {
			t.Errorf("%s: want exit %d and %q, got %+v and files %s", c.args, c.code, c.says, r, files())
		}
	}
}

func TestStoreFlagsReachTheLibrary(t *testing.T) {
	x := []string{"x"}
	masked := zarrtest.Array{Name: "old/v", Dims: x, Values: []int8{0, 1}, Format: 2, Fill: 0}
	sparse := zarrtest.Array{Name: "sparse", Dims: x, Chunks: []int64{1}, Values: []int8{0, 1}, OmitFill: true}
	plain := zarrtest.Array{Name: "plain", Shape: []int64{2}, Values: []int8{4, 5}}
	sink := writeStore(t, sparse, plain)
	zarrtest.Write(t, zarrtest.Dir(t, "v2.zarr"), masked)
	zarrtest.Consolidate(t, sink, sparse, plain)
	root := must(os.ReadFile("s.zarr/zarr.json"))
	plain.Shape, plain.Values = []int64{3}, []int8{4, 5, 6}
	plain.Name = "late"
	zarrtest.Write(t, sink, plain)
	sink.Set("zarr.json", root)

	for args, want := range map[string]string{
		"v2.zarr --group old":                        "x,v 0, 1,1",
		"v2.zarr --group old --no-fill-mask":         "x,v 0,0 1,1",
		"s.zarr --from plain --dims k -s k,plain":    "k,plain 0,4 1,5",
		"s.zarr -s sparse --workers 1 --memory 1.5G": "sparse 0 1",
		"s.zarr -s sparse --require-chunks":          "",
		"s.zarr -s late --no-consolidated":           "late 4 5 6",
	} {
		r := call(t, strings.Fields("query -f csv "+args)...)
		if got := strings.Join(strings.Fields(r.out), " "); got != want || (r.code == cli.ExitOK) != (want != "") {
			t.Errorf("%s: got %+v, want %q", args, r, want)
		}
	}
}

func TestIndexCommands(t *testing.T) {
	sink := writeStore(t, ramp(100))
	chunksRead := func(args string) int64 {
		t.Helper()
		_, stats := counted(t, strings.Fields(args)...)
		return stats.ChunksRead
	}
	wantIndex := func(kind string, segments, stale int) {
		t.Helper()
		var info struct {
			Columns []struct {
				Name, Kind string
				Segments   int
				Stale      int `json:"stale_chunks"`
			}
		}
		check(t, json.Unmarshal([]byte(succeed(t, "index", "info", "s.zarr", "--format", "json")), &info))
		if c := info.Columns[0]; c.Name != "v" || c.Kind != kind || c.Segments != segments || c.Stale != stale {
			t.Errorf("the index is %+v, want kind %s, %d segments and %d stale chunks", c, kind, segments, stale)
		}
	}

	if n := chunksRead("index build s.zarr --columns v --kind values --page-size 8 --index other.idx"); n != 10 {
		t.Errorf("the build read %d chunks", n)
	}
	for flags, want := range map[string]int64{"": 10, "--index other.idx": 1, "--index other.idx --no-index": 10} {
		if n := chunksRead("query s.zarr -w v=42 " + flags); n != want {
			t.Errorf("%q: %d chunks read, want %d", flags, n, want)
		}
	}

	if r := call(t, "index", "build", "s.zarr", "--columns", "v", "--page-size", "8"); r.code != cli.ExitOK || !strings.Contains(r.err, "warning: --page-size") {
		t.Errorf("a page size for kind chunks gives %+v", r)
	}
	wantIndex("chunks", 1, 0)
	grown := ramp(110)
	zarrtest.WriteMetadata(t, sink, grown)
	zarrtest.WriteChunk(t, sink, grown, []int64{10})
	wantIndex("chunks", 1, 1)
	if n := chunksRead("index update s.zarr --merge 0"); n != 1 {
		t.Errorf("the update read %d chunks", n)
	}
	wantIndex("chunks", 2, 0)
	succeed(t, "index", "update", "s.zarr")
	wantIndex("chunks", 1, 0)

	for _, kind := range []string{"tiles", "bitmap"} {
		succeed(t, "index", "build", "s.zarr", "--columns", "v", "--kind", kind, "--index", kind)
		succeed(t, "index", "verify", "s.zarr", "--index", kind)
		files, err := filepath.Glob(kind + "/*/*.arrow")
		check(t, errors.Join(err, os.Remove(files[0]), os.Truncate(files[2], 1)))
		if r := call(t, "index", "verify", "s.zarr", "--index", kind); r.code != cli.ExitFailure || !strings.Contains(r.err, "bounds.arrow") || !strings.Contains(r.err, "parts.arrow") {
			t.Errorf("verifying two damaged files gives %+v", r)
		}
		succeed(t, "index", "drop", "s.zarr", "--columns", "v", "--index", kind)
	}

	sink.Set(zarrtest.ChunkKey(grown, []int64{0}), []byte("changed"))
	if trusting, checking := call(t, "query", "s.zarr", "-w", "v=42", "--trust-index"), call(t, "query", "s.zarr", "-w", "v=42"); trusting.code != cli.ExitOK || checking.code != cli.ExitFailure {
		t.Errorf("a spoilt chunk gives exit %d with --trust-index, and %d without", trusting.code, checking.code)
	}
}

func TestSecretsAreSentAndNeverShown(t *testing.T) {
	a := ramp(20)
	zarrtest.Consolidate(t, writeStore(t, a), a)
	files := http.FileServer(http.Dir("."))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.RawQuery != "sig=s3cr3t" || r.Header.Get("X-Key") != "a, s3cr3t":
			w.WriteHeader(http.StatusUnauthorized)
		case strings.HasSuffix(r.URL.Path, "/c/1"):
			w.WriteHeader(http.StatusForbidden)
		default:
			files.ServeHTTP(w, r)
		}
	}))
	defer server.Close()
	url := strings.Replace(server.URL, "//", "//me:s3cr3t@", 1) + "/s.zarr?sig=s3cr3t"
	const header = "--header=X-Key: a, s3cr3t"
	for _, c := range []struct {
		args []string
		code int
	}{
		{[]string{"query", url, header, "--forbidden-is-absent"}, cli.ExitOK},
		{[]string{"info", url, header, "-f", "json"}, cli.ExitOK},
		{[]string{"explain", url, header}, cli.ExitOK},
		{[]string{"query", url, header}, cli.ExitFailure},
		{[]string{"query", url}, cli.ExitFailure},
		{[]string{url}, cli.ExitUsage},
		{[]string{"query", "s.zarr", url}, cli.ExitUsage},
		{[]string{"query", "s.zarr", "--limit=" + url}, cli.ExitUsage},
		{[]string{"query", url, "--header", "Bearer s3cr3t"}, cli.ExitUsage},
		{[]string{"query", url, "--header", "X-Key:", "s3cr3t"}, cli.ExitUsage},
	} {
		if r := call(t, c.args...); r.code != c.code || strings.Contains(r.out+r.err, "s3cr3t") {
			t.Errorf("%q: want exit %d, got %+v", c.args, c.code, r)
		}
	}
}

func TestHelpVersionAndCompletion(t *testing.T) {
	for _, c := range []struct {
		args []string
		want string
	}{
		{[]string{"--version"}, "zarrq version "},
		{[]string{"--help"}, "zarrq info era5.zarr"},
		{[]string{"help", "index", "update"}, "--merge N"},
		{[]string{"completion", "bash"}, "__start_zarrq"},
		{[]string{"help"}, "zarrq info era5.zarr"},
		{[]string{"completion", "--help"}, "powershell"},
		{[]string{"__complete", "query", coads, "--from", "sst", "--format", ""}, "parquet\n"},
		{[]string{"__complete", "query", coads, "--select", "month,l"}, "month,lat\nmonth,lon\n:"},
	} {
		if out := succeed(t, c.args...); !strings.Contains(out, c.want) {
			t.Errorf("%q lacks %q:\n%s", c.args, c.want, out)
		}
	}
}
