// Zarrq reads a Zarr store as a table, and reads only the chunks that a filter
// can match.
//
// Usage:
//
//	zarrq info STORE [NAME]
//	zarrq query STORE [--select LIST] [--where FILTER] [--output FILE]
//	zarrq explain STORE [--select LIST] [--where FILTER]
//	zarrq index build|update|info STORE
//
// Run "zarrq help COMMAND" for flags and examples.
package main

import (
	"context"
	"os"

	"github.com/zarrq/zarrq/internal/cli"
	"github.com/zarrq/zarrq/internal/cli/collector"
)

func main() {
	cli.Main(func(ctx context.Context) int {
		a := &app{console: newConsole(os.Stdout, os.Stderr), tuneMemory: collector.Follow}
		return a.run(ctx, os.Args[1:])
	})
}
