package cloud

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	awsconfig "github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/smithy-go/logging"
	"github.com/aws/smithy-go/middleware"
	"gocloud.dev/blob"
	"gocloud.dev/blob/s3blob"

	"github.com/zarrq/zarrq/internal/remote"
)

type s3Bucket struct {
	name   string
	bucket *blob.Bucket
	region atomic.Pointer[string]
}

func dialS3(ctx context.Context, name string, query url.Values, c config) (service, error) {
	region, endpoint, profile := take(query, "region"), take(query, "endpoint"), take(query, "profile")
	styleGiven := query.Has("use_path_style")
	pathStyle, err := takeBool(query, "use_path_style", false)
	if err := errors.Join(err, leftOver(query, "anonymous, endpoint, profile, region, use_path_style")); err != nil {
		return nil, err
	}
	opts := []func(*awsconfig.LoadOptions) error{
		awsconfig.WithLogger(logging.Nop{}), awsconfig.WithRegion(region), awsconfig.WithSharedConfigProfile(profile),
		awsconfig.WithDefaultRegion("us-east-1"), // which tells where a bucket is
	}
	if c.anonymous {
		opts = append(opts, awsconfig.WithCredentialsProvider(aws.AnonymousCredentials{}))
	}
	cfg, err := awsconfig.LoadDefaultConfig(ctx, opts...)
	if err != nil {
		return nil, err
	}
	if !c.anonymous {
		if _, err := cfg.Credentials.Retrieve(ctx); err != nil {
			return nil, c.noCredentials(err)
		}
	}

	client := c.httpClient()
	if own, ok := cfg.HTTPClient.(*awshttp.BuildableClient); ok && c.client == nil {
		if tls := own.GetTransport().TLSClientConfig; tls != nil && tls.RootCAs != nil { // AWS_CA_BUNDLE
			transport := remote.Transport().Clone()
			transport.TLSClientConfig.RootCAs = tls.RootCAs
			client.Transport = transport
		}
	}
	b := &s3Bucket{name: name}
	b.region.Store(&cfg.Region)
	b.bucket, err = s3blob.OpenBucket(ctx, s3.NewFromConfig(cfg, func(o *s3.Options) {
		if endpoint != "" {
			if !strings.Contains(endpoint, "://") {
				endpoint = "https://" + endpoint
			}
			o.BaseEndpoint = &endpoint
		}
		// Few servers other than Amazon's have a host name for each bucket.
		o.UsePathStyle = pathStyle || !styleGiven && o.BaseEndpoint != nil
		o.HTTPClient = observed(client, "")
		o.Retryer, o.RetryMaxAttempts = aws.NopRetryer{}, 0
		o.ResponseChecksumValidation = aws.ResponseChecksumValidationWhenRequired
		o.APIOptions = append(o.APIOptions, func(stack *middleware.Stack) error {
			return stack.Initialize.Add(middleware.InitializeMiddlewareFunc("checkListing", checkListing), middleware.After)
		})
	}), name, nil)
	return b, err
}

// checkListing refuses what the SDK would wrongly take for the last page of a listing.
func checkListing(ctx context.Context, in middleware.InitializeInput, next middleware.InitializeHandler) (middleware.InitializeOutput, middleware.Metadata, error) {
	out, metadata, err := next.HandleInitialize(ctx, in)
	page, ok := out.Result.(*s3.ListObjectsV2Output)
	switch {
	case err != nil || !ok:
	case aws.ToBool(page.IsTruncated) && aws.ToString(page.NextContinuationToken) == "":
		err = fmt.Errorf("the server cuts a listing short with no token to go on, as one without ListObjectsV2 does: %w", errors.ErrUnsupported)
	case page.IsTruncated == nil && page.Name == nil && page.KeyCount == nil && len(page.Contents)+len(page.CommonPrefixes) == 0:
		err = fmt.Errorf("the server's answer is not a listing: %w", errors.ErrUnsupported)
	}
	return out, metadata, err
}

// follow finds the region at no cost where the first guess is right.
func (b *s3Bucket) follow(try func() error) error {
	guess := *b.region.Load()
	err := try()
	status, ok := errors.AsType[*remote.StatusError](err)
	if !ok || cmp.Or(status.Region, guess) == guess || status.Status == http.StatusNotFound {
		return err
	}
	b.region.Store(&status.Region)
	return try()
}

func (b *s3Bucket) setRegion(as func(any) bool) {
	var opts *[]func(*s3.Options)
	if as(&opts) {
		*opts = append(*opts, func(o *s3.Options) { o.Region = *b.region.Load() })
	}
}

func (b *s3Bucket) request(ctx context.Context, name string, ask remote.Range) error {
	return readBucket(ctx, b.bucket, name, func(as func(any) bool) {
		var in *s3.GetObjectInput
		as(&in)
		in.Key = &name
		if header := ask.Header(); header != "" {
			in.Range = &header
		}
		b.setRegion(as)
	})
}

func (*s3Bucket) version(h http.Header) string { return etag(h.Get("Etag")) }

func (b *s3Bucket) page(ctx context.Context, prefix, delimiter string, token []byte, size int) ([]*blob.ListObject, []byte, error) {
	return listBucket(ctx, b.bucket, delimiter, token, size, func(as func(any) bool) {
		var in *s3.ListObjectsV2Input
		as(&in)
		in.Prefix = &prefix
		b.setRegion(as)
	})
}

func (*s3Bucket) entry(obj *blob.ListObject) (name, version string) {
	var folder types.CommonPrefix
	if obj.As(&folder) {
		return aws.ToString(folder.Prefix), ""
	}
	var object types.Object
	obj.As(&object)
	return aws.ToString(object.Key), etag(aws.ToString(object.ETag))
}
