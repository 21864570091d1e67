package cloud

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/zarrq/zarrq/internal/remote"
)

// An exchange is what the network did during one call of an SDK. The SDKs'
// own errors will not do: gocloud.dev reports a missing bucket, a 403 from
// Google and an unknown Azure host all as "not found".
type exchange struct {
	ctx   context.Context
	alive func()
	// keep takes a successful response's body away from the SDK, which would
	// not check its range, and might retry on its own.
	keep bool

	kept  *http.Response
	body  *remote.Body
	fault error
	pages []string // the URLs that were answered
}

type exchangeKey struct{}

var errRepeats = errors.New("the server repeats a page")

// observe runs an SDK call. If keep is set, it returns the response, unread.
func observe(ctx context.Context, alive func(), keep bool, call func(context.Context) error) (*http.Response, error) {
	x := &exchange{ctx: ctx, alive: alive, keep: keep}
	err := survive(context.WithValue(ctx, exchangeKey{}, x), call)
	switch {
	case x.kept != nil:
		return x.kept, nil
	case err == nil && !keep:
		return nil, nil
	case x.fault != nil:
		return nil, x.fault
	case x.body != nil && x.body.Err != nil:
		return nil, x.body.Err
	case err == nil:
		return nil, errors.New("no response")
	}
	return nil, remote.Scrub(err)
}

// survive is for the drivers' habit of trusting that a response has every field.
func survive(ctx context.Context, call func(context.Context) error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("malformed response: %v", cause)
		}
	}()
	return call(ctx)
}

// observer is the transport that fills in the exchange of a request's context.
type observer struct {
	client *http.Client
	aside  string // the path of requests that an SDK makes for itself, in the same context
}

// observed returns the client for an SDK. It follows no redirect, as a
// signature holds for one host only.
func observed(client *http.Client, aside string) *http.Client {
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	inner := *client
	inner.CheckRedirect = stay
	return &http.Client{Transport: observer{&inner, aside}, CheckRedirect: stay}
}

func (c config) httpClient() *http.Client {
	if c.client != nil {
		return c.client
	}
	return &http.Client{Transport: remote.Transport()}
}

func (o observer) RoundTrip(req *http.Request) (*http.Response, error) {
	x, ok := req.Context().Value(exchangeKey{}).(*exchange)
	if !ok || o.aside != "" && req.URL.Path == o.aside {
		return o.client.Do(req)
	}
	if slices.Contains(x.pages, req.URL.String()) { // gocloud.dev would go round for ever
		x.fault = errRepeats
		return nil, x.fault
	}
	// The body outlives the SDK's call, and so must not have its context.
	req = req.Clone(x.ctx)
	if x.keep {
		req.Header.Set("Accept-Encoding", "identity")
	}
	resp, err := o.client.Do(req)
	if err != nil {
		x.fault = remote.Broken(err)
		return nil, err
	}
	x.body, x.fault = remote.Watch(resp, x.alive), nil
	if resp.StatusCode/100 != 2 {
		x.fault = remote.Refusal(resp)
	} else if x.keep {
		kept := *resp
		x.kept, resp.Body, resp.ContentLength = &kept, http.NoBody, 0
	} else {
		x.pages = append(x.pages, req.URL.String())
	}
	return resp, nil
}
