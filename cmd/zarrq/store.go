package main

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/net/http/httpguts"

	"github.com/zarrq/zarrq/internal/cli"
	"github.com/zarrq/zarrq/internal/cli/buckets"
	"github.com/zarrq/zarrq/reader"
	"github.com/zarrq/zarrq/zarr"
	"github.com/zarrq/zarrq/zarr/kerchunk/parquetrefs"
)

// storeFlags are the flags of every command: they say how to open a store.
type storeFlags struct {
	group, index string
	dims         nameList
	headers      []string
	at           string
	allow        []string
	workers      cli.Count
	memory       cli.ByteSize

	raw, noFillMask, world, noIndex, trustIndex                 bool
	requireChunks, forbiddenIsAbsent, noConsolidated, anonymous bool
}

func (s *storeFlags) register(root *cobra.Command) {
	s.memory, s.workers.Least = cli.DefaultMemory, 1
	f := root.PersistentFlags()
	f.StringVar(&s.group, "group", "", "open the group at this `PATH` within the store")
	f.StringVar(&s.at, "at", "", "read an Icechunk repository at this `REF`: a branch, a tag or a snapshot (default: main)")
	f.StringArrayVar(&s.allow, "allow", nil, "let references lead to this folder or URL `PREFIX` (repeatable)")
	f.Var(&s.dims, "dims", "`LIST` of dimension names for arrays that have none")
	f.BoolVar(&s.raw, "raw", false, "give stored values: no masking, unpacking or time decoding")
	f.BoolVar(&s.noFillMask, "no-fill-mask", false, "do not take a Zarr v2 fill_value as missing")
	f.BoolVar(&s.world, "world", false, "give dimensions the values of a GeoTransform, GeoZarr or OME-Zarr transform")
	f.StringVar(&s.index, "index", "", "folder or `URL` of the index (default: STORE.idx)")
	f.BoolVar(&s.noIndex, "no-index", false, "use no index")
	f.BoolVar(&s.trustIndex, "trust-index", false, "do not check whether indexed chunks have changed")
	f.Var(&s.workers, "workers", "decode `N` chunks at once (default: one for each core)")
	f.Var(&s.memory, "memory", "keep to a memory budget of this `SIZE`")
	f.BoolVar(&s.requireChunks, "require-chunks", false, "fail on an absent chunk")
	f.BoolVar(&s.forbiddenIsAbsent, "forbidden-is-absent", false, "take status 403 to mean that a chunk is absent")
	f.BoolVar(&s.noConsolidated, "no-consolidated", false, "ignore consolidated metadata")
	f.BoolVar(&s.anonymous, "anonymous", false, "read a public bucket without credentials")
	f.StringArrayVar(&s.headers, "header", nil, "send this HTTP header, as `'NAME: VALUE'` (repeatable)")
	cli.CompleteFlags(root, cobra.NoFileCompletions, "group", "at", "dims", "workers", "memory", "header")
}

func (s *storeFlags) options() ([]reader.Option, error) {
	opts := []reader.Option{
		reader.WithOpener(buckets.Opener(s.anonymous)),
		reader.WithParquetReferences(parquetrefs.Decode),
		reader.WithAt(s.at),
		reader.WithAllow(s.allow...),
		reader.WithMemory(int64(s.memory)),
		reader.WithCache(0), // a cache helps only a second query
	}
	for _, flag := range []struct {
		given  bool
		option reader.Option
	}{
		{s.group != "", reader.WithGroup(s.group)},
		{len(s.dims) > 0, reader.WithDims(s.dims.unquoted()...)},
		{s.raw, reader.WithRaw()},
		{s.noFillMask, reader.WithoutFillMask()},
		{s.world, reader.WithWorld()},
		{s.index != "", reader.WithIndex(s.index)},
		{s.trustIndex, reader.WithTrustedIndex()},
		{s.noIndex, reader.WithoutIndex()},
		{s.workers.Given, reader.WithWorkers(int(s.workers.Value))},
		{s.requireChunks, reader.WithZarrOptions(zarr.WithRequiredChunks())},
		{s.forbiddenIsAbsent, reader.WithZarrOptions(zarr.WithForbiddenAsAbsent())},
		{s.noConsolidated, reader.WithZarrOptions(zarr.WithoutConsolidated())},
	} {
		if flag.given {
			opts = append(opts, flag.option)
		}
	}
	for _, header := range s.headers {
		name, value, ok := strings.Cut(header, ":")
		if value = strings.TrimSpace(value); !ok || !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			// The header is likely a secret, so it is not quoted.
			return nil, cli.Usagef("--header takes 'NAME: VALUE' on one line")
		}
		opts = append(opts, reader.WithStoreOptions(zarr.WithHeader(name, value)))
	}
	return opts, nil
}

// hasUnquotedHeader reports whether the shell may have cut a header short, as one with no space had no need of quotes.
func (s *storeFlags) hasUnquotedHeader() bool {
	return slices.ContainsFunc(s.headers, func(header string) bool { return !strings.Contains(header, " ") })
}

// withDataset opens a store for use, and shows the warnings that it gives.
func (a *app) withDataset(ctx context.Context, location string, use func(*reader.Dataset) error, extra ...reader.Option) error {
	opts, err := a.store.options()
	if err != nil {
		return err
	}
	if a.tuneMemory != nil {
		a.tuneMemory(int64(a.store.memory))
	}
	ds, err := reader.Open(ctx, location, append(opts, extra...)...)
	if err != nil {
		return err
	}
	defer func() { _ = ds.Close() }() // the store was only read
	a.console.Warn(ds.Warnings())
	err = a.withOthers(ctx, ds, location, opts, use)
	a.console.StopProgress()
	a.console.Warn(ds.Warnings())
	return err
}
