// Package cloudtest holds what the tests of package cloud share with those in the module servers.
package cloudtest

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
)

// MetadataProbes counts the requests to the stand-in for Google's metadata server.
var MetadataProbes atomic.Int64

// Main runs the tests. It hides the machine's own credentials, and keeps each SDK from
// looking for a metadata server anywhere but on loopback.
func Main(m *testing.M) {
	home, err := os.MkdirTemp("", "home")
	if err != nil {
		panic(err)
	}
	metadata := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		MetadataProbes.Add(1)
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

// Must ends the test at an error.
func Must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// SetAWSKeys gives the test static credentials.
func SetAWSKeys(t *testing.T) {
	t.Setenv("AWS_ACCESS_KEY_ID", "id")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "secret")
}

// List returns all keys of a store.
func List(t *testing.T, store zarr.Store) (keys []string, err error) {
	err = store.(zarr.Lister).List(t.Context(), "", true, func(e zarr.Entry) error {
		keys = append(keys, e.Key)
		return nil
	})
	return keys, err
}

// WantFault checks for an error that has this text and no secret, and does not mean "absent".
func WantFault(t *testing.T, err error, text string) {
	t.Helper()
	if got := fmt.Sprint(err); err == nil || errors.Is(err, zarr.ErrNotFound) || !strings.Contains(got, text) || strings.Contains(got, "secret") {
		t.Errorf("got %v, want a fault that says %q", err, text)
	}
}

// WantNoBucket checks that each method of a store blames the bucket.
func WantNoBucket(t *testing.T, store zarr.Store) {
	t.Helper()
	_, err := store.Get(t.Context(), "zarr.json", zarr.Request{})
	WantFault(t, err, "no such bucket")
	_, err = store.(zarr.Statter).Stat(t.Context(), "zarr.json")
	WantFault(t, err, "no such bucket")
	_, err = List(t, store)
	WantFault(t, err, "no such bucket")
}
