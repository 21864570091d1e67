package save

import (
	"encoding/base64"
	"encoding/binary"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/zarrq/zarrq/internal/jsonx"
	"github.com/zarrq/zarrq/internal/vec"
)

const (
	fillName    = "_FillValue"
	missingName = "missing_value"
)

var unitNames = [...]string{
	arrow.Second: "seconds", arrow.Millisecond: "milliseconds", arrow.Microsecond: "microseconds", arrow.Nanosecond: "nanoseconds",
}

// describeTime adds the attributes by which xarray knows ticks for times or durations.
func describeTime(attrs map[string]any, v Variable) {
	switch t := v.Type.(type) {
	case *arrow.TimestampType:
		attrs["units"], attrs["calendar"] = unitNames[t.Unit]+" since 1970-01-01", v.Calendar.String()
	case *arrow.DurationType:
		attrs["units"], attrs["dtype"] = unitNames[t.Unit], "timedelta64["+t.Unit.String()+"]"
	}
}

// restateFill spells a _FillValue, which values have kept if they were read raw, as xarray needs it in Zarr v3.
func restateFill(attrs map[string]any, kind vec.Kind) {
	fill, ok := attrs[fillName]
	if list := jsonx.List(fill); len(list) == 1 {
		fill = list[0]
	}
	x, isNumber := jsonx.Float(fill)
	n, isInteger := jsonx.BigInt(fill)
	text, _ := fill.(string)
	switch {
	case !ok, kind.IsFloat() && len(text) == 12 && strings.HasSuffix(text, "="):
	case kind.IsFloat() && isNumber:
		attrs[fillName] = base64.StdEncoding.EncodeToString(binary.LittleEndian.AppendUint64(nil, math.Float64bits(x)))
	case kind != vec.Text && !hasNaN(kind) && isInteger:
		attrs[fillName] = n
	case hasNaN(kind) && len(jsonx.List(fill)) == 2: // a complex number
	default:
		delete(attrs, fillName)
		if fill != nil {
			attrs[missingName] = withMissing(attrs, fill)
		}
	}
}

// missingAttribute returns the attribute that makes a value missing. xarray refuses a _FillValue on text.
func missingAttribute(attrs map[string]any, kind vec.Kind, value any) (string, any) {
	if kind != vec.Text && attrs[fillName] == nil {
		return fillName, value
	}
	return missingName, withMissing(attrs, value)
}

// withMissing returns the attribute missing_value with one more value.
func withMissing(attrs map[string]any, value any) any {
	switch old := attrs[missingName].(type) {
	case nil:
		return value
	case []any:
		return append(slices.Clone(old), value)
	default:
		return []any{old, value}
	}
}

// WithHistory returns a copy of a group's attributes whose history ends in one more line.
func WithHistory(attrs map[string]any, line string) map[string]any {
	out := map[string]any{}
	maps.Copy(out, attrs)
	switch old := attrs["history"].(type) {
	case nil:
		out["history"] = line
	case string:
		out["history"] = strings.TrimLeft(strings.TrimRight(old, "\n\x00")+"\n"+line, "\n")
	case []any:
		out["history"] = append(slices.Clone(old), line)
	default:
		out["history"] = jsonx.Text(old) + "\n" + line
	}
	return out
}
