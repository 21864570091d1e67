package reader

import (
	"github.com/zarrq/zarrq/internal/agg"
	"github.com/zarrq/zarrq/reader/internal/diag"
)

var (
	// ErrQuery is wrapped by every error that a wrong query or option causes,
	// as opposed to a fault of the store. A wrong expression is also a *filter.Error.
	ErrQuery = diag.ErrQuery
	// ErrMemory means that a grid, collected rows, a partial result or an index do not fit the memory budget.
	ErrMemory = diag.ErrMemory
	// ErrOverflow means that an integer result, such as a sum or a product, does not fit an int64.
	ErrOverflow = agg.ErrOverflow
	// ErrClosed means that the dataset was used after Close.
	ErrClosed = diag.ErrClosed
)
