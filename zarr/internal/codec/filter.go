package codec

import (
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/zarrq/zarrq/internal/jsonx"
	"github.com/zarrq/zarrq/internal/kernel"
	"github.com/zarrq/zarrq/zarr/internal/dtype"
)

// The arithmetic of the filters of numcodecs is NumPy's, so that each bit agrees.
var filters = map[string]func(*builder, map[string]any) error{
	"astype":           func(b *builder, c map[string]any) error { return b.cast("astype", c, "decode_dtype", "encode_dtype") },
	"quantize":         func(b *builder, c map[string]any) error { return b.cast("quantize", c, "dtype", "astype") },
	"bitround":         func(*builder, map[string]any) error { return nil }, // all its work is in encoding
	"delta":            (*builder).delta,
	"fixedscaleoffset": (*builder).fixedScaleOffset,
	"scale_offset":     (*builder).scaleOffset,
	"cast_value":       (*builder).castValue,
	"shuffle":          (*builder).shuffle,
	"packbits":         (*builder).packBits,
}

// types returns the decoded and the stored type of a numeric filter.
func (b *builder) types(config map[string]any, decodedKey, storedKey string) (decoded, stored dtype.Type, err error) {
	decoded = b.cell
	if v := config[decodedKey]; v != nil {
		if decoded, err = dtype.ParseNumPy(v); err != nil {
			return decoded, stored, err
		}
	}
	stored = decoded
	if v := config[storedKey]; v != nil {
		if stored, err = dtype.ParseNumPy(v); err != nil {
			return decoded, stored, err
		}
	}
	if b.v3 {
		// Here a filter works on values, and only the bytes codec has a byte order.
		decoded.Big, stored.Big = false, false
		if b.serialized {
			return decoded, stored, errPlace
		}
		if decoded.Size != b.cell.Size || (decoded.Kind == dtype.Float) != (b.cell.Kind == dtype.Float) {
			return decoded, stored, fmt.Errorf("it is set up for cells of type %s, but gets %s", decoded, b.cell)
		}
	}
	if !decoded.Numeric() || !stored.Numeric() || (decoded.Kind == dtype.Complex) != (stored.Kind == dtype.Complex) ||
		b.cell.Brain || decoded.Brain || stored.Brain || otherStep(decoded, stored) && storedKey != "encode_dtype" {
		return decoded, stored, fmt.Errorf("%s stored as %s: %w", decoded, stored, errors.ErrUnsupported)
	}
	return decoded, stored, nil
}

// numeric adds a filter that turns each stored number into a decoded one.
func (b *builder) numeric(name, params string, decoded, stored dtype.Type, run func(dst, src []byte)) error {
	return b.checkedNumeric(name, params, decoded, stored, func(dst, src []byte) error {
		run(dst, src)
		return nil
	})
}

// checkedNumeric is numeric for a filter that may meet a number that it cannot decode.
func (b *builder) checkedNumeric(name, params string, decoded, stored dtype.Type, run func(dst, src []byte) error) error {
	if b.size.Exact && b.size.Max%decoded.Size != 0 {
		return fmt.Errorf("%d bytes are not a whole number of %s", b.size.Max, decoded)
	}
	b.cell = stored
	return b.add(stage{name: name, params: fmt.Sprint(decoded, stored, params), decode: func(dst, src []byte) (int, error) {
		n := len(src) / stored.Size * decoded.Size
		switch {
		case len(src)%stored.Size != 0:
			return 0, io.ErrUnexpectedEOF
		case n > len(dst):
			return 0, io.ErrShortBuffer
		}
		return n, run(dst[:n], src)
	}}, Extent{b.size.Max / decoded.Size * stored.Size, b.size.Exact})
}

func (b *builder) cast(name string, config map[string]any, decodedKey, storedKey string) error {
	decoded, stored, err := b.types(config, decodedKey, storedKey)
	if err != nil || decoded == stored {
		return err
	}
	if otherStep(decoded, stored) {
		return b.castTimes(name, decoded, stored)
	}
	return b.numeric(name, "", decoded, stored, func(dst, src []byte) { cast(dst, src, decoded, stored) })
}

func (b *builder) delta(config map[string]any) error {
	decoded, stored, err := b.types(config, "dtype", "astype")
	if err != nil {
		return err
	}
	if decoded.Kind == dtype.Complex || decoded.Kind == dtype.Bool {
		return fmt.Errorf("differences of %s: %w", decoded, errors.ErrUnsupported)
	}
	if decoded.Kind != dtype.Float && stored.Kind != dtype.Float {
		return b.numeric("delta", "", decoded, stored, func(dst, src []byte) {
			var total int64
			convert(dst, src, decoded, stored, func(values []int64) {
				sum := total
				for i, v := range values {
					sum += v
					values[i] = sum
				}
				total = sum
			})
		})
	}
	// The sum is kept in the narrowest float that holds both types.
	size := max(floatSize(decoded), floatSize(stored))
	return b.numeric("delta", "", decoded, stored, func(dst, src []byte) {
		total := math.Copysign(0, -1) // adding to it changes nothing, not even -0
		convert(dst, src, decoded, stored, func(values []float64) {
			sum := total
			for i, v := range values {
				sum = round(sum+v, size)
				values[i] = sum
			}
			total = sum
		})
	})
}

func floatSize(t dtype.Type) int {
	if t.Kind == dtype.Float {
		return t.Size
	}
	return min(2*t.Size, 8)
}

func (b *builder) fixedScaleOffset(config map[string]any) error {
	decoded, stored, err := b.types(config, "dtype", "astype")
	if err != nil {
		return err
	}
	if decoded.Kind == dtype.Complex {
		return fmt.Errorf("scaling of %s: %w", decoded, errors.ErrUnsupported)
	}
	scale, hasScale := jsonx.Float(config["scale"])
	offset, hasOffset := jsonx.Float(config["offset"])
	if !hasScale || !hasOffset || scale == 0 {
		return fmt.Errorf("%s lacks an offset or a scale other than 0", jsonx.Show(config))
	}
	size := 8
	if stored.Kind == dtype.Float {
		size = stored.Size
	}
	scale, offset = round(scale, size), round(offset, size)
	return b.numeric("fixedscaleoffset", fmt.Sprint(" ", scale, offset), decoded, stored, func(dst, src []byte) {
		convert(dst, src, decoded, stored, func(values []float64) {
			for i, v := range values {
				values[i] = round(round(v/scale, size)+offset, size)
			}
		})
	})
}

func (b *builder) shuffle(config map[string]any) error {
	given := config["elementsize"]
	size, ok := jsonx.Int(given)
	width := int(size)
	switch {
	case given == nil && b.v3:
		width = b.cell.Size
	case given == nil:
		width = 4 // the default of numcodecs
	case !ok || size < 0 || size > math.MaxInt32:
		return fmt.Errorf("%s is not an element size", jsonx.Show(given))
	case size > 0 || b.cell.Size <= 1:
	case b.NCZarr:
		width = b.cell.Size
	case jsonx.String(given) != "": // only netCDF-C writes it as text, also where it leaves out NCZarr's attributes
		width = b.cell.Size
		b.warn(`its shuffle has an elementsize of "0", which is read as the size of a cell, as netCDF-C means it; to numcodecs 0 means no shuffle`)
	default:
		b.warn("its shuffle has an elementsize of 0, which is read as no shuffle, as numcodecs means it; to netCDF-C it means the size of a cell")
	}
	if width <= 1 {
		return nil
	}
	return b.add(stage{name: "shuffle", params: fmt.Sprint(width), decode: func(dst, src []byte) (int, error) {
		if len(src) > len(dst) {
			return 0, io.ErrShortBuffer
		}
		whole := len(src) / width * width
		if whole > 0 {
			kernel.Unshuffle(dst[:whole], src[:whole], width, 0)
		}
		copy(dst[whole:], src[whole:])
		return len(src), nil
	}}, b.size)
}
