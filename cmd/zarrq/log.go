package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/zarrq/zarrq/internal/cli"
	"github.com/zarrq/zarrq/internal/display"
	"github.com/zarrq/zarrq/reader"
)

func (a *app) logCommand() *cobra.Command {
	return a.reportCommand(&cobra.Command{
		Use:   "log STORE",
		Short: "List the snapshots of an Icechunk repository",
		Long:  "List the snapshot of an Icechunk repository that --at names, and its ancestors, newest first.",
		Example: `  zarrq log forecasts.icechunk
  zarrq log forecasts.icechunk --at v2026 --format json`,
	}, func(ctx context.Context, ds *reader.Dataset) (fmt.Stringer, error) {
		repository := ds.Repository()
		if repository == nil {
			return nil, cli.Usagef("only an Icechunk repository has a log, and this store is not one")
		}
		snapshots, err := repository.Log(ctx)
		log := make(snapshotLog, len(snapshots))
		for i, s := range snapshots {
			log[i] = logEntry{s.ID, s.Message, s.Time.Format("2006-01-02T15:04:05.000000Z07:00")}
		}
		return log, err
	})
}

type logEntry struct {
	ID      string `json:"id"`
	Message string `json:"message"`
	Time    string `json:"time"`
}

type snapshotLog []logEntry

func (log snapshotLog) String() string {
	lines := make([]string, len(log))
	for i, entry := range log {
		lines[i] = entry.ID + "  " + entry.Time + "  " + display.Printable(entry.Message)
	}
	return strings.Join(lines, "\n")
}
