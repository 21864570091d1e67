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
	"github.com/zarrq/zarrq/reader"
)

var longComment = strings.Repeat("a long comment ", 20) + "ends"

func writeTree(t *testing.T) {
	x := []string{"x"}
	writeStore(t, ramp(30),
		zarrtest.Array{Name: "time", Dims: []string{"time"}, Values: []int32{0, 1}, Attrs: map[string]any{"units": "days since 2000-01-01", "calendar": "noleap"}},
		zarrtest.Array{Name: "label", Dims: []string{"time"}, Values: []string{"a", "b"}},
		zarrtest.Array{Name: "both", Dims: []string{"time", "x"}, Shape: []int64{2, 30}, Type: "int8", Attrs: map[string]any{"comment": longComment}},
		zarrtest.Array{Name: "other", Dims: []string{"z"}, Values: []int8{1}},
		zarrtest.Array{Name: "ocean/deep/temp", Dims: x, Values: []float32{1, 2}, Attrs: map[string]any{"units": "K\x1b[31m"}},
		zarrtest.Array{Name: "ocean/names", Dims: x, Values: []string{"a", "b"}})
}

// squeezed has one space between words, and | between lines.
func squeezed(text string) string {
	return strings.Join(strings.Fields(strings.ReplaceAll(strings.TrimSpace(text), "\n", " | ")), " ")
}

func TestInfo(t *testing.T) {
	writeTree(t)
	server := httptest.NewServer(http.FileServer(http.Dir("."))) // which cannot be listed
	defer server.Close()
	for args, wants := range map[string][]string{
		"s.zarr":                         {"189 B and text)", "noleap calendar", "label (time) utf8 size unknown"},
		"s.zarr --group ocean":           {"Zarr v3, size unknown)"},
		"s.zarr -f json":                 {`"calendar": "noleap"`},
		"s.zarr BOTH":                    {"both (time: 2, x: 30) |", "comment " + longComment},
		"s.zarr time":                    {"calendar noleap", "units days since 2000-01-01"},
		"s.zarr ocean/deep/temp":         {`units K\u001b[31m`},
		"s.zarr --group ocean deep/temp": {"temp (x: 2)"},
		"s.zarr ocean/":                  {"Groups | deep"},
		server.URL + "/s.zarr both":      {longComment},
		"s.zarr --tree":                  {"/ | both (time: 2, x: 30) int8 60 B |", "| ocean/ | names (x: 2) utf8 size unknown | ocean/deep/ | temp (x: 2) float32 8 B"},
	} {
		got := squeezed(succeed(t, strings.Fields("info "+args)...))
		for _, want := range wants {
			if !strings.Contains(got, want) || strings.Contains(got, " 0 B") {
				t.Errorf("%s: want %q in %s", args, want, got)
			}
		}
	}
	var tree reader.GroupInfo
	check(t, json.Unmarshal([]byte(succeed(t, "info", "s.zarr", "--tree", "--group", "ocean", "-f", "json")), &tree))
	if deep := tree.Groups[0]; tree.Path != "ocean" || deep.Path != "ocean/deep" || deep.Arrays[0].Name != "temp" {
		t.Errorf("got %+v", tree)
	}
}

func TestATreeThatLinksToItselfEnds(t *testing.T) {
	writeStore(t, ramp(3))
	if err := os.Symlink(".", filepath.Join("s.zarr", "again")); err != nil {
		t.Skip(err)
	}
	if r := call(t, "info", "s.zarr", "--tree"); r.code != cli.ExitFailure || !strings.Contains(r.err, "32 levels") {
		t.Errorf("got %+v", r)
	}
}

func TestMistakesGetAdvice(t *testing.T) {
	writeTree(t)
	for _, c := range []struct{ args, says, never string }{
		{"query s.zarr --wehre x", "did you mean --where?", ""},
		{"query s.zarr --no-header", "unknown flag", "did you mean"},
		{"query s.zarr --consolidated", "unknown flag", "did you mean"},
		{"query s.zarr --order_by x", "did you mean --order-by?", ""},
		{"index build s.zarr --colums v", "did you mean --columns?", ""},
		{"query s.zarr --group-by x", "beside an aggregate", "did you mean"},
		{"explain s.zarr --groupby=x", "beside an aggregate", ""},
		{"query s.zarr --columns v", "--select takes", ""},
		{"info s.zarr --where x", `a flag of "zarrq explain" and "zarrq query"`, ""},
		{"info s.zarr --sort x", "unknown flag", "--order-by"},
		{"query s.zarr -where x>1", "two hyphens: --where", ""},
		{"query s.zarr -limit 1", "two hyphens: --limit", ""},
		{"query s.zarr --zzzzzz", "unknown flag", "did you mean"},
		{`query s.zarr -s "x, sum(v) GROUP BY x"`, "beside an aggregate", ""},
		{`query s.zarr -s "count(*) OVER (ORDER BY x)"`, "zarrq sql has window functions", ""},
		{`query s.zarr -s "sum(v) FILTER (WHERE x > 1)"`, "CASE WHEN", ""},
		{"query s.zarr -s v --with o=s.zarr --on o.x=", "on, at character 5", "filter"},
		{"query s.zarr -s o.v --with o=s.zarr --on o.x=y -w v>1", "on, at character 5", "filter"},
		{"query s.zarr -s sum(v) --having sum(y)>1", "having, at character 5", "filter"},
		{"query s.zarr -s sum(v) --having sum(v)>1 -w y>1", "filter, at character 1", "having"},
		{"query s.zarr -s v-temp --with o=#ocean/deep", "did you mean o.temp?", ""},
		{"query s.zarr v", "columns go after --select", ""},
		{"query s.zarr -s v x", "needs quotes", "--select"},
		{`query "SELECT * FROM s"`, "zarrq sql", ""},
		{"plot s.zarr", "NAME.png", "log"},
		{"query s.zarr --csv", "--format csv", "verbatim"},
		{"query s.zarr -s v --group both", "groups no rows", ""},
		{"query s.zarr -s log(v)", "ln(x)", ""},
		{"query s.zarr -s v::int", "no casts", ""},
		{"query s.zarr -s count(1)", "count(*)", ""},
		{"query s.zarr -s *,v", "only alone", ""},
		{`query s.zarr -s "distinct v"`, "each key comes once", ""},
		{"query s.zarr -s time.dt.year", "did you mean year(time)?", ""},
		{`query s.zarr -s "v+1 AS c" -w c>3`, "repeat its expression", ""},
		{`query s.zarr -s "mean(bothh) AS bothh"`, "did you mean both?", "repeat"},
		{"query s.zarr -s v --order-by 'v'", "double quotes", ""},
		{"query s.zarr -s mean(v,'x')", "is a weight", ""},
		{"query s.zarr -s v -f csv -o s.zarr/v/c/0", "a part of a store", ""},
		{"query s.zarr -s v --stats s.zarr/v/zarr.json", "a part of a store", ""},
		{"query s.zarr/v --with o=s.zarr --stats s.zarr/zarr.json", "a part of a store", ""},
		{"query s.zarr -s lag(v)", "shift(", ""},
		{"query s.zarr -s v -w v>mean(v)", "--having", ""},
		{"query s.zarr -s v-mean(v)", "store the groups with --output NAME.zarr", ""},
		{"query s.zarr -s v -o v.nc", ".zarr", ""},
		{"info s.zarr bothh", "did you mean both", ""},
		{"info s.zarr x", "a dimension with no array", ""},
		{"info s.zarr v --tree", "no NAME", ""},
		{"info s.zarr --header Authorization:Bearer secret", "needs quotes", "secret"},

		{"query s.zarr -s v,label", "with --from", ""},
		{"query s.zarr -s v,label --from v", `take the rows from "both"`, "--from"},
		{"query s.zarr -s time --from v", `take the rows from "both"`, "--from"},
		{"query s.zarr -s other --from v", "no array has all", "--from"},
		{"query s.zarr -s nosuch", "--group opens", ""},
		{"query s.zarr -s nosuch --group ocean", "ocean/deep", "--group"},
		{"query s.zarr -s v -w v>1 --having v>2", "filter of rows", "--where"},
		{"query s.zarr -s v --chunks x=1 -o v.csv", ".zarr", "--output"},
		{"index build s.zarr --columns v --index https://127.0.0.1/i", "another value of --index", ""},
	} {
		r := call(t, words(c.args)...)
		if r.code != cli.ExitUsage || !strings.Contains(r.err, c.says) || c.never != "" && strings.Contains(r.err, c.never) {
			t.Errorf("%s: want %q and not %q, got %+v", c.args, c.says, c.never, r)
		}
	}
}

func TestAFlagThatWasGivenIsNotAdvised(t *testing.T) {
	flags := new(app).rootCommand().PersistentFlags()
	check(t, flags.Parse([]string{"--anonymous", "--memory=1M", "--raw=false"}))
	for message, want := range map[string]string{
		"no credentials; if it is public, use cloud.WithAnonymous: none found": "no credentials: none found",
		"denied; try WithAnonymous":             "denied",
		"too much: raise it with WithMemory":    "too much: raise it with another value of --memory",
		"too long; WithRaw reads it":            "too long; --raw reads it",
		`"a; b" is refused under WithAnonymous`: `"a; b" is refused under --anonymous`,
	} {
		var said strings.Builder
		console := newConsole(nil, &said)
		console.NoteFlags(flags)
		if console.Fail(errors.New(message)); said.String() != "zarrq: "+want+"\n" {
			t.Errorf("%s\n got %swant %s", message, &said, want)
		}
	}
}
