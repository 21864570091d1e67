package main

import (
	"context"
	"path/filepath"
	"strings"

	"github.com/zarrq/zarrq/cmd/zarrq/internal/outfile"
)

// An output is standard output or a file that appears on commit.
type output struct {
	resultWriter
	file *outfile.File // nil for standard output
}

func isStdout(path string) bool { return path == "" || path == "-" }

func (a *app) createOutput(ctx context.Context, path string) (*output, error) {
	if isStdout(path) {
		return &output{resultWriter: resultWriter{a.console, a.stdout, a.outTerminal}}, nil
	}
	file, err := outfile.Create(ctx, path)
	if err != nil {
		return nil, err
	}
	return &output{resultWriter: resultWriter{a.console, file, file.IsTerminal()}, file: file}, nil
}

func (o *output) commit() error {
	if o.file == nil {
		return nil
	}
	return o.file.Commit()
}

func (o *output) discard() {
	if o.file != nil {
		o.file.Discard()
	}
}

// The values of --format.
const (
	formatTable   = "table"
	formatCSV     = "csv"
	formatJSONL   = "jsonl"
	formatArrow   = "arrow"
	formatFeather = "feather"
	formatParquet = "parquet"
	formatPNG     = "png"
)

// impliedFormat returns the format that a file's extension stands for.
func impliedFormat(path string) (string, error) {
	switch ext := strings.ToLower(filepath.Ext(path)); ext {
	case "", ".txt":
		return formatTable, nil
	case ".csv":
		return formatCSV, nil
	case ".jsonl", ".ndjson", ".json":
		return formatJSONL, nil
	case ".arrow", ".arrows", ".ipc":
		return formatArrow, nil
	case ".feather":
		return formatFeather, nil
	case ".parquet", ".pq":
		return formatParquet, nil
	case ".png":
		return formatPNG, nil
	default:
		return "", usagef("the extension %s stands for no format; use .csv, .jsonl, .arrow, .feather, .parquet, .png or .txt, or give --format", ext)
	}
}

func isBinary(format string) bool {
	return format == formatArrow || format == formatFeather || format == formatParquet || format == formatPNG
}
