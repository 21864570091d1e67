package place

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/zarrq/zarrq/internal/exact"
	"github.com/zarrq/zarrq/internal/lex"
)

// FromProperties makes a column of each key, in the order of their names.
func FromProperties(rows []map[string]any) ([]Column, error) {
	keys, given := map[string]bool{}, 0
	for _, row := range rows {
		given += len(row)
		for key := range row {
			keys[key] = true
		}
	}
	if isTooSparse(len(rows), len(keys), given) {
		return nil, errSparse
	}
	var columns []Column
	values := make([]any, len(rows))
	for _, key := range slices.Sorted(maps.Keys(keys)) {
		for i, row := range rows {
			values[i] = row[key]
		}
		c, err := FromValues(key, values)
		if err != nil {
			return nil, err
		}
		columns = append(columns, c)
	}
	return columns, nil
}

// FromValues makes a column of the first type that fits all the values. nil is null.
// If none does it is text, in which what was not a string is written as JSON.
func FromValues(name string, values []any) (Column, error) {
	for _, convert := range []func([]any) (any, bool){
		all(is[string]), all(is[bool]), all(is[time.Time]), all(is[time.Duration]), all(asInteger), all(asFloat), all(asText),
	} {
		slice, ok := convert(values)
		if !ok {
			continue
		}
		c, err := FromSlice(name, slice)
		for i, v := range values {
			if v == nil && err == nil {
				c.Values.SetNull(i)
			}
		}
		return c, err
	}
	return Column{}, fmt.Errorf("column %q has a value that cannot be written as JSON", lex.Clip(name))
}

// all returns a function that converts values to a []T, if each but nil can be.
func all[T any](convert func(any) (T, bool)) func([]any) (any, bool) {
	return func(values []any) (any, bool) {
		var out []T
		for _, v := range values {
			converted, ok := convert(v)
			if !ok && v != nil {
				return nil, false
			}
			out = append(out, converted)
		}
		return out, true
	}
}

func is[T any](v any) (T, bool) {
	t, ok := v.(T)
	return t, ok
}

func asInteger(v any) (int64, bool) {
	switch v := v.(type) {
	case float32, float64:
		return 0, false
	case json.Number:
		i, err := v.Int64()
		return i, err == nil
	}
	n, ok := exact.Of(v)
	i, fits := exact.As[int64](n)
	return i, ok && fits
}

// asFloat refuses an integer that would lose digits.
func asFloat(v any) (float64, bool) {
	if text, ok := v.(json.Number); ok {
		f, err := text.Float64()
		return f, err == nil && (math.Abs(f) < 1<<53 || strings.ContainsAny(string(text), ".eE"))
	}
	n, ok := exact.Of(v)
	return n.Float64(), ok && exact.Compare(n, exact.Float(n.Float64())) == 0
}

func asText(v any) (string, bool) {
	if text, ok := v.(string); ok || v == nil {
		return text, true
	}
	var text strings.Builder
	out := json.NewEncoder(&text)
	out.SetEscapeHTML(false)
	err := out.Encode(v)
	return strings.TrimSuffix(text.String(), "\n"), err == nil
}
