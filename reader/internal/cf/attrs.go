package cf

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/zarrq/zarrq/internal/exact"
	"github.com/zarrq/zarrq/internal/jsonx"
)

// attributes are those of an array, as decoded from JSON.
type attributes map[string]any

// get returns an attribute, taken out of any one-item list. A null or an empty list is no attribute.
func (a attributes) get(name string) (value any, ok bool) {
	value = a[name]
	for {
		list, isList := value.([]any)
		switch {
		case !isList || len(list) > 1:
			return value, value != nil
		case len(list) == 0:
			return nil, false
		}
		value = list[0]
	}
}

// text returns an attribute without padding, or "" if it is not text.
func (a attributes) text(name string) string {
	value, _ := a.get(name)
	s, _ := value.(string)
	return trim(s)
}

// trim also drops the NULs that end attributes written from C.
func trim(s string) string { return strings.TrimSpace(strings.TrimRight(s, "\x00")) }

// inherit returns a with what a bounds array takes over from its owner.
func (a attributes) inherit(owner attributes) attributes {
	if owner == nil {
		return a
	}
	names := []string{"units", "calendar", "month_lengths"}
	if owner.isDuration() {
		names = append(names, "dtype")
	}
	merged := make(attributes, len(a)+len(names))
	maps.Copy(merged, a)
	for _, name := range names {
		if own, ok := a.get(name); ok && own != "" {
			continue
		}
		if value, ok := owner.get(name); ok {
			merged[name] = value
		}
	}
	return merged
}

func (a attributes) isDuration() bool { return strings.HasPrefix(a.text("dtype"), "timedelta64") }

// asNumber reads a number, also one written as text.
func asNumber(value any) (exact.Number, bool) {
	switch v := value.(type) {
	case json.Number:
		return parseNumber(string(v))
	case string:
		return parseNumber(trim(v))
	}
	return exact.Of(value)
}

func parseNumber(s string) (exact.Number, bool) {
	if strings.ContainsAny(s, "_xX") { // Go's own spellings
		return exact.Number{}, false
	}
	if whole, fraction, ok := strings.Cut(s, "."); ok && whole != "" && strings.Trim(fraction, "0") == "" {
		s = whole // exact also beyond 2^53
	}
	if n, ok := exact.Parse(s); ok {
		return n, true
	}
	return exact.Parse(strings.TrimSuffix(s, "f")) // netCDF's text form marks a float32 so
}

func asBool(value any) (truth, ok bool) {
	switch v := value.(type) {
	case bool:
		return v, true
	case string:
		if s := strings.ToLower(trim(v)); s == "true" || s == "false" {
			return s == "true", true
		}
	}
	n, ok := asNumber(value)
	return n.Float64() == 1, ok && (n.Float64() == 0 || n.Float64() == 1)
}

func isFinite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }

func badAttribute(name string, value any, want string) error {
	return fmt.Errorf("attribute %s is %.80s, not %s", name, jsonx.Text(value), want)
}

// Metadata returns the Arrow field metadata of the output, sorted by key: the
// attributes as text, less those that decoding used up, and "calendar" for a time.
func (d *Decoder) Metadata() (keys, values []string) {
	for key := range d.attrs {
		if !slices.Contains(d.used, key) && !isStructural(key) && (key != "calendar" || !d.IsTime) {
			keys = append(keys, key)
		}
	}
	if d.IsTime {
		keys = append(keys, "calendar")
	}
	slices.Sort(keys)
	values = make([]string, len(keys))
	for i, key := range keys {
		value, ok := d.attrs.get(key)
		if !ok {
			value = d.attrs[key]
		}
		if d.IsTime && key == "calendar" {
			value = d.Clock.Calendar.String()
		}
		if values[i], ok = value.(string); !ok {
			values[i] = jsonx.Text(value)
		}
	}
	return keys, values
}

// isStructural reports whether a key describes storage, or would tell an Arrow reader to change the column's type.
func isStructural(key string) bool {
	return key == "_ARRAY_DIMENSIONS" || strings.HasPrefix(key, "ARROW:") || strings.HasPrefix(strings.ToLower(key), "_nczarr")
}
