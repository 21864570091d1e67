package pageindex

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/google/btree"

	"github.com/zarrq/zarrq/pageindex/internal/keys"
)

// A Spec describes a new segment.
type Spec struct {
	Kind Kind
	// Type is the type of the values. It must be flat and have an order.
	Type arrow.DataType
	// PageSize is the rows of a page of kind [Values], at most 1,048,576. Zero
	// means 4096 or, in an update, that of the index. [Chunks] ignores it.
	PageSize int
	// Meta is stored with the segment, and means nothing to this package.
	Meta []byte
}

// A Builder gathers the parts of a new segment. [Writer.Replace] or
// [Writer.Update] uses it up, whether or not they succeed.
type Builder struct {
	w    *Writer
	spec Spec
	typ  *keys.Type
	rows rowSorter // nil for kind Chunks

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
	if spec.Kind == Chunks {
		spec.PageSize = 0
	} else if spec.PageSize < 0 || spec.PageSize > maxPageSize {
		return nil, fmt.Errorf("page size %d is not between 1 and %d", spec.PageSize, maxPageSize)
	}
	if w.closed.Load() {
		return nil, errClosed
	}
	spec.Meta = bytes.Clone(spec.Meta)
	b := &Builder{w: w, spec: spec, typ: t, parts: btree.NewG(32, func(a, b *newPart) bool { return a.key < b.key })}
	if spec.Kind == Values {
		b.rows = newSorter(w, t)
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
func (b *Builder) Add(ctx context.Context, key []byte, stamp uint64, values arrow.Array, ids []uint32) error {
	return b.addOrFail(ctx, key, stamp, values, ids, 1)
}

// AddRepeated is [Builder.Add] for rows that each come so many times over, in no more time.
// It fails for kind [Values], whose pages hold every row with its id.
func (b *Builder) AddRepeated(ctx context.Context, key []byte, stamp uint64, values arrow.Array, times uint32) error {
	return b.addOrFail(ctx, key, stamp, values, nil, int64(times))
}

func (b *Builder) addOrFail(ctx context.Context, key []byte, stamp uint64, values arrow.Array, ids []uint32, times int64) error {
	b.adding.RLock()
	defer b.adding.RUnlock()
	err := b.add(ctx, key, stamp, values, ids, times)
	if err != nil {
		b.mu.Lock()
		defer b.mu.Unlock()
		if b.err == nil {
			b.err = err
		}
	}
	return err
}

func (b *Builder) add(ctx context.Context, key []byte, stamp uint64, values arrow.Array, ids []uint32, times int64) error {
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case b.w.closed.Load():
		return errClosed
	case values == nil:
		return errors.New("no array of values is given")
	case !arrow.TypeEqual(values.DataType(), b.spec.Type):
		return fmt.Errorf("%w: values of %s for a segment of %s", ErrType, values.DataType(), b.spec.Type)
	case b.rows != nil && len(ids) != values.Len():
		return fmt.Errorf("%d ids for %d values", len(ids), values.Len())
	}
	in := b.typ.Input(values)
	summary := in.Summary()
	if times > 0 && summary.Rows > math.MaxUint32/times {
		return errTooManyRows(string(key))
	}
	summary.Rows, summary.Nulls = summary.Rows*times, summary.Nulls*times
	number, err := b.record(&newPart{Summary: summary, key: string(key), stamp: stamp})
	if err != nil || b.rows == nil {
		return err
	}
	return b.rows.add(ctx, number, &in, ids)
}

// record adds p to the part with its key, and returns that part's number.
func (b *Builder) record(p *newPart) (uint32, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.err != nil {
		return 0, b.err
	}
	if known, ok := b.parts.Get(p); !ok {
		p.number = uint32(b.parts.Len())
		b.parts.ReplaceOrInsert(p)
	} else if known.stamp == p.stamp {
		known.Add(p.Summary)
		p = known
	} else {
		return 0, fmt.Errorf("part %.40q came with two stamps", p.key)
	}
	if p.Rows > math.MaxUint32 {
		return 0, errTooManyRows(p.key)
	}
	return p.number, nil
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
}
