package main

import (
	"os"
	"strings"
	"testing"
	"testing/fstest"
)

// checkout writes a module in which package b uses the type a.Row, and a may use the package internal/impl.
func checkout(t *testing.T, a, impl string) string {
	dir := t.TempDir()
	if strings.Contains(a, "impl.") {
		a = `import "example.com/m/internal/impl"; ` + a
	}
	if err := os.CopyFS(dir, fstest.MapFS{
		"go.mod":                {Data: []byte("module example.com/m\ngo 1.26")},
		"a/a.go":                {Data: []byte("package a; " + a)},
		"b/b.go":                {Data: []byte(`package b; import "example.com/m/a"; func Print(a.Row) {}`)},
		"internal/impl/impl.go": {Data: []byte("package impl; " + impl)},
	}); err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestCompare(t *testing.T) {
	const (
		alias  = "type Row = impl.Record"
		fields = "type Record struct{ N int }"
		record = fields + "; func (Record) Len() int { return 0 }"
	)
	row := strings.ReplaceAll(record, "Record", "Row")
	for name, c := range map[string]struct{ oldA, oldImpl, newA, newImpl, want string }{
		"addition":                {row, "", row + "; func New() {}", "", ""},
		"removal":                 {row + "; func New() {}", "", row, "", "New: removed"},
		"move":                    {row, "", alias, record, ""},
		"move that loses a field": {row, "", alias, strings.Replace(record, "N int", "M int", 1), "Row.N: removed"},
		"move, not comparable":    {row, "", alias, strings.Replace(record, "N int", "N int; s []int", 1), "comparable"},
		"change behind an alias":  {alias, record, alias, fields, "Len: removed"},
		"rename behind an alias":  {alias, record, "type Row = impl.Row", row, ""},
	} {
		breaks, err := compare("example.com/m", checkout(t, c.oldA, c.oldImpl), checkout(t, c.newA, c.newImpl))
		if got := strings.Join(breaks, "\n"); err != nil || !strings.Contains(got, c.want) || (got == "") != (c.want == "") {
			t.Errorf("%s: got %q, %v; want %q", name, got, err, c.want)
		}
	}
}
