package bench

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/zarrq/zarrq/coords"
	"github.com/zarrq/zarrq/filter"
	"github.com/zarrq/zarrq/internal/expr"
	"github.com/zarrq/zarrq/internal/vec"
)

// filterList joins n scattered numbers below most, each written with format.
func filterList(n, most int, format, separator string) string {
	rng, items := rand.New(rand.NewPCG(1, 2)), make([]string, n)
	for i := range items {
		items[i] = fmt.Sprintf(format, rng.IntN(most))
	}
	return strings.Join(items, separator)
}

func filterBind(b *testing.B, text string, columns map[string]filter.Column) *filter.Binding {
	e, err := filter.Parse(text)
	if err != nil {
		b.Fatal(err)
	}
	bound, err := filter.Bind(e, func(name string) (filter.Column, error) { return columns[name], nil })
	if err != nil {
		b.Fatal(err)
	}
	return bound
}

// BenchmarkFilterBind parses and binds long filters, and date parts on 151 years of hours.
func BenchmarkFilterBind(b *testing.B) {
	const n = 1_323_648
	hours, tenths := make([]int64, n), make([]float64, n)
	for i := range hours {
		hours[i], tenths[i] = int64(i)*3600, float64(i)*0.1
	}
	columns := map[string]filter.Column{
		"id":     {Type: arrow.PrimitiveTypes.Int64},
		"packed": {Type: arrow.PrimitiveTypes.Float64, Packing: &filter.Packing{Scale: 0.1, Stored: arrow.PrimitiveTypes.Int32}},
		"x":      {Type: arrow.PrimitiveTypes.Int64, Axis: coords.Positions(n)},
	}
	for name, values := range map[string]any{"time": hours, "f": tenths} {
		axis, err := coords.NewAxis(values, nil)
		if err != nil {
			b.Fatal(err)
		}
		columns[name] = filter.Column{Axis: axis, Type: map[string]arrow.DataType{"time": arrow.FixedWidthTypes.Timestamp_s, "f": arrow.PrimitiveTypes.Float64}[name]}
	}
	for _, c := range [][2]string{
		{"box", "during(time, '2020-07') AND f BETWEEN 35 AND 60 AND packed > 310"},
		{"or5000", filterList(5000, n, "x = %d", " OR ")},
		{"in100000/variable", "id IN (" + filterList(100_000, 1e9, "%d", ", ") + ")"},
		{"in100000/nested", strings.Repeat("(", 998) + "id IN (" + filterList(100_000, 1e9, "%d", ", ") + ")" + filterList(499, 1e9, " AND id != %d) OR id = %[1]d5)", "")},
		{"in100000/packed", "packed IN (" + filterList(100_000, 1e6, "%d.3", ", ") + ")"},
		{"in100000/axis", "x IN (" + filterList(100_000, n, "%d", ", ") + ")"},
		{"in100000/float_axis", "f IN (" + filterList(100_000, n/10, "%d.3", ", ") + ")"},
		{"month", "month(time) = 7"},
		{"hour", "hour(time) = 12"},
	} {
		b.Run(c[0], func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				filterBind(b, c[1], columns)
			}
		})
	}
}

// BenchmarkFilterRows tests a batch of random values against a term.
func BenchmarkFilterRows(b *testing.B) {
	const rows = 1 << 17
	rng := rand.New(rand.NewPCG(1, 2))
	floats, shorts, ids := make([]float32, rows), make([]int16, rows), make([]int64, rows)
	for i := range rows {
		floats[i], shorts[i], ids[i] = 1000*rng.Float32(), int16(rng.IntN(1000)), rng.Int64N(1e9)
	}
	columns, arrays := map[string]filter.Column{}, map[string]arrow.Array{}
	add := func(name string, dataType arrow.DataType, bytes []byte) {
		columns[name] = filter.Column{Type: dataType}
		arrays[name] = array.MakeFromData(array.NewData(dataType, rows, []*memory.Buffer{nil, memory.NewBufferBytes(bytes)}, nil, 0, 0))
	}
	add("f", arrow.PrimitiveTypes.Float32, arrow.GetBytes(floats))
	add("g", arrow.PrimitiveTypes.Float32, arrow.GetBytes(floats))
	add("s", arrow.PrimitiveTypes.Int16, arrow.GetBytes(shorts))
	add("id", arrow.PrimitiveTypes.Int64, arrow.GetBytes(ids))
	add("t", arrow.FixedWidthTypes.Timestamp_s, arrow.GetBytes(ids))
	for _, c := range [][2]string{
		{"range", "f > 310"},
		{"in12", "f IN (" + filterList(12, 1000, "%d", ", ") + ")"},
		{"in20", "f IN (" + filterList(20, 1000, "%d", ", ") + ")"},
		{"in200/table", "s IN (" + filterList(200, 1000, "%d", ", ") + ")"},
		{"in100000/search", "id IN (" + filterList(100_000, 1e9, "%d", ", ") + ")"},
		{"month", "month(t) = 7"},
		{"columns", "f < g"},
		{"columns/mixed", "f < id"},
	} {
		term := filterBind(b, c[1], columns).Root.Term
		var inputs []arrow.Array
		for _, name := range term.Columns() {
			inputs = append(inputs, arrays[name])
		}
		b.Run(c[0], func(b *testing.B) {
			bits := make([]byte, rows/8)
			for b.Loop() {
				if err := term.Test(bits, inputs...); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N)/rows, "ns/row")
		})
	}
}

// BenchmarkExpression computes a window of random values, beside a plain copy of one column.
func BenchmarkExpression(b *testing.B) {
	const rows = 1 << 17
	rng := rand.New(rand.NewPCG(1, 2))
	vectors := map[string]vec.Vector{"u": vec.New(vec.Heap, vec.Float32, rows), "v": vec.New(vec.Heap, vec.Float32, rows), "q": vec.New(vec.Heap, vec.Int16, rows)}
	u, v, q := vectors["u"], vectors["v"], vectors["q"]
	for i := range rows {
		vec.Values[float32](&u)[i], vec.Values[float32](&v)[i], vec.Values[int16](&q)[i] = 400*rng.Float32(), rng.Float32(), int16(rng.IntN(1000))
	}
	scope := expr.Scope{Column: func(name string) (expr.Column, error) {
		if name == "q" {
			return expr.Column{Type: arrow.PrimitiveTypes.Int16}, nil
		}
		return expr.Column{Type: arrow.PrimitiveTypes.Float32}, nil
	}}
	for _, c := range [][2]string{
		{"copy", "u"}, {"subtract", "u - 273.15"}, {"hypot", "hypot(u, v)"}, {"test", "u > 300"}, {"pair", "u > v"}, {"case", "CASE WHEN u > 300 THEN u ELSE 0 END"},
		{"greatest", "greatest(u - 291, 0)"}, {"abs", "abs(u)"}, {"bin", "bin(u, 5)"}, {"and", "q & 4"}, {"integers", "q * 2 + 1"}, {"exp", "exp(v)"},
	} {
		items, err := expr.ParseSelect(c[1])
		if err != nil {
			b.Fatal(err)
		}
		value, _, err := expr.BindValue(items[0].Node, scope)
		if err != nil {
			b.Fatal(err)
		}
		program := expr.Compile(value, nil)
		var inputs []vec.Vector
		for _, in := range program.Inputs() {
			inputs = append(inputs, vectors[in.String()])
		}
		b.Run(c[0], func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				out, err := program.Run(vec.Scratch, rows, inputs)
				if err != nil {
					b.Fatal(err)
				}
				out.Release()
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N)/rows, "ns/row")
		})
	}
}
