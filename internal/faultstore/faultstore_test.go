package faultstore_test

import (
	"errors"
	"fmt"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/zarrq/zarrq/internal/faultstore"
	"github.com/zarrq/zarrq/internal/memstore"
	"github.com/zarrq/zarrq/zarr"
	"github.com/zarrq/zarrq/zarr/storetest"
)

func TestConforms(t *testing.T) {
	for _, hidden := range []faultstore.Feature{0, faultstore.Listing, faultstore.Statting | faultstore.Versions, faultstore.Listing | faultstore.Statting | faultstore.Sizes} {
		t.Run(fmt.Sprint(hidden), func(t *testing.T) {
			mem := memstore.New()
			store := faultstore.New(mem).Without(hidden)
			storetest.Run(t, store, func(objects map[string][]byte) error {
				for key, data := range objects {
					mem.Set(key, data)
				}
				return nil
			})
			_, lists := store.(zarr.Lister)
			_, stats := store.(zarr.Statter)
			obj, _ := store.Get(t.Context(), "zarr.json", zarr.Request{})
			for feature, has := range map[faultstore.Feature]bool{
				faultstore.Listing: lists, faultstore.Statting: stats, faultstore.Versions: obj.Version != "", faultstore.Sizes: obj.Size >= 0,
			} {
				if has != (hidden&feature == 0) {
					t.Errorf("feature %d: %t", feature, has)
				}
			}
		})
	}
}

func TestFaults(t *testing.T) {
	mem := memstore.New()
	mem.Set("a", []byte("value"))
	store := faultstore.New(mem)
	store.Fail(faultstore.Key("a").First(1), errors.New("broken"))
	store.Alter(faultstore.Prefix("a").After(2), func(obj *zarr.Object) { obj.Data[0] = 'V' })
	for i, want := range []string{" broken", "value <nil>", "Value <nil>", "value <nil>"} {
		if i == 3 {
			store.Heal()
		}
		obj, err := store.Get(t.Context(), "a", zarr.Request{})
		if got := fmt.Sprintf("%s %v", obj.Data, err); got != want {
			t.Errorf("call %d: got %q, want %q", i, got, want)
		}
	}
	if store.Count(nil) != 4 || store.Bytes(nil) != 15 {
		t.Errorf("logged %v", store.Calls(nil))
	}
}

func TestPeakAndRounds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store := faultstore.New(memstore.New())
		store.SetLatency(time.Second)
		var wg sync.WaitGroup
		for range 5 {
			wg.Go(func() {
				for range 3 {
					_, _ = store.Stat(t.Context(), "a")
				}
			})
		}
		wg.Wait()
		if store.Peak() != 5 || store.Rounds() != 3 {
			t.Errorf("peak %d, rounds %d", store.Peak(), store.Rounds())
		}
	})
}
