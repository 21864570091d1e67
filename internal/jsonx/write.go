package jsonx

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Text spells a value as JSON, with its numbers as they were written. NaN and the infinities stand bare, as Python has them.
func Text(v any) string { return string(appendValue(nil, v, appendWritten)) }

// Canonical spells a value in one way, whatever the order of its members and
// the spelling of its numbers. Indexes store it, so it must not change.
func Canonical(v any) string { return string(appendValue(nil, v, appendCanonical)) }

// Show spells a value for a message, cut short if it is long.
func Show(v any) string {
	const most = 80
	s := Canonical(v)
	if len(s) > most {
		return strings.ToValidUTF8(s[:most], "") + "..."
	}
	return s
}

func appendValue(b []byte, v any, scalar func([]byte, any) []byte) []byte {
	switch v := v.(type) {
	case []any:
		b = append(b, '[')
		for i, item := range v {
			if i > 0 {
				b = append(b, ',')
			}
			b = appendValue(b, item, scalar)
		}
		return append(b, ']')
	case map[string]any:
		b = append(b, '{')
		for i, name := range slices.Sorted(maps.Keys(v)) {
			if i > 0 {
				b = append(b, ',')
			}
			b = appendValue(append(scalar(b, name), ':'), v[name], scalar)
		}
		return append(b, '}')
	}
	return scalar(b, v)
}

func appendWritten(b []byte, v any) []byte {
	switch v := v.(type) {
	case float64:
		if math.IsNaN(v) || math.IsInf(v, 0) {
			return append(b, strings.NewReplacer("+", "", "Inf", "Infinity").Replace(fmt.Sprint(v))...)
		}
	case json.Number:
		return append(b, v...)
	}
	text, err := json.Marshal(v)
	if err != nil {
		return strconv.AppendQuote(b, fmt.Sprint(v))
	}
	return append(b, text...)
}

func appendCanonical(b []byte, v any) []byte {
	switch v := v.(type) {
	case bool:
		return strconv.AppendBool(b, v)
	case string:
		return strconv.AppendQuote(b, v)
	case json.Number, float64:
		if n, ok := BigInt(v); ok {
			return n.Append(b, 10)
		}
		f, _ := Float(v)
		return strconv.AppendFloat(b, f, 'g', -1, 64)
	}
	return append(b, "null"...)
}
