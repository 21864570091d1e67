package zarr_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/zarrq/zarrq/internal/memstore"
	"github.com/zarrq/zarrq/zarr"
	"github.com/zarrq/zarrq/zarr/storetest"
)

func storeServe(t testing.TB, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

// storeSite is a well-behaved web server.
func storeSite(site *memstore.Store) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		obj, err := site.Get(r.Context(), r.URL.Path[1:], zarr.Request{})
		if err != nil {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("Etag", `"`+obj.Version+`"`)
		w.Header().Set("Content-Type", "application/octet-stream")
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(obj.Data))
	}
}

func storeSiteOf(key, value string) http.HandlerFunc {
	site := memstore.New()
	site.Set(key, []byte(value))
	return storeSite(site)
}

func storeGzip(data []byte) []byte {
	var buf bytes.Buffer
	w, _ := gzip.NewWriterLevel(&buf, gzip.BestSpeed)
	_, _ = w.Write(data)
	_ = w.Close()
	return buf.Bytes()
}

// A storeQuirk changes a well-behaved server's answer, which it gets by calling serve.
type storeQuirk func(r *http.Request, serve func() *httptest.ResponseRecorder) *httptest.ResponseRecorder

func storeRefuse(status int, when func(*http.Request) bool) storeQuirk {
	return func(r *http.Request, serve func() *httptest.ResponseRecorder) *httptest.ResponseRecorder {
		if when(r) {
			w := httptest.NewRecorder()
			w.WriteHeader(status)
			return w
		}
		return serve()
	}
}

// storeEdit makes a quirk of an edit of the request and one of the answer.
func storeEdit(before func(http.Header), after func(*http.Request, *httptest.ResponseRecorder)) storeQuirk {
	return func(r *http.Request, serve func() *httptest.ResponseRecorder) *httptest.ResponseRecorder {
		if before != nil {
			before(r.Header)
		}
		w := serve()
		if after != nil && w.Code/100 == 2 {
			after(r, w)
		}
		return w
	}
}

func TestStoreHTTPConforms(t *testing.T) {
	type recorder = httptest.ResponseRecorder
	isHead := func(r *http.Request) bool { return r.Method == http.MethodHead }
	isSuffix := func(r *http.Request) bool { return strings.HasPrefix(r.Header.Get("Range"), "bytes=-") }
	noRange := func(h http.Header) { h.Del("Range") }
	for name, quirk := range map[string]storeQuirk{
		"plain":           storeEdit(nil, nil),
		"no ranges":       storeEdit(noRange, func(_ *http.Request, w *recorder) { w.Header().Del("Accept-Ranges") }),
		"claims ranges":   storeEdit(noRange, nil),
		"no length":       storeEdit(nil, func(_ *http.Request, w *recorder) { w.Header().Del("Content-Length") }),
		"neither":         storeEdit(noRange, func(_ *http.Request, w *recorder) { w.Header().Del("Content-Length") }),
		"no validator":    storeEdit(nil, func(_ *http.Request, w *recorder) { w.Header().Del("Etag") }),
		"HEAD refused":    storeRefuse(http.StatusMethodNotAllowed, isHead),
		"HEAD not found":  storeRefuse(http.StatusNotFound, isHead),
		"suffix refused":  storeRefuse(http.StatusBadRequest, isSuffix),
		"range with 200":  storeEdit(nil, func(_ *http.Request, w *recorder) { w.Code = http.StatusOK }),
		"the wrong range": storeEdit(func(h http.Header) { storeReplace(h, "Range", "bytes=3-8") }, nil),
		"a wider range":   storeEdit(func(h http.Header) { storeReplace(h, "Range", "bytes=0-") }, nil),
		"a bad range":     storeEdit(nil, func(_ *http.Request, w *recorder) { storeReplace(w.Header(), "Content-Range", "bytes 0--1/0") }),
		"no total": storeEdit(nil, func(_ *http.Request, w *recorder) {
			span, _, _ := strings.Cut(w.Header().Get("Content-Range"), "/")
			storeReplace(w.Header(), "Content-Range", span+"/*")
		}),
		"dates": storeEdit(nil, func(_ *http.Request, w *recorder) {
			w.Header().Del("Etag")
			w.Header().Set("Last-Modified", "Mon, 02 Jan 2006 15:04:05 GMT")
		}),
		"gzip on request": storeEdit(nil, func(r *http.Request, w *recorder) {
			if r.Header.Get("Accept-Encoding") == "gzip" {
				w.Body = bytes.NewBuffer(storeGzip(w.Body.Bytes()))
				w.Header().Set("Content-Encoding", "gzip")
				w.Header().Set("Etag", "W/"+w.Header().Get("Etag"))
				w.Header().Del("Content-Length")
			}
		}),
		"stored as gzip": storeEdit(nil, func(_ *http.Request, w *recorder) { w.Header().Set("Content-Encoding", "gzip") }),
	} {
		t.Run(name, func(t *testing.T) {
			site := memstore.New()
			url := storeServe(t, func(w http.ResponseWriter, r *http.Request) {
				if r.URL.RawQuery != "sig=a%2Fb&v=1" || strings.Contains(r.URL.EscapedPath(), "+") {
					t.Errorf("asked for %s", r.URL)
				}
				answer := quirk(r, func() *recorder {
					answer := httptest.NewRecorder()
					storeSite(site)(answer, r)
					return answer
				})
				maps.Copy(w.Header(), answer.Header())
				w.WriteHeader(answer.Code)
				w.(http.Flusher).Flush() // so that no length is added
				w.Write(answer.Body.Bytes())
			})
			storetest.Run(t, storeOpen(t, url+"/my%20s.zarr/?sig=a%2Fb&v=1", zarr.WithRetries(0)), func(objects map[string][]byte) error {
				for key, data := range objects {
					if name == "stored as gzip" {
						data = storeGzip(data)
					}
					site.Set("my s.zarr/"+key, data)
				}
				return nil
			})
		})
	}
}

func storeReplace(h http.Header, name, value string) {
	if h.Get(name) != "" {
		h.Set(name, value)
	}
}

func TestStoreHTTPRequestCounts(t *testing.T) {
	site := storeSiteOf("0", strings.Repeat("x", 1<<20))
	var seen []string
	var mu sync.Mutex
	var noSuffix atomic.Bool
	store := storeOpen(t, storeServe(t, func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		seen = append(seen, r.Method+" "+r.Header.Get("Range"))
		mu.Unlock()
		if noSuffix.Load() && strings.HasPrefix(r.Header.Get("Range"), "bytes=-") {
			r.Header.Del("Range")
		}
		site(w, r)
	}))
	get := func(req zarr.Request) {
		_, err := store.Get(t.Context(), "0", req)
		storeMust(t, err)
	}
	get(zarr.Request{})
	get(zarr.Request{Offset: 5, Length: 2})
	get(zarr.Request{Offset: -6})
	storeMust(t, storeStatError(t, store, "0"))
	if err := storeStatError(t, store, "1"); !errors.Is(err, zarr.ErrNotFound) {
		t.Error(err)
	}
	noSuffix.Store(true)
	get(zarr.Request{Offset: -6})
	mu.Lock()
	defer mu.Unlock()
	if got, want := strings.Join(seen, ","), "GET ,GET bytes=5-6,GET bytes=-6,HEAD ,HEAD ,GET bytes=0-0,GET bytes=-6,GET bytes=1048570-"; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestStoreHTTPStatuses(t *testing.T) {
	for _, c := range []struct {
		status, requests int
		code             string
		is               error
	}{
		{404, 1, "", zarr.ErrNotFound}, {404, 1, "NoSuchKey", zarr.ErrNotFound}, {404, 1, "NoSuchBucket", nil},
		{404, 1, "BlobNotFound", zarr.ErrNotFound}, {404, 1, "NoSuchVersion", nil}, {404, 1, "Tenant.NotFound2", nil},
		{403, 1, "", zarr.ErrForbidden}, {403, 1, "AccessDenied", zarr.ErrForbidden}, {403, 1, "InvalidObjectState", nil},
		{204, 1, "", nil}, {304, 1, "", nil}, {400, 1, "", nil}, {401, 1, "", nil}, {410, 1, "", nil}, {416, 1, "", nil},
		{408, 7, "", nil}, {429, 7, "", nil}, {500, 7, "", nil}, {503, 7, "SlowDown", nil},
	} {
		var requests atomic.Int64
		url := storeServe(t, func(w http.ResponseWriter, r *http.Request) {
			requests.Add(1)
			w.WriteHeader(c.status)
			fmt.Fprintf(w, "<Error><Code>%s</Code><Message>%s</Message></Error>", c.code, r.URL)
		})
		err := storeGetError(t, storeOpen(t, url+"/s?sig=secret", zarr.StoreQuickRetries()), "t/0")
		text := fmt.Sprint(err)
		if !strings.Contains(text, "/s/t/0: ") || !strings.Contains(text, fmt.Sprint("status ", c.status)) ||
			!strings.Contains(text, c.code) || strings.Contains(text, "secret") || int(requests.Load()) != c.requests ||
			errors.Is(err, zarr.ErrNotFound) != (c.is == zarr.ErrNotFound) || errors.Is(err, zarr.ErrForbidden) != (c.is == zarr.ErrForbidden) { //nolint:errorlint // Sentinels.
			t.Errorf("%+v: after %d requests, %v", c, requests.Load(), err)
		}
	}
}

func TestStoreHTTPCancel(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	store := storeOpen(t, storeServe(t, func(_ http.ResponseWriter, r *http.Request) {
		cancel()
		<-r.Context().Done()
	}))
	if _, err := store.Get(ctx, "0", zarr.Request{}); !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
}

func TestStoreHTTPUnusableAnswers(t *testing.T) {
	for want, handler := range map[string]http.HandlerFunc{
		"other bytes": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Range", "bytes 1-2/9")
			w.WriteHeader(http.StatusPartialContent)
			w.Write([]byte("ab"))
		},
		`Content-Encoding "br"`: func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Content-Encoding", "br") },
		"size limit": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Encoding", "gzip")
			w.Write(storeGzip(make([]byte, 1<<20)))
		},
		"10 before it": func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, r.URL.String(), http.StatusFound) },
		"Location": func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Location", "/%zz?"+r.URL.RawQuery)
			w.WriteHeader(http.StatusFound)
		},
		"/login, which": func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/login" {
				w.Write([]byte("<html>"))
			} else {
				http.Redirect(w, r, "/login?"+r.URL.RawQuery, http.StatusFound)
			}
		},
	} {
		url := strings.Replace(storeServe(t, handler), "//", "//me:secret@", 1) + "?sig=secret"
		_, err := storeOpen(t, url, zarr.StoreQuickRetries()).Get(t.Context(), "0", zarr.Request{Limit: 1000})
		storeWantFault(t, err, want)
		for ; err != nil; err = errors.Unwrap(err) {
			if strings.Contains(err.Error(), "secret") {
				t.Error(err)
			}
		}
	}
}

func TestStoreHTTPRedirectsKeepSecrets(t *testing.T) {
	site := storeSiteOf("0", "value")
	other := storeServe(t, func(w http.ResponseWriter, r *http.Request) {
		if text := fmt.Sprint(r.URL, r.Header); strings.Contains(text, "secret") {
			t.Errorf("another server saw %s", text)
		}
		site(w, r)
	})
	first := storeServe(t, func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); r.Header.Get("X-Key") != "secret" || password != "secret" {
			w.WriteHeader(http.StatusUnauthorized)
		} else if r.URL.Path == "/0" {
			http.Redirect(w, r, "/moved/0?"+r.URL.RawQuery, http.StatusMovedPermanently)
		} else {
			http.Redirect(w, r, other+"/0", http.StatusTemporaryRedirect)
		}
	})
	store := storeOpen(t, strings.Replace(first, "//", "//me:secret@", 1)+"?sig=secret", zarr.WithHeader("x-key", "secret"))
	if obj, err := store.Get(t.Context(), "0", zarr.Request{Offset: -3}); err != nil || string(obj.Data) != "lue" {
		t.Errorf("got %q, %v", obj.Data, err)
	}
}

func TestStoreHTTPRefusalsAfterRedirects(t *testing.T) {
	// Each key but t/0 is absent. A server tells so in place, or by a redirect to its page for that.
	for _, absentPage := range []string{"", "/404.html"} {
		for _, status := range []int{http.StatusNotFound, http.StatusForbidden} {
			store := storeOpen(t, storeServe(t, func(w http.ResponseWriter, r *http.Request) {
				switch path := r.URL.Path; {
				case path == "/s/t/0":
					http.Redirect(w, r, "/blobs/at/0?sig=secret", http.StatusFound)
				case path == "/s/t/1":
					http.Redirect(w, r, "/mirror/t/1", http.StatusFound)
				case strings.HasPrefix(path, "/s/") && absentPage != "":
					http.Redirect(w, r, absentPage+"?from="+path, http.StatusFound)
				default:
					w.WriteHeader(status)
				}
			})+"/s")
			for _, key := range []string{"t/0", "zarr.json", "t/0", "t/1", "t/2"} {
				for _, err := range []error{storeGetError(t, store, key), storeStatError(t, store, key)} {
					absent := errors.Is(err, zarr.ErrNotFound) || errors.Is(err, zarr.ErrForbidden)
					if text := fmt.Sprint(err); absent != (key != "t/0") || !strings.Contains(text, fmt.Sprint(status)) || strings.Contains(text, "secret") {
						t.Errorf("page %q, key %s: %v", absentPage, key, err)
					}
				}
			}
		}
	}
}

func TestStoreHTTPOwnClient(t *testing.T) {
	server := httptest.NewUnstartedServer(storeSiteOf("0", "value"))
	server.EnableHTTP2 = true
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	storeWantValue(t, storeOpen(t, server.URL, zarr.WithHTTPClient(server.Client())), "0", "value")

	err := storeGetError(t, storeOpen(t, server.URL), "0")
	storeWantFault(t, err, "certificate")
	if strings.Contains(fmt.Sprint(err), "tried") {
		t.Errorf("a bad certificate does not pass: %v", err)
	}
}

func TestStoreHTTPKeepsConnections(t *testing.T) {
	const width = 64
	var dials atomic.Int64
	var arrived [3]sync.WaitGroup
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		wave := &arrived[r.URL.Path[1]-'0']
		wave.Done()
		wave.Wait()
		if r.URL.Path == "/1" {
			w.WriteHeader(http.StatusNotFound)
		}
		w.Write([]byte("body"))
	}))
	server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			dials.Add(1)
		}
	}
	for i := range arrived {
		arrived[i].Add(width)
	}
	server.Start()
	defer server.Close()
	store := storeOpen(t, server.URL, zarr.WithTimeout(0)) // a retry would arrive twice
	for i := range arrived {
		var wg sync.WaitGroup
		for range width {
			wg.Go(func() {
				if err := storeGetError(t, store, fmt.Sprint(i)); (err != nil) != (i == 1) {
					t.Errorf("wave %d: %v", i, err)
				}
			})
		}
		wg.Wait()
	}
	if dials.Load() > width+width/4 {
		t.Errorf("%d connections for %d requests at once", dials.Load(), width)
	}
}
