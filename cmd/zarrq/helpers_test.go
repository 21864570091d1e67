package main

import (
	"context"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/zarrq/zarrq/internal/cli"
	"github.com/zarrq/zarrq/internal/zarrtest"
)

// The checkout and its stores, by paths that survive a change of folder.
var (
	checkout = must(filepath.Abs("../.."))
	stores   = filepath.Join(checkout, "testdata", "zarr")
	coads    = filepath.Join(stores, "coads_climatology.zarr")
)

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

// callWith runs the command in this process, on a console that prepare may change.
func callWith(ctx context.Context, prepare func(*cli.Console), args ...string) result {
	var stdout, stderr strings.Builder
	a := &app{console: newConsole(&stdout, &stderr)}
	if prepare != nil {
		prepare(a.console)
	}
	code := a.run(ctx, args)
	return result{code, stdout.String(), stderr.String()}
}

func onTerminal(c *cli.Console) { c.OutTerminal = true }

func call(t *testing.T, args ...string) result { return callWith(t.Context(), nil, args...) }

// succeed returns the output of a call that must succeed.
func succeed(t *testing.T, args ...string) string {
	t.Helper()
	r := call(t, args...)
	if r.code != cli.ExitOK {
		t.Fatalf("%q: exit %d: %s", args, r.code, r.err)
	}
	return r.out
}

// counted is succeed that also returns the --stats.
func counted(t *testing.T, args ...string) (out string, stats cli.StatsReport) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "stats.json")
	out = succeed(t, append(args, "--stats", path)...)
	check(t, json.Unmarshal(must(os.ReadFile(path)), &stats))
	return out, stats
}

// writeStore makes s.zarr in a new current folder.
func writeStore(t *testing.T, arrays ...zarrtest.Array) zarrtest.Sink {
	t.Helper()
	t.Chdir(t.TempDir())
	sink := zarrtest.Dir(t, "s.zarr")
	zarrtest.Write(t, sink, arrays...)
	return sink
}

// ramp is the array v along x, which holds 0 to n-1 in chunks of 10.
func ramp(n int) zarrtest.Array {
	values := make([]int32, n)
	for i := range values {
		values[i] = int32(i)
	}
	return zarrtest.Array{Name: "v", Dims: []string{"x"}, Chunks: []int64{10}, Values: values}
}

// endless has more rows than a test could wait for.
var endless = zarrtest.Array{Name: "v", Dims: []string{"x"}, Shape: []int64{1e12}, Chunks: []int64{1e4}, Type: "float32"}

// files lists the current folder.
func files() string {
	var names []string
	for _, entry := range must(os.ReadDir(".")) {
		names = append(names, entry.Name())
	}
	return strings.Join(names, " ")
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

func toWriter(w io.Writer) func(*cli.Console) { return func(c *cli.Console) { c.Stdout = w } }
