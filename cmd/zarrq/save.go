package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/zarrq/zarrq/internal/cli"
	"github.com/zarrq/zarrq/internal/cli/buckets"
	"github.com/zarrq/zarrq/reader"
)

const formatZarr = "zarr"

// chunkLengths is the flag DIM=N,DIM=N, which may be repeated.
type chunkLengths map[string]int64

func (c *chunkLengths) Set(text string) error {
	var items nameList
	if err := items.Set(text); err != nil {
		return err
	}
	if *c == nil {
		*c = chunkLengths{}
	}
	const expected = "expected DIM=N between commas, with N positive or -1 for the whole dimension, such as time=-1,lat=16"
	if items = slices.DeleteFunc(items, func(item string) bool { return item == "" }); len(items) == 0 {
		return errors.New(expected)
	}
	for _, item := range items {
		at := strings.LastIndexByte(item, '=')
		n, err := strconv.ParseInt(strings.TrimSpace(strings.Replace(item[at+1:], "−", "-", 1)), 10, 64)
		if at < 1 || err != nil || n < 1 && n != -1 {
			return errors.New(expected)
		}
		name := (&nameList{strings.TrimSpace(item[:at])}).unquoted()[0]
		if _, twice := (*c)[name]; twice {
			return fmt.Errorf("%q is named twice", name)
		}
		(*c)[name] = n
	}
	return nil
}

func (c *chunkLengths) String() string {
	var items []string
	for _, name := range slices.Sorted(maps.Keys(*c)) {
		items = append(items, fmt.Sprintf("%s=%d", name, (*c)[name]))
	}
	return strings.Join(items, ",")
}

func (*chunkLengths) Type() string { return "chunks" }

// savesZarr reports whether the result is to be a Zarr store.
func (q *queryFlags) savesZarr() bool {
	name := q.result.Output
	if strings.Contains(name, "://") {
		name, _, _ = strings.Cut(name, "?")
	}
	return q.result.Format == formatZarr || q.result.Format == "" && strings.EqualFold(path.Ext(path.Clean(filepath.ToSlash(name))), ".zarr")
}

// saveZarr runs a query whose result is a Zarr store.
func (a *app) saveZarr(ctx context.Context, location string, query reader.Query, flags *queryFlags) error {
	target, stats := flags.result.Output, flags.result.Stats
	switch {
	case target == "-":
		return cli.Usagef("a Zarr store is a folder or a prefix in a bucket, so it cannot go to standard output")
	case target == "":
		return cli.Usagef("a Zarr store is a folder or a prefix in a bucket; name it with --output")
	case stats != "" && stats != "-" && isWithin(stats, target):
		return cli.Usagef("--stats cannot lie in the store that --output names")
	}
	return a.withStats(ctx, location, stats, func(ds *reader.Dataset) (reader.Stats, error) {
		var g gauge
		a.console.StartProgress("saving", g.get)
		// The target gets an opener of its own, since --anonymous is about the store that is read.
		saved, err := ds.Save(ctx, query, target, reader.SaveOptions{Chunks: flags.chunks, Overwrite: flags.overwrite, Opener: buckets.Opener(false), Progress: g.set})
		if a.console.StopProgress(); err != nil {
			return reader.Stats{}, err
		}
		a.console.Warn(saved.Warnings)
		return saved.Stats, nil
	})
}

// isWithin reports whether a path is spelled as a folder or as something in it.
func isWithin(name, folder string) bool {
	name, nameErr := filepath.Abs(name)
	folder, folderErr := filepath.Abs(folder)
	rest, err := filepath.Rel(folder, name)
	return errors.Join(nameErr, folderErr, err) == nil && filepath.IsLocal(rest)
}
