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

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"

	"github.com/zarrq/zarrq/zarr/cloud"
	"github.com/zarrq/zarrq/zarr/storetest"
)

func awsKeys(t *testing.T) {
	t.Setenv("AWS_ACCESS_KEY_ID", "id")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "secret")
}

// fakeS3 has the bucket "data". Put writes below s.zarr.
func fakeS3(t *testing.T) (handler http.HandlerFunc, put func(map[string][]byte) error) {
	backend := s3mem.New()
	must(t, backend.CreateBucket("data"))
	return gofakes3.New(backend).Server().ServeHTTP, func(objects map[string][]byte) error {
		for key, data := range objects {
			meta := map[string]string{"Last-Modified": "Mon, 02 Jan 2006 15:04:05 GMT"}
			if _, err := backend.PutObject("data", "s.zarr/"+key, meta, bytes.NewReader(data), int64(len(data)), nil); err != nil {
				return err
			}
		}
		return nil
	}
}

func TestS3Conforms(t *testing.T) {
	awsKeys(t)
	handler, put := fakeS3(t)
	endpoint := serve(t, handler)
	storetest.Run(t, open(t, "s3://data/s.zarr/?endpoint="+endpoint), put)
	wantNoBucket(t, open(t, "s3://other/s.zarr?endpoint="+endpoint))
}

func TestS3Credentials(t *testing.T) {
	var signature atomic.Value
	t.Setenv("AWS_ENDPOINT_URL", serve(t, func(w http.ResponseWriter, r *http.Request) {
		signature.Store(r.Header.Get("Authorization"))
		w.Write([]byte(r.URL.Path))
	}))
	wantNoCredentials(t, "s3://data/s.zarr")

	awsKeys(t)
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
	awsKeys(t)
	for name, refuse := range map[string]http.HandlerFunc{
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
						refuse(w, r)
						return
					}
					w.Write([]byte("<ListBucketResult><Name>data</Name></ListBucketResult>"))
				}))
				for _, url := range []string{"s3://data/s.zarr", "s3://data/s.zarr.idx"} {
					store, err := opener(t.Context(), url)
					must(t, err)
					if first == "get" {
						_, err = get(t, store, "0")
					} else {
						_, err = list(t, store)
					}
					must(t, err)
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
	keys, err := list(t, open(t, url, answer(object("s/")+object("s/t/")+object("s/t/0")+object("s/../0"))))
	if err != nil || !slices.Equal(keys, []string{"t/0"}) {
		t.Errorf("with markers for folders: %q, %v", keys, err)
	}
	_, err = list(t, open(t, url, answer(strings.Repeat(object("s/0"), 1000)+"<NextContinuationToken>a</NextContinuationToken>")))
	wantFault(t, err, "repeats")
	_, err = list(t, open(t, url, answer("<NextContinuationToken>a</NextContinuationToken>")))
	wantFault(t, err, "repeats")
	_, err = list(t, open(t, url, answer("<Contents><Key>s/0</Key></Contents>")))
	wantFault(t, err, "malformed")

	// The first page of the older kind of listing must not pass for the whole.
	_, err = list(t, open(t, url, answer(object("s/0")+"<IsTruncated>true</IsTruncated><NextMarker>s/0</NextMarker>")))
	if wantFault(t, err, "short"); !errors.Is(err, errors.ErrUnsupported) {
		t.Errorf("%v is not ErrUnsupported", err)
	}
}

func TestZipInABucket(t *testing.T) {
	var buf bytes.Buffer
	archive := zip.NewWriter(&buf)
	w, err := archive.Create("zarr.json")
	must(t, err)
	_, err = w.Write([]byte("{}"))
	handler, put := fakeS3(t)
	must(t, errors.Join(err, archive.Close(), put(map[string][]byte{"a.zip": buf.Bytes()})))
	wantValue(t, open(t, "s3://data/s.zarr/a.zip?anonymous=1&endpoint="+serve(t, handler)), "zarr.json", "{}")
}
