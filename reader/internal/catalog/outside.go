package catalog

import (
	"context"
	"errors"
	"io"
	"path"
	"strings"
	"sync"

	"github.com/zarrq/zarrq/internal/guard"
	"github.com/zarrq/zarrq/internal/location"
	"github.com/zarrq/zarrq/internal/meter"
	"github.com/zarrq/zarrq/zarr"
)

// Surroundings opens the groups around a store that is the folder or URL of an array or a subgroup.
type Surroundings struct {
	// Location is that of the store.
	Location string
	Open     func(context.Context, string) (zarr.Store, error)
	Options  []zarr.Option

	mu     sync.Mutex
	opened []io.Closer
	closed bool
}

// visit gives each group around the store, the nearest first, with the path from it to the store. The store's metadata
// has the given format. The first folder that is no group, or cannot be read, ends the search: the user has not named it.
func (s *Surroundings) visit(ctx context.Context, format int, visit func(g *zarr.Group, below string)) {
	for loc, below := s.Location, ""; ; {
		var g *zarr.Group
		for _, parent := range location.Parents(loc) {
			// By custom such a name is that of a whole store, and a server need not be asked.
			if _, local := location.LocalPath(loc); strings.HasSuffix(strings.ToLower(parent.Name), ".zip") || !local && strings.HasSuffix(parent.Name, ".zarr") {
				return
			}
			if g = s.groupAt(ctx, parent.Location, format); g != nil {
				loc, below = parent.Location, path.Join(parent.Name, below)
				break
			}
		}
		if g == nil {
			return
		}
		visit(g, below)
	}
}

// groupAt returns the group at a location, or nil. Finding that there is none costs one request.
func (s *Surroundings) groupAt(ctx context.Context, loc string, format int) *zarr.Group {
	store, err := s.Open(ctx, loc)
	if err != nil || !s.keep(store) {
		return nil
	}
	key := "zarr.json"
	if format == 2 {
		key = ".zgroup"
	}
	if guard.Do(func() error {
		obj, err := store.Get(ctx, key, zarr.Request{Length: 1})
		meter.Request(ctx, len(obj.Data))
		return err
	}) != nil {
		return nil
	}
	node, _ := zarr.Open(ctx, store, "", s.Options...)
	return node.Group
}

// keep notes a store for Close. If that has been called, it closes the store and reports false.
func (s *Surroundings) keep(store zarr.Store) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if closer, ok := store.(io.Closer); ok && s.closed {
		_ = closer.Close() // nothing was read from it
	} else if ok {
		s.opened = append(s.opened, closer)
	}
	return !s.closed
}

// Close closes the stores that were opened. A nil s has none.
func (s *Surroundings) Close() (err error) {
	if s == nil {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, closer := range s.opened {
		err = errors.Join(err, closer.Close())
	}
	s.opened, s.closed = nil, true
	return err
}
