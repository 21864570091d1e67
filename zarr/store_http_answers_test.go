package zarr_test

import (
	"bytes"
	"compress/zlib"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/zarrq/zarrq/zarr"
)

func TestStoreHTTPMissingBucket(t *testing.T) {
	const reason = "<Error><Code>\n  NoSuchBucket\n</Code></Error>"
	for name, explain := range map[string]func(http.Header) []byte{
		"body":       func(http.Header) []byte { return []byte(reason) },
		"compressed": func(h http.Header) []byte { h.Set("Content-Encoding", "gzip"); return storeGzip([]byte(reason)) },
		"website":    func(h http.Header) []byte { h.Set("X-Amz-Error-Code", "NoSuchBucket"); return []byte("<html>") },
	} {
		t.Run(name, func(t *testing.T) {
			site := storeSiteOf("0", "value")
			store := storeOpen(t, storeServe(t, func(w http.ResponseWriter, r *http.Request) {
				if r.URL.Path == "/0" {
					site(w, r)
					return
				}
				body := explain(w.Header())
				w.WriteHeader(http.StatusNotFound)
				w.Write(body)
			}))
			storeWantFault(t, storeStatError(t, store, "1"), "NoSuchBucket")
			storeMust(t, storeStatError(t, store, "0")) // now HEAD is known to work
			storeWantFault(t, storeStatError(t, store, "1"), "NoSuchBucket")
			storeWantFault(t, storeGetError(t, store, "1"), "NoSuchBucket")
		})
	}
}

func TestStoreHTTPEncodingLists(t *testing.T) {
	value := []byte("value")
	var deflated bytes.Buffer
	w := zlib.NewWriter(&deflated)
	_, err := w.Write(value)
	storeMust(t, errors.Join(err, w.Close()))
	for _, c := range []struct {
		lines []string
		body  []byte
		fault string
	}{
		{[]string{"gzip, aws-chunked"}, storeGzip(value), ""},
		{[]string{"aws-chunked,GZIP,"}, storeGzip(value), ""},
		{[]string{"identity, aws-chunked"}, value, ""},
		{[]string{"identity", "gzip"}, storeGzip(value), ""},
		{[]string{"deflate", "gzip"}, storeGzip(deflated.Bytes()), ""},
		{[]string{"br, gzip"}, storeGzip(value), `Content-Encoding "br"`},
		{[]string{"gzip, gzip, gzip, gzip"}, value, "more than 3"},
	} {
		store := storeOpen(t, storeServe(t, func(w http.ResponseWriter, r *http.Request) {
			w.Header()["Content-Encoding"] = c.lines
			http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(c.body))
		}))
		obj, err := store.Get(t.Context(), "0", zarr.Request{Offset: 1, Length: 3})
		if c.fault != "" {
			storeWantFault(t, err, c.fault)
			continue
		}
		info, errStat := store.(zarr.Statter).Stat(t.Context(), "0")
		if err := errors.Join(err, errStat); err != nil || string(obj.Data) != "alu" || info.Size != 5 {
			t.Errorf("%q: got %q of %d bytes, %v", c.lines, obj.Data, info.Size, err)
		}
	}
}

func TestReplicasWithTheirOwnETags(t *testing.T) {
	shard := shardOf(0, encode([]int32{1}), encode([]int32{2}), encode([]int32{3}))
	site := storeSite(files{"zarr.json": line(3, 3, sharding("[1]", `"bytes"`)), "c/0": shard}.store())
	var requests, whole atomic.Int64
	a := openArray(t, storeOpen(t, storeServe(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/c/0" {
			site(w, r)
			return
		}
		if r.Header.Get("Range") == "" {
			whole.Add(1)
		}
		w.Header().Set("Etag", fmt.Sprintf(`"replica%d"`, requests.Add(1)))
		http.ServeContent(w, r, "", time.Time{}, strings.NewReader(shard))
	})))
	wantCells(t, a, []int32{2}, 1)
	wantEqual(t, "requests for the whole shard", whole.Load(), int64(1))
}

func TestStoreHTTPInvalidHeaderIsNotRetried(t *testing.T) {
	url := storeServe(t, storeSiteOf("0", "value"))
	for name, value := range map[string]string{"X-Key": "secret\n", "X-Key: secret": ""} {
		err := storeGetError(t, storeOpen(t, url, zarr.WithHeader(name, value), zarr.StoreQuickRetries()), "0")
		storeWantFault(t, err, "invalid header")
		if text := fmt.Sprint(err); strings.Contains(text, "tried") || strings.Contains(text, "secret") {
			t.Error(err)
		}
	}
}
