package main

import (
	"os"
	"strings"
	"testing"

	"github.com/zarrq/zarrq/internal/cli"
)

func TestSavingAsZarr(t *testing.T) {
	writeStore(t, ramp(25))
	out, stats := counted(t, "query", "s.zarr", "-w", "x >= 10", "-o", "out.ZARR/", "--chunks", ` "x" = 4,`)
	if out != "" || stats.Rows != 15 || stats.ChunksRead != 2 || stats.ChunksSkipped != 1 || len(must(os.ReadDir("out.ZARR/v/c"))) != 4 {
		t.Errorf("got %q and %+v", out, stats)
	}
	succeed(t, "query", "s.zarr", "-s", "x % 2 AS odd, sum(v) AS s", "-f", "zarr", "-o", "out.ZARR", "--overwrite")
	for naming, flags := range map[string]string{
		"--overwrite replaces": "-o out.ZARR",
		"what the query reads": "-o s.zarr --overwrite",
		"name it with":         "-f zarr",
		"--limit":              "-o new.zarr --limit 0",
		"--order-by":           "-o new.zarr --order-by v",
		"--partition":          "-o new.zarr --partition 0/2",
		"--chunks names":       "-o new.zarr --chunks y=1",
		"DIM=N":                "-o new.zarr --chunks x=0",
		"named twice":          "-o new.zarr --chunks x=1 --chunks x=2",
		"ends in .zarr":        "-o new.csv --chunks x=1",
		"--stats":              "-o out.ZARR --overwrite --stats out.ZARR/stats.json",
		"new prefix":           "-o s3://bucket/new.zarr --overwrite",
	} {
		if r := call(t, append([]string{"query", "s.zarr"}, strings.Fields(flags)...)...); r.code != cli.ExitUsage || !strings.Contains(r.err, naming) {
			t.Errorf("%s: exit %d: %s", flags, r.code, r.err)
		}
	}
	if got := succeed(t, "query", "out.ZARR", "-f", "csv"); got != "odd,s\n0,156\n1,144\n" || files() != "out.ZARR s.zarr" {
		t.Errorf("got %q, and the files %s", got, files())
	}
}
