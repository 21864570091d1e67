package filter

import "github.com/zarrq/zarrq/internal/expr"

// CountRows is the aggregate count(*). Aggregates serve in select lists, orders and tests of groups.
func CountRows() Operand { return Call("count") }

// Count is the aggregate that counts the values of x that are not null.
func Count(x any) Operand { return Call("count", x) }

// Sum is the aggregate that adds up x.
func Sum(x any) Operand { return Call("sum", x) }

// Mean is the aggregate that averages x.
func Mean(x any) Operand { return Call("mean", x) }

// Min is the aggregate that gives the least x.
func Min(x any) Operand { return Call("min", x) }

// Max is the aggregate that gives the greatest x.
func Max(x any) Operand { return Call("max", x) }

// Std is the aggregate that gives the sample standard deviation of x.
func Std(x any) Operand { return Call("std", x) }

// Var is the aggregate that gives the sample variance of x.
func Var(x any) Operand { return Call("var", x) }

// WeightedMean is the aggregate sum(x * weight) / sum(weight), over the rows that have both.
func WeightedMean(x, weight any) Operand { return Call("mean", x, weight) }

// Median is the aggregate that gives the exact median of x.
func Median(x any) Operand { return Call("median", x) }

// Quantile is the aggregate that gives the exact quantile of x at a fraction from 0 to 1, interpolated linearly.
func Quantile(x any, fraction float64) Operand { return Call("quantile", x, fraction) }

// CountDistinct is the aggregate that counts the distinct values of x that are not null.
func CountDistinct(x any) Operand {
	return Operand{computed: expr.BuildCall("count", true, argNodes(x)...)}
}

// ArgMin is the aggregate that gives a where x is least. Among ties it gives the least a.
func ArgMin(a, x any) Operand { return Call("arg_min", a, x) }

// ArgMax is the aggregate that gives a where x is greatest. Among ties it gives the least a.
func ArgMax(a, x any) Operand { return Call("arg_max", a, x) }

// Corr is the aggregate that gives Pearson's correlation of y and x.
func Corr(y, x any) Operand { return Call("corr", y, x) }

// RegrSlope is the aggregate that gives the slope of the least-squares line of y on x.
func RegrSlope(y, x any) Operand { return Call("regr_slope", y, x) }
