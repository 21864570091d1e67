// Package servers tests package cloud on fake and real servers. It is a module of its
// own, so that the fakes stay out of the module graph of programs that use zarrq.
package servers

import (
	"bytes"
	"net/http/httptest"
	"testing"

	"github.com/fsouza/fake-gcs-server/fakestorage"
	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"

	"github.com/zarrq/zarrq/zarr"
	"github.com/zarrq/zarrq/zarr/cloud"
	"github.com/zarrq/zarrq/zarr/cloud/internal/cloudtest"
	"github.com/zarrq/zarrq/zarr/storetest"
)

func TestMain(m *testing.M) { cloudtest.Main(m) }

func open(t *testing.T, url string, opts ...cloud.Option) zarr.Store {
	t.Helper()
	store, err := cloud.Open(t.Context(), url, opts...)
	cloudtest.Must(t, err)
	return store
}

// fakeS3 has the bucket "data". Put writes below s.zarr.
func fakeS3(t *testing.T) (endpoint string, put func(map[string][]byte) error) {
	backend := s3mem.New()
	cloudtest.Must(t, backend.CreateBucket("data"))
	server := httptest.NewServer(gofakes3.New(backend).Server())
	t.Cleanup(server.Close)
	return server.URL, func(objects map[string][]byte) error {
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
	cloudtest.SetAWSKeys(t)
	endpoint, put := fakeS3(t)
	storetest.Run(t, open(t, "s3://data/s.zarr/?endpoint="+endpoint), put)
	cloudtest.WantNoBucket(t, open(t, "s3://other/s.zarr?endpoint="+endpoint))
}

func TestS3Queries(t *testing.T) {
	cloudtest.SetAWSKeys(t)
	endpoint, put := fakeS3(t)
	checkQueries(t, "s3://data/s.zarr?endpoint="+endpoint, put)
}

// fakeGCS has the bucket "data", and takes the requests for gs:// URLs.
func fakeGCS(t *testing.T) *fakestorage.Server {
	server, err := fakestorage.NewServerWithOptions(fakestorage.Options{Scheme: "http", Host: "127.0.0.1", PublicHost: "127.0.0.1"})
	cloudtest.Must(t, err)
	t.Cleanup(server.Stop)
	server.CreateBucketWithOpts(fakestorage.CreateBucketOpts{Name: "data"})
	t.Setenv("STORAGE_EMULATOR_HOST", server.URL())
	return server
}

func TestGCSConforms(t *testing.T) {
	server := fakeGCS(t)
	storetest.Run(t, open(t, "gs://data/s.zarr"), func(objects map[string][]byte) error {
		for key, data := range objects {
			server.CreateObject(fakestorage.Object{ObjectAttrs: fakestorage.ObjectAttrs{BucketName: "data", Name: "s.zarr/" + key}, Content: data})
		}
		return nil
	})
	cloudtest.WantNoBucket(t, open(t, "gs://other/s.zarr"))
}
