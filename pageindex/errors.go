package pageindex

import (
	"errors"
	"fmt"

	"github.com/zarrq/zarrq/pageindex/internal/batchfile"
	"github.com/zarrq/zarrq/pageindex/internal/keys"
)

var (
	// ErrNoIndex means that there is no manifest, or that it names no such index.
	ErrNoIndex = errors.New("no index")
	// ErrDamaged means that a file is missing, fails its checksum or is malformed.
	ErrDamaged = errors.New("the index is damaged")
	// ErrVersion means that the files are of a newer format, or an index of a newer kind, than this package reads.
	ErrVersion = errors.New("the index has a newer format")
	// ErrReplaced means that a writer has removed files that a [Catalog] names.
	// Call [Catalog.Refresh] and try again.
	ErrReplaced = errors.New("the index has been replaced")
	// ErrLocked means that another [Writer] has the folder.
	ErrLocked = errors.New("another writer has locked the index")
	// ErrTooManyValues means that a column does not suit kind [Bitmap]: it has
	// over 65,536 distinct values, or too many of them in too many parts for the memory.
	ErrTooManyValues = errors.New("the column has too many distinct values for a bitmap")
	// ErrType means that a type is nested or has no order, that a value or an
	// array does not suit an index's type, or that segments differ in type or kind.
	ErrType = keys.ErrType
)

func damaged(format string, args ...any) error {
	return fmt.Errorf("%w: "+format, append([]any{ErrDamaged}, args...)...)
}

// unreadable is the error for a file whose content was refused for this cause.
func unreadable(name string, cause error) error {
	if errors.Is(cause, batchfile.ErrVersion) {
		return fmt.Errorf("%w: %s: %w", ErrVersion, name, cause)
	}
	return damaged("%s: %v", name, cause)
}
