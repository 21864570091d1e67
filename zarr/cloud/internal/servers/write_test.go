package servers

import (
	"testing"

	"github.com/zarrq/zarrq/zarr/cloud/internal/cloudtest"
)

func TestS3Writing(t *testing.T) {
	cloudtest.SetAWSKeys(t)
	endpoint, _ := fakeS3(t)
	cloudtest.CheckWriting(t, "s3://data/new.zarr?endpoint="+endpoint)
}

func TestGCSWriting(t *testing.T) {
	fakeGCS(t)
	cloudtest.CheckWriting(t, "gs://data/new.zarr")
}
