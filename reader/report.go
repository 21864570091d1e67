package reader

import (
	"time"

	"github.com/zarrq/zarrq/filter"
	"github.com/zarrq/zarrq/internal/meter"
	"github.com/zarrq/zarrq/reader/internal/diag"
)

// A Warning tells of something that does not make an answer wrong, but may make it not what was meant.
// Its Code is one of the Warn constants of this package or of package filter, and its Message is for people.
type Warning = filter.Warning

// The codes of this package's warnings.
const (
	// WarnLeftOut: an array is not among the default columns, because it cannot be read, listed or lined up.
	WarnLeftOut = diag.LeftOut
	// WarnFillMask: a v2 fill_value of zero makes every zero of a column null.
	WarnFillMask = diag.FillMask
	// WarnUndecodedUnits: a column's units look like a time but cannot be decoded, so it stays a number.
	WarnUndecodedUnits = diag.UndecodedUnits
	// WarnPositions: a dimension shows positions, though the group above has its coordinate or a transform gives its places.
	WarnPositions = diag.Positions
	// WarnUnmaskedFill: the query has met a v3 fill_value that looks like a mark for missing data, and took it as a value.
	WarnUnmaskedFill = diag.UnmaskedFill
	// WarnNoChunks: an array has no stored chunk, or no folder, so every cell is the fill value.
	WarnNoChunks = diag.NoChunks
	// WarnAmbiguousMetadata: a column's metadata can be meant in several ways, and the message says which was taken.
	WarnAmbiguousMetadata = diag.AmbiguousMetadata
	// WarnIndexStale: chunks were scanned because the index no longer describes them.
	WarnIndexStale = diag.IndexStale
	// WarnIndexUnused: an index is missing, damaged, too new or of no use, and was passed over.
	WarnIndexUnused = diag.IndexUnused
	// WarnMissingTimes: a saved variable has missing times or durations, which xarray reads rightly only with an option.
	WarnMissingTimes = diag.MissingTimes
	// WarnUnmatched: another store lacks a label, a point has no cell, or a region has none.
	WarnUnmatched = diag.Unmatched
	// WarnAlignment: points, regions or another store may not line up with the grid as was meant.
	WarnAlignment = diag.Alignment
	// WarnWeights: the weights of a mean are a dimension's own values, or are negative along one.
	WarnWeights = diag.Weights
)

// Stats counts the work of a query, its planning included.
type Stats struct {
	// Rows is the number of rows returned so far.
	Rows int64 `json:"rows"`
	// ChunksRead counts chunks (inner ones, if sharded) that were asked of the
	// store, absent ones too. Coordinates and cached chunks do not count.
	ChunksRead int64 `json:"chunks_read"`
	// ChunksSkipped counts the chunks of the From array that were ruled out without being read.
	ChunksSkipped int64 `json:"chunks_skipped"`
	// BytesRead counts the bytes from the store and the index.
	BytesRead int64 `json:"bytes_read"`
	// Requests counts the calls to the store and the index.
	Requests int64 `json:"requests"`
	// Elapsed is the time from the start of the work to its end, or to now.
	Elapsed time.Duration `json:"elapsed_ns"`
}

func statsOf(m *meter.Meter, elapsed time.Duration) Stats {
	return Stats{ChunksRead: m.Chunks.Load(), BytesRead: m.Bytes.Load(), Requests: m.Requests.Load(), Elapsed: elapsed}
}
