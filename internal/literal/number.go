// Package literal reads the constants of a filter without loss: decimal numbers, times and durations.
package literal

import (
	"math"
	"math/big"
	"strconv"
	"strings"
)

// Infinity is how an infinite number is written, after its sign.
const Infinity = "Infinity"

// A Number is a decimal of any size and precision, or an infinity.
type Number struct {
	Negative, Infinite bool
	// Integral says that it was written with no point and no exponent.
	Integral bool
	// The magnitude is 0.digits times ten to the point. digits has no zero at either end.
	digits string
	point  int64
}

// ParseNumber reads a number token, or Infinity, after an optional minus sign.
func ParseNumber(text string) Number {
	var n Number
	text, n.Negative = strings.CutPrefix(text, "-")
	if text == Infinity {
		n.Infinite = true
		return n
	}
	mantissa := text
	if i := max(strings.IndexByte(text, 'e'), strings.IndexByte(text, 'E')); i >= 0 {
		// An exponent out of range saturates, which leaves it beyond every type.
		n.point, _ = strconv.ParseInt(text[i+1:], 10, 48)
		mantissa = text[:i]
	}
	whole, fraction, _ := strings.Cut(mantissa, ".")
	n.Integral = len(whole) == len(text)
	n.digits = strings.TrimLeft(whole+fraction, "0")
	n.point += int64(len(n.digits) - len(fraction))
	if n.digits = strings.TrimRight(n.digits, "0"); n.digits == "" {
		return Number{Integral: n.Integral}
	}
	return n
}

// Shortest returns the shortest decimal that rounds to the finite float v.
func Shortest(v float64) Number { return ParseNumber(strconv.FormatFloat(v, 'e', -1, 64)) }

// FromRat returns r. If its decimals never end, it keeps far more than a float holds.
func FromRat(r *big.Rat) Number {
	decimals, exact := r.FloatPrec()
	if !exact {
		decimals += 60
	}
	return ParseNumber(r.FloatString(decimals))
}

// IsZero reports whether n is zero.
func (n Number) IsZero() bool { return n.digits == "" && !n.Infinite }

// Equal reports whether n and other have one value.
func (n Number) Equal(other Number) bool {
	n.Integral = other.Integral
	return n == other
}

// Whole returns the magnitude rounded down, at most the greatest uint64, and whether that lost anything.
func (n Number) Whole() (whole uint64, inexact bool) {
	if n.Infinite {
		return math.MaxUint64, true
	}
	for i := range n.point {
		var digit uint64
		if i < int64(len(n.digits)) {
			digit = uint64(n.digits[i] - '0')
		}
		if whole > (math.MaxUint64-digit)/10 {
			return math.MaxUint64, true
		}
		whole = whole*10 + digit
	}
	return whole, int64(len(n.digits)) > n.point
}

// bounded writes a finite n in a bounded space, such that it compares with
// every float and every point halfway between floats as n does.
func (n Number) bounded() string {
	const digits, point = 800, 400
	text := n.digits
	if len(text) > digits {
		text = text[:digits] + "1"
	}
	sign := ""
	if n.Negative {
		sign = "-"
	}
	return sign + "0." + text + "0e" + strconv.FormatInt(min(max(n.point, -point), point), 10)
}

// Float rounds n once, to a float of 32 or 64 bits. What is too large becomes infinite.
func (n Number) Float(bits int) float64 {
	switch {
	case n.Infinite && n.Negative:
		return math.Inf(-1)
	case n.Infinite:
		return math.Inf(1)
	}
	v, _ := strconv.ParseFloat(n.bounded(), bits)
	return v
}

// Rat returns a finite n as a fraction. It is exact up to 800 digits and exponents of 400.
func (n Number) Rat() *big.Rat {
	r, _ := new(big.Rat).SetString(n.bounded())
	return r
}

// FormatFloat writes the shortest decimal that reads back as v, but a whole
// number that an integer column could hold in full, so that it stays itself.
func FormatFloat(v float64, bits int) string {
	switch {
	case math.IsInf(v, 1):
		return Infinity
	case math.IsInf(v, -1):
		return "-" + Infinity
	case v == math.Trunc(v) && math.Abs(v) <= 1<<64:
		return strconv.FormatFloat(v, 'f', 0, 64)
	case 1e-4 <= math.Abs(v) && math.Abs(v) <= 1<<64:
		return strconv.FormatFloat(v, 'f', -1, bits)
	}
	return strconv.FormatFloat(v, 'g', -1, bits)
}
