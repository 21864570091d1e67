package main

import (
	"context"
	"encoding/json"
	"time"

	"github.com/spf13/cobra"

	"github.com/zarrq/zarrq/reader"
)

// statsReport is what --stats writes.
type statsReport struct {
	Rows          int64   `json:"rows"`
	ChunksRead    int64   `json:"chunks_read"`
	ChunksSkipped int64   `json:"chunks_skipped"`
	BytesRead     int64   `json:"bytes_read"`
	Requests      int64   `json:"requests"`
	ElapsedMS     float64 `json:"elapsed_ms"`
}

func statsFlag(cmd *cobra.Command, path *string) {
	cmd.Flags().Var(single{path}, "stats", "write counts of rows, chunks, bytes and requests to this JSON `FILE`")
}

// withStats is withDataset that also reports on the work to path, unless that
// is empty. It takes rows and skipped chunks from work, and the other counts
// from the dataset, which include opening it.
func (a *app) withStats(ctx context.Context, location, path string, work func(*reader.Dataset) (reader.Stats, error), extra ...reader.Option) error {
	var out *output
	if path != "" {
		// A wrong path should fail before the work, not after it.
		var err error
		if out, err = a.createOutput(ctx, path); err != nil {
			return err
		}
		defer out.discard()
	}

	var report statsReport
	start := time.Now()
	err := a.withDataset(ctx, location, func(ds *reader.Dataset) error {
		result, err := work(ds)
		all := ds.Stats()
		report = statsReport{
			Rows: result.Rows, ChunksRead: all.ChunksRead, ChunksSkipped: result.ChunksSkipped,
			BytesRead: all.BytesRead, Requests: all.Requests,
			ElapsedMS: float64(time.Since(start).Microseconds()) / 1000,
		}
		return err
	}, extra...)
	if err != nil || out == nil {
		return err
	}
	if err := json.NewEncoder(out).Encode(report); err != nil {
		return err
	}
	return out.commit()
}
