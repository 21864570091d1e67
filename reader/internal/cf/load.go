package cf

import (
	"math"
	"slices"

	"github.com/zarrq/zarrq/internal/kernel"
	"github.com/zarrq/zarrq/internal/pool"
	"github.com/zarrq/zarrq/internal/vec"
)

// Load turns stored values into loaded ones. Nulls that v already has stay. It
// is an error if a time or duration does not fit its type; v can then only be released.
func (d *Decoder) Load(v *vec.Vector) error {
	if d.Stored == vec.Float16 {
		wide := vec.New(v.Mem, vec.Float32, v.Len)
		kernel.HalfToFloat(values[float32](&wide), values[uint16](v))
		v.Replace(wide)
	}
	v.Kind = d.number
	d.mask(v)
	var err error
	switch {
	case d.ticks != nil:
		if err = d.loadTicks(v); err == nil && d.leaps {
			d.dropLeaps(v)
		}
	case d.Loaded == vec.Bool && d.Stored != vec.Bool:
		for i, x := range v.Data {
			v.Data[i] = min(x, 1)
		}
	}
	v.Kind = d.Loaded
	return err
}

// Unpack turns loaded values into keys.
func (d *Decoder) Unpack(v *vec.Vector) {
	if d.Packed {
		unpack(v, d.Scale, d.Offset)
	}
}

func values[T any](v *vec.Vector) []T { return vec.Values[T](v)[:v.Len] }

// mask makes NaN and the missing values null.
func (d *Decoder) mask(v *vec.Vector) {
	m := &d.missing
	switch {
	case v.Kind == vec.Text:
		maskText(v, m.texts)
	case v.Kind == vec.Bool || isInteger(v.Kind):
		// Only equality matters, so signs do not.
		switch width := v.Kind.Width(); {
		case len(m.cells) == 0:
		case width == 1:
			maskNumbers[int8](v, m.cells)
		case width == 2:
			maskNumbers[int16](v, m.cells)
		case width == 4:
			maskNumbers[int32](v, m.cells)
		default:
			maskNumbers[int64](v, m.cells)
		}
	case d.raw:
	case v.Kind == vec.Float32:
		maskNumbers[float32](v, m.cells)
	case v.Kind == vec.Float64:
		maskNumbers[float64](v, m.cells)
	case v.Kind == vec.Complex64:
		maskComplex[complex64](v, m.cells)
	default:
		maskComplex[complex128](v, m.cells)
	}
}

func maskNumbers[T kernel.Number](v *vec.Vector, missing []byte) {
	valid := v.NewBitmap()
	if nulls := kernel.Present(valid, values[T](v), pool.As[T](missing)); nulls > 0 {
		if v.Valid == nil {
			v.Valid = valid
			return
		}
		for i, b := range valid {
			v.Valid[i] &= b
		}
	}
	v.Mem.Free(valid)
}

func maskComplex[T complex64 | complex128](v *vec.Vector, missing []byte) {
	list := pool.As[T](missing)
	for i, x := range values[T](v) {
		if z := complex128(x); math.IsNaN(real(z)) || math.IsNaN(imag(z)) || slices.Contains(list, x) {
			v.SetNull(i)
		}
	}
}

func maskText(v *vec.Vector, missing []string) {
	if len(missing) == 0 {
		return
	}
	for i, s := range v.Text[:v.Len] {
		if slices.Contains(missing, s) {
			v.SetNull(i)
		}
	}
}

// unpack turns numbers of any kind into float64s.
func unpack(v *vec.Vector, scale, offset float64) {
	if v.Kind == vec.Float64 {
		kernel.Unpack(values[float64](v), values[float64](v), scale, offset)
		return
	}
	out := vec.New(v.Mem, vec.Float64, v.Len)
	switch dst := values[float64](&out); v.Kind {
	case vec.Int8:
		kernel.Unpack(dst, values[int8](v), scale, offset)
	case vec.Int16:
		kernel.Unpack(dst, values[int16](v), scale, offset)
	case vec.Int32:
		kernel.Unpack(dst, values[int32](v), scale, offset)
	case vec.Int64:
		kernel.Unpack(dst, values[int64](v), scale, offset)
	case vec.Uint8:
		kernel.Unpack(dst, values[uint8](v), scale, offset)
	case vec.Uint16:
		kernel.Unpack(dst, values[uint16](v), scale, offset)
	case vec.Uint32:
		kernel.Unpack(dst, values[uint32](v), scale, offset)
	case vec.Uint64:
		kernel.Unpack(dst, values[uint64](v), scale, offset)
	case vec.Float32:
		kernel.Unpack(dst, values[float32](v), scale, offset)
	}
	v.Replace(out)
}

// Widen turns integers of under 8 bytes into int64s.
func Widen(v *vec.Vector) {
	if v.Kind.Width() == 8 {
		return
	}
	out := vec.New(v.Mem, vec.Int64, v.Len)
	switch dst := values[int64](&out); v.Kind {
	case vec.Int8:
		kernel.Convert(dst, values[int8](v))
	case vec.Int16:
		kernel.Convert(dst, values[int16](v))
	case vec.Int32:
		kernel.Convert(dst, values[int32](v))
	case vec.Uint8:
		kernel.Convert(dst, values[uint8](v))
	case vec.Uint16:
		kernel.Convert(dst, values[uint16](v))
	case vec.Uint32:
		kernel.Convert(dst, values[uint32](v))
	}
	v.Replace(out)
}
