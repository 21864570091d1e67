package codec

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/zarrq/zarrq/internal/jsonx"
	"github.com/zarrq/zarrq/zarr/internal/dtype"
)

// isElementwise reports whether a codec of v3 changes each value on its own.
func (e Env) isElementwise(s Spec) bool {
	return (s.Name == "scale_offset" || s.Name == "cast_value") && e.Custom[s.Name] == nil
}

// intoShard moves the elementwise codecs that precede a shard into it. The bytes
// are the same, but the shard can be read in parts, and its absent chunks hold the plain fill value.
func (e Env) intoShard(specs []Spec) []Spec {
	at := slices.IndexFunc(specs, func(s Spec) bool { return s.Name == "sharding_indexed" })
	for ; at > 0; at-- {
		i := at - 1
		for i > 0 && specs[i].Name == "transpose" {
			i--
		}
		if !e.isElementwise(specs[i]) || specs[at].Config == nil {
			break
		}
		moved := map[string]any{"name": specs[i].Name, "configuration": specs[i].Config}
		config := maps.Clone(specs[at].Config)
		config["codecs"] = append([]any{moved}, jsonx.List(config["codecs"])...)
		specs[at].Config = config
		specs = slices.Delete(specs, i, i+1)
	}
	return specs
}

// startElementwise checks the place, the type and the keys of an elementwise codec.
func (b *builder) startElementwise(config map[string]any, keys ...string) error {
	switch {
	case !b.v3:
		return errors.ErrUnsupported
	case !isReal(b.cell):
		return fmt.Errorf("cells of type %s: %w", b.cell.Name(), errors.ErrUnsupported)
	case b.serialized || !b.holdsCells():
		return errPlace
	}
	for _, key := range slices.Sorted(maps.Keys(config)) {
		if !slices.Contains(keys, key) {
			return fmt.Errorf("the setting %q: %w", key, errors.ErrUnsupported)
		}
	}
	// Only a shard that another filter keeps apart from this one would ask.
	b.Absent = func() ([]byte, error) {
		return nil, fmt.Errorf("an absent chunk in a shard after these codecs: %w", errors.ErrUnsupported)
	}
	return nil
}

func isReal(t dtype.Type) bool {
	return t.Kind == dtype.Int || t.Kind == dtype.Uint || t.Kind == dtype.Float
}

// scalar reads a value of type t from a configuration, where it is written as a fill value is.
func scalar(t dtype.Type, v any) ([]byte, error) {
	cell, err := t.Fill(v, false)
	if err != nil || v == nil {
		return nil, fmt.Errorf("%s is not a value of type %s", jsonx.Show(v), t.Name())
	}
	return cell, nil
}

// widen returns one cell as a W.
func widen[W wide](cell []byte, t dtype.Type) (value W) {
	convert(make([]byte, t.Size), cell, t, t, func(values []W) { value = values[0] })
	return value
}

// scaleOffset adds the registered scale_offset, whose arithmetic is that of the cells' own type.
func (b *builder) scaleOffset(config map[string]any) error {
	if err := b.startElementwise(config, "scale", "offset"); err != nil {
		return err
	}
	t := b.cell
	given := map[string]any{"scale": "1", "offset": "0"}
	maps.Copy(given, config)
	scale, err := scalar(t, given["scale"])
	if err != nil {
		return err
	}
	offset, err := scalar(t, given["offset"])
	if err != nil {
		return err
	}
	factor, addend := widen[float64](scale, t), widen[float64](offset, t)
	var run func(dst, src []byte) error
	switch {
	case factor == 0 || math.IsNaN(factor):
		return fmt.Errorf("the scale is %v", factor)
	case factor == 1 && addend == 0:
		return nil
	case t.Kind == dtype.Int:
		run = unscaleInts(t, widen[int64](scale, t), widen[int64](offset, t))
	case t.Kind == dtype.Uint:
		run = unscaleInts(t, widen[uint64](scale, t), widen[uint64](offset, t))
	default:
		run = unscaleFloats(t, factor, addend)
	}
	return b.checkedNumeric("scale_offset", fmt.Sprintf(" %x %x", scale, offset), t, t, run)
}

func unscaleFloats(t dtype.Type, scale, offset float64) func(dst, src []byte) error {
	return func(dst, src []byte) error {
		convert(dst, src, t, t, func(values []float64) {
			if t.Brain {
				for i, v := range values {
					values[i] = float64(dtype.FromBrain(dtype.ToBrain(v/scale))) + offset
				}
				return
			}
			for i, v := range values {
				values[i] = round(v/scale, t.Size) + offset // storing it rounds again
			}
		})
		return nil
	}
}

func unscaleInts[W int64 | uint64](t dtype.Type, scale, offset W) func(dst, src []byte) error {
	spare := 64 - 8*t.Size
	return func(dst, src []byte) (err error) {
		convert(dst, src, t, t, func(values []W) {
			for i, v := range values {
				quotient := v / scale
				sum := quotient + offset
				overflows := v < 0 && scale < 0 && quotient < 0 || (sum < quotient) != (offset < 0) ||
					quotient<<spare>>spare != quotient || sum<<spare>>spare != sum
				if (overflows || quotient*scale != v) && err == nil {
					err = fmt.Errorf("%d / %d + %d is not a value of type %s", v, scale, offset, t.Name())
				}
				values[i] = sum
			}
		})
		return err
	}
}
