package cloud

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"sync"

	"cloud.google.com/go/storage"
	"gocloud.dev/blob"
	"gocloud.dev/blob/gcsblob"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"
	"google.golang.org/api/option"

	"github.com/zarrq/zarrq/internal/guard"
	"github.com/zarrq/zarrq/internal/remote"
)

type gcsBucket struct {
	bucket *blob.Bucket
	handle *storage.BucketHandle
	config config

	mu       sync.Mutex
	writable *gcsBucket // the same, with a token that may write; nil until it is needed
}

func dialGCS(ctx context.Context, name string, query url.Values, c config) (service, error) {
	if err := leftOver(query, "anonymous"); err != nil {
		return nil, err
	}
	client := observed(c.httpClient(), "/storage/v1/b/"+name) // read to label traces
	if !c.anonymous && os.Getenv("STORAGE_EMULATOR_HOST") == "" {
		tokens, err := googleTokens(ctx, c)
		if err != nil {
			return nil, c.noCredentials(err)
		}
		client.Transport = &oauth2.Transport{Source: tokens, Base: client.Transport}
	}
	// Without the second option the SDK looks for credentials on its own.
	sdk, err := storage.NewClient(ctx, option.WithHTTPClient(client), option.WithoutAuthentication())
	if err != nil {
		return nil, err
	}
	sdk.SetRetry(storage.WithPolicy(storage.RetryNever))
	bucket, err := gcsblob.OpenBucket(ctx, nil, name, &gcsblob.Options{Client: sdk})
	return &gcsBucket{bucket: bucket, handle: sdk.Bucket(name), config: c}, err
}

// googleTokens returns the application default credentials, once they have given a token.
func googleTokens(ctx context.Context, c config) (oauth2.TokenSource, error) {
	// The source keeps its context for each later token, so only the client can time out.
	client := *c.httpClient()
	client.Timeout = cmp.Or(client.Timeout, max(c.policy.Timeout, 0))
	lasting := context.WithValue(context.WithoutCancel(ctx), oauth2.HTTPClient, &client)

	var creds *google.Credentials
	done := make(chan error, 1)
	go func() {
		done <- guard.Do(func() (err error) {
			if creds, err = google.FindDefaultCredentials(lasting, c.googleScope()); err == nil {
				_, err = creds.TokenSource.Token()
			}
			return err
		})
	}()
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case err := <-done:
		if err != nil {
			return nil, err
		}
		return creds.TokenSource, nil
	}
}

func (b *gcsBucket) request(ctx context.Context, name string, ask remote.Range) error {
	// gocloud.dev has no way to count from the end.
	r, err := b.handle.Object(name).NewRangeReader(ctx, ask.Offset, cmp.Or(ask.Length, -1))
	if err != nil {
		return err
	}
	return r.Close()
}

// version is the generation. The ETags of reads and of listings differ.
func (*gcsBucket) version(h http.Header) string { return h.Get("X-Goog-Generation") }

func (b *gcsBucket) page(ctx context.Context, prefix, delimiter string, token []byte, size int) ([]*blob.ListObject, []byte, error) {
	return listBucket(ctx, b.bucket, delimiter, token, size, func(as func(any) bool) {
		var query *storage.Query
		as(&query)
		query.Prefix = prefix
		_ = query.SetAttrSelection([]string{"Name", "Size", "Generation"}) // fails only for unknown names
	})
}

func (*gcsBucket) entry(obj *blob.ListObject) (name, version string) {
	var attrs storage.ObjectAttrs
	obj.As(&attrs)
	if attrs.Generation != 0 {
		version = strconv.FormatInt(attrs.Generation, 10)
	}
	return cmp.Or(attrs.Prefix, attrs.Name), version
}
