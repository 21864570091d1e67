package zarrsql

import (
	"context"
	"slices"
	"sync"

	"github.com/zarrq/zarrq/filter"
	"github.com/zarrq/zarrq/reader"
)

// A Trace collects the scans and warnings of the queries that run under a context
// from [Trace.Context]. The zero Trace is ready for use, and may be read while they run.
type Trace struct {
	mu       sync.Mutex
	scans    []*scan
	warnings []reader.Warning
}

// ScanInfo describes one scan of a store.
type ScanInfo struct {
	// Store is its path or URL, without secrets.
	Store string
	// Columns has the stored names of the columns that DuckDB asked for.
	Columns []string
	// Pushed is what the scan took from SQL's filters. It may pass more rows than they do.
	Pushed filter.Expr
	// Chunks is how many chunks of the grid the axes leave, of which ChunksDone are dealt with.
	Chunks, ChunksDone int64
	// Stats is the work done so far. Its Rows are those given to DuckDB.
	Stats reader.Stats
}

type traceKey struct{}

// Context returns a context under which queries report to t.
func (t *Trace) Context(parent context.Context) context.Context {
	return context.WithValue(parent, traceKey{}, t)
}

func traceOf(ctx context.Context) *Trace {
	if t, ok := ctx.Value(traceKey{}).(*Trace); ok {
		return t
	}
	return new(Trace)
}

// Scans returns the scans in the order in which DuckDB set them up.
func (t *Trace) Scans() []ScanInfo {
	t.mu.Lock()
	defer t.mu.Unlock()
	infos := make([]ScanInfo, len(t.scans))
	for i, s := range t.scans {
		infos[i] = s.report()
	}
	return infos
}

// Warnings returns each warning once. A scan gives some of its own only when it ends.
func (t *Trace) Warnings() []reader.Warning {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clone(t.warnings)
}

func (t *Trace) add(s *scan) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.scans = append(t.scans, s)
}

func (t *Trace) warn(warnings ...reader.Warning) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, w := range warnings {
		if !slices.Contains(t.warnings, w) {
			t.warnings = append(t.warnings, w)
		}
	}
}
