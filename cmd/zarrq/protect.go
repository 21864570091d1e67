package main

import (
	"net/url"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/zarrq/zarrq/internal/cli"
)

// checkOutputs refuses to write over a store that the command reads, or over one of its files.
func (a *app) checkOutputs(cmd *cobra.Command, main string) error {
	stores := []string{main}
	others, _ := parseWith(a.with, main) // opening them reports a fault
	for _, o := range others {
		stores = append(stores, o.location)
	}
	for _, name := range []string{"output", "stats"} {
		if flag := cmd.Flags().Lookup(name); flag != nil && slices.ContainsFunc(stores, func(store string) bool { return isFileOf(store, flag.Value.String()) }) {
			return cli.Usagef("--%s names the store that is read, or one of its files", name)
		}
	}
	return nil
}

// isFileOf reports whether a file exists, and either is the store or lies in it with a name that is not that of a result.
func isFileOf(store, file string) bool {
	if u, err := url.Parse(store); err == nil && u.Scheme == "file" {
		store = u.Path
	}
	source, sourceErr := os.Stat(store)
	target, targetErr := os.Stat(file)
	if sourceErr != nil || targetErr != nil || !target.Mode().IsRegular() {
		return false
	}
	if os.SameFile(source, target) { // a set of references and a result may both end in .json
		return true
	}
	if real, err := filepath.EvalSymlinks(file); err == nil {
		file = real
	}
	if base := filepath.Base(file); cli.HasResultExtension(base) && base != "zarr.json" && base != "ref.json" {
		return false
	}
	folder, err := filepath.EvalSymlinks(store)
	return err == nil && isWithin(file, folder)
}
