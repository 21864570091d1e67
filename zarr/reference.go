package zarr

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/zarrq/zarrq/internal/byterange"
)

var (
	// ErrNotAllowed means that a reference leads to a file or a server that the caller has not allowed.
	ErrNotAllowed = errors.New("not allowed")
	// ErrInvalidPrefix means that what a caller allows is neither a folder nor a URL prefix.
	ErrInvalidPrefix = errors.New("not a folder or a URL prefix that can be allowed")
)

// A Resolver is a [Store] whose values are byte ranges of other objects, as in
// Icechunk and Kerchunk. [Array.Fetch] then reads neighbouring ranges of one
// object in one request, and treats each object as local or remote by its own store.
type Resolver interface {
	// Resolve returns where a key's value lies. If the key does not exist, and
	// only then, the error wraps [ErrNotFound].
	Resolve(ctx context.Context, key string) (Reference, error)
}

// A Reference is a byte range of an object, its target, or else a value itself.
type Reference struct {
	// Store and Key name the target. References to one object should have
	// equal ones, so the store's type must be comparable.
	Store Store
	Key   string
	// Offset and Length give the range. If both are zero, it is all of the target.
	Offset, Length int64
	// Data is the value if Store is nil. It must not be modified.
	Data []byte
	// Version tells this reference from every other, and must not be empty.
	// The value's version is made of it and the target's.
	Version string
	// Immutable says that the target never changes, so that its version is not needed.
	Immutable bool
}

// Get answers a request for the value, as [Store.Get] does. A target that is
// missing, denied or too short gives an error that wraps neither [ErrNotFound]
// nor [ErrForbidden], and so cannot pass for an absent chunk.
func (r Reference) Get(ctx context.Context, req Request) (Object, error) {
	if err := errors.Join(ctx.Err(), r.check()); err != nil {
		return Object{}, err
	}
	if r.Store == nil {
		start, n, err := byterange.Request(req).Resolve(int64(len(r.Data)))
		if err != nil {
			return Object{}, err
		}
		return Object{Info: Info{Size: int64(len(r.Data)), Version: r.Version}, Data: r.Data[start:][:n:n]}, nil
	}
	if r.Length > 0 {
		start, n, err := byterange.Request(req).Resolve(r.Length)
		if err != nil {
			return Object{}, err
		}
		if n == 0 {
			info, err := r.Stat(ctx)
			return Object{Info: info}, err
		}
		req.Offset, req.Length = r.Offset+start, n
	}
	obj, err := r.Store.Get(ctx, r.Key, req)
	if err != nil {
		return Object{}, r.blame(err)
	}
	if obj.Info, err = r.describe(obj.Info); err != nil {
		return Object{}, err
	}
	if r.Length > 0 && int64(len(obj.Data)) != req.Length {
		return Object{}, fmt.Errorf("the target %s is too short: of %d bytes at %d, only %d are there", r.Key, req.Length, req.Offset, len(obj.Data))
	}
	return obj, nil
}

// Stat describes the value, and fails as Get does. It makes no request if the
// reference holds the value, or names a range of an immutable target.
func (r Reference) Stat(ctx context.Context) (Info, error) {
	if err := errors.Join(ctx.Err(), r.check()); err != nil {
		return Info{}, err
	}
	if !r.needsStat() {
		return r.describe(Info{Size: -1})
	}
	target, err := statKey(ctx, r.Store, r.Key)
	if err != nil {
		return Info{}, r.blame(err)
	}
	return r.describe(target)
}

func (r Reference) needsStat() bool { return r.Store != nil && (!r.Immutable || r.Length == 0) }

func (r Reference) check() error {
	if r.Offset < 0 || r.Length < 0 || r.Length > math.MaxInt64-r.Offset || r.Length == 0 && r.Offset > 0 {
		return fmt.Errorf("a reference to %d bytes at %d is not valid", r.Length, r.Offset)
	}
	return nil
}

// describe returns the Info of the value, given that of the target.
func (r Reference) describe(target Info) (Info, error) {
	info := Info{Size: r.Length, Version: r.Version}
	switch {
	case r.Store == nil:
		info.Size = int64(len(r.Data))
		return info, nil
	case r.Length == 0:
		info.Size = target.Size
	case target.Size >= 0 && target.Size < r.Offset+r.Length:
		return Info{}, fmt.Errorf("the target %s is too short: it has %d bytes, and the reference is to %d at %d", r.Key, target.Size, r.Length, r.Offset)
	}
	switch {
	case r.Immutable:
	case target.Version == "":
		info.Version = ""
	default:
		info.Version, info.Changed = r.Version+"@"+target.Version, target.Changed
	}
	return info, nil
}

func (r Reference) blame(err error) error {
	if errors.Is(err, ErrNotFound) || errors.Is(err, ErrForbidden) {
		return fmt.Errorf("the target of its reference cannot be read: %v", err)
	}
	return err
}

func statKey(ctx context.Context, store Store, key string) (Info, error) {
	if statter, ok := store.(Statter); ok {
		return statter.Stat(ctx, key)
	}
	obj, err := store.Get(ctx, key, Request{Length: 1})
	return obj.Info, err
}
