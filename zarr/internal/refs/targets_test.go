package refs

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/zarrq/zarrq/internal/memstore"
	"github.com/zarrq/zarrq/zarr"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func read(t *testing.T, targets *Targets, loc string, expect Checksum) (string, error) {
	ref, err := targets.Whole(loc, expect)
	if err != nil {
		return "", err
	}
	obj, err := ref.Get(t.Context(), zarr.Request{})
	if info, statErr := ref.Stat(t.Context()); (err == nil) != (statErr == nil) || info != obj.Info {
		t.Errorf("%s: Get gives %v, %v, and Stat %v, %v", loc, obj.Info, err, info, statErr)
	}
	return string(obj.Data), err
}

// Whole makes no request, and these names lead nowhere.
func TestWhatAPrefixCovers(t *testing.T) {
	targets := must(NewTargets(Config{Location: "http://127.0.0.1/sets/a.json", Allow: []string{"mem://bucket/nc", "HTTPS://LOCALHOST:443/a b/"}, Escaped: true}))
	for loc, want := range map[string]bool{
		"x.nc": true, "sub/../x.nc": true, "http://127.0.0.1:80/sets/x//y": true, "https://localhost/a%20b/x?sig=1": true, "mem://bucket/nc/a//b/../c": true, "mem://bucket/nc": true,
		"../x.nc": false, "/sets/x.nc": false, "file:///sets/x.nc": false, "https://127.0.0.1/sets/x": false, "http://127.0.0.1:81/sets/x": false, "http://127.0.0.1/sets-not/x": false,
		"http://127.0.0.1/sets/%2e%2e/x": false, "http://127.0.0.1/sets/..%2fx": false, "http://127.0.0.1/sets/..%5cx": false, "http://127.0.0.1/sets//../../x": false,
		"mem://bucket/ncx": false, "mem://bucket/nc/../x": false, "mem://bucket/x/../nc/x": false, "mem://bucket2/nc/x": false,
	} {
		_, err := targets.Whole(loc, Checksum{})
		if want && err != nil || !want && !errors.Is(err, zarr.ErrNotAllowed) {
			t.Errorf("%s gives %v", loc, err)
		}
		if !want && !strings.Contains(loc, "/sets/x.nc") { // the prefix in the message must help
			prefix := strings.Split(err.Error(), `"`)[3]
			if _, err := must(NewTargets(Config{Location: "http://127.0.0.1/sets/a.json", Allow: []string{prefix}})).Whole(loc, Checksum{}); err != nil {
				t.Errorf("with %s: %v", prefix, err)
			}
		}
	}
	for _, prefix := range []string{"", "mem://", "http://", "file://host/x"} {
		if _, err := NewTargets(Config{Allow: []string{prefix}}); !errors.Is(err, zarr.ErrInvalidPrefix) {
			t.Errorf("the prefix %q gives %v", prefix, err)
		}
	}
}

func TestAReferenceCannotChooseAnEndpoint(t *testing.T) {
	bucket := memstore.New()
	bucket.Set("far/x?endpoint=y", []byte("data"))
	var opened []string
	targets := must(NewTargets(Config{Location: "mem://b/sets/a.json?region=r", Allow: []string{"mem://b/far"}, Opener: func(_ context.Context, url string) (zarr.Store, error) {
		opened = append(opened, url)
		return bucket, nil
	}}))
	if got, err := read(t, targets, "mem://b/far/x?endpoint=y", Checksum{}); got != "data" || !slices.Equal(opened, []string{"mem://b/?region=r"}) {
		t.Errorf("got %q, %v from %q", got, err, opened)
	}
}

func TestSymbolicLinks(t *testing.T) {
	dir := t.TempDir()
	at := func(name string) string { return filepath.Join(dir, name) }
	must(0, errors.Join(os.Mkdir(at("sets"), 0o700), os.MkdirAll(at("far/deep"), 0o700), os.WriteFile(at("far/x"), []byte("far"), 0o600), os.WriteFile(at("sets/x"), []byte("near"), 0o600)))
	if err := errors.Join(os.Symlink(at("far/x"), at("sets/out")), os.Symlink(at("far/deep"), at("sets/dir")), os.Symlink("x", at("sets/in")), os.Symlink(at("sets"), at("alias"))); err != nil {
		t.Skip(err)
	}
	targets := must(NewTargets(Config{Location: at("alias/a.json")}))
	for _, loc := range []string{"x", "in", at("alias/x"), must(filepath.EvalSymlinks(at("sets/x")))} {
		if got, err := read(t, targets, loc, Checksum{}); got != "near" {
			t.Errorf("%s is %q, %v", loc, got, err)
		}
	}
	allowed := must(NewTargets(Config{Location: at("alias/a.json"), Allow: []string{at("far")}}))
	for _, loc := range []string{"out", "dir/../x", "../far/x", at("far/x")} {
		if got, err := read(t, targets, loc, Checksum{}); !errors.Is(err, zarr.ErrNotAllowed) {
			t.Errorf("%s is %q, %v", loc, got, err)
		}
		if got, err := read(t, allowed, loc, Checksum{}); got != "far" {
			t.Errorf("once allowed, %s is %q, %v", loc, got, err)
		}
	}
}

// A site answers with the path that it was asked for, or redirects to the parameter "to". It keeps each request's secrets.
type site struct {
	url     string
	mu      sync.Mutex
	secrets []string
}

var modified = time.Unix(1_600_000_000, 0)

func newSite(t *testing.T) *site {
	s := new(site)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		s.secrets = append(s.secrets, r.URL.RawQuery+r.Header.Get("Authorization")+r.Header.Get("X-Key"))
		s.mu.Unlock()
		if to := r.URL.Query().Get("to"); to != "" {
			w.Header().Set("Location", to)
			w.WriteHeader(http.StatusFound)
			return
		}
		w.Header().Set("Etag", `"0123456789abcdef0123456789abcdef"`)
		http.ServeContent(w, r, "", modified, strings.NewReader(r.URL.Path))
	}))
	t.Cleanup(server.Close)
	s.url = server.URL
	return s
}

func (s *site) seen() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Compact(slices.Clone(s.secrets))
}

func TestRedirectsAndSecrets(t *testing.T) {
	home, far := newSite(t), newSite(t)
	config := Config{Location: home.url + "/sets/a.json?sig=1", StoreOptions: []zarr.StoreOption{zarr.WithHeader("X-Key", "key")}}
	targets := must(NewTargets(config))
	if got, err := read(t, targets, "a b//c", Checksum{}); got != "/sets/a b//c" || !slices.Equal(home.seen(), []string{"sig=1key"}) {
		t.Errorf("got %q, %v with %q", got, err, home.seen())
	}
	redirect := home.url + "/sets/x?to="
	for _, loc := range []string{far.url + "/nc/x", redirect + far.url + "/nc/x", redirect + "/private/x",
		redirect + "/private/%252e%252e/sets/x", redirect + "/sets/%252e%252e/private/x", redirect + "/private%252F..%252Fsets/x"} {
		if _, err := read(t, targets, loc, Checksum{}); !errors.Is(err, zarr.ErrNotAllowed) || len(far.seen()) > 0 || strings.Contains(err.Error(), "sig=") {
			t.Errorf("%s gives %v", loc, err)
		}
	}
	config.Allow = []string{far.url + "/nc"}
	targets = must(NewTargets(config))
	for _, loc := range []string{far.url + "/nc/x", redirect + far.url + "/nc/x"} {
		if got, err := read(t, targets, loc, Checksum{}); got != "/nc/x" || !slices.Equal(far.seen(), []string{""}) {
			t.Errorf("%s is %q, %v with %q", loc, got, err, far.seen())
		}
	}
}

func TestHeadersThatWereGivenForAnotherStore(t *testing.T) {
	home, first := newSite(t), newSite(t)
	targets := must(NewTargets(Config{Location: home.url + "/a.json", StoreOptions: []zarr.StoreOption{zarr.WithHeader("X-Key", "key"), zarr.WithOrigin(first.url)}}))
	if got, err := read(t, targets, "b", Checksum{}); got != "/b" || !slices.Equal(home.seen(), []string{""}) {
		t.Errorf("got %q, %v with %q", got, err, home.seen())
	}
}

func TestChecksumsOfAResponse(t *testing.T) {
	home := newSite(t)
	targets := must(NewTargets(Config{Location: home.url + "/a.json"}))
	for expect, want := range map[Checksum]bool{
		{ETag: "0123456789abcdef0123456789abcdef"}: true, {ETag: `"0123456789abcdef0123456789abcdef"`}: true, {ETag: "other"}: false,
		{Modified: modified.Unix()}: true, {Modified: modified.Unix() - 1}: false,
	} {
		if _, err := read(t, targets, "x", expect); (err == nil) != want || !want && !strings.Contains(err.Error(), "has changed") {
			t.Errorf("%v gives %v", expect, err)
		}
	}
}

// FuzzTarget checks that whatever is accepted lies under the prefix. Nothing is read.
func FuzzTarget(f *testing.F) {
	for _, loc := range []string{"x", "../sets/x", "mem://b/sets/a%2f..%2fb", "file:///sets/x", "http://b/sets/x"} {
		f.Add(loc)
	}
	targets := must(NewTargets(Config{Location: "mem://b/sets/a.json", Escaped: true}))
	f.Fuzz(func(t *testing.T, loc string) {
		if ref, err := targets.Whole(loc, Checksum{}); err == nil {
			if o, ok := ref.Store.(remoteObjects); !ok || o.root.withSecrets() != "mem://b/" || !strings.HasPrefix(loosely(ref.Key)+"/", "/sets/") {
				t.Errorf("%q leads to %v", loc, ref)
			}
		}
	})
}
