package cli

import (
	"context"
	"encoding/json"
	"time"

	"github.com/spf13/cobra"

	"github.com/zarrq/zarrq/reader"
)

// StatsReport is what --stats writes.
type StatsReport struct {
	Rows          int64   `json:"rows"`
	ChunksRead    int64   `json:"chunks_read"`
	ChunksSkipped int64   `json:"chunks_skipped"`
	BytesRead     int64   `json:"bytes_read"`
	Requests      int64   `json:"requests"`
	ElapsedMS     float64 `json:"elapsed_ms"`
}

// StatsFlag adds --stats.
func StatsFlag(cmd *cobra.Command, path *string) {
	cmd.Flags().Var(single{path}, "stats", "write counts of rows, chunks, bytes and requests to this JSON `FILE`")
}

// ReportStats runs work, and writes its counts and its time to path, unless that is empty.
func (c *Console) ReportStats(ctx context.Context, path string, work func() (reader.Stats, error)) error {
	if path == "" {
		_, err := work()
		return err
	}
	// A wrong path should fail before the work, not after it.
	out, err := c.CreateOutput(ctx, path)
	if err != nil {
		return err
	}
	defer out.Discard()

	start := time.Now()
	stats, err := work()
	if err != nil {
		return err
	}
	report := StatsReport{
		Rows: stats.Rows, ChunksRead: stats.ChunksRead, ChunksSkipped: stats.ChunksSkipped,
		BytesRead: stats.BytesRead, Requests: stats.Requests,
		ElapsedMS: float64(time.Since(start).Microseconds()) / 1000,
	}
	if err := json.NewEncoder(out).Encode(report); err != nil {
		return err
	}
	return out.Commit()
}
