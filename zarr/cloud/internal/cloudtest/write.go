package cloudtest

import (
	"errors"
	"io/fs"
	"slices"
	"testing"

	"github.com/zarrq/zarrq/zarr"
	"github.com/zarrq/zarrq/zarr/cloud"
)

// CheckWriting aborts a store at url, which must be empty, and then writes one and reads it back.
func CheckWriting(t *testing.T, url string) {
	const name = "mean(t) 5% é#?" // what gocloud.dev would escape
	ctx, values := t.Context(), []int32{1, 2, 0, 0, 5}
	opts := zarr.CreateOptions{Opener: cloud.Opener()}
	write := func() *zarr.Writer {
		w, err := zarr.Create(ctx, url, opts)
		Must(t, err)
		Must(t, w.WriteArray(ctx, name, zarr.ArraySpec{ChunkShape: []int64{2}}, values))
		return w
	}
	Must(t, write().Abort())
	Must(t, write().Commit(ctx))
	if _, err := zarr.Create(ctx, url, opts); !errors.Is(err, zarr.ErrExists) {
		t.Errorf("a second store gives %v", err)
	}

	store, err := cloud.Open(ctx, url)
	Must(t, err)
	writable := store.(zarr.WritableStore)
	if err := writable.Put(ctx, "zarr.json", []byte("other")); !errors.Is(err, fs.ErrExist) {
		t.Errorf("a second Put gives %v", err)
	}
	Must(t, writable.Delete(ctx, "absent"))
	keys, err := List(t, store)
	Must(t, err)
	if slices.Sort(keys); !slices.Equal(keys, []string{name + "/c/0", name + "/c/2", name + "/zarr.json", "zarr.json"}) {
		t.Errorf("the keys are %q", keys)
	}
	node, err := zarr.Open(ctx, store, name)
	Must(t, err)
	cells, err := node.Array.Read(ctx, nil, nil)
	Must(t, err)
	if !slices.Equal(cells.([]int32), values) {
		t.Errorf("the cells are %v", cells)
	}
}
