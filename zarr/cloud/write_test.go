package cloud_test

import (
	"errors"
	"io"
	"io/fs"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/zarrq/zarrq/internal/memstore"
	"github.com/zarrq/zarrq/zarr"
	"github.com/zarrq/zarrq/zarr/cloud"
	"github.com/zarrq/zarrq/zarr/cloud/internal/cloudtest"
)

func TestAzureWriting(t *testing.T) {
	blobs := memstore.New()
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		name := strings.TrimPrefix(r.URL.Path, "/me/data/")
		switch exists := slices.Contains(blobs.Keys(), name); {
		case r.Method == http.MethodPut && exists && r.Header.Get("If-None-Match") == "*":
			w.Header().Set("X-Ms-Error-Code", "BlobAlreadyExists")
			w.WriteHeader(http.StatusConflict)
		case r.Method == http.MethodPut:
			data, _ := io.ReadAll(r.Body)
			blobs.Set(name, data)
			w.WriteHeader(http.StatusCreated)
		case r.Method == http.MethodDelete && exists:
			blobs.Delete(name)
			w.WriteHeader(http.StatusAccepted)
		default:
			fakeAzure(t, blobs)(w, r)
		}
	})
	cloudtest.CheckWriting(t, "azblob://data/new.zarr?anonymous=true&storage_account=me&protocol=http&localemu=true&domain="+strings.TrimPrefix(address, "http://"))
}

func TestPutMeetsRefusals(t *testing.T) {
	cloudtest.SetAWSKeys(t)
	for name, c := range map[string]struct {
		statuses []int  // of the answers to PUT
		stored   string // what a GET finds
		want     error
	}{
		"a passing fault":        {[]int{503, 200}, "", nil},
		"a lost answer":          {[]int{503, 412}, "ours", nil},
		"another's value":        {[]int{503, 412}, "ours too", fs.ErrExist},
		"another's equal value":  {[]int{412}, "ours", fs.ErrExist},
		"no conditions":          {[]int{501, 200}, "", nil},
		"no conditions, and old": {[]int{501}, "old", fs.ErrExist},
		"no permission":          {[]int{403}, "", zarr.ErrForbidden},
	} {
		store := open(t, "s3://data/s?endpoint=http://127.0.0.1", offline(func(w http.ResponseWriter, r *http.Request) {
			switch {
			case r.Method == http.MethodPut:
				if body, _ := io.ReadAll(r.Body); string(body) != "ours" {
					t.Errorf("%s: the body is %q", name, body)
				}
				w.WriteHeader(c.statuses[0])
				c.statuses = c.statuses[1:]
			case c.stored == "":
				http.Error(w, "<Error><Code>NoSuchKey</Code></Error>", http.StatusNotFound)
			default:
				w.Write([]byte(c.stored))
			}
		}))
		if err := store.(zarr.WritableStore).Put(t.Context(), "k", []byte("ours")); !errors.Is(err, c.want) || len(c.statuses) > 0 {
			t.Errorf("%s: got %v with %d answers left, want %v", name, err, len(c.statuses), c.want)
		}
	}
}

func TestAFailedWriteDoesNotAdviseAnonymousAccess(t *testing.T) {
	opener := cloud.Opener(offline(func(w http.ResponseWriter, _ *http.Request) { refuse(w, http.StatusForbidden, "InvalidAccessKeyId") }))
	for _, reason := range []string{"no usable credentials", "InvalidAccessKeyId"} {
		_, err := zarr.Create(t.Context(), "s3://data/new.zarr?endpoint=http://127.0.0.1", zarr.CreateOptions{Opener: opener})
		if err == nil || !strings.Contains(err.Error(), reason) || strings.Contains(err.Error(), "WithAnonymous") {
			t.Errorf("got %v, want %q and no advice", err, reason)
		}
		cloudtest.SetAWSKeys(t)
	}
}
