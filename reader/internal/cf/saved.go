package cf

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/zarrq/zarrq/internal/vec"
)

var (
	// rangeAttributes are given in stored numbers.
	rangeAttributes = []string{"valid_min", "valid_max", "valid_range", "actual_range"}
	// storageAttributes tell a reader how to decode stored numbers, or what each of them stands for.
	storageAttributes = []string{
		fillAttribute, "missing_value", "scale_factor", "add_offset", "_Unsigned", "dtype", "flag_values", "flag_masks", "flag_meanings",
	}
)

// KeyAttributes returns the attributes that still hold if the keys are stored anew or, if computed is set, values that
// are computed from them. They keep their JSON types. The units and the calendar of times are not among them.
func (d *Decoder) KeyAttributes(computed bool) map[string]any {
	attrs := maps.Clone(map[string]any(d.attrs))
	renumbered := computed || d.Packed || d.ticks != nil || d.Key != d.Stored && isInteger(d.Key)
	maps.DeleteFunc(attrs, func(name string, _ any) bool {
		return isStructural(name) || slices.Contains(d.used, name) || d.IsTime && name == "calendar" ||
			renumbered && slices.Contains(rangeAttributes, name) || computed && (slices.Contains(storageAttributes, name) || name == "cell_methods")
	})
	if _, has := d.attrs.get(fillAttribute); !has && !computed && d.rawFill != nil {
		if attrs == nil {
			attrs = map[string]any{}
		}
		attrs[fillAttribute] = d.rawFill // in Zarr v3 only an attribute can say that it means missing
	}
	return attrs
}

// unmaskedFill returns the fill value that would mean missing if d were not raw, or nil.
func (d *Decoder) unmaskedFill(v Variable) any {
	switch masks, _ := d.fillMasks(string(v.Fill), v.IsCoordinate); {
	case !v.Raw || v.Fill == nil || !masks:
	case d.Stored == vec.Text:
		return string(v.Fill)
	case isInteger(d.Stored):
		text, _ := describeInteger(v.Fill, isUnsigned(d.Stored))
		return json.Number(text)
	case d.number.IsFloat():
		return floatOf(v.Fill)
	}
	return nil
}

// WithoutDecoding returns attributes less those that would change values, and the names of those.
func WithoutDecoding(attrs map[string]any) (kept map[string]any, dropped []string) {
	kept = maps.Clone(attrs)
	for _, name := range [...]string{fillAttribute, "missing_value", "scale_factor", "add_offset", "_Unsigned", "dtype", "units"} {
		if _, ok := attributes(attrs).get(name); ok {
			dropped = append(dropped, name)
		}
		delete(kept, name)
	}
	return kept, dropped
}

// MasksValues reports whether Load makes any stored value null, NaN aside.
func (d *Decoder) MasksValues() bool { return len(d.missing.cells)+len(d.missing.texts) > 0 }

// UnusedKey returns one integer that no key equals, as it is masked, or an empty vector.
func (d *Decoder) UnusedKey() vec.Vector {
	if !isInteger(d.Key) || d.ticks != nil || len(d.missing.cells) == 0 {
		return vec.Vector{}
	}
	v := vec.New(vec.Heap, d.Key, 1)
	copy(v.Data, d.missing.cells)
	return v
}
