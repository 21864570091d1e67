package pageindex

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/google/btree"

	"github.com/zarrq/zarrq/internal/pool"
	"github.com/zarrq/zarrq/pageindex/internal/keys"
)

// A Spec describes a new segment.
type Spec struct {
	Kind Kind
	// Type is the type of the values. It must be flat and have an order.
	Type arrow.DataType
	// PageSize is the rows of a page of kind [Values], at most 1,048,576. Zero
	// means 4096 or, in an update, that of the index. For kind [Tiles] it is the
	// ids of a tile, with the same limit, and zero means 65,536. Other kinds ignore it.
	PageSize int
	// Meta is stored with the segment, and means nothing to this package.
	Meta []byte
}

// A Builder gathers the parts of a new segment. [Writer.Replace] or
// [Writer.Update] uses it up, whether or not they succeed.
type Builder struct {
	w       *Writer
	spec    Spec
	typ     *keys.Type
	rows    rowSorter    // of kind Values
	bitmaps *bitmapStore // of kind Bitmap

	adding sync.RWMutex // held for reading by each Add
	mu     sync.Mutex
	parts  *btree.BTreeG[*newPart] // by key, whatever order they arrive in
	err    error                   // why the builder is of no more use
}

type newPart struct {
	keys.Summary
	key    string
	stamp  uint64
	number uint32 // in its builder, by arrival, or in its old segment

	old     *segment // nil if it is new, and has one of the next two
	tiles   []tile
	bitmaps *partBitmaps
}

var errUsed = errors.New("the builder has been used up")

func errTooManyRows(key string) error {
	return fmt.Errorf("part %.40q has more than %d rows", key, uint32(math.MaxUint32))
}

// NewSegment starts a segment. It fails with [ErrType] if the type cannot be indexed.
func (w *Writer) NewSegment(spec Spec) (*Builder, error) {
	t, err := keys.TypeOf(spec.Type)
	if err != nil {
		return nil, err
	}
	if _, err := spec.Kind.MarshalText(); err != nil {
		return nil, err
	}
	if spec.Kind == Chunks || spec.Kind == Bitmap {
		spec.PageSize = 0
	} else if spec.PageSize < 0 || spec.PageSize > maxPageSize {
		return nil, fmt.Errorf("page size %d is not between 1 and %d", spec.PageSize, maxPageSize)
	}
	if w.closed.Load() {
		return nil, errClosed
	}
	spec.Meta = bytes.Clone(spec.Meta)
	b := &Builder{w: w, spec: spec, typ: t, parts: btree.NewG(32, func(a, b *newPart) bool { return a.key < b.key })}
	switch spec.Kind {
	case Values:
		b.rows = newSorter(w, t)
	case Tiles:
		b.spec.PageSize = cmp.Or(spec.PageSize, defaultTileSize)
	case Bitmap:
		b.bitmaps = newBitmapStore(w)
	}
	return b, nil
}

// Add adds rows to the part with this key: row i has the value i of values,
// and the id ids[i]. Kind [Chunks] ignores ids, which may then be nil. Add
// keeps none of its arguments.
//
// Calls may be concurrent, and in any order. A part may come in several
// calls, all with one stamp, up to 2^32-1 rows. An empty array adds the part
// and no row. After an error the builder lacks rows, so every later use fails.
// Kind [Bitmap] takes no id twice in a part, and fails with [ErrTooManyValues].
func (b *Builder) Add(ctx context.Context, key []byte, stamp uint64, values arrow.Array, ids []uint32) error {
	var ranges []Range
	if b.spec.Kind.pagesInParts() {
		for _, id := range ids {
			ranges = appendRange(ranges, Range{id, id})
		}
	}
	return b.adds(ctx, values, int64(len(ids)), func() error { return b.add(ctx, key, stamp, values, ids, ranges) })
}

// AddRanges is [Builder.Add] for rows whose ids are those of the ranges, one after another.
func (b *Builder) AddRanges(ctx context.Context, key []byte, stamp uint64, values arrow.Array, ranges []Range) error {
	var count int64
	for _, r := range ranges {
		count += max(r.Len(), 0)
	}
	return b.adds(ctx, values, count, func() error {
		var ids []uint32
		if b.rows != nil {
			room := pool.Get(4 * values.Len())
			defer pool.Put(room)
			ids = pool.As[uint32](room)[:0]
		}
		for _, r := range ranges {
			if r.First > r.Last {
				return fmt.Errorf("the range of ids from %d to %d is reversed", r.First, r.Last)
			} else if b.rows != nil {
				ids = appendIDs(ids, r.First, int(r.Len()))
			}
		}
		return b.add(ctx, key, stamp, values, ids, ranges)
	})
}

// AddRepeated is [Builder.Add] for rows that each come so many times over, in no more time.
// It serves only kind [Chunks], since the others need the id of every row.
func (b *Builder) AddRepeated(ctx context.Context, key []byte, stamp uint64, values arrow.Array, times uint32) error {
	return b.adds(ctx, values, 0, func() error {
		in := b.typ.Input(values)
		p := &newPart{Summary: in.Summary(), key: string(key), stamp: stamp}
		if times > 0 && p.Rows > int64(math.MaxUint32/times) {
			return errTooManyRows(p.key)
		}
		p.Rows, p.Nulls = p.Rows*int64(times), p.Nulls*int64(times)
		_, err := b.record(p)
		return err
	})
}

// adds runs add, if values with so many ids can be added, and remembers a failure.
func (b *Builder) adds(ctx context.Context, values arrow.Array, ids int64, add func() error) (err error) {
	b.adding.RLock()
	defer b.adding.RUnlock()
	switch {
	case ctx.Err() != nil:
		err = ctx.Err()
	case b.w.closed.Load():
		err = errClosed
	case values == nil:
		err = errors.New("no array of values is given")
	case !arrow.TypeEqual(values.DataType(), b.spec.Type):
		err = fmt.Errorf("%w: values of %s for a segment of %s", ErrType, values.DataType(), b.spec.Type)
	case b.spec.Kind != Chunks && ids != int64(values.Len()):
		err = fmt.Errorf("%d ids for %d values", ids, values.Len())
	default:
		err = add()
	}
	if err != nil {
		b.mu.Lock()
		defer b.mu.Unlock()
		if b.err == nil {
			b.err = err
		}
	}
	return err
}

// add takes the ids as a list for kind Values, and otherwise as ranges.
func (b *Builder) add(ctx context.Context, key []byte, stamp uint64, values arrow.Array, ids []uint32, ranges []Range) error {
	in, p := b.typ.Input(values), &newPart{key: string(key), stamp: stamp}
	if b.spec.Kind == Tiles {
		p.tiles = cutTiles(b.typ, values, ranges, uint32(b.spec.PageSize))
		for _, t := range p.tiles {
			p.Add(t.summary)
		}
	} else {
		p.Summary = in.Summary()
	}
	p, err := b.record(p)
	switch {
	case err != nil:
		return err
	case b.rows != nil:
		return b.rows.add(ctx, p.number, &in, ids)
	case b.bitmaps != nil:
		return b.bitmaps.add(p.bitmaps, &in, ranges)
	}
	return nil
}

// record adds p to the part with its key, and returns that part.
func (b *Builder) record(p *newPart) (*newPart, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.err != nil {
		return nil, b.err
	}
	if known, ok := b.parts.Get(p); !ok {
		if p.number = uint32(b.parts.Len()); b.bitmaps != nil {
			p.bitmaps = new(partBitmaps)
		}
		b.parts.ReplaceOrInsert(p)
	} else if known.stamp == p.stamp {
		known.Add(p.Summary)
		known.tiles = append(known.tiles, p.tiles...)
		p = known
	} else {
		return nil, fmt.Errorf("part %.40q came with two stamps", p.key)
	}
	if p.Rows > math.MaxUint32 {
		return nil, errTooManyRows(p.key)
	}
	return p, nil
}

// take ends the adding, and returns the parts in the order of their keys.
// Unless it fails, the caller must call discard.
func (b *Builder) take() ([]*newPart, error) {
	b.adding.Lock()
	defer b.adding.Unlock()
	b.mu.Lock()
	defer b.mu.Unlock()
	err := b.err
	if b.err = errUsed; err != nil {
		b.discard()
		return nil, err
	}
	parts := make([]*newPart, 0, b.parts.Len())
	b.parts.Ascend(func(p *newPart) bool {
		parts = append(parts, p)
		return true
	})
	b.parts = nil
	return parts, nil
}

func (b *Builder) discard() {
	if b.rows != nil {
		b.rows.discard()
	}
	if b.bitmaps != nil {
		b.bitmaps.discard()
	}
}
