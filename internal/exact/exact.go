// Package exact compares numbers of different Go types by value, with no
// rounding and no overflow: 2^53+1 is greater than the float 2^53, and -1 is
// less than every uint64.
package exact

import (
	"cmp"
	"math"
	"reflect"
	"strconv"
	"unsafe"
)

// Integer is any integer type.
type Integer interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64
}

// Real is any integer or float type.
type Real interface {
	Integer | ~float32 | ~float64
}

type form uint8

const (
	signed   form = iota
	unsigned      // only above math.MaxInt64
	float
)

// A Number is an int64, a uint64 or a float64. The zero value is the integer 0.
type Number struct {
	bits uint64
	form form
}

// Int returns v as a Number.
func Int(v int64) Number { return Number{uint64(v), signed} }

// Uint returns v as a Number.
func Uint(v uint64) Number {
	if v > math.MaxInt64 {
		return Number{v, unsigned}
	}
	return Number{v, signed}
}

// Float returns v as a Number.
func Float(v float64) Number { return Number{math.Float64bits(v), float} }

// From returns v as a Number.
func From[T Real](v T) Number {
	switch {
	case IsFloat[T]():
		return Float(float64(v))
	case v < 0:
		return Int(int64(v))
	}
	return Uint(uint64(v))
}

// Of returns v as a Number if it is one, or is of any integer or float type, named or not.
func Of(v any) (Number, bool) {
	switch v := v.(type) {
	case float64:
		return Float(v), true
	case int64:
		return Int(v), true
	case Number:
		return v, true
	}
	switch r := reflect.ValueOf(v); {
	case r.CanInt():
		return Int(r.Int()), true
	case r.CanUint():
		return Uint(r.Uint()), true
	case r.CanFloat():
		return Float(r.Float()), true
	}
	return Number{}, false
}

// Parse reads a decimal integer exactly if it fits 64 bits, and any other number as the nearest float64.
func Parse(text string) (Number, bool) {
	if v, err := strconv.ParseInt(text, 10, 64); err == nil {
		return Int(v), true
	}
	if v, err := strconv.ParseUint(text, 10, 64); err == nil {
		return Uint(v), true
	}
	v, err := strconv.ParseFloat(text, 64)
	return Float(v), err == nil
}

// IsFloat reports whether T is a float type.
func IsFloat[T Real]() bool { return T(1)/2 != 0 }

// IsNaN reports whether n is NaN.
func (n Number) IsNaN() bool { return n.form == float && math.IsNaN(math.Float64frombits(n.bits)) }

// Float64 returns the float64 nearest to n.
func (n Number) Float64() float64 { return convert[float64](n) }

// convert is Go's conversion, so an integer T must have room for n.
func convert[T Real](n Number) T {
	switch n.form {
	case signed:
		return T(int64(n.bits))
	case unsigned:
		return T(n.bits)
	}
	return T(math.Float64frombits(n.bits))
}

// Compare returns -1, 0 or +1 as a is less than, equal to or greater than b.
// As in [cmp.Compare], -0 equals 0, and NaN equals itself and is less than all else.
func Compare(a, b Number) int {
	switch {
	case a.form == float && b.form == float:
		return cmp.Compare(a.Float64(), b.Float64())
	case a.form == float:
		return -Compare(b, a)
	case b.form == float:
		// Rounding keeps order, so only a draw needs a second look, and then f is whole.
		f := b.Float64()
		if c := cmp.Compare(a.Float64(), f); c != 0 {
			return c
		}
		if f >= 1<<64 {
			return -1
		}
		return Compare(a, whole(f))
	case a.form != b.form:
		return cmp.Compare(a.form, b.form)
	}
	return cmp.Compare(int64(a.bits), int64(b.bits))
}

// whole drops the fraction of f, which must lie in [-2^63, 2^64).
func whole(f float64) Number {
	if f >= 1<<63 {
		return Uint(uint64(f))
	}
	return Int(int64(f))
}

// Limits returns the least and the greatest value of T: the infinities for a float.
func Limits[T Real]() (least, greatest T) {
	if IsFloat[T]() {
		return T(math.Inf(-1)), T(math.Inf(1))
	}
	top := uint64(math.MaxUint64) >> (64 - 8*unsafe.Sizeof(least))
	if least-1 > 0 {
		return 0, T(top)
	}
	return -T(top>>1) - 1, T(top >> 1)
}

// Near returns a value t of T such that no other lies between t and n, and
// Compare(t, n). It is n itself if T can hold it. n must not be NaN.
func Near[T Real](n Number) (t T, order int) {
	if IsFloat[T]() {
		t = convert[T](n)
		if n.form == float && float64(t) == math.Float64frombits(n.bits) {
			return t, 0
		}
		return t, Compare(Float(float64(t)), n)
	}
	if n.form == signed {
		if t = T(int64(n.bits)); From(t) == n {
			return t, 0
		}
	}
	least, greatest := Limits[T]()
	if c := Compare(From(least), n); c >= 0 {
		return least, c
	}
	if c := Compare(From(greatest), n); c <= 0 {
		return greatest, c
	}
	t = convert[T](n)
	return t, Compare(From(t), n)
}

// As returns n as a T, and whether that is exact. It is not for NaN.
func As[T Real](n Number) (T, bool) {
	if n.IsNaN() {
		return 0, false
	}
	t, order := Near[T](n)
	return t, order == 0
}
