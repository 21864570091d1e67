package reader

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/zarrq/zarrq/internal/display"
	"github.com/zarrq/zarrq/internal/names"
	"github.com/zarrq/zarrq/internal/vec"
	"github.com/zarrq/zarrq/reader/internal/diag"
	"github.com/zarrq/zarrq/reader/internal/op"
	"github.com/zarrq/zarrq/reader/internal/region"
)

// A Table is a result as plain Go slices. It needs no release.
type Table struct {
	Columns  []*Column
	Stats    Stats
	Warnings []Warning
}

// Collect runs a query and returns all of its rows. If they do not fit the memory budget it fails with [ErrMemory].
func (ds *Dataset) Collect(ctx context.Context, q Query) (*Table, error) {
	p, err := ds.Plan(ctx, q)
	if err != nil {
		return nil, err
	}
	const advice = "narrow the query, aggregate it, or stream it with Dataset.Scan"
	memory := ds.env.Options.Memory
	if err := memory.Check(region.Mul(op.LeastRows(ctx, p.plan), p.plan.RowBytes()), "the rows", advice); err != nil {
		return nil, err
	}
	rows, err := p.Scan(ctx)
	if err != nil {
		return nil, err
	}
	defer rows.Release()
	return collect(rows, math.MaxInt, func(need int64) error { return memory.Check(need, "the rows found so far", advice) })
}

// CollectRows copies the first limit rows of r, or all if limit is 0, with no
// memory budget. The columns must have types that this package returns. It does not release r.
func CollectRows(r array.RecordReader, limit int) (*Table, error) {
	if limit < 0 {
		return nil, diag.Queryf("the limit cannot be negative: %d", limit)
	}
	if limit == 0 {
		limit = math.MaxInt
	}
	return collect(r, limit, func(int64) error { return nil })
}

func collect(r array.RecordReader, limit int, check func(bytes int64) error) (*Table, error) {
	fields := r.Schema().Fields()
	vectors := make([]vec.Vector, len(fields))
	for i, field := range fields {
		kind, err := vec.KindOf(field.Type)
		if err != nil {
			return nil, diag.Queryf("column %q: %w", field.Name, err)
		}
		vectors[i] = vec.New(vec.Heap, kind, 0)
	}
	var size int64
	for rows := 0; rows < limit && r.Next(); {
		batch := r.RecordBatch()
		n := min(int(batch.NumRows()), limit-rows)
		for i := range vectors {
			v := &vectors[i]
			v.Append(batch.Column(i), 0, n)
			added := vec.Vector{Text: v.Text[min(rows, len(v.Text)):]}
			if size += added.Bytes() + int64(n*v.Kind.Width()); fields[i].Type.ID() == arrow.TIMESTAMP {
				size += int64(n) * int64(unsafe.Sizeof(time.Time{}))
			}
		}
		if err := check(size); err != nil {
			return nil, err
		}
		rows += n
	}
	if err := r.Err(); err != nil {
		return nil, err
	}
	t := &Table{Columns: make([]*Column, len(fields))}
	for i, field := range fields {
		var err error
		if t.Columns[i], err = newColumn(field, &vectors[i], missingOf(&vectors[i])); err != nil {
			return nil, err
		}
	}
	if rows, ok := r.(*Rows); ok {
		t.Stats, t.Warnings = rows.Stats(), rows.Warnings()
	}
	return t, nil
}

// Len returns the number of rows.
func (t *Table) Len() int {
	if len(t.Columns) == 0 {
		return 0
	}
	return t.Columns[0].Len()
}

// Names returns the names of the columns.
func (t *Table) Names() []string {
	list := make([]string, len(t.Columns))
	for i, c := range t.Columns {
		list[i] = c.Name
	}
	return list
}

// Column returns the column of this name, or else the only one of this name in another letter case.
func (t *Table) Column(name string) (*Column, error) {
	known := t.Names()
	name, err := names.Resolve(name, known)
	if err != nil {
		return nil, diag.Query(err)
	}
	return t.Columns[slices.Index(known, name)], nil
}

func columnAs[T any](t *Table, name string, get func(*Column) ([]T, error)) ([]T, error) {
	c, err := t.Column(name)
	if err != nil {
		return nil, err
	}
	return get(c)
}

// completeAs is columnAs for types in which a null would pass for a value.
func completeAs[T any](t *Table, name string, get func(*Column) ([]T, error)) ([]T, error) {
	return columnAs(t, name, func(c *Column) ([]T, error) {
		values, err := get(c)
		if err == nil && slices.Contains(c.Missing, true) {
			return nil, diag.Queryf("column %q has nulls: filter them out, or read it with Table.Column and look at its Missing", c.Name)
		}
		return values, err
	})
}

// Float64s is [Column.Float64s] of the named column.
func (t *Table) Float64s(name string) ([]float64, error) {
	return columnAs(t, name, (*Column).Float64s)
}

// Int64s is [Column.Int64s] of the named column, which must have no nulls.
func (t *Table) Int64s(name string) ([]int64, error) { return completeAs(t, name, (*Column).Int64s) }

// Strings is [Column.Strings] of the named column.
func (t *Table) Strings(name string) ([]string, error) { return columnAs(t, name, (*Column).Strings) }

// Times is [Column.Times] of the named column, which must have no nulls.
func (t *Table) Times(name string) ([]time.Time, error) { return completeAs(t, name, (*Column).Times) }

// Durations is [Column.Durations] of the named column, which must have no nulls.
func (t *Table) Durations(name string) ([]time.Duration, error) {
	return completeAs(t, name, (*Column).Durations)
}

// Bools is [Column.Bools] of the named column, which must have no nulls.
func (t *Table) Bools(name string) ([]bool, error) { return completeAs(t, name, (*Column).Bools) }

// String returns the first 20 rows for people to read.
func (t *Table) String() string {
	const shown = 20
	rows := [][]string{t.Names()}
	for i := range min(t.Len(), shown) {
		row := make([]string, len(t.Columns))
		for k, c := range t.Columns {
			if row[k] = display.Shorten(c.Text(i), 40); c.isMissing(i) {
				row[k] = "null"
			}
		}
		rows = append(rows, row)
	}
	var b strings.Builder
	if display.WriteRows(&b, "", rows); t.Len() > shown {
		fmt.Fprintf(&b, "... %d rows in all", t.Len())
	}
	return strings.TrimSuffix(b.String(), "\n")
}
