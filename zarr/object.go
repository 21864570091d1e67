package zarr

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/zarrq/zarrq/internal/pool"
)

var (
	errChanged    = errors.New("it changed while it was read")
	errUnpinnable = errors.New("the store cannot tell whether it changed")
)

// A span is the bytes from offset to offset+length. A length of -1 reaches to the end of the object.
type span struct{ offset, length int64 }

func (s span) end() int64 { return s.offset + s.length }

// A part is fetched bytes, with what must be given back for them.
type part struct {
	offset int64 // within the chunk
	data   []byte
	owned  []byte
	shared *sharedBuffer
}

// A sharedBuffer is pooled memory that holds several parts.
type sharedBuffer struct {
	owned []byte
	users atomic.Int64
}

// share returns a stretch of p that is released on its own. The first call must not race with others.
func (p *part) share(s span) part {
	if p.shared == nil {
		p.shared = &sharedBuffer{owned: p.owned}
		p.shared.users.Store(1)
		p.owned = nil
	}
	p.shared.users.Add(1)
	return part{data: p.data[s.offset:s.end():s.end()], shared: p.shared}
}

func (p *part) release() {
	pool.Put(p.owned)
	if p.shared != nil && p.shared.users.Add(-1) == 0 {
		pool.Put(p.shared.owned)
	}
	*p = part{}
}

// An object is a stored value that is read in several requests. It is pinned
// to the first version that it meets, and any other gives errChanged.
type object struct {
	a   *Array
	key string
	// whole, if inMemory, is all of the value, and no more requests are made.
	whole    part
	inMemory bool

	mu        sync.Mutex
	info      Info // fixed once pinned is set
	pinned    bool
	confirmed bool // the store itself, and not a cache, has vouched for info
}

func sameValue(x, y Info) bool {
	return x.Version == y.Version && (x.Size == y.Size || x.Size < 0 || y.Size < 0)
}

// pin compares what a request, or a cache if live is not set, says of the object with what is known.
func (o *object) pin(info Info, err error, live bool) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	switch {
	case o.pinned && (o.a.h.isAbsent(err) || err == nil && !sameValue(o.info, info)):
		return errChanged
	case err != nil:
		return err
	case !o.pinned:
		o.info, o.pinned = info, true
	}
	o.confirmed = o.confirmed || live
	return nil
}

// get returns length bytes at offset, which counts from the end if negative, or fewer at the object's ends.
func (o *object) get(ctx context.Context, s span) (part, error) {
	if o.inMemory {
		size := int64(len(o.whole.data))
		if s.offset < 0 {
			s.offset = max(size+s.offset, 0)
		}
		s.offset = min(s.offset, size)
		return o.whole.share(span{s.offset, min(s.length, size-s.offset)}), nil
	}
	req := Request{Offset: s.offset, Length: s.length, Limit: s.length}
	if s.offset < 0 {
		req.Length = 0
	}
	obj, owned, err := o.a.h.getPooled(ctx, o.key, req)
	if err = o.pin(obj.Info, err, true); err != nil {
		pool.Put(owned)
		return part{}, err
	}
	return part{data: obj.Data, owned: owned}, nil
}

// getExactly is get for bytes that must all be there.
func (o *object) getExactly(ctx context.Context, s span) (part, error) {
	p, err := o.get(ctx, s)
	if n := int64(len(p.data)); err == nil && n != s.length {
		p.release()
		return part{}, fmt.Errorf("it is cut short: of %d bytes at %d, only %d are there", s.length, s.offset, n)
	}
	return p, err
}

// costs says what a request to a kind of store is worth, in bytes.
type costs struct {
	gap        int64 // between two ranges, cheaper to fetch than to ask twice
	wideGap    int64 // likewise, as long as little has been wasted
	rangeBytes int64 // a longer range gains nothing, and holds up the chunks at its start
	rawChunk   int   // the least uncompressed chunk that is fetched in parts
	bloscChunk int   // the least decoded Blosc chunk that is fetched in parts,
	bloscFrame int64 // and the least stored one
	bloscStart int64 // what is fetched of a frame to learn where its blocks are
	parts      int   // the most ranges of one chunk
}

var (
	localCosts = costs{
		gap: 8 << 10, wideGap: 8 << 10, rangeBytes: 4 << 20,
		rawChunk: 64 << 10, bloscChunk: 128 << 10, bloscFrame: 48 << 10, bloscStart: 1 << 10, parts: 256,
	}
	remoteCosts = costs{
		gap: 32 << 10, wideGap: 256 << 10, rangeBytes: 16 << 20,
		rawChunk: 256 << 10, bloscChunk: 4 << 20, bloscFrame: 3 << 20, bloscStart: 16 << 10, parts: 16,
	}
)

func (h *hierarchy) costs() *costs {
	if h.local {
		return &localCosts
	}
	return &remoteCosts
}
