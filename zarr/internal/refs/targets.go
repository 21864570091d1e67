package refs

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"strconv"
	"sync"

	"github.com/zarrq/zarrq/internal/memo"
	"github.com/zarrq/zarrq/zarr"
)

// A Config says how to reach a store of references and its targets. Packages icechunk and kerchunk document its fields.
type Config struct {
	Location     string
	Allow        []string
	Opener       func(context.Context, string) (zarr.Store, error)
	StoreOptions []zarr.StoreOption
	// Escaped says that the keys of objects in buckets are written with %-escapes.
	Escaped bool
}

// Targets opens the stores that references lead to, within what is allowed. It is safe for concurrent use.
type Targets struct {
	config  Config
	self    place
	home    *place // the folder that holds the store, or nil if it has no location
	allowed allowList
	stores  *memo.Table[string, zarr.Store] // by their roots

	mu     sync.Mutex
	opened []io.Closer
}

// storeCacheBytes is for a few thousand stores. Each signed URL needs its own.
const storeCacheBytes = 1 << 20

// NewTargets makes no request.
func NewTargets(c Config) (*Targets, error) {
	t := &Targets{config: c, stores: memo.New[string, zarr.Store](storeCacheBytes)}
	if c.Location != "" {
		var err error
		if t.self, err = parseLocation(c.Location); err != nil {
			return nil, err
		}
		if name := filepath.Base(t.self.path); t.self.isLocal() && (name == "." || name == "..") {
			if t.self.path, err = filepath.EvalSymlinks(t.self.path); err != nil {
				return nil, err
			}
		}
		home := t.self.folder()
		t.home = &home
		t.allowed.add(home)
	}
	for _, prefix := range c.Allow {
		p, err := parsePrefix(prefix)
		if err != nil {
			return nil, err
		}
		// The store's own query says how to reach its bucket, and is needed beside it.
		if home := t.home; home != nil && p.user+p.query == "" && p.scheme == home.scheme && p.host == home.host && (!p.isWeb() || home.covers(p)) {
			p.user, p.query = home.user, home.query
		}
		t.allowed.add(p)
	}
	return t, nil
}

// Open opens a location that the caller named or allowed. Close closes it.
func (t *Targets) Open(ctx context.Context, loc string) (zarr.Store, error) {
	// The caller's options come last, as they may have been given for another server than the store's.
	store, err := zarr.OpenStore(ctx, loc, append([]zarr.StoreOption{zarr.WithOrigin(t.config.Location)}, t.config.StoreOptions...)...)
	if errors.Is(err, zarr.ErrScheme) && t.config.Opener != nil {
		store, err = t.config.Opener(ctx, loc)
	}
	if closer, ok := store.(io.Closer); ok && err == nil {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.opened = append(t.opened, closer)
	}
	return store, err
}

// OpenFile returns a store that holds the file at the location, and its key there.
func (t *Targets) OpenFile(ctx context.Context) (store zarr.Store, key string, err error) {
	if t.home == nil {
		return nil, "", errors.New("the location is empty")
	}
	store, err = t.Open(ctx, t.home.withSecrets())
	return store, t.self.path[len(t.home.path):], err
}

func (t *Targets) store(ctx context.Context, root string) (zarr.Store, error) {
	return t.stores.Load(ctx, root, func() (zarr.Store, error) { return t.Open(ctx, root) })
}

// Close closes the stores that were opened.
func (t *Targets) Close() (err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, closer := range t.opened {
		err = errors.Join(err, closer.Close())
	}
	t.opened = nil
	return err
}

// AreLocal reports whether no target that may be read is remote.
func (t *Targets) AreLocal() bool { return t.allowed.isAllLocal() }

// Whole returns the reference to all of a target. It makes no request, and touches no file.
func (t *Targets) Whole(loc string, expect Checksum) (zarr.Reference, error) {
	p, err := parseTarget(loc, t.home, t.config.Escaped)
	if err != nil {
		return zarr.Reference{}, err
	}
	prefix, err := t.allowed.find(p)
	if err != nil {
		return zarr.Reference{}, fmt.Errorf("the target %w", err)
	}
	ref := zarr.Reference{Key: p.path, Version: p.scheme + "://" + p.host + "/" + p.path}
	if p.query != "" { // it may choose the object, and may be a secret
		ref.Version += "?" + digest([]byte(p.query))
	}
	if expect != (Checksum{}) {
		ref.Version += fmt.Sprint(" ", expect)
	}
	if p.isLocal() {
		ref.Store = localFiles{t, expect}
	} else {
		p.user, p.query = cmp.Or(p.user, prefix.user), cmp.Or(p.query, prefix.query)
		p.path = ""
		ref.Store = remoteObjects{t, p, expect}
	}
	return ref, nil
}

// Range narrows the reference to all of a target to length bytes at offset.
func Range(ref zarr.Reference, offset, length int64) (zarr.Reference, error) {
	if offset < 0 || length < 0 || length > math.MaxInt64-offset {
		return zarr.Reference{}, fmt.Errorf("a reference to %d bytes at %d is not valid", length, offset)
	}
	if length == 0 {
		return Inline(nil), nil
	}
	ref.Offset, ref.Length = offset, length
	ref.Version += " " + strconv.FormatInt(offset, 10) + "+" + strconv.FormatInt(length, 10)
	return ref, nil
}

// Inline returns the reference that holds data.
func Inline(data []byte) zarr.Reference { return zarr.Reference{Data: data, Version: digest(data)} }

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:16])
}
