package keys

import (
	"cmp"
	"fmt"
	"math"
	"math/big"
	"reflect"
	"sort"
	"strconv"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/decimal"
	"github.com/apache/arrow-go/v18/arrow/float16"
)

// A Place is where a Go value stands among the keys of a type.
type Place struct {
	key Key
	// side is the sign of the value less key. No other key lies between them.
	side int
}

const nowhere = 2 // the side of NaN

// IsNaN reports whether the value has no place after all.
func (p Place) IsNaN() bool { return p.side == nowhere }

// Cut returns the cut just before or just after the value at p.
func (t *Type) Cut(p Place, after bool) Cut {
	switch {
	case p.side < 0 || p.side == 0 && !after:
		return Cut{Key: p.key}
	case t.IsText():
		return Cut{Key: p.key, Side: After}
	case p.key.N == t.greatest:
		return Cut{Side: End}
	}
	return Cut{Key: Key{N: p.key.N + 1}}
}

// Place finds the place of v, or fails with an error that wraps ErrType.
func (t *Type) Place(v any) (Place, error) {
	switch v := v.(type) { // the most common, ahead of reflection
	case string:
		if t.class == text {
			return Place{key: Key{S: v}}, nil
		}
	case int64:
		if t.class < boolean {
			return t.placeInt(v), nil
		}
	}
	if p, ok := t.place(v); ok {
		return p, nil
	}
	return Place{}, fmt.Errorf("%w: cannot compare %s with %.40v (%T)", ErrType, t.Arrow, v, v)
}

func (t *Type) place(v any) (Place, bool) {
	value := reflect.ValueOf(v)
	switch t.class {
	case text:
		if value.Kind() != reflect.String {
			return Place{}, false
		}
		return Place{key: Key{S: value.String()}}, true
	case boolean:
		if value.Kind() != reflect.Bool {
			return Place{}, false
		}
		if value.Bool() {
			return Place{key: Key{N: 1}}, true
		}
		return Place{}, true
	}
	switch v := v.(type) {
	case time.Time:
		nanos := new(big.Int).Mul(big.NewInt(v.Unix()), big.NewInt(int64(time.Second)))
		return t.placeTime(nanos.Add(nanos, big.NewInt(int64(v.Nanosecond()))), true)
	case time.Duration:
		return t.placeTime(big.NewInt(int64(v)), false)
	case float16.Num:
		return t.placeFloat(halfValue(v.Uint16()), 32), true
	case *big.Rat:
		if v == nil {
			return Place{}, false
		}
		return t.placeRat(v), true
	case decimal.Decimal32:
		return t.placeUnscaled(big.NewInt(int64(v)))
	case decimal.Decimal64:
		return t.placeUnscaled(big.NewInt(int64(v)))
	case decimal.Decimal128:
		return t.placeUnscaled(v.BigInt())
	case decimal.Decimal256:
		return t.placeUnscaled(v.BigInt())
	case string:
		if r, ok := new(big.Rat).SetString(v); ok && t.decimal {
			return t.placeRat(r), true
		}
	}
	switch {
	case value.CanInt():
		return t.placeInt(value.Int()), true
	case value.CanUint() && value.Uint() <= math.MaxInt64:
		return t.placeInt(int64(value.Uint())), true
	case value.CanUint():
		return t.placeRat(new(big.Rat).SetUint64(value.Uint())), true
	case value.CanFloat():
		return t.placeFloat(value.Float(), value.Type().Bits()), true
	}
	return Place{}, false
}

// clamp returns the place of the value with this code.
func (t *Type) clamp(code uint64) Place {
	nearest := min(max(code, t.least), t.greatest)
	return Place{key: Key{N: nearest}, side: cmp.Compare(code, nearest)}
}

func (t *Type) placeInt(v int64) Place {
	switch {
	case t.class == signed && !t.decimal:
		return t.clamp(codeOf(v))
	case t.class == unsigned && v >= 0:
		return t.clamp(uint64(v))
	case t.class == float && -1<<53 <= v && v <= 1<<53:
		return t.placeFloat(float64(v), 64)
	}
	return t.placeRat(new(big.Rat).SetInt64(v))
}

// placeFloat takes a value that came from a float of so many bits.
func (t *Type) placeFloat(v float64, bits int) Place {
	switch {
	case math.IsNaN(v):
		return Place{side: nowhere}
	case t.class == float && t.width == 8:
		return Place{key: Key{N: codeOf(v)}}
	case t.class == float && t.width == 4:
		return Place{key: Key{N: codeOf(float32(v))}, side: cmp.Compare(v, float64(float32(v)))}
	case t.class == float:
		at := func(i int) float64 { return halfValue(uint16(floatBits(t.least+uint64(i), 16))) }
		i := sort.Search(2*halfInfinity, func(i int) bool { return at(i) >= v })
		return Place{key: Key{N: t.least + uint64(i)}, side: cmp.Compare(v, at(i))}
	case math.IsInf(v, 0):
		return t.placeInteger(new(big.Int).Lsh(big.NewInt(int64(math.Copysign(1, v))), 256), false)
	case t.decimal:
		r, _ := new(big.Rat).SetString(strconv.FormatFloat(v, 'g', -1, bits))
		return t.placeRat(r)
	}
	return t.placeRat(new(big.Rat).SetFloat64(v))
}

func (t *Type) placeRat(v *big.Rat) Place {
	if t.class == float {
		f, _ := v.Float64()
		p := t.placeFloat(f, 64)
		switch {
		case math.IsInf(f, 0):
			p.side = -v.Sign()
		case p.side == 0:
			p.side = v.Cmp(new(big.Rat).SetFloat64(f))
		}
		return p
	}
	if d, ok := t.Arrow.(arrow.DecimalType); ok {
		scale := int64(d.GetScale())
		power := new(big.Rat).SetInt(new(big.Int).Exp(big.NewInt(10), big.NewInt(max(scale, -scale)), nil))
		if scale < 0 {
			power.Inv(power)
		}
		v = power.Mul(power, v)
	}
	return t.placeInteger(new(big.Int).Div(v.Num(), v.Denom()), !v.IsInt())
}

func (t *Type) placeUnscaled(v *big.Int) (Place, bool) {
	if !t.decimal {
		return Place{}, false
	}
	return t.placeInteger(v, false), true
}

// placeTime takes the nanoseconds since 1970 of an instant, or those of a duration.
func (t *Type) placeTime(nanos *big.Int, instant bool) (Place, bool) {
	var tick time.Duration
	switch dt := t.Arrow.(type) {
	case *arrow.Date32Type:
		tick = 24 * time.Hour
	case *arrow.Date64Type:
		tick = time.Millisecond
	case arrow.TemporalWithUnit:
		tick = dt.TimeUnit().Multiplier()
	default:
		return Place{}, false
	}
	id := t.Arrow.ID()
	if instant != (id == arrow.DATE32 || id == arrow.DATE64 || id == arrow.TIMESTAMP) {
		return Place{}, false
	}
	return t.placeRat(new(big.Rat).SetFrac(nanos, big.NewInt(int64(tick)))), true
}

// placeInteger returns the place of a stored integer or, if more, of a little more than that.
func (t *Type) placeInteger(v *big.Int, more bool) (p Place) {
	if more {
		p.side = 1
	}
	size := uint(8 * t.width)
	rank := new(big.Int).Set(v) // counted from the least value
	if t.class != unsigned {
		rank.Add(rank, new(big.Int).Lsh(big.NewInt(1), size-1))
	}
	if rank.Sign() < 0 {
		rank.SetInt64(0)
		p.side = -1
	} else if uint(rank.BitLen()) > size {
		rank.Sub(rank.Lsh(big.NewInt(1), size), big.NewInt(1))
		p.side = 1
	}
	if t.class == wide {
		p.key.S = asString(rank.FillBytes(make([]byte, t.width)))
	} else {
		p.key.N = t.least + rank.Uint64()
	}
	return p
}
