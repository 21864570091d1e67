package zarr

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
)

// A keyEncoding says how the place of a stored object is spelled.
type keyEncoding struct {
	prefixed  bool // with "c"
	separator byte
	// maybeNested is set if v2 metadata names no separator. Before that field
	// existed, stores with "/" did not say so, and would read as all absent.
	maybeNested bool
}

// key returns the key of the object that holds a chunk.
func (a *Array) key(index []int64, separator byte) string {
	var short [96]byte
	key := append(short[:0], a.path...)
	if a.path != "" {
		key = append(key, '/')
	}
	if a.keys.prefixed {
		key = append(key, 'c')
	} else if len(index) == 0 {
		key = append(key, '0')
	}
	for axis, i := range index {
		if axis > 0 || a.keys.prefixed {
			key = append(key, separator)
		}
		object, _ := a.objectOf(axis, i)
		key = strconv.AppendInt(key, object, 10)
	}
	return string(key)
}

// withKey has try ask for the object that holds a chunk, and returns its key
// and try's error. Until one key with the default separator has been found, an
// object that seems absent is also looked for under the other.
func (a *Array) withKey(index []int64, try func(key string) error) (string, error) {
	key := a.key(index, a.keys.separator)
	err := try(key)
	if !a.keys.maybeNested || a.seen.flatKeys.Load() {
		return key, err
	}
	if err == nil {
		a.seen.flatKeys.Store(true)
	} else if a.h.isAbsent(err) {
		nested := a.key(index, '/')
		if err := try(nested); !errors.Is(err, ErrNotFound) && !errors.Is(err, ErrForbidden) {
			return nested, err
		}
	}
	return key, err
}

// byObject sorts the numbers 0 to n-1 into groups whose chunks share a stored object.
func (a *Array) byObject(n int, index func(i int) []int64) [][]int {
	objects, order := make([]int64, n), make([]int, n)
	for i := range n {
		order[i] = i
		for axis, at := range index(i) {
			object, _ := a.objectOf(axis, at)
			objects[i] = objects[i]*a.chunksAlong(axis) + object
		}
	}
	return groupBy(order, func(i int) int64 { return objects[i] })
}

// groupBy sorts items by a key, and cuts them where it changes.
func groupBy[T any](items []T, key func(T) int64) (groups [][]T) {
	slices.SortFunc(items, func(x, y T) int { return cmp.Compare(key(x), key(y)) })
	for len(items) > 0 {
		n := 1
		for n < len(items) && key(items[n]) == key(items[0]) {
			n++
		}
		groups, items = append(groups, items[:n]), items[n:]
	}
	return groups
}
