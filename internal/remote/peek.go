package remote

import "context"

// A Peeker is a store that was opened with no request, so that its URL may
// turn out to name a file and no folder.
type Peeker interface {
	// PeekRoot makes one attempt to get the first n bytes of what the store's
	// own URL names. It also returns the last element of that URL's path.
	PeekRoot(ctx context.Context, n int64) (name string, start []byte, err error)
}
