package codec

import (
	"github.com/zarrq/zarrq/internal/kernel"
	"github.com/zarrq/zarrq/internal/pool"
	"github.com/zarrq/zarrq/zarr/internal/dtype"
)

// wide is a type that holds every number of one kind exactly.
type wide interface{ int64 | uint64 | float64 }

// cast converts numbers as NumPy's astype does.
func cast(dst, src []byte, to, from dtype.Type) {
	switch from.Kind {
	case dtype.Complex:
		to.Kind, to.Size, from.Kind, from.Size = dtype.Float, to.Size/2, dtype.Float, from.Size/2
		convert[float64](dst, src, to, from, nil)
	case dtype.Float:
		convert[float64](dst, src, to, from, nil)
	case dtype.Uint:
		convert[uint64](dst, src, to, from, nil)
	default:
		convert[int64](dst, src, to, from, nil)
	}
}

// convert takes the numbers in src to dst by way of W, a block at a time, and
// lets change, unless it is nil, work on each block in order.
func convert[W wide](dst, src []byte, to, from dtype.Type, change func([]W)) {
	const block = 1024
	scratch := pool.Get(block * (8 + 8 + 4))
	defer pool.Put(scratch)
	swapped, singles := scratch[8*block:16*block], pool.As[float32](scratch[16*block:])
	for len(src) > 0 {
		n := min(block, len(src)/from.Size)
		in, out, values := src[:n*from.Size], dst[:n*to.Size], pool.As[W](scratch)[:n]
		src, dst = src[len(in):], dst[len(out):]
		if from.Big {
			in = swapped[:copy(swapped, in)]
			kernel.SwapBytes(in, from.Size)
		}
		switch {
		case from.Brain:
			for i, bits := range pool.As[uint16](in) {
				values[i] = W(dtype.FromBrain(bits))
			}
		case from.Kind == dtype.Float && from.Size == 2:
			kernel.HalfToFloat(singles[:n], pool.As[uint16](in))
			kernel.Convert(values, singles[:n])
		default:
			transfer(values, in, from, false)
		}
		if change != nil {
			change(values)
		}
		store(out, values, to)
	}
}

func store[W wide](out []byte, values []W, to dtype.Type) {
	switch {
	case to.Kind == dtype.Bool:
		for i, v := range values {
			out[i] = 0
			if v != 0 {
				out[i] = 1
			}
		}
	case to.Kind == dtype.Float && to.Size == 2:
		halves, narrow := pool.As[uint16](out), dtype.ToHalf
		if to.Brain {
			narrow = dtype.ToBrain
		}
		for i, v := range values {
			halves[i] = narrow(float64(v))
		}
	default:
		transfer(values, out, to, true)
	}
	if to.Big {
		kernel.SwapBytes(out, to.Size)
	}
}

// transfer converts cells of type t to values, or the other way if back is set.
func transfer[W wide](values []W, cells []byte, t dtype.Type, back bool) {
	unsigned := t.Kind == dtype.Uint || t.Kind == dtype.Bool
	switch {
	case t.Kind == dtype.Float && t.Size == 4:
		transferAs[float32](values, cells, back)
	case t.Kind == dtype.Float:
		transferAs[float64](values, cells, back)
	case unsigned && t.Size == 1:
		transferAs[uint8](values, cells, back)
	case unsigned && t.Size == 2:
		transferAs[uint16](values, cells, back)
	case unsigned && t.Size == 4:
		transferAs[uint32](values, cells, back)
	case unsigned:
		transferAs[uint64](values, cells, back)
	case t.Size == 1:
		transferAs[int8](values, cells, back)
	case t.Size == 2:
		transferAs[int16](values, cells, back)
	case t.Size == 4:
		transferAs[int32](values, cells, back)
	default:
		transferAs[int64](values, cells, back)
	}
}

func transferAs[T kernel.Number, W wide](values []W, cells []byte, back bool) {
	if back {
		kernel.Convert(pool.As[T](cells), values)
	} else {
		kernel.Convert(values, pool.As[T](cells))
	}
}

// round returns the nearest float of size bytes. After one sum or quotient in
// float64, that is the result of the same operation in the narrow type.
func round(f float64, size int) float64 {
	if size == 8 {
		return f
	}
	if size == 4 {
		return float64(float32(f))
	}
	return roundToHalf(f)
}

func roundToHalf(f float64) float64 {
	var single [1]float32
	kernel.HalfToFloat(single[:], []uint16{dtype.ToHalf(f)})
	return float64(single[0])
}
