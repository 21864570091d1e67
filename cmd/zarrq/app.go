package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/zarrq/zarrq/internal/cli"
	"github.com/zarrq/zarrq/internal/cli/buckets"
)

// An app is one run of the command.
type app struct {
	console *cli.Console
	// tuneMemory, if set, fits the process to a memory budget.
	tuneMemory func(budget int64)

	store storeFlags
	// with has the values of --with.
	with []string
	// accepted is set once the command line has passed the parser.
	accepted bool
}

func newConsole(stdout, stderr io.Writer) *cli.Console {
	return cli.NewConsole("zarrq", flagOf, stdout, stderr)
}

// run carries out a command line and returns the exit status.
func (a *app) run(ctx context.Context, args []string) int {
	a.console.HideSecrets(args)
	root := a.rootCommand()
	root.SetArgs(append([]string{}, args...)) // nil would mean os.Args
	root.SetOut(a.console.Stdout)
	root.SetErr(a.console.Stderr)
	checkBuiltins(root)
	root.PersistentPreRun = func(cmd *cobra.Command, _ []string) { a.console.NoteFlags(cmd.Flags()) }
	cmd, err := root.ExecuteContextC(ctx)
	if err != nil && !a.accepted {
		err = cli.SuggestFlag(cmd, args, err, habits)
	}
	return a.console.Status(ctx, cmd, err, a.accepted)
}

func (a *app) rootCommand() *cobra.Command {
	root := groupCommand(&cobra.Command{
		Use:   "zarrq",
		Short: "Query Zarr stores as tables",
		Long: `zarrq reads a Zarr store as a table, with a row for each cell and a column for
each dimension and array. It reads only the chunks that a filter can match.

STORE is a folder, a .zip file, or an http, https, s3, gs or azblob URL. It may
also be an Icechunk repository, or Kerchunk references as JSON or Parquet.`,
		Example: `  zarrq info era5.zarr
  zarrq query era5.zarr --select time,t2m --where "nearest(lat, 48.85) AND nearest(lon, 2.35)"
  zarrq query era5.zarr --where "during(time, '2020-07') AND t2m > 310" --output hot.parquet
  zarrq index build era5.zarr --columns t2m`,
		Version:       cli.Version() + buckets.VersionNote,
		SilenceErrors: true,
		SilenceUsage:  true,
	}, a.infoCommand(), a.queryCommand(), a.explainCommand(), a.indexCommand(), a.logCommand(), a.sqlCommand())
	a.store.register(root)
	return root
}

// checkBuiltins makes cobra's own commands refuse a word that they do not know.
// They write to what is root's output now.
func checkBuiltins(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	for _, cmd := range root.Commands() {
		switch cmd.Name() {
		case "completion":
			groupCommand(cmd)
		case "help":
			cmd.Args = func(_ *cobra.Command, args []string) error {
				if topic, rest, err := root.Find(args); err == nil && len(rest) > 0 && topic.HasSubCommands() {
					return topic.RunE(topic, rest)
				}
				return nil
			}
		}
	}
}

// groupCommand makes cmd hold subcommands. Left alone, cobra would answer a
// missing or misspelt one with help and success.
func groupCommand(cmd *cobra.Command, children ...*cobra.Command) *cobra.Command {
	cmd.AddCommand(children...)
	if len(children) == 0 { // it has them already
		children = cmd.Commands()
	}
	cmd.Args = cobra.ArbitraryArgs
	cmd.SuggestionsMinimumDistance = 2
	cmd.FParseErrWhitelist.UnknownFlags = true // they belong to the command that was meant
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		names := make([]string, len(children))
		for i, child := range children {
			names[i] = child.Name()
		}
		if len(args) == 0 {
			return cli.Usagef("expected a command: %s", strings.Join(names, ", "))
		}
		if advice, ok := commandHabits[strings.ToLower(args[0])]; ok && !cmd.HasParent() {
			return cli.Usagef("unknown command %q; %s", args[0], advice)
		}
		if near := cmd.SuggestionsFor(args[0]); len(near) > 0 {
			return cli.Usagef("unknown command %q; did you mean %s?", args[0], near[0])
		}
		return cli.Usagef("unknown command %q; expected one of %s", args[0], strings.Join(names, ", "))
	}
	return cmd
}

// storeCommand makes cmd take one STORE and call run with it.
func (a *app) storeCommand(cmd *cobra.Command, run func(ctx context.Context, location string) error) *cobra.Command {
	cmd.Flags().SortFlags = false
	cmd.Args = func(_ *cobra.Command, args []string) error {
		switch {
		case len(args) == 0 || args[0] == "":
			return errors.New("expected a STORE: a folder, a .zip file or a URL")
		case len(args) > 1 && len(a.store.headers) > 0: // it may be the rest of a secret
			return errors.New("unexpected argument; a header, filter or list with spaces needs quotes")
		case len(args) > 1:
			return fmt.Errorf("unexpected argument %q; %sa filter or list with spaces needs quotes", args[1], columnsHint(cmd))
		case isStatement(args[0]):
			return errors.New(`expected a STORE; "zarrq sql" runs a statement`)
		}
		return nil
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		a.accepted = true
		if err := a.checkOutputs(cmd, args[0]); err != nil {
			return err
		}
		return run(cmd.Context(), args[0])
	}
	return cmd
}
