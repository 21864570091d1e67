package cloud

import (
	"context"
	"errors"
	"io"

	"cloud.google.com/go/storage"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	azblob "github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blockblob"
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
)

func (b *s3Bucket) uploader(context.Context) (uploader, error) { return b, nil }

func (b *s3Bucket) client() (client *s3.Client) {
	b.bucket.As(&client)
	return client
}

func (b *s3Bucket) changeOptions(o *s3.Options) {
	o.Region = *b.region.Load()
	// Many servers other than Amazon's know no trailing checksums.
	o.RequestChecksumCalculation = aws.RequestChecksumCalculationWhenRequired
}

func (b *s3Bucket) upload(ctx context.Context, name string, body *upload, onlyNew bool) error {
	in := &s3.PutObjectInput{Bucket: &b.name, Key: &name, Body: body}
	if onlyNew {
		in.IfNoneMatch = new("*")
	}
	_, err := b.client().PutObject(ctx, in, b.changeOptions)
	return err
}

func (b *s3Bucket) remove(ctx context.Context, name string) error {
	_, err := b.client().DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: &b.name, Key: &name}, b.changeOptions)
	return err
}

// uploader gets a token that may write only when one is needed.
func (b *gcsBucket) uploader(ctx context.Context) (uploader, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.config.writes {
		return b, nil
	}
	if b.writable == nil {
		c := b.config
		c.writes = true
		other, err := dialGCS(ctx, b.handle.BucketName(), nil, c)
		if err != nil {
			return nil, err
		}
		b.writable = other.(*gcsBucket)
	}
	return b.writable, nil
}

func (c config) googleScope() string {
	if c.writes {
		return storage.ScopeReadWrite
	}
	return storage.ScopeReadOnly
}

func (b *gcsBucket) upload(ctx context.Context, name string, body *upload, onlyNew bool) error {
	object := b.handle.Object(name)
	if onlyNew {
		object = object.If(storage.Conditions{DoesNotExist: true})
	}
	w := object.NewWriter(ctx)
	w.ChunkSize, w.ContentType = 0, "application/octet-stream" // one request, and no buffer
	_, err := io.Copy(w, body)
	return errors.Join(err, w.Close())
}

func (b *gcsBucket) remove(ctx context.Context, name string) error {
	return b.handle.Object(name).Delete(ctx)
}

func (b *azureBucket) uploader(context.Context) (uploader, error) { return b, nil }

func (b *azureBucket) upload(ctx context.Context, name string, body *upload, onlyNew bool) error {
	var opts blockblob.UploadOptions
	if onlyNew {
		opts.AccessConditions = &azblob.AccessConditions{
			ModifiedAccessConditions: &azblob.ModifiedAccessConditions{IfNoneMatch: new(azcore.ETagAny)},
		}
	}
	_, err := b.client.NewBlockBlobClient(name).Upload(ctx, body, &opts)
	return err
}

func (b *azureBucket) remove(ctx context.Context, name string) error {
	_, err := b.client.NewBlobClient(name).Delete(ctx, nil)
	return err
}
