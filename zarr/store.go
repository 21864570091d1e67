package zarr

import (
	"context"
	"errors"
	"time"

	"github.com/zarrq/zarrq/internal/byterange"
)

// A Store maps keys, such as "t2m/c/0/1", to bytes. It must be safe for
// concurrent use. It may also implement [Lister], [Statter], [Local],
// [Resolver] and io.Closer.
type Store interface {
	// Get returns the part of a key's value that req names. If the key does
	// not exist, and only then, the error wraps [ErrNotFound].
	Get(ctx context.Context, key string, req Request) (Object, error)
}

// A Request names a byte range of a value. The zero Request names all of it.
// A range is cut off at the value's ends, so it may come back short or empty.
type Request struct {
	// Offset is the first byte. If negative, it counts from the end.
	Offset int64
	// Length is the number of bytes. Zero means up to the end.
	Length int64
	// Limit, if positive, is the most bytes that the caller accepts. A store
	// should fail with [ErrTooLarge] rather than read more.
	Limit int64
	// Alloc, if not nil, returns a buffer of n bytes that the store may fill
	// and return. It must not be called after Get returns, nor concurrently.
	// A store that has to start over may call it again.
	Alloc func(n int) []byte
}

// An Object is the answer to a [Request].
type Object struct {
	Info
	// Data holds the bytes asked for. The caller never modifies it, unless it
	// came from the request's Alloc.
	Data []byte
}

// Info describes the whole value of a key.
type Info struct {
	// Size is the value's length in bytes, or -1 if it is unknown.
	Size int64
	// Version differs whenever the value does, and is the same from Get, Stat
	// and List. It is empty if the store cannot tell.
	Version string
	// Changed is set if Version rests on a clock, and is the time of the last
	// change. A second change within one tick of that clock may keep Version.
	Changed time.Time
}

// A Statter is a [Store] that can describe a key without reading it.
type Statter interface {
	// Stat fails as Get does.
	Stat(ctx context.Context, key string) (Info, error)
}

// A Lister is a [Store] that can list its keys.
type Lister interface {
	// List calls visit for each entry directly in the folder dir ("" is the
	// root) or, if recursive, for each key at any depth below it, in any order
	// and one at a time. It stops at visit's first error and returns it. A
	// folder that does not exist is empty.
	List(ctx context.Context, dir string, recursive bool, visit func(Entry) error) error
}

// An Entry is a key or a folder in a listing.
type Entry struct {
	Info
	// Key is the full key, with no slash at either end.
	Key string
	// IsDir marks a folder, which has no Info.
	IsDir bool
}

// Local is implemented by a [Store] whose requests may cost no round trip.
// Such a store is read in small pieces, with few requests at once.
type Local interface {
	// IsLocal reports whether a request takes microseconds.
	IsLocal() bool
}

// IsLocal reports whether s implements [Local] and says that it is.
func IsLocal(s Store) bool {
	l, ok := s.(Local)
	return ok && l.IsLocal()
}

var (
	// ErrNotFound means that a store has no such key.
	ErrNotFound = errors.New("no such key")
	// ErrForbidden means that a store denied access, as with HTTP status 403.
	ErrForbidden = errors.New("access denied")
	// ErrTooLarge means that a value, or what it decodes to, is over a limit.
	ErrTooLarge = byterange.ErrTooLarge
	// ErrScheme means that [OpenStore] does not open this kind of URL.
	ErrScheme = errors.New("unsupported URL scheme")
)
