package cloud

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/zarrq/zarrq/internal/location"
	"github.com/zarrq/zarrq/internal/remote"
	"github.com/zarrq/zarrq/zarr"
)

// ErrNoCredentials means that the service's SDK found no credentials that work.
var ErrNoCredentials = errors.New("no usable credentials")

func (c config) noCredentials(cause error) error {
	return fmt.Errorf("%w%s: %w", ErrNoCredentials, c.publicHint(), remote.Scrub(cause))
}

// publicHint follows a refusal that reading without credentials may avoid.
func (c config) publicHint() string {
	if c.anonymous || c.writes {
		return ""
	}
	return "; if the bucket is public, use cloud.WithAnonymous"
}

// An Option changes how a bucket is reached.
type Option func(*config)

type config struct {
	anonymous bool
	writes    bool         // the credentials must allow it
	client    *http.Client // nil for the shared pool
	policy    remote.Policy
}

// WithAnonymous looks for no credentials and signs no request.
func WithAnonymous() Option { return func(c *config) { c.anonymous = true } }

// WithHTTPClient sends the requests to the bucket through client.
func WithHTTPClient(client *http.Client) Option { return func(c *config) { c.client = client } }

// WithTimeout is [zarr.WithTimeout] for buckets.
func WithTimeout(d time.Duration) Option { return func(c *config) { c.policy.Timeout = d } }

// WithRetries is [zarr.WithRetries] for buckets.
func WithRetries(n int) Option { return func(c *config) { c.policy.Retries = n } }

// Open opens the store at an s3://, gs:// or azblob:// URL; any other scheme
// gives [zarr.ErrScheme]. It finds credentials, or fails with
// [ErrNoCredentials], but asks nothing of the bucket unless the path ends in
// .zip. The store is a [zarr.Lister], a [zarr.Statter] and, unless it is a zip
// archive, a [zarr.WritableStore]. It needs no closing.
func Open(ctx context.Context, url string, opts ...Option) (zarr.Store, error) {
	return Opener(opts...)(ctx, url)
}

// Opener returns [Open] with its options filled in, as reader.WithOpener takes
// it. The stores that it opens in one bucket share credentials and region. It
// is safe for concurrent use.
func Opener(opts ...Option) func(context.Context, string) (zarr.Store, error) {
	o := &opener{config: config{policy: remote.DefaultPolicy()}}
	for _, opt := range opts {
		if opt != nil {
			opt(&o.config)
		}
	}
	return o.open
}

type opener struct {
	config  config
	buckets sync.Map // scheme, name, query and purpose to service
}

func (o *opener) open(ctx context.Context, loc string) (zarr.Store, error) {
	name := location.Redact(loc)
	var dial func(context.Context, string, url.Values, config) (service, error)
	switch location.Scheme(loc) {
	case "s3":
		dial = dialS3
	case "gs":
		dial = dialGCS
	case "azblob":
		dial = dialAzure
	default:
		return nil, fmt.Errorf("%s: %w (the cloud schemes are s3://, gs:// and azblob://)", name, zarr.ErrScheme)
	}
	u, err := location.Parse(loc)
	if err != nil {
		return nil, err
	}
	query, err := url.ParseQuery(u.RawQuery)
	switch {
	case err != nil:
		return nil, fmt.Errorf("%s: the query is not valid", name)
	case u.Host == "":
		return nil, fmt.Errorf("%s names no bucket", name)
	case strings.Contains(loc, "#"): // what stands before it may be another store
		return nil, fmt.Errorf("%s: write a # in a name as %%23", name)
	case u.User != nil:
		return nil, fmt.Errorf("%s: credentials belong in the environment, not in the URL", name)
	}
	c := o.config
	anonymous, err := takeBool(query, "anonymous", false)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	c.anonymous, c.writes = c.anonymous || anonymous, remote.IsForWriting(ctx)

	id := [...]any{u.Scheme, u.Host, u.RawQuery, c.writes}
	bucket, ok := o.buckets.Load(id)
	if !ok {
		if bucket, err = dial(ctx, u.Host, query, c); err != nil {
			if ctx.Err() != nil {
				return nil, ctx.Err()
			}
			return nil, fmt.Errorf("%s: %w", name, remote.Scrub(err))
		}
		o.buckets.Store(id, bucket)
	}

	folder, archive := strings.Trim(u.Path, "/"), ""
	if strings.EqualFold(path.Ext(u.Path), ".zip") {
		folder, archive = path.Split(folder)
	}
	prefix, err := location.Prefix(strings.TrimSuffix(folder, "/"))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	s := &store{service: bucket.(service), config: c, prefix: prefix, name: u.Scheme + "://" + u.Host + "/" + prefix}
	if archive != "" {
		return zarr.OpenZipStore(ctx, s, archive)
	}
	return s, nil
}

// take removes a parameter from query and returns its value.
func take(query url.Values, name string) string {
	defer query.Del(name)
	return query.Get(name)
}

func takeBool(query url.Values, name string, unset bool) (bool, error) {
	if !query.Has(name) {
		return unset, nil
	}
	value, err := strconv.ParseBool(take(query, name))
	if err != nil {
		return false, fmt.Errorf("the URL parameter %s must be true or false", name)
	}
	return value, nil
}

// leftOver refuses the parameters that nobody took.
func leftOver(query url.Values, known string) error {
	if len(query) == 0 {
		return nil
	}
	name := slices.Sorted(maps.Keys(query))[0]
	if query.Get(name) == "" {
		name = "..." // with no value, the name may be a token
	}
	return fmt.Errorf("unknown URL parameter %q (known: %s)", name, known)
}
