package servers

import (
	"bytes"
	"errors"
	"os"
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob"
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"golang.org/x/sync/errgroup"

	"github.com/zarrq/zarrq/zarr"
	"github.com/zarrq/zarrq/zarr/cloud"
	"github.com/zarrq/zarrq/zarr/cloud/internal/cloudtest"
	"github.com/zarrq/zarrq/zarr/storetest"
)

// The script .ci/s3 starts the servers for these tests.

func fromScript(t *testing.T, name string) string {
	if os.Getenv(name) == "" {
		t.Skipf("%s is not set; run .ci/s3", name)
	}
	return os.Getenv(name)
}

// uploader returns a function that writes objects below a folder, several at once.
func uploader(folder string, upload func(name string, data []byte) error) func(map[string][]byte) error {
	return func(objects map[string][]byte) error {
		var group errgroup.Group
		group.SetLimit(8)
		for key, data := range objects {
			group.Go(func() error { return upload(folder+"/"+key, data) })
		}
		return group.Wait()
	}
}

func TestRealS3(t *testing.T) {
	endpoint := fromScript(t, "ZARRQ_TEST_S3")
	cloudtest.SetAWSKeys(t)
	client := s3.New(s3.Options{
		BaseEndpoint: &endpoint, UsePathStyle: true, Region: "us-east-1",
		Credentials: credentials.NewStaticCredentialsProvider("id", "secret", ""),
		Retryer:     retry.AddWithMaxAttempts(retry.NewStandard(), 8), // the server may still be starting
	})
	_, err := client.CreateBucket(t.Context(), &s3.CreateBucketInput{Bucket: aws.String("data")})
	cloudtest.Must(t, err)
	upload := func(name string, data []byte) error {
		_, err := client.PutObject(t.Context(), &s3.PutObjectInput{Bucket: aws.String("data"), Key: &name, Body: bytes.NewReader(data)})
		return err
	}

	url := "s3://data/s.zarr?endpoint=" + endpoint
	storetest.Run(t, open(t, url), uploader("s.zarr", upload))
	checkQueries(t, "s3://data/q.zarr?endpoint="+endpoint, uploader("q.zarr", upload))
	cloudtest.WantNoBucket(t, open(t, "s3://other/s.zarr?endpoint="+endpoint))
	if _, err := open(t, url, cloud.WithAnonymous()).Get(t.Context(), "zarr.json", zarr.Request{}); !errors.Is(err, zarr.ErrForbidden) {
		t.Errorf("anonymous on a private bucket: %v", err)
	}
	t.Setenv("AWS_SECRET_ACCESS_KEY", "wrong")
	_, err = open(t, url).Get(t.Context(), "zarr.json", zarr.Request{})
	cloudtest.WantFault(t, err, "SignatureDoesNotMatch")
}

func TestRealAzure(t *testing.T) {
	connection := fromScript(t, "ZARRQ_TEST_AZURE")
	t.Setenv("AZURE_STORAGE_CONNECTION_STRING", connection)
	client, err := azblob.NewClientFromConnectionString(connection, nil)
	cloudtest.Must(t, err)
	_, err = client.CreateContainer(t.Context(), "data", nil)
	cloudtest.Must(t, err)
	upload := func(name string, data []byte) error {
		_, err := client.UploadBuffer(t.Context(), "data", name, data, nil)
		return err
	}

	storetest.Run(t, open(t, "azblob://data/s.zarr"), uploader("s.zarr", upload))
	checkQueries(t, "azblob://data/q.zarr", uploader("q.zarr", upload))
	cloudtest.WantNoBucket(t, open(t, "azblob://other/s.zarr"))
	_, err = open(t, "azblob://data/s.zarr", cloud.WithAnonymous()).Get(t.Context(), "zarr.json", zarr.Request{})
	cloudtest.WantFault(t, err, "status 403")
}
