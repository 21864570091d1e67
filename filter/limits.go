package filter

import "fmt"

const (
	defaultBytes = 16 << 20
	defaultDepth = 1000
	mostBytes    = 1<<30 - 1 // two sizes can be added in an int on any platform
	mostDepth    = 100_000   // what recursion can take, well within a goroutine's stack
)

type limits struct{ bytes, depth int }

func (l limits) widen(other limits) limits {
	return limits{max(l.bytes, other.bytes), max(l.depth, other.depth)}
}

func (l limits) tooLong() *Error {
	return &Error{Msg: fmt.Sprintf("too long: the limit is %d bytes", l.bytes), Err: ErrTooLarge}
}

func (l limits) tooDeep() *Error {
	return &Error{Msg: fmt.Sprintf("nested too deep: the limit is %d levels", l.depth), Err: ErrTooLarge}
}

// A ParseOption changes a limit of [Parse]. A raised limit also holds for what
// builders make of the parsed expression.
type ParseOption func(*limits)

// WithMaxBytes sets the length of the longest filter, up to 1 GiB. The default,
// which n <= 0 keeps, is 16 MiB.
func WithMaxBytes(n int) ParseOption {
	return func(l *limits) {
		if n > 0 {
			l.bytes = min(n, mostBytes)
		}
	}
}

// WithMaxDepth sets how many levels deep brackets and NOT may nest, up to
// 100,000. The default, which n <= 0 keeps, is 1,000.
func WithMaxDepth(n int) ParseOption {
	return func(l *limits) {
		if n > 0 {
			l.depth = min(n, mostDepth)
		}
	}
}
