package filter_test

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/zarrq/zarrq/coords"
	"github.com/zarrq/zarrq/filter"
)

// bindTo binds text with every name standing for a column like c.
func bindTo(text string, c filter.Column) (*filter.Binding, error) {
	return filter.Bind(must(filter.Parse(text)), func(string) (filter.Column, error) { return c, nil })
}

func arrayOf(dataType arrow.DataType, values any) arrow.Array {
	v := reflect.ValueOf(values)
	return newArray(dataType, v, make([]bool, v.Len()))
}

func TestABareDimensionOfAnyLength(t *testing.T) {
	c := filter.Column{Type: arrow.PrimitiveTypes.Int64, Axis: coords.Positions(1e12)}
	for text, want := range map[string]string{
		"x != 5":                                "{0:5, 6:1000000000000}",
		"index(x) > 999999999997.5 OR x IN (3)": "{3, 999999999998:1000000000000}",
		"nearest(x, 5e11) AND x = index(x)":     "{500000000000}",
		"x < x OR x IS NULL":                    "{}",
		"x < 725 AND lon_between(x, 0, 1)":      "{0:2, 360:362, 720:722}",
	} {
		if got, ok := must(bindTo(text, c)).Root.Term.Positions(); !ok || got.String() != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
	if _, err := bindTo("lon_between(x, 0, 1)", c); err == nil {
		t.Error("a test at each of 1e12 positions was not refused")
	}
}

func TestPushdown(t *testing.T) {
	table := testTable{newColumn("x", "time, dimension", nil), newColumn("t", "time", nil), newColumn("s", "string", nil)}
	for text, want := range map[string]string{
		"month(x) = 1 OR index(x) = 2":       "exact",
		"year(t) = 2020 OR t IS NULL":        "inexact, with a query",
		"s NOT LIKE 'ab%'":                   "inexact, with a query",
		"s LIKE 'ab%c'":                      "inexact",
		"during(t, '2020') AND hour(t) = 12": "inexact",
		"s LIKE '%c'":                        "unsupported",
		"hour(t) = 12":                       "unsupported",
		"t < x":                              "unsupported",
	} {
		term := must(filter.Bind(must(filter.Parse(text)), table.describe)).Root.Term
		got := term.Pushdown(true).String()
		if _, ok := term.IndexQuery(); ok {
			got += ", with a query"
		}
		if got != want || term.String() != text || term.Pushdown(false) == filter.Inexact {
			t.Errorf("%s: %s is %s, want %s", text, term, got, want)
		}
	}
}

// Each way of testing rows is tried across the seams of blocks, from several goroutines at once.
func TestManyRowsAndRanges(t *testing.T) {
	const rows = 5003
	for _, spec := range []string{"int16", "uint16", "int64", "float32"} {
		cells := make([]string, rows)
		for i := range cells {
			if cells[i] = strconv.Itoa(i * 7 % 1000); i%11 == 0 {
				cells[i] = "null"
			}
		}
		c := newColumn("a", spec, cells)
		for _, count := range []int{1, 5, 200} {
			for _, far := range []int{2000, 1e15} {
				list := []int{far}
				for i := range count {
					list = append(list, 100+3*i)
				}
				for _, not := range []bool{false, true} {
					e := filter.In("a", list)
					if not {
						e = filter.Not(e)
					}
					term := must(filter.Bind(e, testTable{c}.describe)).Root.Term
					var group sync.WaitGroup
					for range 2 {
						group.Go(func() {
							for i, pass := range testRows(t, term, c.keys) {
								if pass != (i%11 != 0 && slices.Contains(list, i*7%1000) != not) {
									t.Errorf("%s, %d values, NOT %v: row %d passes: %v", spec, count, not, i, pass)
									return
								}
							}
						})
					}
					group.Wait()
				}
			}
		}
		other := newColumn("b", "float64", slices.Repeat([]string{"500"}, rows))
		term := must(filter.Bind(filter.Lt("a", filter.Col("b")), testTable{c, other}.describe)).Root.Term
		for i, pass := range testRows(t, term, c.keys, other.keys) {
			if pass != (i%11 != 0 && i*7%1000 < 500) {
				t.Fatalf("%s < float64: row %d passes: %v", spec, i, pass)
			}
		}
	}
}

func TestComplexNumbersTakeOnlyNullTests(t *testing.T) {
	re := newArray(arrow.PrimitiveTypes.Float32, reflect.ValueOf([]float64{9, 1, math.NaN(), 3}), make([]bool, 4))
	values := array.NewSlice(must(array.NewStructArray([]arrow.Array{re, re}, []string{"re", "im"})), 1, 4)
	c := filter.Column{Type: values.DataType()}
	for text, want := range map[string][]bool{"z IS NULL": {false, true, false}, "z IS NOT NULL": {true, false, true}} {
		term := must(bindTo(text, c)).Root.Term
		if got := testRows(t, term, values); !slices.Equal(got, want) || term.Pushdown(true) != filter.Unsupported {
			t.Errorf("%s passes %v", text, got)
		}
	}
	for _, text := range []string{"z = 1", "z < w", "z"} {
		if _, err := bindTo(text, c); err == nil {
			t.Errorf("%s was bound", text)
		}
	}
}

func TestBadColumnsAndArraysAreErrors(t *testing.T) {
	f64, i8 := arrow.PrimitiveTypes.Float64, arrow.PrimitiveTypes.Int8
	for i, c := range []filter.Column{
		{},
		{Type: arrow.FixedWidthTypes.Timestamp_s, Calendar: "lunar"},
		{Type: f64, Packing: &filter.Packing{Scale: 1}},
		{Type: f64, Packing: &filter.Packing{Scale: math.NaN(), Stored: i8}},
		{Type: i8, Packing: &filter.Packing{Scale: 1, Stored: i8}},
		{Type: arrow.BinaryTypes.String, Axis: coords.Positions(3)},
	} {
		if _, err := bindTo("a IS NULL", c); err == nil {
			t.Errorf("column %d was bound", i)
		}
	}
	term := must(bindTo("a < b", filter.Column{Type: arrow.FixedWidthTypes.Duration_s})).Root.Term
	one, many := arrayOf(arrow.FixedWidthTypes.Duration_s, []int64{1}), arrayOf(arrow.FixedWidthTypes.Duration_s, make([]int64, 9))
	for i, arrays := range [][]arrow.Array{
		{}, {one}, {nil, one}, {one, nil}, {one, many}, {many, many},
		{one, arrayOf(f64, []float64{1})}, {one, arrayOf(arrow.FixedWidthTypes.Duration_ms, []int64{1})},
	} {
		if term.Test(make([]byte, 1), arrays...) == nil {
			t.Errorf("arrays %d were tested", i)
		}
	}
}

func TestLongListsGiveFewWarnings(t *testing.T) {
	var terms []string
	for i := range 5000 {
		terms = append(terms, fmt.Sprint("x = ", i))
	}
	bound := must(bindTo(strings.Join(terms, " OR "), filter.Column{Type: arrow.PrimitiveTypes.Int64, Axis: coords.Positions(3)}))
	if got, _ := bound.Root.Term.Positions(); got.Len() != 3 || len(bound.Warnings) != 5 {
		t.Errorf("got %s, and %d warnings", got, len(bound.Warnings))
	}
}
