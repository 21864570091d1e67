package zarr

import (
	"cmp"
	"net/http"
	"net/url"
	"strings"

	"github.com/zarrq/zarrq/internal/location"
	"github.com/zarrq/zarrq/internal/remote"
)

// WithOrigin says that the other options were given for the web server of loc,
// so that they can be reused for a URL that may be elsewhere. Requests to any
// other scheme, host or port, redirects included, get no header from
// [WithHeader]. They also bypass the Transport of [WithHTTPClient], which may
// add credentials, unless that is a plain *http.Transport.
//
// If loc is not an http:// or https:// URL, the option does nothing.
func WithOrigin(loc string) StoreOption {
	return func(c *storeConfig) {
		if scheme := location.Scheme(loc); scheme == "http" || scheme == "https" {
			c.origin = loc
		}
	}
}

// keepToOrigin applies [WithOrigin] for a store at u.
func (c *storeConfig) keepToOrigin(u *url.URL) error {
	if c.origin == "" {
		return nil
	}
	origin, err := location.Parse(c.origin)
	if err != nil {
		return err
	}
	if !mayShareSecrets(origin, u) {
		c.header = nil
	}
	if c.client == nil || c.client.Transport == nil {
		return nil
	}
	if _, plain := c.client.Transport.(*http.Transport); !plain {
		client := *c.client
		client.Transport = originTransport{origin, client.Transport}
		c.client = &client
	}
	return nil
}

// An originTransport uses the caller's transport for one server, and the shared one for all others.
type originTransport struct {
	origin *url.URL
	own    http.RoundTripper
}

func (t originTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	if mayShareSecrets(t.origin, req.URL) {
		return t.own.RoundTrip(req)
	}
	return remote.Transport().RoundTrip(req)
}

// mayShareSecrets reports whether to is the same server as from, or its upgrade from HTTP to HTTPS.
func mayShareSecrets(from, to *url.URL) bool {
	if !strings.EqualFold(from.Hostname(), to.Hostname()) || from.Scheme == "https" && to.Scheme != "https" {
		return false
	}
	usual := map[string]string{"http": "80", "https": "443"}
	fromPort, toPort := cmp.Or(from.Port(), usual[from.Scheme]), cmp.Or(to.Port(), usual[to.Scheme])
	return fromPort == toPort || fromPort == usual[from.Scheme] && toPort == usual[to.Scheme]
}
