package zarr

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/zarrq/zarrq/internal/byterange"
	"github.com/zarrq/zarrq/internal/location"
	"github.com/zarrq/zarrq/internal/remote"
)

// An httpStore is a folder on a web server. It cannot be listed.
type httpStore struct {
	storeConfig
	// A key's URL is base + key + query.
	base, query string
	name        string // base with no secrets
	// What has been learnt about HEAD, which some servers answer wrongly.
	headWorks, headFails atomic.Bool
	// absentPage is where the server redirects for an absent key, or "" if it
	// does not. The first absent key, which is one that Open probes, settles it.
	absentPage atomic.Pointer[string]
}

func storeOpenURL(ctx context.Context, loc string, config storeConfig) (Store, error) {
	u, err := location.Parse(loc)
	if err != nil {
		return nil, err
	}
	if u.Host == "" {
		return nil, fmt.Errorf("%s names no host", location.Redact(loc))
	}
	if err := config.keepToOrigin(u); err != nil {
		return nil, err
	}
	s := &httpStore{storeConfig: config}
	s.client = s.guardRedirects()
	if u.RawQuery != "" {
		s.query = "?" + strings.ReplaceAll(u.RawQuery, " ", "%20")
	}
	folder, archive := strings.TrimRight(u.EscapedPath(), "/")+"/", ""
	if strings.EqualFold(path.Ext(u.Path), ".zip") {
		folder, archive = path.Split(u.EscapedPath())
		if archive, err = url.PathUnescape(archive); err != nil {
			return nil, err
		}
	}
	s.base = (&url.URL{Scheme: u.Scheme, User: u.User, Host: u.Host}).String() + folder
	s.name = location.Redact(s.base)
	if archive != "" {
		return openZipStore(ctx, s, archive, s.name+archive)
	}
	return s, nil
}

// guardRedirects returns a copy of the client that keeps secrets from other servers.
func (s *httpStore) guardRedirects() *http.Client {
	client := http.Client{Transport: remote.Transport()}
	if s.client != nil {
		client = *s.client
	}
	check := client.CheckRedirect
	client.CheckRedirect = func(req *http.Request, via []*http.Request) error {
		req.Header.Del("Referer") // it would hold the query
		if !mayShareSecrets(via[0].URL, req.URL) {
			for name := range s.header {
				req.Header.Del(name)
			}
		} else if referer, ok := s.header["Referer"]; ok {
			req.Header["Referer"] = referer
		}
		if err := remote.CheckRedirect(req); err != nil {
			return fmt.Errorf("%w: %w", remote.ErrRedirect, err)
		}
		if check == nil {
			if len(via) >= 10 {
				return fmt.Errorf("%w: there were 10 before it", remote.ErrRedirect)
			}
			return nil
		}
		err := check(req, via)
		if err != nil && !errors.Is(err, http.ErrUseLastResponse) {
			err = fmt.Errorf("%w: %w", remote.ErrRedirect, err)
		}
		return err
	}
	return &client
}

// storeEscape also escapes "+", which S3 reads as a space.
func storeEscape(key string) string {
	return storeUnescaper.Replace(url.QueryEscape(key))
}

var storeUnescaper = strings.NewReplacer("%2F", "/", "+", "%20")

// send returns a response of status 2xx.
func (s *httpStore) send(ctx context.Context, alive func(), method, key string, ask remote.Range) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, method, s.base+storeEscape(key)+s.query, nil)
	if err != nil {
		return nil, errors.New("not a valid URL")
	}
	req.Header.Set("User-Agent", "zarrq")
	for name, values := range s.header {
		// The transport's own refusal would look like a broken connection, and be retried.
		if strings.ContainsAny(name, " :\r\n") || strings.ContainsAny(strings.Join(values, ""), "\r\n") {
			return nil, errors.New("invalid header from WithHeader: it has a line break, or a space or colon in its name")
		}
		req.Header[name] = values
	}
	if host := s.header.Get("Host"); host != "" {
		req.Host = host
	}
	// Chunks are compressed already, and their ranges and versions must be those of the stored bytes.
	req.Header.Set("Accept-Encoding", "identity")
	if ask != (remote.Range{}) {
		req.Header.Set("Range", ask.Header())
	} else if method == http.MethodGet && storeIsMetadata(key) {
		req.Header.Set("Accept-Encoding", "gzip")
	}
	resp, err := s.client.Do(req)
	if err != nil {
		return nil, remote.Broken(err)
	}
	remote.Watch(resp, alive)
	page := "" // where redirects have led, if that has another name
	if last := resp.Request; last != nil && last.Response != nil && !strings.HasSuffix(last.URL.Path, "/"+key) {
		page = location.Redact(last.URL.String())
	}
	if resp.StatusCode/100 != 2 {
		if err = remote.Refusal(resp); page != "" {
			err = &strayError{page, err}
		}
		return nil, err
	}
	if page != "" && strings.HasPrefix(resp.Header.Get("Content-Type"), "text/html") {
		_ = resp.Body.Close()
		return nil, fmt.Errorf("redirected to the web page %s, which may be a folder or ask for a login", page)
	}
	return resp, nil
}

// A strayError is a refusal of something other than the key, such as a login
// page or the blob that the key stands for.
type strayError struct {
	page string
	err  error
}

func (e *strayError) Error() string { return "redirected to " + e.page + ": " + e.err.Error() }
func (e *strayError) Unwrap() error { return e.err }

func (s *httpStore) fail(key string, err error) error {
	status, ok := errors.AsType[*remote.StatusError](err)
	if ok && (status.NoKey() || status.Forbidden()) && s.isAboutKey(key, err) {
		kind := ErrForbidden
		if status.NoKey() {
			kind = ErrNotFound
		}
		err = fmt.Errorf("%w (%w)", kind, err)
	}
	return &storeError{s.name, key, err}
}

// isAboutKey reports whether a refusal is of key itself, or is how this server says that keys are absent.
func (s *httpStore) isAboutKey(key string, refusal error) bool {
	page := ""
	if stray, ok := errors.AsType[*strayError](refusal); ok {
		page = stray.page
	}
	if page == "" || storeIsMetadata(key) {
		s.absentPage.CompareAndSwap(nil, &page)
	}
	usual := s.absentPage.Load()
	return page == "" || usual != nil && *usual == page
}

// PeekRoot implements [remote.Peeker].
func (s *httpStore) PeekRoot(ctx context.Context, n int64) (name string, start []byte, err error) {
	file := &httpStore{storeConfig: s.storeConfig, base: strings.TrimSuffix(s.base, "/"), query: s.query}
	answer, err := remote.Fetch(byterange.Request{Length: n}, func(ask remote.Range) (*http.Response, error) {
		return file.send(ctx, func() {}, http.MethodGet, "", ask)
	})
	return path.Base(s.name), answer.Data, err
}

func (s *httpStore) Get(ctx context.Context, key string, req Request) (Object, error) {
	want := byterange.Request(req).Once()
	if err := errors.Join(ctx.Err(), remote.CheckKey(ctx, key), want.Check()); err != nil {
		return Object{}, err
	}
	var answer remote.Answer
	err := s.policy.Do(ctx, func(ctx context.Context, alive func()) (err error) {
		answer, err = remote.Fetch(want, func(ask remote.Range) (*http.Response, error) {
			return s.send(ctx, alive, http.MethodGet, key, ask)
		})
		return err
	})
	if err != nil {
		return Object{}, s.fail(key, err)
	}
	remote.Answered(ctx, answer.Header)
	return Object{Info: storeHTTPInfo(answer.Header, answer.Size), Data: answer.Data}, nil
}

// Stat tries HEAD, and gets one byte where that gives no answer to rely on.
// Links signed for GET refuse HEAD, and some gateways answer it with 404. Its
// refusals also lack the body that tells a missing key from a missing bucket.
func (s *httpStore) Stat(ctx context.Context, key string) (Info, error) {
	if err := errors.Join(ctx.Err(), remote.CheckKey(ctx, key)); err != nil {
		return Info{}, err
	}
	refused := false
	if !s.headFails.Load() {
		info, err := s.head(ctx, key)
		status, _ := errors.AsType[*remote.StatusError](err)
		switch {
		case err == nil && info.Size > 0:
			s.headWorks.Store(true)
			return info, nil
		case err == nil:
		case status == nil || s.headWorks.Load() && status.Code != "" || remote.IsPassing(err):
			return Info{}, s.fail(key, err)
		default:
			refused = !s.headWorks.Load()
		}
	}
	obj, err := s.Get(ctx, key, Request{Length: 1})
	if refused && err == nil {
		s.headFails.Store(true)
	}
	return obj.Info, err
}

func (s *httpStore) head(ctx context.Context, key string) (info Info, err error) {
	err = s.policy.Do(ctx, func(ctx context.Context, alive func()) error {
		resp, err := s.send(ctx, alive, http.MethodHead, key, remote.Range{})
		if err != nil {
			return err
		}
		if resp.StatusCode == http.StatusOK && remote.Encodings(resp.Header) == nil {
			info = storeHTTPInfo(resp.Header, resp.ContentLength)
			remote.Answered(ctx, resp.Header)
		}
		return resp.Body.Close()
	})
	return info, err
}

// storeHTTPInfo takes the ETag as the version, or else size and Last-Modified.
func storeHTTPInfo(h http.Header, size int64) Info {
	info := Info{Size: size}
	// Servers mark the tag of what they compress on the way.
	tag := strings.Trim(strings.TrimPrefix(h.Get("Etag"), "W/"), `"`)
	info.Version = strings.TrimSuffix(tag, "-gzip")
	// Most web servers make their tags from size and time; object stores from a hash.
	hash, _, _ := strings.Cut(tag, "-")
	if len(hash) >= 32 && strings.Trim(hash, "0123456789abcdefABCDEF") == "" {
		return info
	}
	modified, err := http.ParseTime(h.Get("Last-Modified"))
	if err != nil || modified.Unix() <= 1 { // the epoch stands for "unknown"
		return info
	}
	if info.Version == "" && size >= 0 {
		info.Version = strconv.FormatInt(size, 10) + "@" + strconv.FormatInt(modified.Unix(), 10)
	}
	if info.Version != "" {
		info.Changed = modified
	}
	return info
}
