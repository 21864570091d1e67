package cloud_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/zarrq/zarrq/zarr"
	"github.com/zarrq/zarrq/zarr/cloud"
)

// metadataProbes counts the requests to the stand-in for Google's metadata server.
var metadataProbes atomic.Int64

// TestMain hides the machine's own credentials, and keeps each SDK from
// looking for a metadata server anywhere but on loopback.
func TestMain(m *testing.M) {
	home, err := os.MkdirTemp("", "home")
	if err != nil {
		panic(err)
	}
	metadata := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		metadataProbes.Add(1)
		http.NotFound(w, r)
	}))
	for _, pair := range os.Environ() {
		name, _, _ := strings.Cut(pair, "=")
		for _, prefix := range []string{"AWS_", "AZURE_", "GOOGLE_", "GCE_", "CLOUDSDK_", "STORAGE_EMULATOR"} {
			if strings.HasPrefix(name, prefix) {
				err = errors.Join(err, os.Unsetenv(name))
			}
		}
	}
	for name, value := range map[string]string{
		"CLOUDSDK_CONFIG":             home,
		"APPDATA":                     home,
		"AWS_CONFIG_FILE":             home + "/none",
		"AWS_SHARED_CREDENTIALS_FILE": home + "/none",
		"AWS_EC2_METADATA_DISABLED":   "true",
		"GCE_METADATA_HOST":           metadata.Listener.Addr().String(),
		"AZURE_TOKEN_CREDENTIALS":     "EnvironmentCredential",
	} {
		err = errors.Join(err, os.Setenv(name, value))
	}
	if err != nil {
		panic(err)
	}
	m.Run()
	metadata.Close()
	_ = os.RemoveAll(home)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, url string, opts ...cloud.Option) zarr.Store {
	t.Helper()
	store, err := cloud.Open(t.Context(), url, append(opts, cloud.QuickRetries())...)
	must(t, err)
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

func list(t *testing.T, store zarr.Store) (keys []string, err error) {
	err = store.(zarr.Lister).List(t.Context(), "", true, func(e zarr.Entry) error {
		keys = append(keys, e.Key)
		return nil
	})
	return keys, err
}

// wantFault checks for an error that has this text and no secret, and does not mean "absent".
func wantFault(t *testing.T, err error, text string) {
	t.Helper()
	if got := fmt.Sprint(err); err == nil || errors.Is(err, zarr.ErrNotFound) || !strings.Contains(got, text) || strings.Contains(got, "secret") {
		t.Errorf("got %v, want a fault that says %q", err, text)
	}
}

func wantNoBucket(t *testing.T, store zarr.Store) {
	t.Helper()
	_, err := get(t, store, "zarr.json")
	wantFault(t, err, "no such bucket")
	_, err = store.(zarr.Statter).Stat(t.Context(), "zarr.json")
	wantFault(t, err, "no such bucket")
	_, err = list(t, store)
	wantFault(t, err, "no such bucket")
}

func wantNoCredentials(t *testing.T, url string, opts ...cloud.Option) {
	t.Helper()
	_, err := cloud.Open(t.Context(), url, opts...)
	wantFault(t, err, "WithAnonymous")
	if !errors.Is(err, cloud.ErrNoCredentials) {
		t.Errorf("%v is not ErrNoCredentials", err)
	}
}
