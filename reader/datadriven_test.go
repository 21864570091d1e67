package reader_test

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/zarrq/zarrq/filter"
	"github.com/zarrq/zarrq/pageindex"
	"github.com/zarrq/zarrq/reader"
)

var rewrite = flag.Bool("rewrite", false, "rewrite the expected output in testdata/*.txt")

// TestDataDriven runs testdata/*.txt. A case is lines of "key value", then "----", then
// the plan, warnings and rows, or the error. Blank lines part cases, and # starts a comment.
func TestDataDriven(t *testing.T) {
	for _, file := range must(filepath.Glob("testdata/*.txt")) {
		t.Run(filepath.Base(file), func(t *testing.T) {
			cases := strings.Split(strings.TrimSpace(string(must(os.ReadFile(file)))), "\n\n")
			for i, c := range cases {
				input, want, _ := strings.Cut(c, "\n----")
				got := runCase(t, input)
				if cases[i] = input + "\n----\n" + got; !*rewrite && got != strings.TrimSpace(want) {
					t.Errorf("%s\ngot:\n%s\nwant:%s", input, got, want)
				}
			}
			if *rewrite {
				if err := os.WriteFile(file, []byte(strings.Join(cases, "\n\n")+"\n"), 0o644); err != nil {
					t.Fatal(err)
				}
			}
		})
	}
}

func runCase(t *testing.T, input string) string {
	args := map[string]string{}
	for line := range strings.Lines(input) {
		key, value, _ := strings.Cut(strings.TrimSpace(line), " ")
		args[key] = value
	}
	opts := []reader.Option{reader.WithWorkers(1), reader.WithoutIndex()}
	if args["index"] != "" {
		opts[1] = reader.WithIndex(t.TempDir())
	}
	ds := openPath(t, stores+args["store"]+".zarr", opts...)
	if kind, column, ok := strings.Cut(args["index"], " "); ok {
		must(ds.BuildIndex(t.Context(), reader.BuildOptions{Columns: []string{column}, Kind: must(pageindex.ParseKind(kind))}))
	}
	q := query(args["select"], "")
	q.From, q.OrderBy, q.Where = args["from"], args["order"], must(filter.Parse(args["where"]))
	q.Limit, _ = strconv.ParseInt(args["limit"], 10, 64)
	plan, err := ds.Plan(t.Context(), q)
	if errors.Is(err, reader.ErrQuery) {
		return "wrong query: " + err.Error()
	} else if err != nil {
		t.Fatal(err)
	}
	table := collect(t, ds, q)
	out := fmt.Sprintln(plan)
	for _, w := range table.Warnings {
		out += fmt.Sprintf("warning %s: %s\n", w.Code, w)
	}
	if q.Limit == 0 { // with a limit, how far workers run ahead varies
		out += fmt.Sprintf("Read %d chunks, skipped %d\n", table.Stats.ChunksRead, table.Stats.ChunksSkipped)
	}
	return out + table.String()
}
