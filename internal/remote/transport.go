package remote

import (
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"sync"
	"time"
)

// Transport returns the pool of connections that all stores share. The
// standard one keeps two for each host, so most of 64 requests would dial anew.
var Transport = sync.OnceValue(func() *http.Transport {
	return &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         (&net.Dialer{KeepAlive: 30 * time.Second, Timeout: time.Minute}).DialContext,
		ForceAttemptHTTP2:   true,
		DisableCompression:  true,
		MaxIdleConns:        1024,
		MaxIdleConnsPerHost: 256,
		IdleConnTimeout:     90 * time.Second,
		TLSHandshakeTimeout: time.Minute,
		TLSClientConfig:     &tls.Config{ClientSessionCache: tls.NewLRUClientSessionCache(0)},
		// Without pings, retries would go down the same dead connection.
		HTTP2: &http.HTTP2Config{SendPingTimeout: 10 * time.Second, PingTimeout: 10 * time.Second},
	}
})

// ErrRedirect marks a redirect that is not followed.
var ErrRedirect = errors.New("redirect not followed")

// Broken returns the failure to get a response, with no secret in it, and
// marked [Passing] unless another attempt is bound to fail too.
func Broken(err error) error {
	if e, ok := errors.AsType[*url.Error](err); ok {
		err = e.Err
	}
	_, certificate := errors.AsType[*tls.CertificateVerificationError](err)
	_, notTLS := errors.AsType[tls.RecordHeaderError](err)
	dns, _ := errors.AsType[*net.DNSError](err)
	if certificate || notTLS || dns != nil && dns.IsNotFound || errors.Is(err, ErrRedirect) || errors.Is(err, http.ErrSchemeMismatch) {
		return Scrub(err)
	}
	return Passing(Scrub(err), 0)
}

var urlSecrets = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\?[^\s"]+|(//)[^\s"/]*@`)
})

// Scrub drops the queries and passwords of any URLs in an error's text.
func Scrub(err error) error {
	if text := urlSecrets().ReplaceAllString(err.Error(), "$1"); text != err.Error() {
		return &scrubbed{text, err}
	}
	return err
}

// scrubbed has no Unwrap, which would hand the secrets to whoever logs a chain.
type scrubbed struct {
	text  string
	cause error
}

func (e *scrubbed) Error() string        { return e.text }
func (e *scrubbed) Is(target error) bool { return errors.Is(e.cause, target) }

// A Body is a response body that reports progress, and whose failures are [Passing].
type Body struct {
	io.ReadCloser
	Alive func()
	// Err is the failure of a Read, for when a parser in between loses it.
	Err error
}

// Watch puts a [Body] around the body of a response that has just arrived.
func Watch(resp *http.Response, alive func()) *Body {
	alive()
	body := &Body{ReadCloser: resp.Body, Alive: alive}
	resp.Body = body
	return body
}

func (b *Body) Read(p []byte) (int, error) {
	// Some transports return only when p is full, which would look like silence.
	n, err := b.ReadCloser.Read(p[:min(len(p), 1<<20)])
	if n > 0 {
		b.Alive()
	}
	if err != nil && err != io.EOF {
		b.Err = Passing(Scrub(err), 0)
		err = b.Err
	}
	return n, err
}
