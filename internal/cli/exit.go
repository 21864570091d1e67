package cli

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/zarrq/zarrq/filter"
	"github.com/zarrq/zarrq/reader"
)

// The exit statuses.
const (
	ExitOK      = 0
	ExitFailure = 1 // the store or I/O failed
	ExitUsage   = 2 // the call or the query is wrong
)

// A usageError is a wrong call that the flag parser cannot see.
type usageError struct{ error }

// Usagef returns the error for a wrong call that the flag parser cannot see.
func Usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// Status shows the error of cmd, if any, and returns the exit status. accepted
// tells whether the command line had passed the parser.
func (c *Console) Status(ctx context.Context, cmd *cobra.Command, err error, accepted bool) int {
	switch {
	case err == nil || c.IsClosedPipe(err):
		return ExitOK
	case ctx.Err() != nil: // whoever interrupted it needs no message
		return ExitFailure
	}

	c.Fail(err)
	if _, usage := errors.AsType[usageError](err); usage || !accepted {
		c.Say(fmt.Sprintf("Run '%s --help' for usage.", cmd.CommandPath()))
		return ExitUsage
	}
	if _, syntax := errors.AsType[*filter.Error](err); syntax || errors.Is(err, reader.ErrQuery) {
		return ExitUsage
	}
	return ExitFailure
}

// Version is what the Go tool recorded: a release, or a commit's pseudo-version.
func Version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
