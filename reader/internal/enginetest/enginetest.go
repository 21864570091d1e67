// Package enginetest opens small stores for the tests of the engine's packages.
package enginetest

import (
	"testing"

	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/zarrq/zarrq/internal/expr"
	"github.com/zarrq/zarrq/internal/expr/syntax"
	"github.com/zarrq/zarrq/internal/faultstore"
	"github.com/zarrq/zarrq/internal/memstore"
	"github.com/zarrq/zarrq/internal/vec"
	"github.com/zarrq/zarrq/internal/zarrtest"
	"github.com/zarrq/zarrq/reader/internal/budget"
	"github.com/zarrq/zarrq/reader/internal/catalog"
	"github.com/zarrq/zarrq/reader/internal/diag"
	"github.com/zarrq/zarrq/reader/internal/plan"
	"github.com/zarrq/zarrq/reader/internal/scan"
	"github.com/zarrq/zarrq/zarr"
)

// A Dataset is a store in memory with what a query needs. Whatever goes wrong fails the test at once.
type Dataset struct {
	Memory  *memstore.Store
	Store   *faultstore.Store // counts the requests to Memory
	Catalog *catalog.Catalog
	// Env has two workers, the default budget and no cache. The test fails if it leaks a buffer.
	Env *scan.Env

	tb testing.TB
}

// Open writes the arrays to a new store.
func Open(tb testing.TB, arrays ...zarrtest.Array) *Dataset {
	tb.Helper()
	d := &Dataset{Memory: memstore.New(), tb: tb}
	zarrtest.Write(tb, d.Memory, arrays...)
	d.Store = faultstore.New(d.Memory)
	root, err := zarr.Open(tb.Context(), d.Store, "")
	Check(tb, err)
	d.Catalog, err = catalog.Open(tb.Context(), root, catalog.Options{AxisLimit: 1 << 30, Local: true}, new(diag.Warnings))
	Check(tb, err)
	mem := memory.NewCheckedAllocator(memory.NewGoAllocator())
	d.Env = scan.NewEnv(scan.Options{Workers: 2, Memory: budget.Default, BatchRows: plan.WindowRows, Allocator: mem, TempDir: tb.TempDir()}, scan.NewCache(0, false, 0))
	tb.Cleanup(func() { mem.AssertSize(tb, 0) })
	return d
}

// Check fails the test if there is an error.
func Check(tb testing.TB, err error) {
	if err != nil {
		tb.Helper()
		tb.Fatal(err)
	}
}

// Query returns the query of a select list and a filter.
func Query(tb testing.TB, selected, where string) plan.Query {
	tb.Helper()
	n, err := expr.Parse(where, syntax.DefaultLimits())
	Check(tb, err)
	return plan.Query{Select: []string{selected}, Where: n}
}

// Plan plans a query.
func (d *Dataset) Plan(q plan.Query) *plan.Plan {
	d.tb.Helper()
	p, err := plan.New(d.tb.Context(), d.Catalog, q, new(diag.Warnings))
	Check(d.tb, err)
	return p
}

// Start starts a scan, which ends with the test. indexes may be nil.
func (d *Dataset) Start(p *plan.Plan, indexes func(*scan.Scan) scan.Indexes) *scan.Scan {
	d.tb.Helper()
	s, err := scan.Start(d.tb.Context(), d.Env, p, indexes)
	Check(d.tb, err)
	d.tb.Cleanup(s.Stop)
	return s
}

// Batches is an operator.
type Batches interface {
	Next() (*vec.Batch, error)
	Close()
}

// Drain returns the keys of each column of an operator, which are equal only for the same bits, and closes it.
func Drain(tb testing.TB, operator Batches) (columns [][]vec.Key) {
	tb.Helper()
	defer operator.Close()
	for {
		b, err := operator.Next()
		if Check(tb, err); b == nil {
			return columns
		}
		if columns == nil {
			columns = make([][]vec.Key, len(b.Columns))
		}
		for i := range b.Columns {
			for row := range b.Len {
				columns[i] = append(columns[i], b.Columns[i].Key(row))
			}
		}
		b.Release()
	}
}

// Ramp returns an array of 0, 1, 2... in C order.
func Ramp(name string, dims []string, shape, chunks []int64) zarrtest.Array {
	n := int64(1)
	for _, size := range shape {
		n *= size
	}
	values := make([]float32, n)
	for i := range values {
		values[i] = float32(i)
	}
	return zarrtest.Array{Name: name, Dims: dims, Shape: shape, Chunks: chunks, Values: values}
}
