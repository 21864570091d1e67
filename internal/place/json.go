package place

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/zarrq/zarrq/internal/lex"
)

// csvType is the type in JSON of a column that is kept as it was written.
const csvType = "csv"

type tableJSON struct {
	Rows     int          `json:"rows"`
	Columns  []columnJSON `json:"columns"`
	Lines    []int64      `json:"lines,omitzero"`
	Geometry bool         `json:"geometry,omitzero"`
}

type columnJSON struct {
	Name   string          `json:"name"`
	Type   string          `json:"type"`
	Values json.RawMessage `json:"values"`
}

// MarshalJSON writes each column with its Arrow type. Times are ticks, and an infinity is a string.
func (t *Table) MarshalJSON() ([]byte, error) {
	out := tableJSON{Rows: t.Len, Lines: t.Lines, Geometry: t.Geometry, Columns: make([]columnJSON, len(t.Columns))}
	for i, c := range t.Columns {
		kind, values := csvType, any(c.Cells)
		if c.Cells == nil {
			kind, values = c.Type.String(), c.forJSON()
		}
		text, err := json.Marshal(values)
		if err != nil {
			return nil, err
		}
		out.Columns[i] = columnJSON{c.Name, kind, text}
	}
	return json.Marshal(out)
}

func (c *Column) forJSON() []any {
	values := make([]any, c.Values.Len)
	for row := range values {
		if c.Values.IsNull(row) {
			continue
		}
		if values[row] = c.stored(row); c.Values.Kind.IsFloat() && math.IsInf(reflect.ValueOf(values[row]).Float(), 0) {
			values[row] = fmt.Sprint(values[row])
		}
	}
	return values
}

// UnmarshalJSON reads what MarshalJSON writes.
func (t *Table) UnmarshalJSON(data []byte) error {
	var in tableJSON
	if err := json.Unmarshal(data, &in); err != nil {
		return err
	}
	if in.Rows < 0 || in.Lines != nil && len(in.Lines) != in.Rows || in.Geometry && len(in.Columns) < 2 {
		return errors.New("the rows, lines and columns of a table do not agree")
	}
	columns := make([]Column, len(in.Columns))
	for i, c := range in.Columns {
		var err error
		if columns[i], err = c.read(); err != nil {
			return fmt.Errorf("column %q: %w", lex.Clip(c.Name), err)
		}
	}
	(&Table{Columns: columns}).inferTypes()
	read, err := NewTable(in.Rows, columns)
	if err == nil {
		*t = *read
		t.Lines, t.Geometry = in.Lines, in.Geometry
	}
	return err
}

func (in columnJSON) read() (Column, error) {
	if in.Type == csvType {
		c := Column{Name: in.Name, Cells: []string{}}
		if err := json.Unmarshal(in.Values, &c.Cells); err != nil || c.Cells == nil {
			return c, errors.New("expected a list of strings")
		}
		return c, nil
	}
	t := typeNamed(in.Type)
	if t == nil {
		return Column{}, fmt.Errorf("unknown type %q", lex.Clip(in.Type))
	}
	var values []json.RawMessage
	if err := json.Unmarshal(in.Values, &values); err != nil {
		return Column{}, err
	}
	c := newColumn(in.Name, t, len(values))
	to := reflect.ValueOf(c.Values.Any())
	for row, text := range values {
		switch {
		case string(text) == "null":
			c.Values.SetNull(row)
		case c.Values.Kind.IsFloat() && (string(text) == `"+Inf"` || string(text) == `"-Inf"`):
			inf, _ := strconv.ParseFloat(string(text[1:5]), 64)
			to.Index(row).SetFloat(inf)
		default:
			if err := json.Unmarshal(text, to.Index(row).Addr().Interface()); err != nil {
				return c, err
			}
		}
	}
	return c, nil
}

func typeNamed(name string) arrow.DataType {
	var types []arrow.DataType
	for _, t := range sliceTypes {
		types = append(types, t)
	}
	for _, unit := range arrow.TimeUnitValues {
		types = append(types, &arrow.TimestampType{Unit: unit}, &arrow.DurationType{Unit: unit})
	}
	if i := slices.IndexFunc(types, func(t arrow.DataType) bool { return t.String() == name }); i >= 0 {
		return types[i]
	}
	return nil
}
