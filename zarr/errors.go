package zarr

import (
	"errors"
	"fmt"
)

var (
	// ErrNotZarr means that [Open] found no Zarr metadata at its path.
	ErrNotZarr = errors.New("not a Zarr store")
	// ErrCannotList means that a store's keys are needed and cannot be listed.
	ErrCannotList = errors.New("the store cannot be listed")
	// ErrAbsentChunk means that a chunk is not stored, under [WithRequiredChunks].
	ErrAbsentChunk = errors.New("the chunk is absent")
)

// fail names the array in an error.
func (a *Array) fail(err error) error {
	if a.field != nil && a.field.Name != "" {
		err = fmt.Errorf("field %q: %w", a.field.Name, err)
	}
	return nodeError("array", a.path, err)
}

// failAt names the array and a stored object in an error.
func (a *Array) failAt(key string, err error) error {
	return a.fail(fmt.Errorf("key %q: %w", key, err))
}

func nodeError(kind, path string, err error) error {
	if path == "" {
		return fmt.Errorf("root %s: %w", kind, err)
	}
	return fmt.Errorf("%s %q: %w", kind, path, err)
}

// An alsoError is an error that errors.Is also takes for another.
type alsoError struct {
	error
	also error
}

func (e alsoError) Unwrap() []error { return []error{e.error, e.also} }
