package codec

import (
	"errors"
	"fmt"
	"math"
	"math/bits"
	"slices"

	"github.com/zarrq/zarrq/internal/jsonx"
	"github.com/zarrq/zarrq/internal/pool"
	"github.com/zarrq/zarrq/zarr/internal/dtype"
)

type rounding int

const (
	nearestEven rounding = iota
	towardsZero
	towardsPositive
	towardsNegative
	nearestAway
)

var roundings = []string{"nearest-even", "towards-zero", "towards-positive", "towards-negative", "nearest-away"}

// A valueCast undoes cast_value. It holds a number as the bits of the 8-byte type of its kind.
type valueCast struct {
	to, from    dtype.Type
	rounding    rounding
	clamp, wrap bool
	// mapped has the decoded cells that the scalar_map gives, by [valueCast.key]. Least and most bound its keys.
	mapped      map[uint64][]byte
	least, most uint64
}

func (b *builder) castValue(config map[string]any) error {
	if err := b.startElementwise(config, "data_type", "rounding", "out_of_range", "scalar_map"); err != nil {
		return err
	}
	stored, err := dtype.ParseV3(config["data_type"])
	if err != nil {
		return err
	}
	if !isReal(stored) {
		return fmt.Errorf("a cast to %s: %w", stored.Name(), errors.ErrUnsupported)
	}
	c := &valueCast{to: b.cell, from: stored, mapped: map[uint64][]byte{}, least: math.MaxUint64}
	if v := config["rounding"]; v != nil {
		if c.rounding = rounding(slices.Index(roundings, jsonx.String(v))); c.rounding < 0 {
			return fmt.Errorf("rounding %s: %w", jsonx.Show(v), errors.ErrUnsupported)
		}
	}
	v := config["out_of_range"]
	if c.clamp, c.wrap = jsonx.String(v) == "clamp", jsonx.String(v) == "wrap"; v != nil && !c.clamp && !c.wrap {
		return fmt.Errorf("out_of_range %s: %w", jsonx.Show(v), errors.ErrUnsupported)
	}
	if err := c.parseMap(config["scalar_map"]); err != nil {
		return fmt.Errorf("scalar_map: %w", err)
	}
	return b.checkedNumeric("cast_value", fmt.Sprint(" ", c.rounding, c.clamp, c.wrap, c.mapped), c.to, c.from, c.decode)
}

func (c *valueCast) parseMap(v any) error {
	entries := jsonx.Object(v)["decode"]
	if v != nil && jsonx.Object(v) == nil || entries != nil && jsonx.List(entries) == nil {
		return fmt.Errorf("%s does not list pairs of values", jsonx.Show(v))
	}
	for _, entry := range jsonx.List(entries) {
		pair := jsonx.List(entry)
		if len(pair) != 2 {
			return fmt.Errorf("%s is not a pair of values", jsonx.Show(entry))
		}
		in, inErr := scalar(c.from, pair[0])
		out, outErr := scalar(c.to, pair[1])
		if err := errors.Join(inErr, outErr); err != nil {
			return err
		}
		number := make([]uint64, 1)
		cast(pool.Bytes(number), in, widest(c.from), c.from)
		if key := c.key(number[0]); c.mapped[key] == nil {
			c.mapped[key], c.least, c.most = out, min(c.least, key), max(c.most, key)
		}
	}
	return nil
}

func widest(t dtype.Type) dtype.Type { return dtype.Type{Kind: t.Kind, Size: 8} }

// key is the same for both zeros, and for all NaNs.
func (c *valueCast) key(number uint64) uint64 {
	switch f := math.Float64frombits(number); {
	case c.from.Kind != dtype.Float:
	case f == 0:
		return 0
	case math.IsNaN(f):
		return math.MaxUint64
	}
	return number
}

func (c *valueCast) lookUp(number uint64) []byte {
	if key := c.key(number); c.least <= key && key <= c.most {
		return c.mapped[key]
	}
	return nil
}

// floatFormat returns the bits of a float's significand, the exponent of its least value, and its greatest value.
func floatFormat(t dtype.Type) (precision, least int, greatest float64) {
	switch {
	case t.Brain:
		return 8, -133, 0xffp120
	case t.Size == 2:
		return 11, -24, 65504
	case t.Size == 4:
		return 24, -149, math.MaxFloat32
	}
	return 53, -1074, math.MaxFloat64
}

// lossless reports whether every stored value is one of the decoded type, as is usual.
func (c *valueCast) lossless() bool {
	return c.to.Size > c.from.Size && (c.to.Kind == c.from.Kind || c.to.Kind == dtype.Float || c.from.Kind == dtype.Uint)
}

func (c *valueCast) decode(dst, src []byte) error {
	lossless := c.lossless()
	if lossless {
		if cast(dst, src, c.to, c.from); len(c.mapped) == 0 {
			return nil
		}
	}
	const block = 1024
	scratch := pool.Get(2 * 8 * block)
	defer pool.Put(scratch)
	for len(src) > 0 {
		n := min(block, len(src)/c.from.Size)
		in, out := pool.As[uint64](scratch)[:n], pool.As[uint64](scratch)[block:][:n]
		cast(pool.Bytes(in), src[:n*c.from.Size], widest(c.from), c.from)
		if !lossless {
			for i, number := range in {
				var ok bool
				if out[i], ok = c.one(number); !ok && c.lookUp(number) == nil {
					return fmt.Errorf("the stored value %v is not a value of type %s", c.show(number), c.to.Name())
				}
			}
			cast(dst, pool.Bytes(out), c.to, widest(c.to))
		}
		for i, number := range in {
			if cell := c.lookUp(number); cell != nil {
				copy(dst[i*c.to.Size:], cell)
			}
		}
		src, dst = src[n*c.from.Size:], dst[n*c.to.Size:]
	}
	return nil
}

func (c *valueCast) show(number uint64) any {
	switch c.from.Kind {
	case dtype.Float:
		return math.Float64frombits(number)
	case dtype.Int:
		return int64(number)
	default:
		return number
	}
}

// one casts a number, by way of its sign and its magnitude m * 2^exponent.
func (c *valueCast) one(number uint64) (_ uint64, ok bool) {
	negative, m, exponent := c.from.Kind != dtype.Uint && int64(number) < 0, number, 0
	if c.from.Kind == dtype.Float {
		f := math.Abs(math.Float64frombits(number))
		if math.IsNaN(f) || math.IsInf(f, 0) {
			return number, c.to.Kind == dtype.Float
		}
		f, exponent = math.Frexp(f)
		m, exponent = uint64(f*(1<<53)), exponent-53
	} else if negative {
		m = -m
	}
	if c.to.Kind != dtype.Float {
		return c.toInt(negative, m, exponent)
	}
	precision, least, greatest := floatFormat(c.to)
	if last := max(bits.Len64(m)+exponent-precision, least); last > exponent {
		m, exponent = c.rounding.shift(negative, m, last-exponent), last
	}
	f := math.Ldexp(float64(m), exponent)
	if ok = f <= greatest; !ok {
		f, ok = math.Inf(1), c.clamp
	}
	if negative {
		f = -f
	}
	return math.Float64bits(f), ok
}

func (c *valueCast) toInt(negative bool, m uint64, exponent int) (_ uint64, ok bool) {
	limit := uint64(math.MaxUint64) >> (64 - 8*c.to.Size) // of the magnitude
	switch {
	case c.to.Kind == dtype.Int && negative:
		limit = limit/2 + 1
	case c.to.Kind == dtype.Int:
		limit /= 2
	case negative:
		limit = 0
	}
	if ok = bits.Len64(m)+exponent <= 64; exponent < 0 {
		m = c.rounding.shift(negative, m, -exponent)
	} else {
		m <<= exponent
	}
	if ok = ok && m <= limit; !ok && c.clamp {
		m = limit
	}
	if negative {
		m = -m
	}
	return m, ok || c.clamp || c.wrap // narrowing wraps
}

// shift drops the n > 0 lowest bits of a magnitude, and rounds.
func (r rounding) shift(negative bool, m uint64, n int) uint64 {
	kept := m >> n
	dropped := m - kept<<n
	half, beyond := m>>(n-1)&1 == 1, dropped&(dropped-1) != 0
	var up bool
	switch r {
	case nearestEven:
		up = half && (beyond || kept&1 == 1)
	case nearestAway:
		up = half
	case towardsPositive, towardsNegative:
		up = dropped != 0 && negative == (r == towardsNegative)
	case towardsZero:
	}
	if up {
		kept++
	}
	return kept
}
