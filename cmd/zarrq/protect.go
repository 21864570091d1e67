package main

import (
	"net/url"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/zarrq/zarrq/internal/cli"
)

// checkOutputs refuses to write over a store that is a file, as a set of references and a result may both end in .json.
func (a *app) checkOutputs(cmd *cobra.Command, main string) error {
	stores := []string{main}
	others, _ := parseWith(a.with, main) // opening them reports a fault
	for _, o := range others {
		stores = append(stores, o.location)
	}
	for _, name := range []string{"output", "stats"} {
		if flag := cmd.Flags().Lookup(name); flag != nil && slices.ContainsFunc(stores, func(store string) bool { return isSameFile(store, flag.Value.String()) }) {
			return cli.Usagef("--%s names the store that is read", name)
		}
	}
	return nil
}

func isSameFile(store, file string) bool {
	if u, err := url.Parse(store); err == nil && u.Scheme == "file" {
		store = u.Path
	}
	source, sourceErr := os.Stat(store)
	target, targetErr := os.Stat(file)
	return sourceErr == nil && targetErr == nil && source.Mode().IsRegular() && os.SameFile(source, target)
}
