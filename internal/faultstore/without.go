package faultstore

import (
	"context"

	"github.com/zarrq/zarrq/zarr"
)

// A Feature is something that a store may lack. Features combine with |.
type Feature uint8

// The features that [Store.Without] hides.
const (
	Listing  Feature = 1 << iota // zarr.Lister
	Statting                     // zarr.Statter
	Versions                     // Info.Version and Info.Changed
	Sizes                        // Info.Size
)

// Without returns a view of s that lacks some features. Its calls still go through s.
func (s *Store) Without(hidden Feature) zarr.Store {
	v := view{s, hidden}
	type base interface {
		zarr.Store
		zarr.Local
	}
	switch hidden & (Listing | Statting) {
	case Listing | Statting:
		return struct{ base }{v}
	case Listing:
		return struct {
			base
			zarr.Statter
		}{v, v}
	case Statting:
		return struct {
			base
			zarr.Lister
		}{v, v}
	}
	return v
}

type view struct {
	*Store
	hidden Feature
}

func (v view) strip(info zarr.Info) zarr.Info {
	if v.hidden&Versions != 0 {
		info = zarr.Info{Size: info.Size}
	}
	if v.hidden&Sizes != 0 {
		info.Size = -1
	}
	return info
}

func (v view) Get(ctx context.Context, key string, req zarr.Request) (zarr.Object, error) {
	obj, err := v.Store.Get(ctx, key, req)
	obj.Info = v.strip(obj.Info)
	return obj, err
}

func (v view) Stat(ctx context.Context, key string) (zarr.Info, error) {
	info, err := v.Store.Stat(ctx, key)
	return v.strip(info), err
}

func (v view) List(ctx context.Context, dir string, recursive bool, visit func(zarr.Entry) error) error {
	return v.Store.List(ctx, dir, recursive, func(e zarr.Entry) error {
		if !e.IsDir {
			e.Info = v.strip(e.Info)
		}
		return visit(e)
	})
}
