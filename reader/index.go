package reader

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/zarrq/zarrq/internal/display"
	"github.com/zarrq/zarrq/internal/location"
	"github.com/zarrq/zarrq/pageindex"
	"github.com/zarrq/zarrq/reader/internal/index"
)

// BuildOptions says which indexes to build.
type BuildOptions struct {
	// Columns names the arrays; an item may itself be a list with commas.
	Columns []string
	// Kind is pageindex.Chunks, the default, Values, Tiles or Bitmap. A bitmap of over
	// 65,536 distinct values fails with [ErrQuery] and [pageindex.ErrTooManyValues].
	Kind pageindex.Kind
	// PageSize is the values in a page of kind Values, or the cells in a tile. Zero means 4096, or 65,536.
	PageSize int
	// Progress, if not nil, is told now and then how many chunks are done. It is called by one goroutine at a time.
	Progress func(done, total int64)
}

// UpdateOptions says how to bring indexes up to date.
type UpdateOptions struct {
	// Merge says which segments become one with the new chunks. The zero value merges all.
	Merge pageindex.Merge
	// Progress is as in [BuildOptions].
	Progress func(done, total int64)
}

// BuildIndex reads the named arrays and replaces their indexes, keeping the
// others. The index must be in a local folder, which one writer at a time can
// change. If it fails or is killed, the old index stays whole.
func (ds *Dataset) BuildIndex(ctx context.Context, opts BuildOptions) (Stats, error) {
	started := time.Now()
	work, err := ds.indexes.Build(ctx, opts.Columns, opts.Kind, opts.PageSize, opts.Progress)
	return upkeepStats(work, started), err
}

// UpdateIndex brings the indexes of the dataset's arrays up to date. It reads
// only the chunks that are new or changed, or all of an array whose metadata has changed its values.
func (ds *Dataset) UpdateIndex(ctx context.Context, opts UpdateOptions) (Stats, error) {
	started := time.Now()
	work, err := ds.indexes.Update(ctx, opts.Merge, opts.Progress)
	return upkeepStats(work, started), err
}

// DropIndex removes the indexes of the named arrays, all or none, and keeps the
// others. An item may itself be a list with commas. An array need no longer be in
// the store. If it has no index, the error wraps [pageindex.ErrNoIndex].
func (ds *Dataset) DropIndex(ctx context.Context, columns ...string) error {
	return ds.indexes.Drop(ctx, columns)
}

// VerifyIndex reads and checks every byte of the indexes in the dataset's index
// folder, also those of other groups. It reads no chunk, so it does not tell
// whether they are up to date: [Dataset.IndexInfo] does. Its error names each
// damaged file, and wraps [pageindex.ErrDamaged], or [pageindex.ErrNoIndex] if
// there is no index. An index of an unknown kind only adds to [Dataset.Warnings].
func (ds *Dataset) VerifyIndex(ctx context.Context) error { return ds.indexes.Verify(ctx) }

func upkeepStats(w index.Work, started time.Time) Stats {
	return Stats{ChunksRead: w.ChunksRead, ChunksSkipped: w.ChunksSkipped, BytesRead: w.Bytes, Requests: w.Requests, Elapsed: time.Since(started)}
}

// IndexInfo describes the indexes of a dataset's arrays.
type IndexInfo struct {
	// Location has no secrets, and is empty if the index has none.
	Location string            `json:"location"`
	Columns  []ColumnIndexInfo `json:"columns"`
}

// ColumnIndexInfo describes the index of one array.
type ColumnIndexInfo struct {
	Name     string         `json:"name"`
	Kind     pageindex.Kind `json:"kind"`
	Segments int            `json:"segments"`
	// Chunks counts the array's chunks, and StaleChunks those that an update would read.
	Chunks      int64 `json:"chunks"`
	StaleChunks int64 `json:"stale_chunks"`
	// Bytes is the size of its files.
	Bytes int64 `json:"bytes"`
}

// IndexInfo lists the indexes, and checks the fingerprint of every chunk. It reads no chunk. Without an index the list is empty.
func (ds *Dataset) IndexInfo(ctx context.Context) (*IndexInfo, error) {
	list, err := ds.indexes.List(ctx)
	if err != nil {
		return nil, err
	}
	info := &IndexInfo{Location: location.Redact(ds.indexes.Location()), Columns: []ColumnIndexInfo{}}
	for _, status := range list {
		info.Columns = append(info.Columns, ColumnIndexInfo(status))
	}
	return info, nil
}

// String returns a table for people.
func (info *IndexInfo) String() string {
	if len(info.Columns) == 0 {
		return "No array has an index."
	}
	var b strings.Builder
	fmt.Fprintln(&b, strings.TrimSpace("Index "+display.Printable(info.Location)))
	rows := [][]string{{"column", "kind", "segments", "chunks", "stale", "size"}}
	for _, c := range info.Columns {
		rows = append(rows, []string{
			c.Name, c.Kind.String(), fmt.Sprint(c.Segments), fmt.Sprint(c.Chunks), fmt.Sprint(c.StaleChunks), display.Bytes(float64(c.Bytes)),
		})
	}
	display.WriteRows(&b, "  ", rows)
	return strings.TrimSuffix(b.String(), "\n")
}
