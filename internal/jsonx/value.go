package jsonx

import (
	"encoding/json"
	"errors"
	"math"
	"math/big"
	"strconv"
	"strings"
)

// numeral returns the digits of a number, or of a string that may hold one.
func numeral(v any) (string, bool) {
	switch v := v.(type) {
	case json.Number:
		return string(v), true
	case string:
		return strings.TrimSpace(v), true
	}
	return "", false
}

func parseFloat(s string) (float64, bool) {
	if strings.EqualFold(s, "-nan") || strings.EqualFold(s, "+nan") {
		return math.NaN(), true
	}
	if strings.ContainsAny(s, "xX_") { // Go's own spellings
		return 0, false
	}
	f, err := strconv.ParseFloat(s, 64)
	return f, err == nil || errors.Is(err, strconv.ErrRange)
}

// Float returns the value of a number, which may be written as text.
func Float(v any) (float64, bool) {
	if f, ok := v.(float64); ok {
		return f, true
	}
	s, ok := numeral(v)
	if !ok {
		return 0, false
	}
	return parseFloat(s)
}

// BigInt returns the exact value of a whole number below 1e30, which may be
// written as text, or with a zero fraction or an exponent.
func BigInt(v any) (*big.Int, bool) {
	s, _ := numeral(v)
	// The checks on the float keep the work small, whatever the exponent.
	f, ok := parseFloat(s)
	switch {
	case !ok || len(s) > 100 || f != math.Trunc(f) || math.Abs(f) >= 1e30:
		return nil, false
	case f == 0:
		return new(big.Int), true
	}
	exact, ok := new(big.Rat).SetString(s)
	if !ok || !exact.IsInt() {
		return nil, false
	}
	return exact.Num(), true
}

// Int is [BigInt] for a number that fits an int64.
func Int(v any) (int64, bool) {
	s, _ := numeral(v)
	if n, err := strconv.ParseInt(s, 10, 64); err == nil {
		return n, true
	}
	n, ok := BigInt(v)
	if !ok || !n.IsInt64() {
		return 0, false
	}
	return n.Int64(), true
}

// Ints returns a list of numbers that [Int] accepts.
func Ints(v any) ([]int64, bool) {
	list, ok := v.([]any)
	ints := make([]int64, len(list))
	for i := 0; ok && i < len(list); i++ {
		ints[i], ok = Int(list[i])
	}
	return ints, ok
}

// Object returns v if it is an object, and otherwise nil.
func Object(v any) map[string]any {
	object, _ := v.(map[string]any)
	return object
}

// List returns v if it is a list, and otherwise nil.
func List(v any) []any {
	list, _ := v.([]any)
	return list
}

// String returns v if it is a string, and otherwise "".
func String(v any) string {
	s, _ := v.(string)
	return s
}

// Extension splits an extension point of Zarr v3, which is a name or an object
// with a name and a configuration. The name is "" if v is neither.
func Extension(v any) (name string, config map[string]any) {
	if object := Object(v); object != nil {
		return String(object["name"]), Object(object["configuration"])
	}
	return String(v), nil
}

// Optional reports whether v is an extension that says it need not be understood.
func Optional(v any) bool {
	must, ok := Object(v)["must_understand"].(bool)
	return ok && !must
}
