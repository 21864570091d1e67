package main

import (
	"context"
	"os"
	"slices"
	"strings"

	"github.com/zarrq/zarrq/internal/cli"
	"github.com/zarrq/zarrq/reader"
	"github.com/zarrq/zarrq/zarr"
)

// An otherStore is the value of one --with.
type otherStore struct{ name, location, group string }

// parseWith reads each NAME=STORE or NAME=STORE#GROUP. A STORE that is left out is main.
func parseWith(values []string, main string) (others []otherStore, err error) {
	for _, value := range values {
		name, store, _ := strings.Cut(value, "=")
		o := otherStore{name: strings.TrimSpace(name), location: strings.TrimSpace(store)}
		// The value may be a URL with a secret, so it is not quoted.
		if o.name == "" || o.location == "" || strings.ContainsAny(o.name, "./\\?") {
			return nil, cli.Usagef("--with takes NAME=STORE or NAME=STORE#GROUP, with no dot in NAME")
		}
		if slices.ContainsFunc(others, func(earlier otherStore) bool { return earlier.name == o.name }) {
			return nil, cli.Usagef("--with gives the name %q twice", o.name)
		}
		if at := strings.LastIndex(o.location, "#"); at >= 0 {
			if _, err := os.Stat(o.location); err != nil { // a folder's name may hold a #
				o.location, o.group = o.location[:at], o.location[at+1:]
			}
		}
		if o.location == "" {
			o.location = main
		}
		others = append(others, o)
	}
	return others, nil
}

// withOthers opens the stores of --with for use, which is given ds together with them. opts are those of ds.
func (a *app) withOthers(ctx context.Context, ds *reader.Dataset, main string, opts []reader.Option, use func(*reader.Dataset) error) error {
	others, err := parseWith(a.with, main)
	if err != nil {
		return err
	}
	origin := main
	for _, o := range others {
		// Headers go only to the first web server that the command names.
		if scheme, _, _ := strings.Cut(strings.ToLower(origin), "://"); scheme != "http" && scheme != "https" {
			origin = o.location
		}
		own := []reader.Option{reader.WithGroup(o.group), reader.WithStoreOptions(zarr.WithOrigin(origin))}
		if o.location != main {
			own = append(own, reader.WithIndex(""), reader.WithAt(""))
		}
		other, err := reader.Open(ctx, o.location, slices.Concat(opts, own)...)
		if err != nil {
			return err
		}
		defer func() { _ = other.Close() }() // the store was only read
		a.console.Warn(other.Warnings())
		ds = ds.With(o.name, other)
	}
	return use(ds)
}
