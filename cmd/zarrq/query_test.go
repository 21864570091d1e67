package main

import (
	"errors"
	"image/png"
	"io"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"

	"github.com/zarrq/zarrq/internal/cli"
	"github.com/zarrq/zarrq/internal/zarrtest"
)

func readStream(t *testing.T, data string) arrow.Table {
	t.Helper()
	stream := must(ipc.NewReader(strings.NewReader(data)))
	var batches []arrow.RecordBatch
	for stream.Next() {
		stream.RecordBatch().Retain()
		batches = append(batches, stream.RecordBatch())
	}
	check(t, stream.Err())
	return array.NewTableFromRecords(stream.Schema(), batches)
}

func TestFormatsHoldTheSameRows(t *testing.T) {
	x := []string{"time"}
	writeStore(t,
		zarrtest.Array{Name: "time", Dims: x, Values: []int32{0, 6, 36}, Attrs: map[string]any{"units": "hours since 2020-01-01"}},
		zarrtest.Array{Name: "t", Dims: x, Chunks: []int64{2}, Values: []float32{0.1, float32(math.NaN()), 1e-30}},
		zarrtest.Array{Name: "s", Dims: x, Values: []string{"=1+1", "a,b", ""}})
	const csv = "time,s,t\n2020-01-01T00:00:00,'=1+1,0.1\n2020-01-01T06:00:00,\"a,b\",\n2020-01-02T12:00:00,\"\",1e-30\n"
	for flags, want := range map[string]string{
		"-f csv":                csv,
		"-f csv --dictionary":   csv,
		"-f csv --csv-verbatim": strings.Replace(csv, "'", "", 1),
		"-f csv --raw -s t":     "t\n0.1\nNaN\n1e-30\n",
		"-f jsonl -s t":         "{\"t\":0.1}\n{\"t\":null}\n{\"t\":1e-30}\n",
		"-s s -s t -n 1":        "s       t\n----  ---\n=1+1  0.1\n",
	} {
		if got := succeed(t, append([]string{"query", "s.zarr"}, strings.Fields(flags)...)...); got != want {
			t.Errorf("%s: got %q, want %q", flags, got, want)
		}
	}

	stream := readStream(t, succeed(t, "query", "s.zarr", "--format", "arrow"))
	succeed(t, "query", "s.zarr", "--output", "out.PARQUET")
	file := must(pqarrow.ReadTable(t.Context(), strings.NewReader(string(must(os.ReadFile("out.PARQUET")))), nil, pqarrow.ArrowReadProperties{}, memory.DefaultAllocator))
	for i := range 3 {
		if stream.NumRows() != 3 || !array.ChunkedEqual(stream.Column(i).Data(), file.Column(i).Data()) {
			t.Errorf("Arrow holds %v, and Parquet %v", stream.Column(i).Data().Chunks(), file.Column(i).Data().Chunks())
		}
	}
	if got := readStream(t, succeed(t, "query", "s.zarr", "-f", "arrow", "--dictionary")).Schema().Field(0).Type; got.ID() != arrow.DICTIONARY {
		t.Errorf("with --dictionary, time is %s", got)
	}
	if succeed(t, "query", "s.zarr", "-o", "out.csv"); string(must(os.ReadFile("out.csv"))) != csv {
		t.Error("out.csv is not the CSV")
	}
}

func TestTableShowsTheFirstRows(t *testing.T) {
	writeStore(t, ramp(1000))
	const heading = 2
	for _, c := range []struct {
		flags []string
		rows  int
		note  string
	}{
		{nil, cli.PreviewRows, "there are more"},
		{[]string{"--partition", "1/2"}, cli.PreviewRows, "there are more"},
		{[]string{"-s", "x,sum(v)", "--order-by", "x desc"}, cli.PreviewRows, "there are more"},
		{[]string{"-w", "x < 20"}, 20, ""},
		{[]string{"-w", "x < 30", "-w", "v >= 25"}, 5, ""},
		{[]string{"-w", "v < 0"}, 0, "no rows"},
		{[]string{"--limit", "500"}, 500, ""},
		{[]string{"--output", "-"}, 1000, ""},
	} {
		out, stats := counted(t, append([]string{"query", "s.zarr"}, c.flags...)...)
		lines := strings.Split(out, "\n")
		if note := strings.Join(lines[heading+c.rows:], ""); stats.Rows != int64(c.rows) || !strings.Contains(note, c.note) || (note == "") != (c.note == "") {
			t.Errorf("%q: %d rows and then %q, want %d and %q", c.flags, stats.Rows, note, c.rows, c.note)
		}
	}

	writeStore(t, endless)
	if _, stats := counted(t, "query", "s.zarr"); stats.ChunksRead > 10 {
		t.Errorf("the first rows take %d chunks", stats.ChunksRead)
	}
}

func TestLimitZeroGivesOnlyTheColumns(t *testing.T) {
	writeStore(t, ramp(30))
	if out, stats := counted(t, "query", "s.zarr", "-n", "0", "-f", "csv", "--order-by", "v"); out != "x,v\n" || stats.ChunksRead != 0 {
		t.Errorf("got %q from %d chunks", out, stats.ChunksRead)
	}
	if table := readStream(t, succeed(t, "query", "s.zarr", "-n", "0", "-f", "arrow")); table.NumRows() != 0 || table.NumCols() != 2 {
		t.Errorf("got %d rows of %d columns", table.NumRows(), table.NumCols())
	}
}

func TestStats(t *testing.T) {
	writeStore(t, ramp(100))
	_, s := counted(t, "query", "s.zarr", "-w", "x BETWEEN 15 AND 24", "-f", "csv")
	if s.Rows != 10 || s.ChunksRead != 2 || s.ChunksSkipped != 8 || s.BytesRead <= 80 || s.Requests <= 2 || s.ElapsedMS <= 0 {
		t.Errorf("stats: %+v", s)
	}
	if out, s := counted(t, "explain", "s.zarr", "-w", "x > 3", "-o", "rows.parquet"); !strings.Contains(strings.ToLower(out), "exact") || s.ChunksRead != 0 || files() != "s.zarr" {
		t.Errorf("explain read %d chunks, left %s, and says\n%s", s.ChunksRead, files(), out)
	}
}

func TestPicture(t *testing.T) {
	out, stats := counted(t, "query", coads, "-s", "lat,lon,sst", "-w", "month = 7", "-f", "png")
	if size := must(png.DecodeConfig(strings.NewReader(out))); size.Width <= size.Height || stats.Rows != 90*180 {
		t.Errorf("%d rows make %d by %d pixels", stats.Rows, size.Width, size.Height)
	}
}

func TestAFailureLeavesOldFilesAlone(t *testing.T) {
	a := ramp(1000)
	writeStore(t, a).Set(zarrtest.ChunkKey(a, []int64{99}), []byte("cut"))
	for _, name := range []string{"out.csv", "out.parquet", "out.arrow", "out.png"} {
		check(t, os.WriteFile(name, []byte("old"), 0o600))
		r := call(t, "query", "s.zarr", "-o", name, "--stats", "stats.json")
		if r.code != cli.ExitFailure || string(must(os.ReadFile(name))) != "old" || files() != name+" s.zarr" {
			t.Errorf("%s: exit %d leaves %s", name, r.code, files())
		}
		check(t, os.Remove(name))
	}
}

func TestAResultMayLieInTheStore(t *testing.T) {
	writeStore(t, ramp(3))
	for range 2 {
		succeed(t, "query", "s.zarr", "-s", "count(v) AS n", "-o", "s.zarr/n.csv")
	}
	if got := string(must(os.ReadFile("s.zarr/n.csv"))); got != "n\n3\n" {
		t.Errorf("got %q", got)
	}
}

func TestAFailedWriteIsAFailure(t *testing.T) {
	full := writerFunc(func([]byte) (int, error) { return 0, errors.New("disk full") })
	for _, args := range [][]string{
		{"info"}, {"explain"}, {"query"}, {"query", "-f", "csv"}, {"query", "-f", "arrow"}, {"query", "-f", "parquet"},
		{"query", "-f", "png", "-s", "month,mean(sst)"},
	} {
		if r := callWith(t.Context(), toWriter(full), append(args, coads)...); r.code != cli.ExitFailure || r.err != "zarrq: disk full\n" {
			t.Errorf("%q: exit %d: %s", args, r.code, r.err)
		}
	}
}

func TestWarningsComeOnce(t *testing.T) {
	a := ramp(30)
	a.Format, a.Fill = 2, 0
	writeStore(t, a)
	for _, args := range [][]string{{"query"}, {"query", "-f", "png"}, {"explain"}} {
		r := callWith(t.Context(), toWriter(io.Discard), append(args, "s.zarr", "-w", "x < 5 OR x BETWEEN 9 AND 7")...)
		lines := strings.Split(strings.TrimSpace(r.err), "\n")
		if len(lines) != 2 || lines[0] == lines[1] || slices.ContainsFunc(lines, func(l string) bool { return !strings.HasPrefix(l, "warning: ") }) {
			t.Errorf("%q: want two warnings, got\n%s", args, r.err)
		}
	}
}

func TestStoredTextCannotSteerATerminal(t *testing.T) {
	const evil = "\x1b[2J\u009b"
	writeStore(t, zarrtest.Array{Name: "s", Dims: []string{"x" + evil}, Values: []string{evil}, Attrs: map[string]any{"units": evil}})
	for _, args := range [][]string{
		{"query"}, {"query", "-f", "csv"}, {"query", "-f", "jsonl"}, {"query", "-s", "nothing"}, {"explain"}, {"info"}, {"info", "-f", "json"},
	} {
		r := callWith(t.Context(), onTerminal, append(args, "s.zarr")...)
		if all := r.out + r.err; all == "" || strings.ContainsAny(all, "\x1b\u009b") {
			t.Errorf("%q shows %q", args, all)
		}
	}
	if out := succeed(t, "query", "s.zarr", "-s", "s", "-f", "csv"); out != "s\n"+evil+"\n" {
		t.Errorf("CSV in a file holds %q", out)
	}
	if r := callWith(t.Context(), onTerminal, "query", "s.zarr", "-f", "arrow"); r.code != cli.ExitUsage || r.out != "" {
		t.Errorf("Arrow on a terminal: exit %d, %d bytes", r.code, len(r.out))
	}
}

func TestQuotedNamesInListsStayWhole(t *testing.T) {
	var arrays []zarrtest.Array
	for _, name := range []string{"t", "t ", "a,b", "sea-ice"} {
		arrays = append(arrays, zarrtest.Array{Name: name, Shape: []int64{2}, Values: []int32{1, 2}})
	}
	writeStore(t, arrays...)
	succeed(t, "index", "build", "s.zarr", "--columns", `"t ", "a,b", sea-ice`)
	info := succeed(t, "index", "info", "s.zarr", "--format", "json")
	for name, want := range map[string]bool{"t": false, "t ": true, "a,b": true, "sea-ice": true} {
		if strings.Contains(info, `"name": "`+name+`"`) != want {
			t.Errorf("%q is indexed: %t, in %s", name, !want, info)
		}
	}
	if got := succeed(t, "query", "s.zarr", "--dims", `"x "`, "--select", `"x "`, "--format", "csv"); got != "x \n0\n1\n" {
		t.Errorf("--dims gives %q", got)
	}
}
