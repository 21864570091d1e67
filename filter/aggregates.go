package filter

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
