package scan

import (
	"sync"
	"sync/atomic"

	"github.com/zarrq/zarrq/internal/vec"
	"github.com/zarrq/zarrq/reader/internal/catalog"
	"github.com/zarrq/zarrq/reader/internal/diag"
)

// A Watch looks out, during one scan of one array, for fill values that could pass for data.
type Watch struct {
	col      *catalog.Column
	warnings *diag.Warnings
	// stored says that a stored chunk has been met, and warned that the column's nodata has.
	stored, warned atomic.Bool

	mu     sync.Mutex
	absent map[int64]uint64 // a bit for each absent chunk that was met before any stored one
	count  int64            // of those bits
}

// Watch returns the watch on an array that the plan reads.
func (s *Scan) Watch(col *catalog.Column) *Watch { return &s.columns[col].watch }

// Chunk notes a chunk that the scan has read, or taken from the cache or an index.
func (w *Watch) Chunk(index []int64, absent bool) {
	if absent && w.WantsValues() {
		w.warn()
	}
	if w.stored.Load() {
		return
	}
	if !absent {
		w.stored.Store(true)
		return
	}
	n := w.col.Grid.Chunks.Number(index)
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.absent == nil {
		w.absent = map[int64]uint64{}
	}
	if bit := uint64(1) << (n % 64); w.absent[n/64]&bit == 0 {
		w.absent[n/64] |= bit
		w.count++
	}
}

// WantsValues reports whether the array has a nodata value that the scan is yet to meet.
func (w *Watch) WantsValues() bool { return w.col.Nodata != nil && !w.warned.Load() }

// Bounds notes what an index knows of a chunk, while [Watch.WantsValues].
func (w *Watch) Bounds(s Summary) {
	if w.col.Nodata.Within(s.Least, s.Greatest) {
		w.warn()
	}
}

// load turns stored values that the scan has read into loaded ones.
func (w *Watch) load(v *vec.Vector) error {
	if w.WantsValues() && w.col.Nodata.In(v) {
		w.warn()
	}
	return w.col.Fault(w.col.Decoder.Load(v))
}

func (w *Watch) warn() {
	w.warned.Store(true)
	w.col.Nodata.Warn(w.warnings)
}

// Conclude warns of each array of which the scan has met only absent chunks, if it has no other.
// It is for when the result is whole, and does its work once.
func (s *Scan) Conclude() {
	s.concluded.Do(func() {
		for _, a := range s.Plan.Arrays {
			w := s.Watch(a.Column)
			w.mu.Lock()
			count := w.count
			w.mu.Unlock()
			if count > 0 && !w.stored.Load() {
				w.col.WarnIfEmpty(s.ctx, count == w.col.Grid.Chunks.Len(), &s.Warnings)
			}
		}
	})
}
