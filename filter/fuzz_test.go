package filter_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/zarrq/zarrq/filter"
)

func fuzzTable() testTable {
	var table testTable
	for _, c := range [][3]string{
		{"a", "int16, scale=-0.01, offset=5", "-32768 0 7 null 32767"},
		{"b", "bool", "true false null true false"},
		{"d", "duration[s], dimension", "-1h 0s 1s 6h 48h"},
		{"f", "float32", "-Inf -0 0.1 NaN 3e38"},
		{"i", "int64, dimension", "9223372036854775807 1 1 0 -9223372036854775808"},
		{"lon", "float32, dimension, units=degrees_east", "0 0.1 90 270 359.9"},
		{"s", "string, dimension", `"" ab é null a%`},
		{"t", "time[ns], dimension, calendar=noleap", "1680-01-01 1969-12-31T23 2020-01-31 2020-01-31T12 2262-01-01"},
		{"u", "uint64", "0 1 null 9007199254740993 18446744073709551615"},
		{"x", "float64, dimension", "0.30000000000000004 -1e308 NaN Inf 1e308"},
	} {
		table = append(table, newColumn(c[0], c[1], strings.Fields(c[2])))
	}
	return table
}

// FuzzFilter takes text through Parse, String and Bind, and asks each term all three ways.
func FuzzFilter(f *testing.F) {
	for _, path := range must(filepath.Glob("testdata/*.txt")) {
		for line := range strings.Lines(string(must(os.ReadFile(path)))) {
			if text, _, ok := strings.Cut(line, " -> "); ok {
				f.Add(strings.TrimSpace(text))
			}
		}
	}
	table := fuzzTable()
	f.Fuzz(func(t *testing.T, text string) {
		e, err := filter.Parse(text)
		var bound *filter.Binding
		if err == nil {
			checkRoundTrip(t, e)
			bound, err = filter.Bind(e, table.describe)
		}
		if err != nil {
			if e, ok := errors.AsType[*filter.Error](err); !ok || e.Text != text || e.Pos < 0 || e.Pos > len(text) || !strings.HasSuffix(e.Error(), "^") {
				t.Fatalf("an error with no place: %v", err)
			}
			return
		}
		pass := table.passes(t, bound.Root)
		if again := table.passes(t, must(filter.Bind(must(filter.Parse(e.String())), table.describe)).Root); !slices.Equal(pass, again) {
			t.Fatalf("%s passes %v, but %v once printed", text, pass, again)
		}
		if opposite, err := filter.Bind(filter.Not(e), table.describe); err == nil {
			for row, p := range table.passes(t, opposite.Root) {
				if p && pass[row] {
					t.Fatalf("row %d passes both %s and its opposite", row, text)
				}
			}
		} else if !errors.Is(err, filter.ErrTooLarge) {
			t.Fatal(err)
		}
	})
}
