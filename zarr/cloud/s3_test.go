package cloud_test

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/fstest"

	"github.com/zarrq/zarrq/zarr/cloud"
	"github.com/zarrq/zarrq/zarr/cloud/internal/cloudtest"
)

func TestS3Credentials(t *testing.T) {
	var signature atomic.Value
	t.Setenv("AWS_ENDPOINT_URL", serve(t, func(w http.ResponseWriter, r *http.Request) {
		signature.Store(r.Header.Get("Authorization"))
		w.Write([]byte(r.URL.Path))
	}))
	wantNoCredentials(t, "s3://data/s.zarr")

	cloudtest.SetAWSKeys(t)
	for _, c := range []struct {
		query  string
		opts   []cloud.Option
		signed bool
	}{{"", nil, true}, {"?anonymous=true", nil, false}, {"", []cloud.Option{cloud.WithAnonymous()}, false}} {
		wantValue(t, open(t, "s3://data"+c.query, c.opts...), "0", "/data/0")
		if got := signature.Load().(string); strings.Contains(got, "Credential=id/") != c.signed {
			t.Errorf("%+v: Authorization is %q", c, got)
		}
	}
}

func TestS3FindsTheRegion(t *testing.T) {
	cloudtest.SetAWSKeys(t)
	for name, redirect := range map[string]http.HandlerFunc{
		"header": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("X-Amz-Bucket-Region", "eu-north-1")
			w.WriteHeader(http.StatusMovedPermanently)
		},
		"body": func(w http.ResponseWriter, _ *http.Request) {
			http.Error(w, "<Error><Code>AuthorizationHeaderMalformed</Code><Region>eu-north-1</Region></Error>", http.StatusBadRequest)
		},
	} {
		for _, first := range []string{"get", "list"} {
			t.Run(name+"/"+first, func(t *testing.T) {
				var hosts []string
				opener := cloud.Opener(offline(func(w http.ResponseWriter, r *http.Request) {
					hosts = append(hosts, strings.TrimSuffix(r.URL.Host, ".amazonaws.com"))
					if !strings.Contains(r.Header.Get("Authorization"), "/eu-north-1/s3/") {
						redirect(w, r)
						return
					}
					w.Write([]byte("<ListBucketResult><Name>data</Name></ListBucketResult>"))
				}))
				for _, url := range []string{"s3://data/s.zarr", "s3://data/s.zarr.idx"} {
					store, err := opener(t.Context(), url)
					cloudtest.Must(t, err)
					if first == "get" {
						_, err = get(t, store, "0")
					} else {
						_, err = cloudtest.List(t, store)
					}
					cloudtest.Must(t, err)
				}
				if want := []string{"data.s3.us-east-1", "data.s3.eu-north-1", "data.s3.eu-north-1"}; !slices.Equal(hosts, want) {
					t.Errorf("asked %q, want %q", hosts, want)
				}
			})
		}
	}
}

func TestS3Listings(t *testing.T) {
	answer := func(body string) cloud.Option {
		return offline(func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprintf(w, "<ListBucketResult><Name>data</Name>%s</ListBucketResult>", body)
		})
	}
	object := func(key string) string {
		return "<Contents><Key>" + key + "</Key><LastModified>2020-01-01T00:00:00Z</LastModified></Contents>"
	}
	const url = "s3://data/s?anonymous=true"
	keys, err := cloudtest.List(t, open(t, url, answer(object("s/")+object("s/t/")+object("s/t/0")+object("s/../0"))))
	if err != nil || !slices.Equal(keys, []string{"t/0"}) {
		t.Errorf("with markers for folders: %q, %v", keys, err)
	}
	_, err = cloudtest.List(t, open(t, url, answer(strings.Repeat(object("s/0"), 1000)+"<NextContinuationToken>a</NextContinuationToken>")))
	cloudtest.WantFault(t, err, "repeats")
	_, err = cloudtest.List(t, open(t, url, answer("<NextContinuationToken>a</NextContinuationToken>")))
	cloudtest.WantFault(t, err, "repeats")
	_, err = cloudtest.List(t, open(t, url, answer("<Contents><Key>s/0</Key></Contents>")))
	cloudtest.WantFault(t, err, "malformed")

	// The first page of the older kind of listing must not pass for the whole.
	_, err = cloudtest.List(t, open(t, url, answer(object("s/0")+"<IsTruncated>true</IsTruncated><NextMarker>s/0</NextMarker>")))
	if cloudtest.WantFault(t, err, "short"); !errors.Is(err, errors.ErrUnsupported) {
		t.Errorf("%v is not ErrUnsupported", err)
	}
}

func TestZipInABucket(t *testing.T) {
	var buf bytes.Buffer
	archive := zip.NewWriter(&buf)
	w, err := archive.Create("zarr.json")
	cloudtest.Must(t, err)
	_, err = w.Write([]byte("{}"))
	cloudtest.Must(t, errors.Join(err, archive.Close()))
	handler := http.FileServerFS(fstest.MapFS{"data/s.zarr/a.zip": {Data: buf.Bytes()}}).ServeHTTP
	wantValue(t, open(t, "s3://data/s.zarr/a.zip?anonymous=1&endpoint="+serve(t, handler)), "zarr.json", "{}")
}
