package filter_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/zarrq/zarrq/filter"
	"github.com/zarrq/zarrq/internal/agg"
	"github.com/zarrq/zarrq/internal/expr"
	"github.com/zarrq/zarrq/internal/literal"
	"github.com/zarrq/zarrq/internal/vec"
)

// scope describes the table's columns as a query would.
func (tt testTable) scope() expr.Scope {
	return expr.Scope{Column: func(name string) (expr.Column, error) {
		c, err := tt.describe(name)
		described := expr.Column{Name: c.Name, Type: c.Type, Calendar: c.Calendar, Units: c.Units, Packing: (*expr.Packing)(c.Packing), Axis: c.Axis}
		if c.Flags != nil {
			err = json.Unmarshal(must(json.Marshal(map[string]any{
				"flag_meanings": strings.Join(c.Flags.Meanings, " "), "flag_masks": c.Flags.Masks, "flag_values": c.Flags.Values,
			})), &described.Attrs)
		}
		return described, err
	}}
}

// read returns an input. As row i is at position i of each dimension, every shift moves every column.
func (tt testTable) read(in expr.Input) vec.Vector {
	c := must(tt.find(in.Column))
	values := c.keys
	if in.Positions {
		values = c.positions
	}
	by := 0
	for _, s := range in.Shifts {
		by += int(s.By)
	}
	v := vec.Vector{Kind: must(vec.KindOf(values.DataType())), Mem: vec.Heap}
	for i := range values.Len() {
		v.Append(values, min(max(i-by, 0), values.Len()-1), 1)
	}
	return v
}

// compute returns a value in each row, as text.
func (tt testTable) compute(v *expr.Value) ([]string, error) {
	program := expr.Compile(v, nil)
	var inputs []vec.Vector
	for _, leaf := range program.Inputs() {
		in, _ := leaf.Input()
		inputs = append(inputs, tt.read(in))
	}
	out, err := program.Run(vec.Heap, len(tt[0].cells), inputs)
	if err != nil {
		return nil, err
	}
	cells := make([]string, out.Len)
	for i := range cells {
		value := reflect.ValueOf(out.Any()).Index(i)
		switch duration, isDuration := v.Type().Arrow.(*arrow.DurationType); {
		case out.IsNull(i):
			cells[i] = "null"
		case v.Type().IsTime:
			cells[i] = strings.TrimSuffix(strings.TrimSuffix(v.Type().Clock.Format(value.Int()), ":00"), "T00:00")
		case isDuration:
			cells[i] = literal.FormatDuration(value.Int(), int64(time.Second/duration.Unit.Multiplier()))
		case out.Kind == vec.Float64:
			cells[i] = strconv.FormatFloat(value.Float(), 'g', 14, 64)
		default:
			cells[i] = fmt.Sprint(value)
		}
	}
	return cells, nil
}

func runValueCase(t *testing.T, table testTable, text, want string) {
	var cells []string
	var v *expr.Value
	items, err := expr.ParseSelect(text)
	if err == nil {
		v, _, err = expr.BindValue(items[0].Node, table.scope())
	}
	if err == nil {
		cells, err = table.compute(v)
	}
	if part, wantError := strings.CutPrefix(want, "error: "); wantError || err != nil {
		e, placed := errors.AsType[*filter.Error](err)
		if err == nil || !wantError || !strings.Contains(err.Error(), part) || placed == errors.Is(err, agg.ErrOverflow) ||
			placed && (e.Text != text || !strings.HasPrefix(e.Error(), "select, at")) {
			t.Fatalf("%s\nwant %s\ngot  %v %v", text, want, cells, err)
		}
		return
	}
	got := strings.Join(cells, ", ")
	if got != want && fmt.Sprintf("%s (%s)", got, v.Type().Arrow) != want {
		t.Errorf("%s\nwant %s\ngot  %s (%s)", text, want, got, v.Type().Arrow)
	}
	printed := items[0].Node.AsItem()
	if again, _, err := expr.BindValue(must(expr.ParseSelect(printed))[0].Node, table.scope()); err != nil || again.Key() != v.Key() {
		t.Errorf("%s is another computation once printed as %s: %v", text, printed, err)
	}
}
