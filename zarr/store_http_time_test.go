package zarr_test

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/zarrq/zarrq/zarr"
)

// storePipes is a listener whose connections stay within the process.
type storePipes chan net.Conn

func (p storePipes) Accept() (net.Conn, error) {
	if conn, ok := <-p; ok {
		return conn, nil
	}
	return nil, net.ErrClosed
}

func (p storePipes) Close() error { close(p); return nil }
func (storePipes) Addr() net.Addr { return &net.TCPAddr{} }

// storeOverPipes opens a store with no socket, so that time-outs can pass on the clock of package synctest.
func storeOverPipes(t *testing.T, handler http.HandlerFunc, opts ...zarr.StoreOption) zarr.Store {
	pipes, server := make(storePipes), &http.Server{Handler: handler}
	go func() { _ = server.Serve(pipes) }()
	transport := &http.Transport{DialContext: func(context.Context, string, string) (net.Conn, error) {
		near, far := net.Pipe()
		pipes <- far
		return near, nil
	}}
	t.Cleanup(func() { storeMust(t, server.Close()) })
	return storeOpen(t, "http://localhost?sig=secret", append(opts, zarr.WithHTTPClient(&http.Client{Transport: transport}))...)
}

func TestStoreHTTPPassingFaults(t *testing.T) {
	hang := func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }
	half := func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", "5")
		w.Write([]byte("va"))
		w.(http.Flusher).Flush()
	}
	for want, fault := range map[string]http.HandlerFunc{
		"EOF":              func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		"unexpected EOF":   half,
		"timed out":        hang,
		"nothing received": func(w http.ResponseWriter, r *http.Request) { half(w, r); hang(w, r) },
		"gzip": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Encoding", "gzip")
			w.Write(storeGzip([]byte("value"))[:20])
		},
		"reason for status 404": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Length", "50")
			w.WriteHeader(http.StatusNotFound)
			w.Write([]byte("<Error><Code>NoSuchBu"))
		},
		"checksum": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("X-Goog-Hash", "md5=AAAA, crc32c=AAAAAA==")
			w.Write([]byte("wrong"))
		},
	} {
		synctest.Test(t, func(t *testing.T) {
			var faults atomic.Int64
			site := storeSiteOf("0", "value")
			store := storeOverPipes(t, func(w http.ResponseWriter, r *http.Request) {
				if faults.Add(-1) >= 0 {
					fault(w, r)
				} else {
					site(w, r)
				}
			})

			faults.Store(1)
			buffers := 0
			obj, err := store.Get(t.Context(), "0", zarr.Request{Alloc: func(n int) []byte { buffers++; return make([]byte, n) }})
			if err != nil || string(obj.Data) != "value" || buffers != 1 {
				t.Errorf("%s: got %q in %d buffers, %v", want, obj.Data, buffers, err)
			}
			faults.Store(100)
			err = storeGetError(t, store, "0")
			storeWantFault(t, err, want)
			if strings.Contains(fmt.Sprint(err), "secret") {
				t.Error(err)
			}
		})
	}
}

func TestStoreHTTPSteadyDownload(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store := storeOverPipes(t, func(w http.ResponseWriter, _ *http.Request) {
			for range 60 {
				w.Write([]byte("x"))
				w.(http.Flusher).Flush()
				time.Sleep(900 * time.Millisecond)
			}
		}, zarr.WithTimeout(time.Second), zarr.WithRetries(0))
		storeWantValue(t, store, "0", strings.Repeat("x", 60))
	})
}
