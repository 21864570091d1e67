// Package byterange holds what all stores share: the meaning of a request for
// a range of bytes, and reading one from a stream or an HTTP response.
package byterange

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
)

// ErrTooLarge is zarr.ErrTooLarge.
var ErrTooLarge = errors.New("over the size limit")

// Request has the fields of zarr.Request, which converts to it.
type Request struct {
	Offset, Length, Limit int64
	Alloc                 func(n int) []byte
}

// Check refuses a request that means nothing.
func (r Request) Check() error {
	if r.Length < 0 || r.Offset == math.MinInt64 {
		return fmt.Errorf("range of %d bytes at %d: %w", r.Length, r.Offset, fs.ErrInvalid)
	}
	return nil
}

// Whole reports whether r names all of any value.
func (r Request) Whole() bool { return r.Offset == 0 && r.Length == 0 }

// Resolve returns where r starts in a value of the given size and how many
// bytes it covers, or ErrTooLarge if those are more than its limit.
func (r Request) Resolve(size int64) (start, n int64, err error) {
	if err := r.Check(); err != nil {
		return 0, 0, err
	}
	start = r.Offset
	if start < 0 {
		start += size
	}
	end := size
	if r.Length > 0 && start < size-r.Length {
		end = max(start+r.Length, 0)
	}
	start = min(max(start, 0), size)
	return start, end - start, r.allow(end - start)
}

func (r Request) allow(n int64) error {
	if r.Limit > 0 && n > r.Limit {
		return fmt.Errorf("%w of %d bytes", ErrTooLarge, r.Limit)
	}
	return nil
}

// Buffer returns n bytes to read into.
func (r Request) Buffer(n int64) []byte {
	if r.Alloc == nil || n == 0 {
		return make([]byte, n)
	}
	return r.Alloc(int(n))[:n]
}

// Once returns r with an Alloc that hands out its last buffer again where
// that fits, so that a repeated attempt does not take a second one.
func (r Request) Once() Request {
	if alloc := r.Alloc; alloc != nil {
		var last []byte
		r.Alloc = func(n int) []byte {
			if len(last) != n {
				last = alloc(n)
			}
			return last
		}
	}
	return r
}

// trusted is the most that is allocated on a stream's word alone, if the
// request sets no limit.
const trusted = 256 << 20

// ReadN passes over skip bytes of src and returns the next n. A stream that
// ends early gives io.ErrUnexpectedEOF.
func (r Request) ReadN(src io.Reader, skip, n int64) (data []byte, err error) {
	if n == 0 {
		return []byte{}, nil
	}
	if _, err = io.CopyN(io.Discard, src, skip); err == nil {
		if r.Limit <= 0 && n > trusted {
			if data, err = io.ReadAll(io.LimitReader(src, n)); err == nil && int64(len(data)) < n {
				err = io.ErrUnexpectedEOF
			}
		} else {
			data = r.Buffer(n)
			_, err = io.ReadFull(src, data)
		}
	}
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	if err != nil {
		return nil, err
	}
	return data, nil
}

// maxUnsized ends a stream that has no stated size and never stops.
const maxUnsized = 16 << 30

// ReadUnsized goes through a whole value whose size is not known beforehand,
// and keeps only the part that r names.
func (r Request) ReadUnsized(src io.Reader) (data []byte, size int64, err error) {
	w := &keeper{req: r}
	if size, err = io.Copy(w, src); err != nil {
		return nil, 0, err
	}
	start, n, err := r.Resolve(size)
	if err != nil || n == 0 {
		return nil, size, err
	}
	return w.kept[start-w.first:][:n:n], size, nil
}

// A keeper holds the bytes of a stream that a request may turn out to name.
type keeper struct {
	req         Request
	kept        []byte
	first, seen int64 // where kept starts in the stream, and the stream's length so far
}

func (w *keeper) Write(p []byte) (int, error) {
	at := w.seen
	if w.seen += int64(len(p)); w.seen > maxUnsized {
		return 0, fmt.Errorf("%w for a response of unstated length", ErrTooLarge)
	}
	start, n, err := w.req.Resolve(w.seen)
	if w.req.Offset >= 0 {
		if n > 0 && start+n > at {
			w.first, w.kept = start, append(w.kept, p[max(start-at, 0):start+n-at]...)
		}
		return len(p), err
	}
	// The start moves on with the stream. Dropping by halves keeps this linear.
	w.kept = append(w.kept, p...)
	if drop := start - w.first; drop > int64(len(w.kept)/2) {
		w.first, w.kept = start, w.kept[:copy(w.kept, w.kept[drop:])]
	}
	return len(p), err
}
