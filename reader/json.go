package reader

import (
	"encoding/json"
	"math"
	"reflect"
	"time"
)

// plainColumn has the fields of a Column, and none of its methods.
type plainColumn Column

// MarshalJSON writes the fields of c, with null in Values for each missing value. As JSON has no such numbers, the
// infinities and a NaN that is not missing are "Infinity", "-Infinity" and "NaN". A complex number is {"re", "im"},
// a time is RFC 3339 text, a duration is nanoseconds, and a []byte is base64.
func (c Column) MarshalJSON() ([]byte, error) { return json.Marshal(c.forJSON()) }

// MarshalJSON writes the fields of g, those of its Column as [Column.MarshalJSON] does.
func (g Grid) MarshalJSON() ([]byte, error) {
	return json.Marshal(struct {
		plainColumn
		Shape    []int
		Axes     []*Column
		Stats    Stats
		Warnings []Warning
	}{g.forJSON(), g.Shape, g.Axes, g.Stats, g.Warnings})
}

func (c *Column) forJSON() plainColumn {
	plain := plainColumn(*c)
	if c.Len() > 0 {
		plain.Values = jsonValues{c}
	} else if reflect.ValueOf(c.Values).Kind() == reflect.Slice {
		plain.Values = []any{}
	}
	return plain
}

// jsonValues marshals as the values of a column.
type jsonValues struct{ column *Column }

func (v jsonValues) MarshalJSON() ([]byte, error) {
	const block = 4096 // boxed values take several times the room of their text
	values, boxed, text := reflect.ValueOf(v.column.Values), make([]any, 0, block), []byte{'['}
	for i := range values.Len() {
		var value any
		if !v.column.isMissing(i) {
			value = jsonValue(values.Index(i).Interface())
		}
		if boxed = append(boxed, value); len(boxed) < block && i+1 < values.Len() {
			continue
		}
		list, err := json.Marshal(boxed)
		if err != nil {
			return nil, err
		}
		text, boxed = append(append(text, list[1:len(list)-1]...), ','), boxed[:0]
	}
	text[len(text)-1] = ']'
	return text, nil
}

// jsonValue replaces a value that encoding/json would refuse.
func jsonValue(value any) any {
	var x float64
	switch value := value.(type) {
	case float32:
		x = float64(value)
	case float64:
		x = value
	case complex64:
		return jsonComplex{jsonValue(real(value)), jsonValue(imag(value))}
	case complex128:
		return jsonComplex{jsonValue(real(value)), jsonValue(imag(value))}
	case time.Time:
		return value.Format(time.RFC3339Nano) // also outside the years 0 to 9999
	}
	switch {
	case math.IsNaN(x):
		return "NaN"
	case math.IsInf(x, 1):
		return "Infinity"
	case math.IsInf(x, -1):
		return "-Infinity"
	}
	return value
}

type jsonComplex struct {
	Re any `json:"re"`
	Im any `json:"im"`
}
