package zarr_test

import (
	"context"
	"testing"

	"github.com/zarrq/zarrq/internal/faultstore"
	"github.com/zarrq/zarrq/zarr"
)

func TestAPanicInAStoreIsAnError(t *testing.T) {
	for _, local := range []bool{false, true} {
		s, _ := files{"zarr.json": line(8, 1, `"bytes"`)}.watched(local)
		a := openArray(t, s, zarr.WithRequests(2))
		// It must not pass for an absent chunk.
		s.Before(nil, func(context.Context, faultstore.Call) error { panic(zarr.ErrNotFound) })
		_, errRead := a.Read(t.Context(), nil, nil)
		_, errStat := a.Stat(t.Context(), [][]int64{{0}, {1}})
		_, errList := a.StatAll(t.Context())
		_, errOpen := zarr.Open(t.Context(), s, "")
		for _, err := range []error{errRead, errStat, errList, errOpen} {
			wantError(t, err, "panic: no such key")
		}
	}
}

func TestAPanicInACodecIsAnError(t *testing.T) {
	f := files{"zarr.json": line(2, 1, `"bytes","own"`), "c/0": "0", "c/1": "1"}
	for _, build := range []func(zarr.CodecSpec) (zarr.Decoder, error){
		func(zarr.CodecSpec) (zarr.Decoder, error) { panic("broken") },
		func(zarr.CodecSpec) (zarr.Decoder, error) {
			return func(_, _ []byte) (int, error) { panic("broken") }, nil
		},
	} {
		_, err := tryRead(t, f.store(), "", zarr.WithCodec("own", build))
		wantError(t, err, "panic: broken")
	}
}
