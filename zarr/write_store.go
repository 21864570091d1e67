package zarr

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/zarrq/zarrq/internal/guard"
	"github.com/zarrq/zarrq/internal/location"
	"github.com/zarrq/zarrq/zarr/internal/staging"
)

// A WritableStore is a [Store] that takes new keys. Folders from [OpenStore]
// and buckets from package zarr/cloud are such stores.
type WritableStore interface {
	// Put stores a value under a new key, and keeps no reference to it. If the
	// key exists, it changes nothing, and the error wraps fs.ErrExist.
	Put(ctx context.Context, key string, value []byte) error
	// Delete removes a key. It is no error if there is none.
	Delete(ctx context.Context, key string) error
}

// NewWriter starts a new Zarr store in store, which must be a [WritableStore]
// ([ErrReadOnly]) and a [Lister] ([ErrCannotList]), and empty ([ErrExists]).
// Chunks go straight into it, and the metadata that makes them a store comes
// last. Abort deletes them again, but a killed process leaves them. For a
// folder, [Create] is safer.
func NewWriter(ctx context.Context, store Store) (*Writer, error) {
	dest, err := newStoreDestination(ctx, store)
	if err != nil {
		return nil, writeError("the store", err)
	}
	return newWriter("the store", dest), nil
}

// A storeDestination is a store that was empty.
type storeDestination struct {
	store WritableStore
	mu    sync.Mutex
	keys  []string // those that may have been put, in order
}

func newStoreDestination(ctx context.Context, store Store) (destination, error) {
	writable, ok := store.(WritableStore)
	if !ok {
		return nil, ErrReadOnly
	}
	lister, ok := store.(Lister)
	if !ok {
		return nil, ErrCannotList
	}
	err := lister.List(ctx, "", true, func(e Entry) error {
		return fmt.Errorf("%w, with the key %q; choose a new prefix, or delete this one", ErrExists, e.Key)
	})
	return &storeDestination{store: writable}, err
}

func (d *storeDestination) put(ctx context.Context, key string, value []byte) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	err := guard.Do(func() error { return d.store.Put(ctx, key, value) })
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%w: another writer has put the key %q", ErrExists, key)
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.keys = append(d.keys, key) // a request that failed may yet have arrived
	return err
}

func (*storeDestination) commit(context.Context) error { return nil }

// abort deletes the metadata first, without which no reader takes missing chunks for fill values.
func (d *storeDestination) abort() error {
	group, ctx := errgroup.WithContext(context.Background())
	group.SetLimit(32)
	var err error
	for _, key := range slices.Backward(d.keys) {
		if err != nil || ctx.Err() != nil {
			break
		}
		remove := func() error { return guard.Do(func() error { return d.store.Delete(ctx, key) }) }
		if filepath.Base(key) == "zarr.json" {
			err = remove()
		} else {
			group.Go(remove)
		}
	}
	if err = errors.Join(err, group.Wait()); err != nil {
		return fmt.Errorf("some of its keys may be left: %w", err)
	}
	return nil
}

// Folder returns the store's path, by which package reader keeps from replacing a store that it reads.
func (s *dirStore) Folder() string { return s.name }

// Put implements [WritableStore]. It does not sync the file.
func (s *dirStore) Put(ctx context.Context, key string, value []byte) error {
	name, err := fileOfKey(ctx, key)
	if err != nil {
		return err
	}
	return staging.WriteFile(s.name, name, value)
}

// Delete implements [WritableStore].
func (s *dirStore) Delete(ctx context.Context, key string) error {
	name, err := fileOfKey(ctx, key)
	if err != nil {
		return err
	}
	if err := os.Remove(filepath.Join(s.name, name)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func fileOfKey(ctx context.Context, key string) (string, error) {
	if err := errors.Join(ctx.Err(), location.CheckKey(key)); err != nil {
		return "", err
	}
	return filepath.Localize(key)
}
