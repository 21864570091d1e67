package cloud_test

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/zarrq/zarrq/zarr"
	"github.com/zarrq/zarrq/zarr/cloud"
	"github.com/zarrq/zarrq/zarr/cloud/internal/cloudtest"
)

func TestMain(m *testing.M) { cloudtest.Main(m) }

func open(t *testing.T, url string, opts ...cloud.Option) zarr.Store {
	t.Helper()
	store, err := cloud.Open(t.Context(), url, append(opts, cloud.QuickRetries())...)
	cloudtest.Must(t, err)
	return store
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

// inProcess answers requests for any host with a handler, and never dials.
type inProcess http.HandlerFunc

func (h inProcess) RoundTrip(r *http.Request) (*http.Response, error) {
	w := httptest.NewRecorder()
	h(w, r)
	resp := w.Result()
	resp.Request = r
	return resp, nil
}

func offline(handler http.HandlerFunc) cloud.Option {
	return cloud.WithHTTPClient(&http.Client{Transport: inProcess(handler)})
}

func get(t *testing.T, store zarr.Store, key string) (string, error) {
	obj, err := store.Get(t.Context(), key, zarr.Request{})
	return string(obj.Data), err
}

func wantValue(t *testing.T, store zarr.Store, key, want string) {
	t.Helper()
	if got, err := get(t, store, key); err != nil || got != want {
		t.Errorf("%s: got %q, %v; want %q", key, got, err, want)
	}
}

func wantNoCredentials(t *testing.T, url string, opts ...cloud.Option) {
	t.Helper()
	_, err := cloud.Open(t.Context(), url, opts...)
	cloudtest.WantFault(t, err, "WithAnonymous")
	if !errors.Is(err, cloud.ErrNoCredentials) {
		t.Errorf("%v is not ErrNoCredentials", err)
	}
}
