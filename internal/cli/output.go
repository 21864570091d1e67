package cli

import (
	"context"
	"path/filepath"
	"strings"

	"github.com/zarrq/zarrq/internal/cli/outfile"
)

// An Output is standard output or a file that appears on Commit.
type Output struct {
	to   resultWriter
	file *outfile.File // nil for standard output
}

func isStdout(path string) bool { return path == "" || path == "-" }

// CreateOutput opens path, or standard output if that is empty or "-".
func (c *Console) CreateOutput(ctx context.Context, path string) (*Output, error) {
	if isStdout(path) {
		return &Output{to: resultWriter{c, c.Stdout, c.OutTerminal}}, nil
	}
	if isStoreFile(path) {
		return nil, Usagef("%q is a part of a store, and is not replaced; name another file", path)
	}
	file, err := outfile.Create(ctx, path)
	if err != nil {
		return nil, err
	}
	return &Output{to: resultWriter{c, file, file.IsTerminal()}, file: file}, nil
}

// Write implements io.Writer.
func (o *Output) Write(p []byte) (int, error) { return o.to.Write(p) }

// Commit makes the file appear.
func (o *Output) Commit() error {
	if o.file == nil {
		return nil
	}
	return o.file.Commit()
}

// Discard removes a file that has not been committed.
func (o *Output) Discard() {
	if o.file != nil {
		o.file.Discard()
	}
}

// ResultFlags say where a result goes, and in what form.
type ResultFlags struct {
	Format, Output, Stats string
	CSVVerbatim           bool
	// OwnExtensions has those that only this command writes, for messages.
	OwnExtensions []string
}

// CreateResult checks the flags, sets a Format that they only imply, and opens the output.
func (c *Console) CreateResult(ctx context.Context, flags *ResultFlags) (out *Output, err error) {
	if flags.Format == "" {
		if flags.Format, err = impliedFormat(flags.Output, flags.OwnExtensions); err != nil {
			return nil, err
		}
	}
	if !isStdout(flags.Output) && flags.Stats != "" && samePath(flags.Output, flags.Stats) {
		return nil, Usagef("--output and --stats name the same file")
	}
	if out, err = c.CreateOutput(ctx, flags.Output); err != nil {
		return nil, err
	}
	if out.to.terminal && isBinary(flags.Format) {
		out.Discard()
		if flags.Output != "" {
			return nil, Usagef("%s is not for a terminal, which %q is; name a file", flags.Format, flags.Output)
		}
		return nil, Usagef("%s is not for a terminal; give --output FILE, or redirect it", flags.Format)
	}
	return out, nil
}

// samePath reports whether two names stand for one file, outside /dev.
func samePath(a, b string) bool {
	a, aErr := filepath.Abs(a)
	b, bErr := filepath.Abs(b)
	return aErr == nil && bErr == nil && a == b && filepath.Dir(a) != "/dev"
}

// The values of --format.
const (
	FormatTable   = "table"
	FormatCSV     = "csv"
	FormatJSONL   = "jsonl"
	FormatArrow   = "arrow"
	FormatFeather = "feather"
	FormatParquet = "parquet"
	FormatPNG     = "png"
)

// impliedFormat returns the format that a file's extension stands for.
func impliedFormat(path string, more []string) (string, error) {
	switch ext := strings.ToLower(filepath.Ext(path)); ext {
	case "", ".txt":
		return FormatTable, nil
	case ".csv":
		return FormatCSV, nil
	case ".jsonl", ".ndjson", ".json":
		return FormatJSONL, nil
	case ".arrow", ".arrows", ".ipc":
		return FormatArrow, nil
	case ".feather":
		return FormatFeather, nil
	case ".parquet", ".pq":
		return FormatParquet, nil
	case ".png":
		return FormatPNG, nil
	default:
		known := append([]string{".csv", ".jsonl", ".arrow", ".feather", ".parquet"}, more...)
		return "", Usagef("the extension %s stands for no format; use %s or .txt, or give --format", ext, strings.Join(known, ", "))
	}
}

func isBinary(format string) bool {
	return format == FormatArrow || format == FormatFeather || format == FormatParquet || format == FormatPNG
}
