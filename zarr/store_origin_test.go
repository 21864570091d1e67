package zarr_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/zarrq/zarrq/zarr"
)

// storeSigner adds a credential to every request, as OAuth transports do.
type storeSigner struct{ base http.RoundTripper }

func (s storeSigner) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "token")
	return s.base.RoundTrip(r)
}

func storeEchoSecrets(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "text/plain")
	fmt.Fprintf(w, "[%s %s]", r.Header.Get("X-Key"), r.Header.Get("Authorization"))
}

func TestWithOrigin(t *testing.T) {
	other := storeServe(t, storeEchoSecrets)
	home := storeServe(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/away/0" {
			http.Redirect(w, r, other+"/0", http.StatusFound)
			return
		}
		storeEchoSecrets(w, r)
	})
	client := zarr.WithHTTPClient(&http.Client{Transport: storeSigner{http.DefaultTransport}})
	for _, c := range []struct{ origin, url, want string }{
		{home + "/data.zarr?sig=1", home + "/index", "[key token]"},
		{home, other, "[ ]"},
		{home, home + "/away", "[ ]"},
		{"https" + home[len("http"):], home, "[ ]"},
		{"data.zarr", other, "[key token]"},
		{"s3://bucket/data.zarr", other, "[key token]"},
	} {
		obj, err := storeOpen(t, c.url, zarr.WithOrigin(c.origin), zarr.WithHeader("X-Key", "key"), client).Get(t.Context(), "0", zarr.Request{})
		if err != nil || string(obj.Data) != c.want {
			t.Errorf("%+v: the server saw %s, %v", c, obj.Data, err)
		}
	}
}

func TestWithOriginKeepsCertificates(t *testing.T) {
	server := httptest.NewTLSServer(http.HandlerFunc(storeEchoSecrets))
	defer server.Close()
	store := storeOpen(t, server.URL, zarr.WithHTTPClient(server.Client()), zarr.WithHeader("X-Key", "key"), zarr.WithOrigin("https://127.0.0.1:1"))
	storeWantValue(t, store, "0", "[ ]")
}
