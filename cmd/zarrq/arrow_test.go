package main

import (
	"context"
	"os"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/zarrq/zarrq/internal/cli"
	"github.com/zarrq/zarrq/internal/zarrtest"
)

// countRows returns the rows of an Arrow stream, and the error that ends it.
func countRows(text string) (rows int64, err error) {
	r, err := ipc.NewReader(strings.NewReader(text))
	if err != nil {
		return 0, err
	}
	defer r.Release()
	for r.Next() {
		rows += r.RecordBatch().NumRows()
	}
	return rows, r.Err()
}

func TestAFailedStreamDoesNotReadAsWhole(t *testing.T) {
	for _, chunk := range []int64{10, 20_000} {
		array := ramp(int(20 * chunk))
		array.Chunks = []int64{chunk}
		writeStore(t, array)
		args := []string{"query", "s.zarr", "--select", "v", "--format", "arrow"}
		if rows, err := countRows(succeed(t, args...)); err != nil || rows != 20*chunk {
			t.Fatalf("a whole stream has %d rows: %v", rows, err)
		}
		check(t, os.WriteFile("s.zarr/v/c/19", []byte("cut"), 0o600))
		r := call(t, args...)
		if rows, err := countRows(r.out); r.code != cli.ExitFailure || err == nil {
			t.Errorf("exit %d, and %d rows read with no error", r.code, rows)
		}
	}
}

func TestAnInterruptedStreamDoesNotReadAsWhole(t *testing.T) {
	writeStore(t, endless)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var out []byte
	callWith(ctx, toWriter(writerFunc(func(p []byte) (int, error) {
		if out = append(out, p...); len(out) > 1<<20 {
			cancel()
		}
		return len(p), nil
	})), "query", "s.zarr", "--select", "v", "--format", "arrow")
	if rows, err := countRows(string(out)); err == nil || rows == 0 {
		t.Errorf("%d rows, and the error %v", rows, err)
	}
}

func TestFeatherIsTheFileFormat(t *testing.T) {
	writeStore(t, ramp(200), zarrtest.Array{Name: "x", Dims: []string{"x"}, Values: ramp(200).Values})
	for flag, want := range map[string]int64{"--raw": 200, "--dictionary": 200, "--limit=0": 0} {
		succeed(t, "query", "s.zarr", flag, "--output", "o.feather")
		file := must(ipc.NewFileReader(strings.NewReader(string(must(os.ReadFile("o.feather"))))))
		var rows int64
		for i := range file.NumRecords() {
			rows += must(file.RecordBatch(i)).NumRows()
		}
		check(t, file.Close())
		if rows != want {
			t.Errorf("%s: %d rows, want %d", flag, rows, want)
		}
	}
}
