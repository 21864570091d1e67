package remote

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strconv"
	"sync"
	"time"
)

// A StatusError is an answer that is no success. It keeps none of the
// server's free text, which may repeat a secret from the request.
type StatusError struct {
	Status int
	// Code is an object store's name for the error, such as "NoSuchKey", or empty.
	Code string
	// Region is where S3 says the bucket is, or empty.
	Region string
}

func (e *StatusError) Error() string {
	text := fmt.Sprintf("status %d", e.Status)
	if name := http.StatusText(e.Status); name != "" {
		text += " " + name
	}
	if e.Code != "" {
		text += ", " + e.Code
	}
	return text
}

// NoKey reports whether the answer is "no such key". Object stores also use
// 404 for a missing bucket, a private one and more, so an unknown code is not.
func (e *StatusError) NoKey() bool {
	switch e.Code {
	case "", "NotFound", "NoSuchKey", "BlobNotFound", "PathNotFound", "WebContentNotFound":
		return e.Status == http.StatusNotFound
	}
	return false
}

// Forbidden reports whether the answer is a 403 that a server might give for
// an absent key. One that blames the credentials or an archived object is not.
func (e *StatusError) Forbidden() bool {
	switch e.Code {
	case "", "AccessDenied", "Forbidden":
		return e.Status == http.StatusForbidden
	}
	return false
}

// ListingDenied reports whether the answer to a listing is what a caller gets
// who may read objects and not list them.
func (e *StatusError) ListingDenied() bool {
	switch e.Code {
	case "", "NoAuthenticationInformation": // Google and Azure, to an anonymous caller
		return e.Status == http.StatusUnauthorized || e.Status == http.StatusForbidden
	case "ResourceNotFound": // Azure, to an anonymous caller, in older versions of its protocol
		return e.Status == http.StatusNotFound
	case "AuthorizationFailure", "AuthorizationPermissionMismatch", "AuthorizationResourceTypeMismatch", "InsufficientAccountPermissions":
		return e.Status == http.StatusForbidden
	}
	return e.Forbidden()
}

var errorElement = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`<Code>\s*([A-Za-z][\w.:-]{0,99})\s*</Code>|<Region>([a-z0-9-]{1,64})</Region>`)
})

// maxDrain is the most bytes worth reading only to keep a connection open.
const maxDrain = 64 << 10

// Refusal returns the error that a failed response stands for, marked
// [Passing] if it may pass. It closes the body and leaves a copy in its place.
func Refusal(resp *http.Response) error {
	body, broken := io.ReadAll(io.LimitReader(resp.Body, maxDrain))
	_ = resp.Body.Close()
	resp.Body = io.NopCloser(bytes.NewReader(body))

	e := &StatusError{Status: resp.StatusCode, Region: resp.Header.Get("X-Amz-Bucket-Region")}
	if plain, err := decompress(bytes.NewReader(body), Encodings(resp.Header)); err == nil {
		body, _ = io.ReadAll(io.LimitReader(plain, maxDrain)) // a body that is cut short may still have the code
	}
	// These also come with the answer to a HEAD, and with the HTML pages of static websites.
	if code := cmp.Or(resp.Header.Get("X-Ms-Error-Code"), resp.Header.Get("X-Amz-Error-Code"), resp.Header.Get("X-Minio-Error-Code")); code != "" {
		body = append([]byte("<Code>"+code+"</Code>"), body...)
	}
	for _, m := range errorElement().FindAllSubmatch(body, 3) {
		e.Code, e.Region = cmp.Or(e.Code, string(m[1])), cmp.Or(e.Region, string(m[2]))
	}
	switch {
	case broken != nil && e.Code == "" && (e.NoKey() || e.Forbidden()):
		// The part that is lost may say that this is not about the key.
		return Passing(fmt.Errorf("reading the reason for %s: %w", e.Error(), broken), 0)
	case e.Status == http.StatusNotImplemented, e.Status == http.StatusHTTPVersionNotSupported:
	case e.Status == http.StatusRequestTimeout, e.Status == http.StatusTooManyRequests, e.Status >= 500,
		e.Code == "RequestTimeout":
		return Passing(e, retryAfter(resp.Header))
	}
	return e
}

func retryAfter(h http.Header) time.Duration {
	value := h.Get("Retry-After")
	if seconds, err := strconv.ParseFloat(value, 64); err == nil && seconds > 0 {
		return time.Duration(min(seconds, 1e9) * float64(time.Second))
	}
	when, err := http.ParseTime(value)
	if err != nil {
		return 0
	}
	// The server's clock may differ from ours.
	now, err := http.ParseTime(h.Get("Date"))
	if err != nil {
		now = time.Now()
	}
	return max(when.Sub(now), 0)
}
