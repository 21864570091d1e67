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
		flag := cmd.Flags().Lookup(name)
		if flag != nil && slices.ContainsFunc(stores, func(store string) bool {
			if u, err := url.Parse(store); err == nil && u.Scheme == "file" {
				store = u.Path
			}
			return isSameFile(store, flag.Value.String())
		}) {
			return cli.Usagef("--%s names the store that is read", name)
		}
	}
	return nil
}

// isSameFile reports whether two paths lead to one regular file.
func isSameFile(input, output string) bool {
	in, inErr := os.Stat(input)
	out, outErr := os.Stat(output)
	return inErr == nil && outErr == nil && in.Mode().IsRegular() && os.SameFile(in, out)
}
