package pageindex

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/zarrq/zarrq/internal/pool"
	"github.com/zarrq/zarrq/pageindex/internal/batchfile"
	"github.com/zarrq/zarrq/pageindex/internal/keys"
)

var lookupColumns = []string{"min", "max", "null_count", "page_idx"}

// A Lookup says which pages can hold which values. It is one Arrow record
// batch with a row for each page, and is searched in that batch's own buffers.
// The batch starts with these columns, and may have more of flat types:
//
//	min, max    the page's least and greatest value; both null if it has none
//	null_count  uint32: how many of its rows are null or NaN
//	page_idx    uint32: its number
//
// Pages without a value come first, and the others ascend by min. They may overlap.
//
// A Lookup is immutable and safe for concurrent use, and needs no releasing.
type Lookup struct {
	file      []byte
	batch     arrow.RecordBatch
	typ       *keys.Type
	min, max  keys.Column
	nullCount []uint32
	pageIdx   []uint32
	first     int  // the rows before it have no value
	maxSorted bool // max ascends too, and can be bisected
}

// NewLookup returns a lookup on a copy of batch, which must have the form that [Lookup] describes.
func NewLookup(batch arrow.RecordBatch) (*Lookup, error) {
	if batch == nil {
		return nil, errors.New("lookup: no batch is given")
	}
	if _, err := lookupType(batch); err != nil {
		return nil, fmt.Errorf("lookup: %w", err)
	}
	names := make([]string, batch.NumCols())
	for i := range names {
		names[i] = batch.ColumnName(i)
	}
	file, err := batchfile.Write(names, batch.Columns())
	if err != nil {
		return nil, fmt.Errorf("lookup: %w", err)
	}
	l, err := readLookup(file)
	if err != nil {
		return nil, fmt.Errorf("lookup: %w", err)
	}
	return l, nil
}

// ParseLookup returns the lookup that [Lookup.MarshalBinary] wrote, or the one
// in a file lookup.arrow. It works on data itself, which must not change
// afterwards. It fails with [ErrDamaged] or [ErrVersion] if data is no lookup;
// the bytes hold no checksum, so a changed value may go unnoticed.
func ParseLookup(data []byte) (*Lookup, error) {
	l, err := readLookup(data)
	if err != nil {
		return nil, unreadable("lookup", err)
	}
	return l, nil
}

func lookupType(batch arrow.RecordBatch) (*keys.Type, error) {
	if int(batch.NumCols()) < len(lookupColumns) {
		return nil, fmt.Errorf("want the columns %v first", lookupColumns)
	}
	t, err := keys.TypeOf(batch.Column(0).DataType())
	if err != nil {
		return nil, err
	}
	u32 := arrow.PrimitiveTypes.Uint32
	return t, hasColumns(batch, 0, lookupColumns, t.Arrow, t.Arrow, u32, u32)
}

// hasColumns checks a batch's columns from number first on. Only bounds may be null.
func hasColumns(batch arrow.RecordBatch, first int, names []string, types ...arrow.DataType) error {
	for i, name := range names {
		at := first + i
		if at >= int(batch.NumCols()) || batch.ColumnName(at) != name || !arrow.TypeEqual(batch.Column(at).DataType(), types[i]) {
			return fmt.Errorf("column %d is not %s of type %s", at, name, types[i])
		}
		if name != "min" && name != "max" && batch.Column(at).NullN() > 0 {
			return fmt.Errorf("column %s holds nulls", name)
		}
	}
	return nil
}

func readLookup(file []byte) (*Lookup, error) {
	file = batchfile.Aligned(file)
	batch, err := batchfile.Read(file)
	if err != nil {
		return nil, err
	}
	t, err := lookupType(batch)
	if err != nil {
		return nil, err
	}
	lo, hi := batch.Column(0), batch.Column(1)
	l := &Lookup{
		file: file, batch: batch, typ: t, min: t.Column(lo), max: t.Column(hi), first: lo.NullN(),
		nullCount: column[uint32](batch, 2), pageIdx: column[uint32](batch, 3),
	}
	nullsFirst := hi.NullN() == l.first
	for i := range l.first {
		nullsFirst = nullsFirst && lo.IsNull(i) && hi.IsNull(i)
	}
	if !nullsFirst {
		return nil, errors.New("pages without a value must come first, with min and max both null")
	}
	first, n := l.first, lo.Len()-l.first
	if n == 0 {
		return l, nil
	}
	if !l.min.AtMost(first, l.max, first, n) {
		return nil, errors.New("a page's min is above its max, or one of them is NaN")
	}
	if l.maxSorted = l.max.AtMost(first, l.min, first+1, n-1); l.maxSorted {
		return l, nil // pages that do not overlap ascend at both ends
	}
	if !l.min.AtMost(first, l.min, first+1, n-1) {
		return nil, errors.New("the pages do not ascend by min")
	}
	l.maxSorted = l.max.AtMost(first, l.max, first+1, n-1)
	return l, nil
}

func column[T any](batch arrow.RecordBatch, i int) []T { return keys.Values[T](batch.Column(i).Data()) }

func arrayOf[T any](dt arrow.DataType, values []T) arrow.Array {
	return keys.Wrap(dt, len(values), 0, nil, pool.Bytes(values))
}

// encodeLookup returns a lookup file. lo and hi leave out the first pages, which have no value.
func encodeLookup(t *keys.Type, lo, hi []keys.Key, nullCount, pageIdx []uint32, names []string, more ...arrow.Array) ([]byte, error) {
	least, err := t.Array(len(pageIdx)-len(lo), lo)
	if err != nil {
		return nil, err
	}
	greatest, err := t.Array(len(pageIdx)-len(hi), hi)
	if err != nil {
		return nil, err
	}
	u32 := arrow.PrimitiveTypes.Uint32
	columns := []arrow.Array{least, greatest, arrayOf(u32, nullCount), arrayOf(u32, pageIdx)}
	return batchfile.Write(slices.Concat(lookupColumns, names), append(columns, more...))
}

// summary returns what a row says of a page that has so many rows.
func (l *Lookup) summary(row int, rows uint32) keys.Summary {
	sum := keys.Summary{Rows: int64(rows), Nulls: int64(l.nullCount[row])}
	if sum.HasValues() {
		sum.Min, sum.Max = l.min.Key(row), l.max.Key(row)
	}
	return sum
}

// MarshalBinary returns the lookup as an Arrow IPC file.
func (l *Lookup) MarshalBinary() ([]byte, error) { return bytes.Clone(l.file), nil }

// Batch returns the lookup's batch. It lives on the Go heap: do not release it without retaining it.
func (l *Lookup) Batch() arrow.RecordBatch { return l.batch }

// A Hit is a page that a query can match.
type Hit struct {
	// Page is the page's page_idx.
	Page uint32
	// Verdict is [Some] or [All].
	Verdict Verdict
}

// Search appends to hits the pages that q can match, in the order of the
// batch. It fails, with [ErrType], only if a value of q does not suit the keys.
//
// It takes O(log n) comparisons for each value or range of q if max ascends
// as min does, and otherwise at most one more for each page.
func (l *Lookup) Search(hits []Hit, q Query) ([]Hit, error) {
	room := make([]interval, 1) // on the stack, as is the next
	if len(q.spans) > 1 {
		room = make([]interval, 32)
	}
	set, err := q.intervals(l.typ, room)
	if err != nil {
		return hits, err
	}
	l.sweep(set, q.null, func(from, to int, v Verdict) {
		n := len(hits)
		hits = slices.Grow(hits, to-from)[:n+to-from]
		added := hits[n:]
		for i, page := range l.pageIdx[from:to] {
			added[i] = Hit{page, v}
		}
	})
	return hits, nil
}
