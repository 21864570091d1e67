package filter_test

import (
	"errors"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/zarrq/zarrq/coords"
	"github.com/zarrq/zarrq/filter"
	"github.com/zarrq/zarrq/internal/agg"
	"github.com/zarrq/zarrq/internal/calendar"
	"github.com/zarrq/zarrq/internal/names"
	"github.com/zarrq/zarrq/pageindex"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// A testColumn has a column's rows in every form that a term can be asked about.
type testColumn struct {
	filter.Column
	cells          []string
	values         []any // nil for null and NaN; times and durations are ticks
	keys, stored   arrow.Array
	positions      arrow.Array
	lookups        []func() *pageindex.Lookup // one for each row
	clock          calendar.Clock
	isTime, isText bool
}

var testTypes = map[string]struct {
	arrow arrow.DataType
	zero  any
}{
	"int8": {arrow.PrimitiveTypes.Int8, int8(0)}, "int16": {arrow.PrimitiveTypes.Int16, int16(0)},
	"int32": {arrow.PrimitiveTypes.Int32, int32(0)}, "int64": {arrow.PrimitiveTypes.Int64, int64(0)},
	"uint8": {arrow.PrimitiveTypes.Uint8, uint8(0)}, "uint16": {arrow.PrimitiveTypes.Uint16, uint16(0)},
	"uint32": {arrow.PrimitiveTypes.Uint32, uint32(0)}, "uint64": {arrow.PrimitiveTypes.Uint64, uint64(0)},
	"float32": {arrow.PrimitiveTypes.Float32, float32(0)}, "float64": {arrow.PrimitiveTypes.Float64, 0.0},
	"bool": {arrow.FixedWidthTypes.Boolean, false}, "string": {arrow.BinaryTypes.String, ""}, "binary": {arrow.BinaryTypes.Binary, ""},
	"time": {&arrow.TimestampType{Unit: arrow.Microsecond}, int64(0)}, "time[s]": {&arrow.TimestampType{Unit: arrow.Second}, int64(0)},
	"time[ns]": {&arrow.TimestampType{Unit: arrow.Nanosecond}, int64(0)},
	"duration": {arrow.FixedWidthTypes.Duration_us, int64(0)}, "duration[s]": {arrow.FixedWidthTypes.Duration_s, int64(0)},
}

// newColumn takes a spec such as "int16, dimension, scale=0.5".
func newColumn(name, spec string, cells []string) *testColumn {
	words := strings.Split(spec, ", ")
	typ, options := testTypes[words[0]], map[string]string{}
	for _, word := range words[1:] {
		key, value, _ := strings.Cut(word, "=")
		options[key] = value
	}
	c := &testColumn{Column: filter.Column{Name: name, Type: typ.arrow, Calendar: options["calendar"], Units: options["units"]}, cells: cells}
	if meanings := options["flag_meanings"]; meanings != "" {
		c.Flags = &filter.Flags{Meanings: strings.Fields(meanings), Masks: integers(options["flag_masks"]), Values: integers(options["flag_values"])}
	}
	if timed, ok := typ.arrow.(arrow.TemporalWithUnit); ok {
		cal, _ := calendar.Parse(c.Calendar)
		c.clock, c.isTime = calendar.NewClock(cal, timed.TimeUnit()), typ.arrow.ID() == arrow.TIMESTAMP
	}
	c.isText = typ.zero == ""
	values, nulls := reflect.MakeSlice(reflect.SliceOf(reflect.TypeOf(typ.zero)), len(cells), len(cells)), make([]bool, len(cells))
	for i, cell := range cells {
		if nulls[i] = cell == "null"; !nulls[i] {
			c.parseCell(values.Index(i), cell)
		}
	}
	c.keys = newArray(c.Type, values, nulls)
	if c.stored = c.keys; options["scale"] != "" {
		c.Packing = &filter.Packing{Scale: must(strconv.ParseFloat(options["scale"], 64)), Stored: c.Type}
		c.Packing.Offset, _ = strconv.ParseFloat(options["offset"], 64)
		unpacked := make([]float64, len(cells))
		for i := range unpacked {
			unpacked[i] = float64(values.Index(i).Convert(reflect.TypeFor[float64]()).Float()*c.Packing.Scale) + c.Packing.Offset
		}
		c.Type, values = arrow.PrimitiveTypes.Float64, reflect.ValueOf(unpacked)
		c.keys = newArray(c.Type, values, nulls)
	}
	if slices.Contains(words, "dimension") {
		c.Axis = must(coords.NewAxis(values.Interface(), nulls))
	}
	positions := make([]int64, len(cells))
	for i := range cells {
		v := values.Index(i)
		if positions[i] = int64(i); nulls[i] || v.CanFloat() && math.IsNaN(v.Float()) {
			c.values = append(c.values, nil)
		} else {
			c.values = append(c.values, v.Interface())
		}
		c.lookups = append(c.lookups, sync.OnceValue(func() *pageindex.Lookup {
			return oneRowLookup(newArray(c.Type, values.Slice(i, i+1), []bool{c.values[i] == nil}))
		}))
	}
	c.positions = newArray(arrow.PrimitiveTypes.Int64, reflect.ValueOf(positions), make([]bool, len(cells)))
	return c
}

func integers(list string) (values []int64) {
	for _, word := range strings.Fields(list) {
		values = append(values, must(strconv.ParseInt(word, 10, 64)))
	}
	return values
}

func (c *testColumn) parseCell(v reflect.Value, cell string) {
	switch {
	case c.isTime:
		var fields [7]int
		for i, digits := range strings.FieldsFunc(cell, func(r rune) bool { return r < '0' || r > '9' }) {
			if i == 6 {
				digits = (digits + "00000000")[:9]
			}
			fields[i] = must(strconv.Atoi(digits))
		}
		if cell[0] == '-' {
			fields[0] = -fields[0]
		}
		date := calendar.Date{Year: fields[0], Month: fields[1], Day: fields[2], Hour: fields[3], Minute: fields[4], Second: fields[5]}
		v.SetInt(must(c.clock.Calendar.Seconds(date))*c.clock.PerSecond + int64(fields[6])*c.clock.PerSecond/1e9)
	case c.clock.PerSecond > 0:
		v.SetInt(int64(must(time.ParseDuration(cell))) / (1e9 / c.clock.PerSecond))
	case v.CanInt():
		v.SetInt(must(strconv.ParseInt(cell, 10, v.Type().Bits())))
	case v.CanUint():
		v.SetUint(must(strconv.ParseUint(cell, 10, v.Type().Bits())))
	case v.CanFloat():
		v.SetFloat(must(strconv.ParseFloat(cell, v.Type().Bits())))
	case v.Kind() == reflect.Bool:
		v.SetBool(cell == "true")
	case strings.HasPrefix(cell, `"`):
		v.SetString(must(strconv.Unquote(cell)))
	default:
		v.SetString(cell)
	}
}

// newArray returns an array with an offset that is no multiple of 8.
func newArray(dataType arrow.DataType, values reflect.Value, nulls []bool) arrow.Array {
	const offset = 3
	b := array.NewBuilder(memory.DefaultAllocator, dataType)
	b.AppendNulls(offset)
	add := reflect.ValueOf(b).MethodByName("Append")
	for i, null := range nulls {
		if null {
			b.AppendNull()
		} else {
			add.Call([]reflect.Value{values.Index(i).Convert(add.Type().In(0))})
		}
	}
	return array.NewSlice(b.NewArray(), offset, int64(offset+len(nulls)))
}

func oneRowLookup(value arrow.Array) *pageindex.Lookup {
	number := func(dataType arrow.DataType, n int) arrow.Array {
		return newArray(dataType, reflect.ValueOf([]int{n}), []bool{false})
	}
	columns := []arrow.Array{value, value, number(arrow.PrimitiveTypes.Uint32, value.NullN()), number(arrow.PrimitiveTypes.Uint32, 0)}
	var fields []arrow.Field
	for i, name := range []string{"min", "max", "null_count", "page_idx"} {
		fields = append(fields, arrow.Field{Name: name, Type: columns[i].DataType(), Nullable: i < 2})
	}
	return must(pageindex.NewLookup(array.NewRecordBatch(arrow.NewSchema(fields, nil), columns, 1)))
}

// A testTable is columns of one length. Row i is at position i of each dimension.
type testTable []*testColumn

func (tt testTable) find(name string) (*testColumn, error) {
	var known []string
	for _, c := range tt {
		known = append(known, c.Name)
	}
	name, err := names.Resolve(name, known)
	if err != nil {
		return nil, err
	}
	return tt[slices.Index(known, name)], nil
}

func (tt testTable) describe(name string) (filter.Column, error) {
	c, err := tt.find(name)
	if err != nil {
		return filter.Column{}, err
	}
	return c.Column, nil
}

// passes returns the rows for which n is true, and checks what Node promises.
func (tt testTable) passes(t *testing.T, n *filter.Node) []bool {
	t.Helper()
	if n.Op == filter.OpTerm {
		return tt.passesTerm(t, n.Term)
	}
	pass := slices.Repeat([]bool{n.Op == filter.OpAnd}, len(tt[0].cells))
	seen := map[string]bool{}
	for _, child := range n.Children {
		if child.Op == n.Op || child.Op != filter.OpTerm && len(child.Children) < 2 {
			t.Fatalf("%s is not flat", n)
		}
		if child.Op == filter.OpTerm && len(child.Term.Columns()) == 1 && !child.Term.Computes() {
			name := child.Term.Columns()[0]
			if seen[name] {
				t.Fatalf("%s has two terms on %s", n, name)
			}
			seen[name] = true
		}
		for i, p := range tt.passes(t, child) {
			if p == (n.Op == filter.OpOr) {
				pass[i] = p
			}
		}
	}
	return pass
}

// passesTerm tests the rows, and checks that the axis and the index say the same.
func (tt testTable) passesTerm(t *testing.T, term *filter.Term) []bool {
	t.Helper()
	first := must(tt.find(term.Columns()[0]))
	var inputs []arrow.Array
	for i, name := range term.Columns() {
		switch c := must(tt.find(name)); {
		case term.Positional(i):
			inputs = append(inputs, c.positions)
		case len(term.Columns()) == 1 && !term.Computes():
			inputs = append(inputs, c.stored)
		default:
			inputs = append(inputs, c.keys)
		}
	}
	pass := testRows(t, term, inputs...)
	if inputs[0] == first.stored && !arrow.TypeEqual(first.stored.DataType(), first.Type) && !slices.Equal(pass, testRows(t, term, first.keys)) {
		t.Fatalf("%s: stored and unpacked values differ", term)
	}
	positions, onAxis := term.Positions()
	query, exact := term.IndexQuery()
	cover, covered := term.IndexCover()
	oneColumn := len(slices.Compact(term.Columns())) == 1
	if onAxis != (oneColumn && first.Axis != nil) || onAxis != (term.Pushdown(false) == filter.Exact) ||
		exact && !covered || !onAxis && covered != (term.Pushdown(true) == filter.Inexact) {
		t.Fatalf("%s: on an axis %v, exact %v, covered %v, pushdown %v", term, onAxis, exact, covered, term.Pushdown(true))
	}
	for i, p := range pass {
		switch {
		case onAxis && positions.Contains(int64(i)) != p:
			t.Fatalf("%s on %v: rows give %v, the axis %v", term, first.cells, pass, positions)
		case exact && len(must(first.lookups[i]().Search(nil, query))) > 0 != p:
			t.Fatalf("%s: the row test gives %v for %s, and the index does not", term, p, first.cells[i])
		case covered && p && len(must(first.lookups[i]().Search(nil, cover))) == 0:
			t.Fatalf("%s: the cover lacks %s", term, first.cells[i])
		}
	}
	return pass
}

func testRows(t *testing.T, term *filter.Term, inputs ...arrow.Array) []bool {
	t.Helper()
	pass := make([]bool, inputs[0].Len())
	size := (len(pass) + 7) / 8
	bits := slices.Repeat([]byte{0xa5}, size+1)
	if err := term.Test(bits, inputs...); errors.Is(err, agg.ErrOverflow) {
		t.Skip(err) // only the fuzzer gets here
	} else if err != nil {
		t.Fatal(err)
	}
	if bits[size] != 0xa5 || bitutil.CountSetBits(bits, len(pass), 8*size-len(pass)) > 0 {
		t.Fatalf("%s: bits past row %d: %x", term, len(pass), bits)
	}
	for i := range pass {
		pass[i] = bitutil.BitIsSet(bits, i)
	}
	return pass
}

// checkRoundTrip checks that e prints as text that parses back to it.
func checkRoundTrip(t *testing.T, e filter.Expr) filter.Expr {
	t.Helper()
	again, err := filter.Parse(e.String())
	if err != nil || !again.Equal(e) || !slices.Equal(again.Columns(), e.Columns()) {
		t.Fatalf("%s came back as %s, %v", e, again, err)
	}
	return again
}
