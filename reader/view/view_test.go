package view_test

import (
	"encoding/xml"
	"errors"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/zarrq/zarrq/filter"
	"github.com/zarrq/zarrq/internal/memstore"
	"github.com/zarrq/zarrq/internal/zarrtest"
	"github.com/zarrq/zarrq/reader"
	"github.com/zarrq/zarrq/reader/view"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// column takes attributes as pairs of name and value.
func column(name string, values any, attrs ...string) *reader.Column {
	c := &reader.Column{Name: name, Values: values, Attrs: map[string]string{}}
	for i := 0; i < len(attrs); i += 2 {
		c.Attrs[attrs[i]] = attrs[i+1]
	}
	return c
}

func table(columns ...*reader.Column) *reader.Table { return &reader.Table{Columns: columns} }

func count(n int) []int64 {
	values := make([]int64, n)
	for i := range values {
		values[i] = int64(i)
	}
	return values
}

// parse returns the names of the elements in well-formed HTML, and its text.
func parse(t *testing.T, html string) (elements map[string]int, text string) {
	t.Helper()
	elements = map[string]int{}
	for d := xml.NewDecoder(strings.NewReader(strings.ReplaceAll(html, "<details open>", "<details>"))); ; {
		token, err := d.Token()
		if errors.Is(err, io.EOF) {
			return elements, text
		} else if err != nil {
			t.Fatalf("%v in\n%s", err, html)
		}
		switch token := token.(type) {
		case xml.StartElement:
			elements[token.Name.Local]++
		case xml.CharData:
			text += string(token)
		}
	}
}

func TestStoredTextIsEscaped(t *testing.T) {
	const evil = "<script>%s&</script>"
	store := memstore.New()
	zarrtest.Write(t, store, zarrtest.Array{Name: "s", Dims: []string{evil}, Values: []string{evil, "\x1b"}, Attrs: map[string]any{"units": evil}})
	ds := must(reader.OpenStore(t.Context(), store))
	defer ds.Close()
	rows := must(ds.Collect(t.Context(), reader.Query{}))
	rows.Warnings = []reader.Warning{{Message: evil}}
	for name, v := range map[string]*view.View{
		"dataset": must(view.Dataset(t.Context(), ds)),
		"plan":    view.Plan(must(ds.Plan(t.Context(), reader.Query{Where: filter.Eq("s", evil)}))),
		"table":   view.Table(rows),
		"grid":    view.Grid(must(ds.Grid(t.Context(), "s", filter.Expr{}))),
	} {
		if elements, text := parse(t, v.HTML()); elements["script"] > 0 || !strings.Contains(text, evil) {
			t.Errorf("%s: %s", name, v.HTML())
		}
		bundle := v.SimpleRender()
		if text := v.String(); !strings.Contains(text, evil) || strings.Contains(text, "\x1b") || bundle["text/plain"] != text || bundle["text/html"] != v.HTML() {
			t.Errorf("%s: %q", name, bundle)
		}
	}
}

func TestLongResultsAreCut(t *testing.T) {
	texts := make([]string, 10_000)
	texts[0] = strings.Repeat("x", 1e5)
	long := table(column("text", texts))
	for range 99 {
		long.Columns = append(long.Columns, column("n", count(len(texts))))
	}
	v := view.Table(long)
	elements, text := parse(t, v.HTML())
	if elements["tr"] != 12 || len(v.HTML()) > 10_000 || len(v.String()) > 10_000 || !strings.Contains(text, "9999") || !strings.Contains(text, "10000 rows, the first 30 of 100 columns") {
		t.Errorf("%d rows in %d bytes:\n%.2000s", elements["tr"], len(v.HTML()), v)
	}
	if got := view.Table(table()).String(); got != "0 rows" {
		t.Errorf("an empty table shows as %q", got)
	}
}

func TestGridShowsItsCorners(t *testing.T) {
	grid := &reader.Grid{
		Column: *column("v", count(2*2*20), "units", "K"), Shape: []int{2, 2, 20},
		Axes: []*reader.Column{column("z", []int8{5, 6}), column("y", []string{"a", "b"}), column("x", count(20))},
	}
	grid.Missing = make([]bool, grid.Len())
	grid.Missing[21] = true
	const want = `v [K] (z: 2, y: 2, x: 20), z = 5
y \ x   0     1   2   3  …  16  17  18  19
    a   0     1   2   3  …  16  17  18  19
    b  20  null  22  23  …  36  37  38  39
80 cells`
	if got := view.Grid(grid).String(); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestGridShowsAFloat32WithItsOwnDigits(t *testing.T) {
	values := []float64{float64(float32(28.21659)), 1.0 / 3}
	got := view.Grid(&reader.Grid{Column: *column("v", values), Axes: []*reader.Column{column("x", count(2))}}).String()
	if !strings.Contains(got, " 28.21659\n") || !strings.Contains(got, " 0.3333333333333333\n") {
		t.Errorf("got\n%s", got)
	}
}

func TestGridWithFewerCellsThanItsAxes(t *testing.T) {
	axes := []*reader.Column{column("t", []time.Time{}), column("y", count(2)), column("x", count(2))}
	if got := view.Grid(&reader.Grid{Column: *column("v", []float64{7}), Axes: axes}).String(); !strings.Contains(got, "1 cell") {
		t.Errorf("got\n%s", got)
	}
}
