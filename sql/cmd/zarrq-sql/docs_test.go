package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"github.com/zarrq/zarrq/filter"
	"github.com/zarrq/zarrq/reader"
)

func manual() string {
	return strings.ReplaceAll(string(must(os.ReadFile(filepath.Join(checkout, "docs", "sql.md")))), "\r\n", "\n")
}

// TestManualExamples runs each sql block on the test stores. It must print the text block that follows.
func TestManualExamples(t *testing.T) {
	t.Chdir(t.TempDir())
	check(t, os.CopyFS(".", os.DirFS(filepath.Join(checkout, "testdata", "zarr"))))
	for _, save := range regexp.MustCompile(`\$ zarrq query (\S+) --where "(.*)" --output (\S+)`).FindAllStringSubmatch(manual(), -1) {
		ds := must(reader.Open(t.Context(), save[1]))
		must(ds.Save(t.Context(), reader.Query{Where: must(filter.Parse(save[2]))}, save[3], reader.SaveOptions{}))
		check(t, ds.Close())
	}
	examples := regexp.MustCompile("```sql\n([^`]*)```\n\n```text\n([^`]*)```").FindAllStringSubmatch(manual(), -1)
	if blocks := strings.Count(manual(), "```sql"); blocks == 0 || blocks != len(examples) {
		t.Errorf("%d of %d examples have their output", len(examples), blocks)
	}
	for _, example := range examples {
		if r := call(t, example[1]); r != (result{out: example[2]}) {
			t.Errorf("%sgives exit %d and\n%s%s", example[1], r.code, r.err, r.out)
		}
	}
}

func TestManualNamesEveryFlagAndArgument(t *testing.T) {
	names := strings.Fields(call(t, "SELECT unnest(parameters) FROM duckdb_functions() WHERE function_name = 'read_zarr'", "-f", "csv").out)[1:]
	for _, typed := range argumentOf {
		if name, _, ok := strings.Cut(typed, " :="); ok && !strings.Contains(" "+strings.Join(names, " ")+" ", " "+name+" ") {
			t.Errorf("a message may name %s, which is not among %v", name, names)
		}
	}
	new(app).command().Flags().VisitAll(func(f *pflag.Flag) { names = append(names, "--"+f.Name) })
	for _, name := range names {
		if !regexp.MustCompile("(?m)^\\| [^|]*`" + name + "[` ]").MatchString(manual()) {
			t.Errorf("no table has a row for %s", name)
		}
	}
}
