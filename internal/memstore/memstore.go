// Package memstore is a store in memory, for tests.
package memstore

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/zarrq/zarrq/internal/byterange"
	"github.com/zarrq/zarrq/internal/location"
	"github.com/zarrq/zarrq/zarr"
)

// A Store is a zarr.Store, Statter and Lister that may be changed while it is read.
type Store struct {
	// Local is what IsLocal reports. Set it before the store is used.
	Local bool

	mu      sync.RWMutex
	objects map[string]zarr.Object
}

// versions is shared, so that two stores never agree on a version by chance.
var versions atomic.Int64

// New returns an empty store.
func New() *Store { return &Store{objects: map[string]zarr.Object{}} }

// Set stores a copy of data under a new version.
func (s *Store) Set(key string, data []byte) {
	info := zarr.Info{Size: int64(len(data)), Version: "v" + strconv.FormatInt(versions.Add(1), 10)}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.objects[key] = zarr.Object{Info: info, Data: bytes.Clone(data)}
}

// Delete removes a key, if it exists.
func (s *Store) Delete(key string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.objects, key)
}

// Keys returns all keys in order.
func (s *Store) Keys() []string {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return slices.Sorted(maps.Keys(s.objects))
}

// Bytes returns a copy of a key's value, or nil if there is none.
func (s *Store) Bytes(key string) []byte {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return bytes.Clone(s.objects[key].Data)
}

// IsLocal implements zarr.Local.
func (s *Store) IsLocal() bool { return s.Local }

func (s *Store) find(ctx context.Context, key string) (zarr.Object, error) {
	if err := ctx.Err(); err != nil {
		return zarr.Object{}, err
	}
	if err := location.CheckKey(key); err != nil {
		return zarr.Object{}, err
	}
	s.mu.RLock()
	defer s.mu.RUnlock()
	obj, ok := s.objects[key]
	if !ok {
		return obj, fmt.Errorf("%s: %w", key, zarr.ErrNotFound)
	}
	return obj, nil
}

// Get implements zarr.Store. It returns its own bytes and never calls Alloc.
func (s *Store) Get(ctx context.Context, key string, req zarr.Request) (zarr.Object, error) {
	obj, err := s.find(ctx, key)
	if err != nil {
		return zarr.Object{}, err
	}
	start, n, err := byterange.Request(req).Resolve(obj.Size)
	if err != nil {
		return zarr.Object{}, fmt.Errorf("%s: %w", key, err)
	}
	obj.Data = obj.Data[start : start+n : start+n]
	return obj, nil
}

// Stat implements zarr.Statter.
func (s *Store) Stat(ctx context.Context, key string) (zarr.Info, error) {
	obj, err := s.find(ctx, key)
	return obj.Info, err
}

// List implements zarr.Lister.
func (s *Store) List(ctx context.Context, dir string, recursive bool, visit func(zarr.Entry) error) error {
	prefix, err := location.Prefix(dir)
	if err != nil {
		return err
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	return location.Walk(s.Keys(), prefix, recursive, func(key string, isDir bool) error {
		if isDir {
			return visit(zarr.Entry{Key: key, IsDir: true})
		}
		s.mu.RLock()
		obj, ok := s.objects[key]
		s.mu.RUnlock()
		if !ok {
			return nil
		}
		return visit(zarr.Entry{Key: key, Info: obj.Info})
	})
}
