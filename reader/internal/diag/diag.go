// Package diag holds the errors and warnings that every stage of a query can raise.
package diag

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/zarrq/zarrq/filter"
)

// The sentinel errors. Package reader exports and documents them.
var (
	ErrQuery  = errors.New("wrong query")
	ErrMemory = errors.New("over the memory budget")
	ErrClosed = errors.New("the dataset is closed")
)

type queryError struct{ error }

func (e queryError) Unwrap() []error { return []error{e.error, ErrQuery} }

// Query marks err as [ErrQuery] and keeps its text. It returns nil for nil.
func Query(err error) error {
	if err == nil {
		return nil
	}
	return queryError{err}
}

// Queryf returns a new error that is an [ErrQuery].
func Queryf(format string, args ...any) error { return queryError{fmt.Errorf(format, args...)} }

// The codes of warnings. Package reader exports and documents them.
const (
	LeftOut           = "left-out"
	FillMask          = "fill-mask"
	UndecodedUnits    = "undecoded-units"
	IndexStale        = "index-stale"
	IndexUnused       = "index-unused"
	Positions         = "positions"
	UnmaskedFill      = "unmasked-fill"
	NoChunks          = "no-chunks"
	AmbiguousMetadata = "ambiguous-metadata"
	Unmatched         = "unmatched"
	Alignment         = "alignment"
	Weights           = "weights"
	MissingTimes      = "missing-times"
)

// Warnings is a list without repeats, safe for concurrent use. The zero value is empty.
type Warnings struct {
	mu   sync.Mutex
	list []filter.Warning
	seen map[filter.Warning]bool
}

// Addf adds a warning with a formatted message.
func (ws *Warnings) Addf(code, format string, args ...any) {
	ws.Add(filter.Warning{Code: code, Message: fmt.Sprintf(format, args...)})
}

// Add adds those of the warnings that are new.
func (ws *Warnings) Add(warnings ...filter.Warning) {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	for _, w := range warnings {
		if ws.seen == nil {
			ws.seen = map[filter.Warning]bool{}
		}
		if !ws.seen[w] {
			ws.seen[w], ws.list = true, append(ws.list, w)
		}
	}
}

// All returns a copy of the list.
func (ws *Warnings) All() []filter.Warning {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	return slices.Clone(ws.list)
}
