package syntax

import "fmt"

const (
	defaultBytes = 16 << 20
	defaultDepth = 1000
	// MostBytes is the highest limit on length. Two such sizes can be added in an int on any platform.
	MostBytes = 1<<30 - 1
	// MostDepth is the highest limit on depth. Recursion that deep fits a goroutine's stack.
	MostDepth = 100_000
)

// Limits bound the length of a text, and how deep it nests. Depth holds for
// brackets, signs and NOT together, and again for calls, lists and CASE.
type Limits struct{ Bytes, Depth int }

// DefaultLimits returns 16 MiB and 1,000 levels.
func DefaultLimits() Limits { return Limits{defaultBytes, defaultDepth} }

func (l Limits) widen(other Limits) Limits {
	return Limits{max(l.Bytes, other.Bytes), max(l.Depth, other.Depth)}
}

// An extent is the size and the two depths of a printed expression, or a little more.
type extent struct{ size, brackets, calls int }

// check returns the error for an extent that exceeds l, or nil.
func (l Limits) check(e extent) *Error {
	const plainTest = 2 // the calls of a IN (month(t)), which any limit allows
	switch {
	case e.brackets > l.Depth || e.calls > max(l.Depth, plainTest):
		return &Error{Msg: fmt.Sprintf("nested too deep: the limit is %d levels", l.Depth), Err: ErrTooLarge}
	case e.size > l.Bytes:
		return &Error{Msg: fmt.Sprintf("too long: the limit is %d bytes", l.Bytes), Err: ErrTooLarge}
	}
	return nil
}

// measure works out the extent of n from those of its operands.
func (n *Node) measure() extent {
	e := extent{size: len(n.Text)}
	for i, a := range n.Args() {
		inner := extent{size: min(len(a.Text), MostBytes)}
		if a.branch != nil {
			inner = a.branch.extent
		}
		if n.encloses(i) {
			inner.calls++
		} else if n.brackets(i) || n.Form == Negate || n.level() == notLevel {
			inner.brackets++
		}
		e = extent{min(e.size+inner.size+len(", "), MostBytes+1), max(e.brackets, inner.brackets), max(e.calls, inner.calls)}
	}
	return e
}
