package zarr

import (
	"context"
	"errors"
	"strings"
)

// AbsentVersion is the Version in the [Info] of an object that does not exist.
const AbsentVersion = "absent"

// Stat returns for each chunk the [Info] of the stored object that holds it, as
// [Chunk.Info] would. It asks in parallel, once for each distinct object.
func (a *Array) Stat(ctx context.Context, indexes [][]int64) ([]Info, error) {
	for _, index := range indexes {
		if err := a.checkIndex(index); err != nil {
			return nil, err
		}
	}
	if a.h.resolver != nil {
		return a.statReferenced(ctx, len(indexes), func(i int) []int64 { return indexes[i] })
	}
	infos := make([]Info, len(indexes))
	groups := a.byObject(len(indexes), func(i int) []int64 { return indexes[i] })
	err := a.h.eachOfMany(ctx, len(groups), func(ctx context.Context, g int) error {
		var info Info
		key, err := a.withKey(indexes[groups[g][0]], func(key string) (err error) {
			info, err = a.h.stat(ctx, key)
			return err
		})
		if a.h.isAbsent(err) {
			info = Info{Version: AbsentVersion}
		} else if err != nil {
			return a.failAt(key, err)
		}
		for _, i := range groups[g] {
			infos[i] = info
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return infos, nil
}

// StatAll lists the array's objects once, and returns a function that answers
// as [Array.Stat] would have then. The function is safe for concurrent use, and
// takes an index outside the array for absent. Where Stat would fail, it gives no Version.
// If the store cannot be listed, the error wraps [ErrCannotList].
func (a *Array) StatAll(ctx context.Context) (func(index []int64) Info, error) {
	infos := map[string]Info{}
	if err := a.h.list(ctx, a.path, true, func(e Entry) {
		if !e.IsDir {
			infos[e.Key] = e.Info
		}
	}); err != nil {
		return nil, a.fail(err)
	}
	return func(index []int64) Info {
		info := Info{Version: AbsentVersion}
		if a.checkIndex(index) == nil {
			_, _ = a.withKey(index, func(key string) error { // can only be absent
				found, ok := infos[key]
				if !ok && a.isBlocked(key, infos) {
					found = Info{Size: -1}
				} else if !ok {
					return ErrNotFound
				}
				info = found
				return nil
			})
		}
		return info
	}, nil
}

// isBlocked reports whether a listing has a file or a broken link in place of a folder above key.
// That is damage, and no proof of absence. In a bucket an empty object may just mark a folder.
func (a *Array) isBlocked(key string, infos map[string]Info) bool {
	for i := strings.LastIndexByte(key, '/'); i > len(a.path); i = strings.LastIndexByte(key[:i], '/') {
		if info, ok := infos[key[:i]]; ok && (info.Size != 0 || a.h.local) {
			return true
		}
	}
	return false
}

// IsEmpty reports whether the store has nothing under the array's path but metadata and hidden files, so that every chunk
// is absent. The listing stops at the first other key. If the store cannot be listed, the error wraps [ErrCannotList].
func (a *Array) IsEmpty(ctx context.Context) (bool, error) {
	found := errors.New("found")
	switch err := a.h.listUntil(ctx, a.path, true, func(e Entry) error {
		if _, name := splitPath(e.Key); e.IsDir || name == fileV3 || strings.HasPrefix(name, ".") {
			return nil
		}
		return found
	}); {
	case errors.Is(err, found):
		return false, nil
	case err != nil:
		return false, a.fail(err)
	}
	return true, nil
}
