package cloud_test

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/zarrq/zarrq/zarr"
	"github.com/zarrq/zarrq/zarr/cloud"
	"github.com/zarrq/zarrq/zarr/cloud/internal/cloudtest"
)

// eachService runs a test with a way to put a handler behind a store of each kind.
func eachService(t *testing.T, test func(t *testing.T, behind func(http.HandlerFunc, ...cloud.Option) zarr.Store)) {
	for name, url := range map[string]func(t *testing.T, server string) string{
		"s3": func(t *testing.T, server string) string {
			cloudtest.SetAWSKeys(t)
			return "s3://data/s?endpoint=" + server
		},
		"gs": func(t *testing.T, server string) string {
			t.Setenv("STORAGE_EMULATOR_HOST", server)
			return "gs://data/s"
		},
		"azblob": func(_ *testing.T, server string) string {
			return "azblob://data/s?sig=secret&storage_account=me&protocol=http&localemu=true&domain=" + strings.TrimPrefix(server, "http://")
		},
	} {
		t.Run(name, func(t *testing.T) {
			test(t, func(handler http.HandlerFunc, opts ...cloud.Option) zarr.Store {
				return open(t, url(t, serve(t, handler)), opts...)
			})
		})
	}
}

func TestOneRetryPolicy(t *testing.T) {
	status := func(status int, code string) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			http.Error(w, fmt.Sprintf("<Error><Code>%s</Code><Message>%s</Message></Error>", code, r.URL), status)
		}
	}
	eachService(t, func(t *testing.T, behind func(http.HandlerFunc, ...cloud.Option) zarr.Store) {
		for want, c := range map[string]struct {
			fault     http.HandlerFunc
			requests  int64
			forbidden bool
		}{
			"status 500":         {status(500, "InternalError"), 3, false},
			"status 429":         {status(429, ""), 3, false},
			"status 400":         {status(400, "ExpiredToken"), 1, false},
			"status 403":         {status(403, "AccessDenied"), 1, true},
			"InvalidAccessKeyId": {status(403, "InvalidAccessKeyId"), 1, false},
			"InvalidObjectState": {status(403, "InvalidObjectState"), 1, false},
			"EOF":                {func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, 3, false},
			"unexpected EOF": {func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Content-Length", "100")
				w.Write([]byte(" "))
			}, 3, false},
		} {
			var requests atomic.Int64
			store := behind(func(w http.ResponseWriter, r *http.Request) { requests.Add(1); c.fault(w, r) }, cloud.WithRetries(2))
			_, errGet := get(t, store, "0")
			_, errList := cloudtest.List(t, store)
			for _, err := range []error{errGet, errList} {
				cloudtest.WantFault(t, err, want)
				if errors.Is(err, zarr.ErrForbidden) != c.forbidden {
					t.Errorf("%v: ErrForbidden should be %t", err, c.forbidden)
				}
			}
			if requests.Load() != 2*c.requests {
				t.Errorf("%s: %d requests, want %d", want, requests.Load(), 2*c.requests)
			}
		}
	})
}

func TestTimeout(t *testing.T) {
	eachService(t, func(t *testing.T, behind func(http.HandlerFunc, ...cloud.Option) zarr.Store) {
		store := behind(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }, cloud.WithTimeout(10*time.Millisecond))
		_, err := get(t, store, "0")
		cloudtest.WantFault(t, err, "timed out")
		_, err = cloudtest.List(t, store)
		cloudtest.WantFault(t, err, "timed out")
	})
}

func TestSuffixRequests(t *testing.T) {
	value := append(make([]byte, 1<<20), "tail"...)
	eachService(t, func(t *testing.T, behind func(http.HandlerFunc, ...cloud.Option) zarr.Store) {
		var requests atomic.Int64
		store := behind(func(w http.ResponseWriter, r *http.Request) {
			requests.Add(1)
			r.Header.Set("Range", r.Header.Get("Range")+r.Header.Get("X-Ms-Range"))
			if r.Header.Get("Range") == "" {
				t.Error("asked for everything")
			}
			http.ServeContent(w, r, "", time.Unix(1e9, 0), bytes.NewReader(value))
		})
		want := int64(1)
		if strings.HasSuffix(t.Name(), "azblob") {
			want = 2
		}
		obj, err := store.Get(t.Context(), "0", zarr.Request{Offset: -4})
		if err != nil || string(obj.Data) != "tail" || requests.Load() != want {
			t.Errorf("got %q in %d requests, %v", obj.Data, requests.Load(), err)
		}
	})
}

func TestAWebPageIsNoEmptyListing(t *testing.T) {
	eachService(t, func(t *testing.T, behind func(http.HandlerFunc, ...cloud.Option) zarr.Store) {
		for _, body := range []string{"", "<html><body>Sign in</body></html>"} {
			if _, err := cloudtest.List(t, behind(func(w http.ResponseWriter, _ *http.Request) { w.Write([]byte(body)) }, nil)); err == nil {
				t.Errorf("%q passes for a listing", body)
			}
		}
	})
}

func TestAKerchunkFileIsRefusedByName(t *testing.T) {
	eachService(t, func(t *testing.T, behind func(http.HandlerFunc, ...cloud.Option) zarr.Store) {
		_, err := zarr.Open(t.Context(), behind(func(w http.ResponseWriter, r *http.Request) {
			if strings.HasSuffix(r.URL.Path, "/data/s") {
				w.Write([]byte(`{"version": 1, "refs": {}}`))
			} else {
				http.Error(w, "<Error><Code>NoSuchKey</Code></Error>", http.StatusNotFound)
			}
		}), "")
		cloudtest.WantFault(t, err, "Kerchunk")
	})
}

func TestBadURLs(t *testing.T) {
	never := offline(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("asked for %s", r.URL) })
	for url, want := range map[string]string{
		"ftp://data/s?secret":         "unsupported URL scheme",
		"s3:///s":                     "no bucket",
		"s3://id:secret@data/s":       "environment",
		"s3://id:secret/x@data/s":     "not a valid URL",
		"s3://data/s?regoin=secret":   `"regoin"`,
		"gs://data/s?secret":          "unknown URL parameter",
		"gs://data/s?anonymous=maybe": "true or false",
		"gs://data/run#2":             "%23",
		"gs://data/../other":          "not a plain path",
	} {
		_, err := cloud.Open(t.Context(), url, never, cloud.WithAnonymous())
		cloudtest.WantFault(t, err, want)
	}
}

// A program that imports only reader must stay small and quick to start.
func TestOthersLinkNoSDK(t *testing.T) {
	out, err := exec.CommandContext(t.Context(), "go", "list", "-deps", "../../reader").Output()
	cloudtest.Must(t, err)
	if !strings.Contains(string(out), "net/http\n") {
		t.Fatalf("not a list of dependencies: %s", out)
	}
	for pkg := range strings.Lines(string(out)) {
		for _, banned := range []string{"gocloud.dev", "github.com/aws/", "github.com/Azure", "cloud.google.com", "google.golang.org/api", "google.golang.org/grpc"} {
			if strings.HasPrefix(pkg, banned) {
				t.Errorf("links %s", pkg)
			}
		}
	}
}
