package remote

import (
	"context"
	"net/http"
	"net/url"

	"github.com/zarrq/zarrq/internal/location"
)

// A Target goes in the context of one request for an object that a reference
// names. It reaches the store on the network through whatever wraps that store.
type Target struct {
	// CheckRedirect is asked before a redirect is followed.
	CheckRedirect func(to *url.URL) error
	// Header is set to that of the response that answered the request.
	Header http.Header
}

type targetKey struct{}

// WithTarget returns a context whose request is for t.
func WithTarget(ctx context.Context, t *Target) context.Context {
	return context.WithValue(ctx, targetKey{}, t)
}

// Answered records the header of a successful response, if ctx has a [Target].
func Answered(ctx context.Context, header http.Header) {
	if t, ok := ctx.Value(targetKey{}).(*Target); ok {
		t.Header = header
	}
}

// CheckRedirect returns why the redirect to req must not be followed, if its context has a [Target].
func CheckRedirect(req *http.Request) error {
	if t, ok := req.Context().Value(targetKey{}).(*Target); ok {
		return t.CheckRedirect(req.URL)
	}
	return nil
}

// CheckKey is [location.CheckKey], but passes the key of a [Target]. That has
// been checked against what is allowed, and may hold "//" or "..".
func CheckKey(ctx context.Context, key string) error {
	if ctx.Value(targetKey{}) != nil {
		return nil
	}
	return location.CheckKey(key)
}
