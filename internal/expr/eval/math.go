package eval

import "math"

// The functions on float64 that run one row at a time.
var (
	Sign      = Rising("sign", func(x float64) float64 { return float64(bit(x > 0)) - float64(bit(x < 0)) })
	Round     = Rising("round", math.Round)
	RoundTo   = Binary("round to", roundTo, boundRoundTo)
	Remainder = Binary("%", math.Mod, boundRemainder)
	Exp       = Monotone("exp", math.Exp, math.Inf(-1), math.Inf(1))
	Ln        = Monotone("ln", ln, math.SmallestNonzeroFloat64, math.Inf(1))
	Log10     = Monotone("log10", log10, math.SmallestNonzeroFloat64, math.Inf(1))
	Pow       = Binary("pow", math.Pow, boundPow)
	Sin       = Unary("sin", math.Sin, boundWave(math.Sin, math.Pi/2))
	Cos       = Unary("cos", math.Cos, boundWave(math.Cos, 0))
	Tan       = Unary("tan", math.Tan, boundTan)
	Asin      = Monotone("asin", func(x float64) float64 { return math.Atan2(x, otherLeg(x)) }, -1, 1)
	Acos      = Monotone("acos", func(x float64) float64 { return math.Atan2(otherLeg(x), x) }, -1, 1)
	Atan      = Monotone("atan", math.Atan, math.Inf(-1), math.Inf(1))
	Atan2     = Binary("atan2", atan2, boundAtan2)
	// Positive gives a number that is above zero, and null for any other.
	Positive = Monotone("positive", positive, math.SmallestNonzeroFloat64, math.MaxFloat64)
	// Archaversine is the angle that has a haversine, which may lie a rounding error outside 0 to 1.
	Archaversine = Monotone("archaversine", func(h float64) float64 {
		h = min(max(h, 0), 1)
		return 2 * math.Atan2(math.Sqrt(h), math.Sqrt(1-h))
	}, math.Inf(-1), math.Inf(1))
)

func positive(x float64) float64 {
	if x <= 0 {
		return math.NaN()
	}
	return x
}

// otherLeg is sqrt(1 - x*x) without the cancellation near 1 that math.Asin and math.Acos suffer.
func otherLeg(x float64) float64 { return math.Sqrt((1 - x) * (1 + x)) }

// ln scales a subnormal number first, which math.Log gets wrong on amd64.
func ln(x float64) float64 {
	if x < 0x1p-1022 {
		return math.Log(x*0x1p64) - 64*math.Ln2
	}
	return math.Log(x)
}

// log10 is exact at the powers of ten, which math.Log10 is not: floor(log10(1000)) must be 3.
func log10(x float64) float64 {
	y := ln(x) / math.Ln10
	if whole := math.Round(y); math.Abs(y-whole) < 1e-12 && math.Pow10(int(whole)) == x {
		return whole
	}
	return y
}

// atan2 keeps the sign of y, which math.Atan2 loses where y/x underflows.
func atan2(y, x float64) float64 { return math.Copysign(math.Atan2(y, x), y) }

// roundTo scales, rounds and scales back, as DuckDB does. A number that has no such digits stays as it is.
func roundTo(x, digits float64) float64 {
	scale := math.Pow10(int(min(math.Abs(digits), 400)))
	switch {
	case digits < 0 && !isFinite(scale):
		return 0 * x
	case digits < 0:
		return math.Round(x/scale) * scale
	case !(math.Abs(x*scale) < 1<<53):
		return x
	}
	return math.Round(x*scale) / scale
}

func boundRoundTo(x, digits Interval) Interval {
	if digits.Lo != digits.Hi {
		return anyFloat()
	}
	return looseRange(extremes(roundTo, x, digits))
}

func boundRemainder(x, y Interval) Interval {
	lo, hi := x.floats()
	_, most := magnitudes(y.floats())
	if a, b := math.Mod(lo, most), math.Mod(hi, most); y.Lo == y.Hi && !x.hasZero() && hi-lo < most/2 && a <= b {
		return floatRange(a, b)
	}
	return floatRange(min(max(lo, -most), 0), max(min(hi, most), 0)).orNull(y.hasZero() || !isFinite(lo) || !isFinite(hi))
}

func boundPow(x, y Interval) Interval {
	const mostExponent = 1e4 // the error of math.Pow grows with it
	x0, x1 := x.floats()
	y0, y1 := y.floats()
	switch {
	case y0 < -mostExponent || y1 > mostExponent || x.hasZero() && y0 <= 0:
		return anyFloat()
	case x0 >= 0:
		return looseRange(extremes(math.Pow, x, y))
	case y0 != y1:
		return anyFloat()
	case y0 != math.Trunc(y0) && y0 > 0 && isFinite(x0):
		return looseRange(0, math.Pow(max(x1, 0), y0)).orNull(true)
	case y0 != math.Trunc(y0):
		return anyFloat()
	}
	lo, hi := extremes(math.Pow, x, y)
	if x.hasZero() {
		lo = min(lo, 0)
	}
	return looseRange(lo, hi)
}

// reaches reports whether phase plus some multiple of period may lie from lo to hi.
func reaches(lo, hi, phase, period float64) bool {
	const margin, mostAngle = 1e-5, 1e6
	return lo < -mostAngle || hi > mostAngle || math.Floor((hi-phase)/period+margin) >= (lo-phase)/period-margin
}

// boundWave bounds a sine or cosine that has a crest at the given angle.
func boundWave(f func(float64) float64, crest float64) func(lo, hi float64) Interval {
	return func(lo, hi float64) Interval {
		least, greatest := min(f(lo), f(hi)), max(f(lo), f(hi))
		if reaches(lo, hi, crest+math.Pi, 2*math.Pi) {
			least = -1
		}
		if reaches(lo, hi, crest, 2*math.Pi) {
			greatest = 1
		}
		return looseRange(least, greatest).orNull(!isFinite(lo) || !isFinite(hi))
	}
}

func boundTan(lo, hi float64) Interval {
	if reaches(lo, hi, math.Pi/2, math.Pi) {
		return anyFloat()
	}
	return looseRange(math.Tan(lo), math.Tan(hi))
}

// boundAtan2 takes the corners, unless the box meets the cut where the angle jumps, and where -0 differs from 0.
func boundAtan2(y, x Interval) Interval {
	if least, _ := x.floats(); y.hasZero() && least <= 0 {
		return looseRange(-math.Pi, math.Pi)
	}
	return looseRange(extremes(atan2, y, x))
}
