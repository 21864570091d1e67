package reader

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/zarrq/zarrq/internal/location"
	"github.com/zarrq/zarrq/pageindex"
)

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
	ctx, _, end, err := ds.begin(ctx)
	if err != nil {
		return nil, err
	}
	defer end()
	info := &IndexInfo{Location: location.Redact(ds.indexLocation()), Columns: []ColumnIndexInfo{}}
	catalog, err := ds.openCatalog(ctx, true)
	var plans []*Plan
	if err == nil {
		plans, err = ds.planIndexed(ctx, catalog)
	}
	if errors.Is(err, pageindex.ErrNoIndex) {
		return info, nil
	}
	for i := 0; err == nil && i < len(plans); i++ {
		err = ds.loadIndex(ctx, catalog, plans[i].from, func(x *columnIndex) error {
			column, err := plans[i].indexInfo(ctx, x)
			info.Columns = append(info.Columns, column)
			return err
		})
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", ds.describeIndex(), withRemedy(err))
	}
	return info, nil
}

func (p *Plan) indexInfo(ctx context.Context, x *columnIndex) (ColumnIndexInfo, error) {
	info := ColumnIndexInfo{Name: p.from.name, Kind: x.Kind(), Segments: len(x.Segments()), Chunks: p.Chunks()}
	for _, segment := range x.Segments() {
		info.Bytes += segment.Bytes
	}
	s, err := p.startUpkeep(ctx, x)
	if err != nil {
		return info, err
	}
	defer s.cancel()
	err = newExecutor(s, cutting{whole: true}, (*worker).skipCurrent).each(func(stale int64) error {
		info.StaleChunks += stale
		return nil
	})
	return info, err
}

// String returns a table for people.
func (info *IndexInfo) String() string {
	if len(info.Columns) == 0 {
		return "No array has an index."
	}
	var b strings.Builder
	fmt.Fprintln(&b, strings.TrimSpace("Index "+printable(info.Location)))
	rows := [][]string{{"column", "kind", "segments", "chunks", "stale", "size"}}
	for _, c := range info.Columns {
		rows = append(rows, []string{
			c.Name, c.Kind.String(), fmt.Sprint(c.Segments), fmt.Sprint(c.Chunks), fmt.Sprint(c.StaleChunks), byteSize(float64(c.Bytes)),
		})
	}
	writeRows(&b, "  ", rows)
	return strings.TrimSuffix(b.String(), "\n")
}
