package reader

import (
	"errors"
	"fmt"

	"github.com/zarrq/zarrq/internal/agg"
)

var (
	// ErrQuery is wrapped by every error that a wrong query or option causes,
	// as opposed to a fault of the store. A wrong filter is also a *filter.Error.
	ErrQuery = errors.New("wrong query")
	// ErrMemory means that groups, top rows, a grid, collected rows or an index do not fit the memory budget.
	ErrMemory = errors.New("over the memory budget")
	// ErrOverflow means that an integer sum or a count does not fit an int64.
	ErrOverflow = agg.ErrOverflow
	// ErrClosed means that the dataset was used after Close.
	ErrClosed = errors.New("the dataset is closed")
)

// queryError marks an error as [ErrQuery] and keeps its text.
type queryError struct{ error }

func (e queryError) Unwrap() []error { return []error{e.error, ErrQuery} }

func queryErrorf(format string, args ...any) error { return queryError{fmt.Errorf(format, args...)} }

// memoryError says what needs how much, and what to narrow.
func (c *config) memoryError(what string, need int64, narrow string) error {
	return fmt.Errorf("%s would take %s, %w of %s: raise it (--memory, WithMemory) or %s",
		what, byteSize(float64(need)), ErrMemory, byteSize(float64(c.memory)), narrow)
}
