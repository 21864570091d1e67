package cloud_test

import (
	"bytes"
	"fmt"
	"html"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/zarrq/zarrq/internal/location"
	"github.com/zarrq/zarrq/internal/memstore"
	"github.com/zarrq/zarrq/zarr"
	"github.com/zarrq/zarrq/zarr/cloud"
	"github.com/zarrq/zarrq/zarr/cloud/internal/cloudtest"
	"github.com/zarrq/zarrq/zarr/storetest"
)

const azureTime = "Mon, 02 Jan 2006 15:04:05 GMT"

// fakeAzure serves blobs as the container "data" of the account "me".
func fakeAzure(t *testing.T, blobs *memstore.Store) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		name, ok := strings.CutPrefix(r.URL.Path, "/me/data")
		if !ok {
			w.Header().Set("X-Ms-Error-Code", "ContainerNotFound")
			w.WriteHeader(http.StatusNotFound)
			return
		}
		if r.URL.Query().Get("comp") == "list" {
			listAzure(w, r, blobs)
			return
		}
		obj, err := blobs.Get(r.Context(), name[1:], zarr.Request{})
		if err != nil {
			w.Header().Set("X-Ms-Error-Code", "BlobNotFound")
			w.WriteHeader(http.StatusNotFound)
			return
		}
		if strings.HasPrefix(r.Header.Get("X-Ms-Range"), "bytes=-") {
			t.Error("Azure has no ranges from the end")
		}
		r.Header.Set("Range", r.Header.Get("X-Ms-Range"))
		w.Header().Set("Etag", `"`+obj.Version+`"`)
		http.ServeContent(w, r, "", time.Unix(1e9, 0), bytes.NewReader(obj.Data))
	}
}

func listAzure(w http.ResponseWriter, r *http.Request, blobs *memstore.Store) {
	query := r.URL.Query()
	var items []string
	_ = location.Walk(blobs.Keys(), query.Get("prefix"), query.Get("delimiter") == "", func(key string, isDir bool) error {
		item := "<BlobPrefix><Name>" + html.EscapeString(key) + "/</Name></BlobPrefix>"
		if info, _ := blobs.Stat(r.Context(), key); !isDir {
			item = fmt.Sprintf("<Blob><Name>%s</Name><Properties><Last-Modified>%s</Last-Modified><Etag>%s</Etag>"+
				"<Content-Length>%d</Content-Length></Properties></Blob>", html.EscapeString(key), azureTime, info.Version, info.Size)
		}
		items = append(items, item)
		return nil
	})
	first, _ := strconv.Atoi(query.Get("marker"))
	size, _ := strconv.Atoi(query.Get("maxresults"))
	end, marker := min(first+min(size, 400), len(items)), ""
	if end < len(items) {
		marker = strconv.Itoa(end)
	}
	fmt.Fprintf(w, "<EnumerationResults><Blobs>%s</Blobs><NextMarker>%s</NextMarker></EnumerationResults>", strings.Join(items[first:end], ""), marker)
}

func TestAzureConforms(t *testing.T) {
	blobs := memstore.New()
	query := "?anonymous=true&storage_account=me&protocol=http&localemu=true&domain=" + strings.TrimPrefix(serve(t, fakeAzure(t, blobs)), "http://")
	storetest.Run(t, open(t, "azblob://data/s.zarr"+query), func(objects map[string][]byte) error {
		for key, data := range objects {
			blobs.Set("s.zarr/"+key, data)
		}
		return nil
	})
	cloudtest.WantNoBucket(t, open(t, "azblob://other/s.zarr"+query))
}

func TestAzureCredentials(t *testing.T) {
	azure := offline(func(w http.ResponseWriter, r *http.Request) {
		scheme, _, _ := strings.Cut(r.Header.Get("Authorization"), ":")
		w.Write([]byte(strings.TrimSpace(r.URL.String() + " " + scheme)))
	})
	const (
		account, key, token = "AZURE_STORAGE_ACCOUNT", "AZURE_STORAGE_KEY", "AZURE_STORAGE_SAS_TOKEN"
		connection, named   = "AZURE_STORAGE_CONNECTION_STRING", "AccountName=me;AccountKey=a2V5;BlobEndpoint=http://127.0.0.1/me"
		blob                = "https://me.blob.core.windows.net/data/0"
	)
	for name, c := range map[string]struct {
		env         map[string]string
		query, want string
	}{
		"none":                 {nil, "storage_account=me", ""},
		"key":                  {map[string]string{account: "me", key: "a2V5"}, "", blob + " SharedKey me"},
		"another's key":        {map[string]string{account: "you", key: "a2V5"}, "storage_account=me", ""},
		"token":                {map[string]string{token: "?sig=1"}, "storage_account=me", blob + "?sig=1"},
		"token in the URL":     {map[string]string{account: "me", key: "a2V5"}, "sig=a%2B&sp=r", blob + "?sig=a%2B&sp=r"},
		"anonymous":            {map[string]string{account: "me", key: "a2V5", token: "sig=1"}, "anonymous=true", blob},
		"connection":           {map[string]string{connection: named}, "", "http://127.0.0.1/me/data/0 SharedKey me"},
		"anonymous connection": {map[string]string{connection: named}, "anonymous=true", "http://127.0.0.1/me/data/0"},
	} {
		t.Run(name, func(t *testing.T) {
			for name, value := range c.env {
				t.Setenv(name, value)
			}
			if url := "azblob://data?" + c.query; c.want == "" {
				wantNoCredentials(t, url, azure)
			} else {
				wantValue(t, open(t, url, azure), "0", c.want)
			}
		})
	}
	_, err := cloud.Open(t.Context(), "azblob://data", azure)
	cloudtest.WantFault(t, err, "storage_account")
}
