// Zarrq-sql runs SQL on Zarr stores, with DuckDB. With no query it is a shell.
//
// Usage:
//
//	zarrq-sql [QUERY | --file FILE] [--format FORMAT] [--output FILE]
//
// Run "zarrq-sql --help" for flags and examples.
package main

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"golang.org/x/term"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/zarrq/zarrq/internal/cli"
	"github.com/zarrq/zarrq/internal/cli/buckets"
	"github.com/zarrq/zarrq/internal/cli/collector"
	"github.com/zarrq/zarrq/reader"
	zarrsql "github.com/zarrq/zarrq/sql"
)

func main() {
	cli.Main(func(ctx context.Context) int {
		a := &app{stdin: os.Stdin, interactive: term.IsTerminal(int(os.Stdin.Fd())), tuneMemory: collector.Follow}
		return a.run(ctx, os.Args[1:], os.Stdout, os.Stderr)
	})
}

// argumentOf gives what a user types for each Go name that a message of the library may hold.
var argumentOf = map[string]string{
	"Dataset.BuildIndex":    `"zarrq index build"`,
	"Dataset.UpdateIndex":   `"zarrq index update"`,
	"Dataset.With":          "a JOIN",
	"Query.Cover":           "cover := true",
	"Query.From":            "grid :=",
	"Query.Method":          "method :=",
	"Query.On":              "its ON",
	"Query.PointColumns":    "point_columns :=",
	"Query.Points":          "points :=",
	"Query.Regions":         "regions :=",
	"Query.Where":           "filter :=",
	"WithAllow":             "allow :=",
	"WithAnonymous":         "--anonymous",
	"WithAt":                "at_ref :=",
	"WithAxisLimit":         "the Go option WithAxisLimit", // there is no argument
	"WithDims":              "dims :=",
	"WithForbiddenAsAbsent": "forbidden_is_absent := true",
	"WithGroup":             "group_path :=",
	"WithHeader":            "header :=",
	"WithIndex":             "index_path :=",
	"WithMemory":            "--memory",
	"WithRaw":               "raw := true",
	"WithRequiredChunks":    "require_chunks := true",
	"WithTrustedIndex":      "trust_index := true",
	"WithWorkers":           "--workers",
	"WithWorld":             "world := true",
	"WithoutConsolidated":   "no_consolidated := true",
	"WithoutFillMask":       "no_fill_mask := true",
	"WithoutIndex":          "no_index := true",
}

// An app is one run of the command.
type app struct {
	console     *cli.Console
	stdin       io.Reader
	interactive bool
	// tuneMemory, if set, fits the process to a memory budget.
	tuneMemory func(budget int64)

	file                  string
	result                cli.ResultFlags
	memory                cli.ByteSize
	workers               cli.Count
	anonymous, noPushdown bool
}

// run carries out a command line and returns the exit status.
func (a *app) run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	a.console = cli.NewConsole("zarrq-sql", argumentOf, stdout, stderr)
	for _, arg := range args {
		a.console.HideSecrets(urls(arg))
	}
	accepted := false
	cmd := a.command()
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		accepted = true
		return a.start(ctx, args)
	}
	cmd.SetArgs(commentsLast(args))
	cmd.SetOut(stdout)
	cmd.SetErr(stderr)
	err := cmd.ExecuteContext(ctx)
	return a.console.Status(ctx, cmd, err, accepted)
}

// commentsLast keeps a query that starts with a comment from being taken for a flag.
func commentsLast(args []string) []string {
	for i, arg := range args {
		if arg == "--" {
			break
		}
		if strings.HasPrefix(arg, "--") && strings.Contains(arg, "\n") {
			return append(append(append([]string{}, args[:i]...), args[i+1:]...), "--", arg)
		}
	}
	return append([]string{}, args...) // nil would mean os.Args
}

func (a *app) command() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "zarrq-sql [QUERY]",
		Short: "Run SQL on Zarr stores",
		Long: `Run statements in DuckDB's SQL, and write the result of the last. With no query
it is a shell, or reads the statements from standard input if that is no terminal.

A store is the table 'x.zarr', or read_zarr('x.zarr', grid := 't2m', filter := '...').
zarr_info('x.zarr') lists its arrays. EXPLAIN ANALYZE shows what each scan read.`,
		Example: `  zarrq-sql "SELECT time, avg(t2m) OVER (ORDER BY time ROWS 23 PRECEDING) FROM 'era5.zarr' WHERE lat = 40 AND lon = 75"
  zarrq-sql --file report.sql --output report.csv`,
		Version:       cli.Version() + buckets.VersionNote,
		SilenceErrors: true,
		SilenceUsage:  true,
		Args: func(_ *cobra.Command, args []string) error {
			switch {
			case len(args) > 1:
				return errors.New("expected one QUERY; put it in quotes")
			case len(args) == 1 && a.file != "":
				return errors.New("give a QUERY or --file, not both")
			}
			return nil
		},
	}
	cmd.CompletionOptions.DisableDefaultCmd = true
	a.memory, a.workers.Least = cli.DefaultMemory, 1
	f := cmd.Flags()
	f.SortFlags = false
	f.Var(cli.Single(&a.file), "file", "read the statements from this `FILE`")
	cli.ChoiceFlag(cmd, &a.result.Format, "format", "f", "write in this `FORMAT`",
		cli.FormatTable, cli.FormatCSV, cli.FormatJSONL, cli.FormatArrow, cli.FormatFeather, cli.FormatParquet)
	f.VarP(cli.Single(&a.result.Output), "output", "o", "write to this `FILE`, whose extension implies the format")
	cli.StatsFlag(cmd, &a.result.Stats)
	f.BoolVar(&a.result.CSVVerbatim, "csv-verbatim", false, "put no ' before CSV text that a spreadsheet would run as a formula")
	f.Var(&a.memory, "memory", "keep to a memory budget of this `SIZE`")
	f.Var(&a.workers, "workers", "work on `N` threads (default: one for each core)")
	f.BoolVar(&a.anonymous, "anonymous", false, "read public buckets without credentials")
	f.BoolVar(&a.noPushdown, "no-pushdown", false, "keep SQL's filters from the scans, which changes no answer")
	return cmd
}

func (a *app) start(ctx context.Context, args []string) error {
	if len(args) == 0 && a.file == "" && a.interactive {
		return a.shell(ctx)
	}
	query, err := a.script(args)
	if err != nil {
		return err
	}
	if blank, _ := examine(query); blank {
		return cli.Usagef("there is no statement to run")
	}
	out, err := a.console.CreateResult(ctx, &a.result)
	if err != nil {
		return err
	}
	defer out.Discard()
	if a.result.Format == cli.FormatPNG {
		return cli.Usagef("zarrq-sql draws no pictures")
	}
	return a.console.ReportStats(ctx, a.result.Stats, func() (stats reader.Stats, err error) {
		err = a.withSession(ctx, func(s *session) error {
			if a.result.Format == cli.FormatTable && a.result.Output == "" {
				s.options.Preview, s.options.ForMore = previewRows, "use --output FILE or --format csv"
			}
			stats, err = s.write(ctx, query, out)
			// A reader that has seen enough is no failure, and still gets --stats.
			if err == nil || a.console.IsClosedPipe(err) {
				return out.Commit()
			}
			return err
		})
		return stats, err
	})
}

// maxScript is the size in bytes of the longest file of statements.
const maxScript = 64 << 20

// script returns the statements to run.
func (a *app) script(args []string) (string, error) {
	if len(args) == 1 {
		return args[0], nil
	}
	in := a.stdin
	if a.file != "" && a.file != "-" {
		file, err := os.Open(a.file)
		if err != nil {
			return "", err
		}
		defer func() { _ = file.Close() }() // it was only read
		in = file
	}
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(in, unicode.BOMOverride(transform.Nop)), maxScript+1))
	switch {
	case err != nil:
		return "", err
	case len(text) > maxScript:
		return "", cli.Usagef("the statements are longer than 64 MiB")
	case !utf8.Valid(text) || bytes.IndexByte(text, 0) >= 0:
		return "", cli.Usagef("the statements are not UTF-8 text; save the file as UTF-8")
	}
	return strings.ReplaceAll(string(text), "\r\n", "\n"), nil
}

func (a *app) options() []zarrsql.Option {
	opts := []zarrsql.Option{
		zarrsql.WithOpener(buckets.Opener(a.anonymous)), zarrsql.WithMemory(int64(a.memory)), zarrsql.WithWorkers(int(a.workers.Value)),
	}
	if a.noPushdown {
		opts = append(opts, zarrsql.WithoutPushdown())
	}
	return opts
}
