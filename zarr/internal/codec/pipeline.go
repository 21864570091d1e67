// Package codec turns the stored bytes of a chunk into its cells. It builds a
// [Pipeline] from the codecs that metadata lists, and does no I/O.
//
// Each step of a pipeline knows from the metadata how many bytes it must give,
// or at most may, and no decoder allocates or writes more than that.
package codec

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/zarrq/zarrq/internal/byterange"
	"github.com/zarrq/zarrq/internal/pool"
	"github.com/zarrq/zarrq/zarr/internal/dtype"
	"github.com/zarrq/zarrq/zarr/internal/zstdx"
)

// A Pipeline decodes the chunks of one array. It is immutable.
type Pipeline struct {
	// Shape is that of a chunk, along the array's own axes, and Cells its product.
	Shape []int
	Cells int
	// Type is the type of the decoded cells, with their byte order.
	Type dtype.Type
	// Order is nil if cells are decoded in C order. Otherwise stored axis i is
	// the array's axis Order[i].
	Order []int
	// Stored is the length of a stored chunk.
	Stored Extent
	// Shard is set if a chunk is a shard that can be read in parts. Such a
	// pipeline decodes nothing itself: the innermost one does.
	Shard *Shard
	// Names lists the codecs for people.
	Names []string

	stages []stage // in the order of encoding
}

// An Extent is a length in bytes, or a bound on one.
type Extent struct {
	Max   int
	Exact bool
}

func (e Extent) check(n int) error {
	switch {
	case e.Exact && n != e.Max:
		return fmt.Errorf("it holds %d bytes, where %d are expected", n, e.Max)
	case n > e.Max:
		return e.exceeded()
	}
	return nil
}

func (e Extent) exceeded() error {
	if e.Exact {
		return fmt.Errorf("it holds more than the %d bytes that are expected", e.Max)
	}
	return fmt.Errorf("what it holds is %w of %d bytes", byterange.ErrTooLarge, e.Max)
}

// A stage undoes one codec, from bytes to bytes. It has either strip or decode.
type stage struct {
	name    string
	params  string // all that matters to decoding, for the signature
	decoded Extent

	// strip checks src and returns a part of it.
	strip func(src []byte) ([]byte, error)
	// decode writes to the start of dst, or fails with io.ErrShortBuffer. It
	// may overwrite dst's spare capacity.
	decode func(dst, src []byte) (n int, err error)
	// guess, if not nil, tells how many bytes src probably holds.
	guess func(src []byte) int
	// isBlosc marks the built-in Blosc codec.
	isBlosc bool
	// namesErrors is set if the errors of decode start with the codec's name.
	namesErrors bool
}

// Raw reports whether the stored bytes are the cells themselves.
func (p *Pipeline) Raw() bool { return len(p.stages) == 0 && p.Shard == nil && !p.Type.Variable() }

// Blosc reports whether the stored bytes are a Blosc frame of the cells.
func (p *Pipeline) Blosc() bool {
	return len(p.stages) == 1 && p.stages[0].isBlosc && !p.Type.Variable()
}

// Innermost returns the pipeline that decodes the smallest chunks.
func (p *Pipeline) Innermost() *Pipeline {
	for p.Shard != nil {
		p = p.Shard.Inner
	}
	return p
}

// CheckStored returns an error if a stored chunk cannot have n bytes.
func (p *Pipeline) CheckStored(n int) error { return p.Stored.check(n) }

// Signature is the same for two pipelines only if they decode alike.
func (p *Pipeline) Signature() string {
	var b strings.Builder
	fmt.Fprint(&b, p.Type, p.Shape, p.Order)
	for _, s := range p.stages {
		fmt.Fprintf(&b, " %s(%s)", s.name, s.params)
	}
	if p.Shard != nil {
		fmt.Fprintf(&b, " shard(%s)", p.Shard.signature())
	}
	return b.String()
}

// Decode undoes the codecs of a stored chunk, but not p.Order, and leaves the
// byte order to [Normalize]. The result lies in dst, in src, or in
// owned, which is then the caller's to give to pool.Put. Dst may be nil;
// otherwise it has the length of the decoded chunk.
func (p *Pipeline) Decode(dst, src []byte) (out, owned []byte, err error) {
	if err := p.Stored.check(len(src)); err != nil {
		return nil, nil, err
	}
	last := 0 // the last stage to write anything
	for last < len(p.stages) && p.stages[last].decode == nil {
		last++
	}
	for i := len(p.stages) - 1; i >= 0; i-- {
		s := &p.stages[i]
		switch {
		case s.strip != nil:
			src, err = s.strip(src)
		case i == last && dst != nil && s.decoded == Extent{len(dst), true}:
			var n int
			n, err = s.decode(dst[:len(dst):len(dst)], src)
			src = dst[:n]
			pool.Put(owned)
			owned = nil
		default:
			src, err = s.decodePooled(src)
			pool.Put(owned)
			owned = src
		}
		if err = s.verdict(len(src), err); err != nil {
			pool.Put(owned)
			return nil, nil, err
		}
	}
	return src, owned, nil
}

// verdict returns the error, if any, of a stage that gave n bytes or failed with err.
func (s *stage) verdict(n int, err error) error {
	switch {
	case errors.Is(err, io.ErrShortBuffer):
		err = s.decoded.exceeded()
	case err == nil:
		if err = s.decoded.check(n); err == nil {
			return nil
		}
	case s.namesErrors:
		return err
	}
	return fmt.Errorf("%s: %w", s.name, err)
}

// decodePooled decodes into a buffer from the pool. Where the length is not
// known, it tries ever larger ones, so that memory follows the data and not the bound.
func (s *stage) decodePooled(src []byte) ([]byte, error) {
	size := s.decoded.Max
	if !s.decoded.Exact {
		guess := 4*len(src) + 4096
		if s.guess != nil {
			// A damaged header must not cost much more than its chunk.
			guess = max(min(s.guess(src), 256*len(src)), guess)
		}
		size = min(size, guess)
	}
	for {
		dst := pool.Get(size + zstdx.Slack)[:size]
		n, err := s.decode(dst, src)
		if err == nil {
			return dst[:n], nil
		}
		pool.Put(dst)
		if !errors.Is(err, io.ErrShortBuffer) || size == s.decoded.Max {
			return nil, err
		}
		size = min(4*size, s.decoded.Max)
	}
}

// Normalize gives decoded cells the native byte order, and makes bools 0 or 1.
func Normalize(t dtype.Type, cells []byte) {
	switch {
	case t.Big:
		t.Swap(cells)
	case t.Kind == dtype.Bool:
		// Other values are rare, so look eight at a time first.
		var seen uint64
		for _, word := range pool.As[uint64](cells) {
			seen |= word
		}
		if seen&^0x0101010101010101 == 0 {
			cells = cells[len(cells)&^7:]
		}
		for i, b := range cells {
			cells[i] = min(b, 1)
		}
	}
}

// Repeat fills dst with cells of the given size, each of which is value
// padded with zeros.
func Repeat(dst, value []byte, size int) {
	if len(dst) == 0 {
		return
	}
	clear(dst[copy(dst[:size], value):size])
	const cached = 16 << 10
	source := size
	for done := size; done < len(dst); {
		done += copy(dst[done:], dst[:source])
		if source < cached {
			source = done
		}
	}
}
