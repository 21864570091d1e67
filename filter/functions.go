package filter

import (
	"time"

	"github.com/zarrq/zarrq/internal/expr"
)

// Call is a call of any function or aggregate by its name: Call("hour", Add("init", "lead")).
func Call(function string, args ...any) Operand {
	return Operand{computed: expr.BuildCall(function, false, argNodes(args...)...)}
}

// Abs is the absolute value of a number or a duration.
func Abs(x any) Operand { return Call("abs", x) }

// Sign is -1, 0 or 1.
func Sign(x any) Operand { return Call("sign", x) }

// Sqrt is the square root.
func Sqrt(x any) Operand { return Call("sqrt", x) }

// Exp is e to the power x.
func Exp(x any) Operand { return Call("exp", x) }

// Ln is the natural logarithm.
func Ln(x any) Operand { return Call("ln", x) }

// Log10 is the logarithm to base 10.
func Log10(x any) Operand { return Call("log10", x) }

// Pow is x to the power y.
func Pow(x, y any) Operand { return Call("pow", x, y) }

// Floor rounds down.
func Floor(x any) Operand { return Call("floor", x) }

// Ceil rounds up.
func Ceil(x any) Operand { return Call("ceil", x) }

// Round rounds to some decimals, half away from zero.
func Round(x any, digits int) Operand { return Call("round", x, digits) }

// Bin rounds down to a multiple of width.
func Bin(x, width any) Operand { return Call("bin", x, width) }

// Sin is the sine of an angle in radians.
func Sin(x any) Operand { return Call("sin", x) }

// Cos is the cosine of an angle in radians.
func Cos(x any) Operand { return Call("cos", x) }

// Tan is the tangent of an angle in radians.
func Tan(x any) Operand { return Call("tan", x) }

// Asin is the arcsine, in radians.
func Asin(x any) Operand { return Call("asin", x) }

// Acos is the arccosine, in radians.
func Acos(x any) Operand { return Call("acos", x) }

// Atan is the arctangent, in radians.
func Atan(x any) Operand { return Call("atan", x) }

// Atan2 is the angle of the point (x, y), in radians from -π to π.
func Atan2(y, x any) Operand { return Call("atan2", y, x) }

// Hypot is the square root of x*x + y*y.
func Hypot(x, y any) Operand { return Call("hypot", x, y) }

// Radians converts from degrees.
func Radians(x any) Operand { return Call("radians", x) }

// Degrees converts from radians.
func Degrees(x any) Operand { return Call("degrees", x) }

// Pi is π.
func Pi() Operand { return Call("pi") }

// Distance is the great-circle distance in km between two places, which are given in degrees.
func Distance(lat1, lon1, lat2, lon2 any) Operand { return Call("distance", lat1, lon1, lat2, lon2) }

// Least is the least of its arguments that are not null.
func Least(args ...any) Operand { return Call("least", args...) }

// Greatest is the greatest of its arguments that are not null.
func Greatest(args ...any) Operand { return Call("greatest", args...) }

// Coalesce is the first of its arguments that is not null.
func Coalesce(args ...any) Operand { return Call("coalesce", args...) }

// DateTrunc is the start of the "year", "quarter", "season", "month", "week", "day", "hour" or "minute" that a time lies in.
func DateTrunc(period string, t any) Operand { return Call("date_trunc", Const(period), t) }

// TimeBucket rounds a time down to a multiple of width, counted from 1970-01-01.
func TimeBucket(width time.Duration, t any) Operand { return Call("time_bucket", width, t) }

// AxisMin is the least value of a dimension, as a constant.
func AxisMin(dimension string) Operand { return Call("axis_min", dimension) }

// AxisMax is the greatest value of a dimension, as a constant.
func AxisMax(dimension string) Operand { return Call("axis_max", dimension) }

// Shift is x at n positions earlier along a dimension, and null beyond its edges.
func Shift(x any, dimension string, n int) Operand { return Call("shift", x, dimension, n) }
