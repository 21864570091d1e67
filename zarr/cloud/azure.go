package cloud

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"os"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
	azblob "github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"
	"gocloud.dev/blob"
	"gocloud.dev/blob/azureblob"

	"github.com/zarrq/zarrq/internal/remote"
)

type azureBucket struct {
	bucket *blob.Bucket
	client *container.Client
}

func dialAzure(ctx context.Context, name string, query url.Values, c config) (service, error) {
	client, err := azureClient(ctx, name, query, c)
	if err != nil {
		return nil, err
	}
	bucket, err := azureblob.OpenBucket(ctx, client, nil)
	return &azureBucket{bucket, client}, err
}

// azureClient reads the environment as gocloud.dev does, whose own clients
// cannot be anonymous or take a transport.
func azureClient(ctx context.Context, name string, query url.Values, c config) (*container.Client, error) {
	opts := &container.ClientOptions{}
	opts.Transport = observed(c.httpClient(), "")
	opts.Retry.MaxRetries = -1

	where := azureblob.NewDefaultServiceURLOptions()
	usualAccount := where.AccountName
	where.AccountName = cmp.Or(take(query, "storage_account"), usualAccount)
	where.StorageDomain = cmp.Or(take(query, "domain"), where.StorageDomain)
	where.Protocol = cmp.Or(take(query, "protocol"), where.Protocol)
	var errCDN, errEmulator error
	where.IsCDN, errCDN = takeBool(query, "cdn", where.IsCDN)
	where.IsLocalEmulator, errEmulator = takeBool(query, "localemu", where.IsLocalEmulator)
	if err := errors.Join(errCDN, errEmulator); err != nil {
		return nil, err
	}

	key, token := os.Getenv("AZURE_STORAGE_KEY"), strings.TrimPrefix(where.SASToken, "?")
	connection := cmp.Or(os.Getenv("AZURE_STORAGE_CONNECTION_STRING"), os.Getenv("AZURE_STORAGEBLOB_CONNECTIONSTRING"))
	if where.AccountName != usualAccount && (usualAccount != "" || connection != "") {
		key, token, connection = "", "", "" // they are another account's
	}
	if c.anonymous || key != "" {
		token = ""
	}
	if query.Has("sig") {
		key, token = "", query.Encode()
	} else if err := leftOver(query, "anonymous, cdn, domain, localemu, protocol, storage_account, and those of a SAS token"); err != nil {
		return nil, err
	}

	var address string
	switch {
	case connection != "":
		client, err := container.NewClientFromConnectionString(connection, name, opts)
		if err != nil {
			return nil, errors.New("the connection string in the environment is not valid")
		}
		if !c.anonymous && key == "" && token == "" {
			return client, nil
		}
		address, _, _ = strings.Cut(client.URL(), "?")
	case where.AccountName == "":
		return nil, errors.New("no storage account: set the URL parameter storage_account, or AZURE_STORAGE_ACCOUNT")
	default:
		where.SASToken = ""
		account, err := azureblob.NewServiceURL(where)
		if err != nil {
			return nil, err
		}
		address = string(account) + "/" + url.PathEscape(name)
	}

	switch {
	case token != "":
		return container.NewClientWithNoCredential(address+"?"+token, opts)
	case c.anonymous:
		return container.NewClientWithNoCredential(address, opts)
	case key != "":
		shared, err := container.NewSharedKeyCredential(where.AccountName, key)
		if err != nil {
			return nil, c.noCredentials(err)
		}
		return container.NewClientWithSharedKeyCredential(address, shared, opts)
	}
	identity, err := azidentity.NewDefaultAzureCredential(nil)
	if err == nil {
		_, err = identity.GetToken(ctx, policy.TokenRequestOptions{Scopes: []string{"https://storage.azure.com/.default"}})
	}
	if err != nil {
		return nil, c.noCredentials(err)
	}
	return container.NewClient(address, identity, opts)
}

func (b *azureBucket) request(ctx context.Context, name string, ask remote.Range) error {
	if ask.Offset < 0 {
		// Azure cannot count from the end. The first bytes tell the size, and are all of a small blob.
		ask = remote.Range{Length: 4096}
	}
	// gocloud.dev would rewrite the %, # and ? in a name, with no way to undo it.
	resp, err := b.client.NewBlobClient(name).DownloadStream(ctx, &azblob.DownloadStreamOptions{
		Range: azblob.HTTPRange{Offset: ask.Offset, Count: ask.Length},
	})
	if err != nil {
		return err
	}
	return resp.Body.Close()
}

func (*azureBucket) version(h http.Header) string { return etag(h.Get("Etag")) }

func (b *azureBucket) page(ctx context.Context, prefix, delimiter string, token []byte, size int) ([]*blob.ListObject, []byte, error) {
	return listBucket(ctx, b.bucket, delimiter, token, size, func(as func(any) bool) {
		var opts *container.ListBlobsHierarchyOptions
		as(&opts)
		opts.Prefix = &prefix
	})
}

func (*azureBucket) entry(obj *blob.ListObject) (name, version string) {
	var folder container.BlobPrefix
	if obj.As(&folder) && folder.Name != nil {
		return *folder.Name, ""
	}
	var item container.BlobItem
	if !obj.As(&item) || item.Name == nil {
		return "", ""
	}
	if item.Properties.ETag != nil {
		version = etag(string(*item.Properties.ETag))
	}
	return *item.Name, version
}
