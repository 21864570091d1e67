// Package budget owns the memory of one query. Whatever grows reserves from a
// [Budget], and waits, spills or fails when it has no room.
package budget

import (
	"fmt"
	"sync/atomic"

	"github.com/zarrq/zarrq/internal/display"
	"github.com/zarrq/zarrq/reader/internal/diag"
)

// Default is the limit of a query that sets none.
const Default = 512 << 20

// A Use is something that could fill the whole budget, and is given only a share of it.
type Use uint8

// The uses.
const (
	Task         Use = iota // the chunks and results of one task, so that several run at once
	Blocks                  // decoded chunks that several tasks need
	Projections             // masks and values that are computed on a smaller grid
	BatchText               // the text of one Arrow batch
	Dictionary              // the dictionary of one dimension
	Groups                  // the states of an aggregation
	Sort                    // the rows that a sort or a rechunking holds before it spills
	ChunkList               // chunks that are listed to be read in another order
	IndexMatches            // the cells that indexes have found
	IndexCache              // decoded pages of indexes
	IndexBuilder            // the values that an index sorts
	ChunkCache              // decoded chunks that are kept between queries
)

// sixteenths has the share of each use.
var sixteenths = [...]int64{
	Task: 2, Blocks: 8, Projections: 2, BatchText: 2, Dictionary: 4, Groups: 14, Sort: 8, ChunkList: 4,
	IndexMatches: 4, IndexCache: 1, IndexBuilder: 8, ChunkCache: 4,
}

// A Limit is the size of a budget in bytes.
type Limit int64

// Share returns the most that one use may take.
func (l Limit) Share(use Use) int64 { return int64(l) * sixteenths[use] / 16 }

// Check returns an error that wraps diag.ErrMemory if need is over the limit. It says what needs that much, and gives advice.
func (l Limit) Check(need int64, what, advice string) error {
	if need <= int64(l) {
		return nil
	}
	return fmt.Errorf("%s would take %s, %w of %s: raise it with WithMemory, or %s",
		what, display.Bytes(float64(need)), diag.ErrMemory, display.Bytes(float64(l)), advice)
}

// A Budget counts the bytes that are reserved under a limit. It is safe for concurrent use.
type Budget struct {
	limit Limit
	used  atomic.Int64
}

// New returns a budget of which nothing is reserved.
func New(limit Limit) *Budget { return &Budget{limit: limit} }

// Limit returns the size of the budget.
func (b *Budget) Limit() Limit { return b.limit }

// Free returns the bytes that are not reserved.
func (b *Budget) Free() int64 { return max(int64(b.limit)-b.used.Load(), 0) }

// Room returns what a use may take now: its share of what is free.
func (b *Budget) Room(use Use) int64 { return Limit(b.Free()).Share(use) }

// TryReserve reserves n bytes if they are free, and reports whether it has.
func (b *Budget) TryReserve(n int64) bool {
	for {
		used := b.used.Load()
		if n > int64(b.limit)-used {
			return false
		}
		if b.used.CompareAndSwap(used, used+n) {
			return true
		}
	}
}

// Reserve reserves n bytes even if they are not free. It is for the least with which work can go on.
func (b *Budget) Reserve(n int64) { b.used.Add(n) }

// Require reserves n bytes for something that can neither wait nor spill. It fails as [Limit.Check] does.
func (b *Budget) Require(n int64, what, advice string) error {
	err := b.limit.Check(n, what, advice)
	if err == nil {
		b.Reserve(n)
	}
	return err
}

// Release gives n reserved bytes back.
func (b *Budget) Release(n int64) { b.used.Add(-n) }
