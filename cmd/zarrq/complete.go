package main

import (
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/zarrq/zarrq/internal/display"
	"github.com/zarrq/zarrq/reader"
)

// completeColumns completes the last name in a list from a local store. A key
// press sends no request.
func (a *app) completeColumns(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	const directive = cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
	if len(args) == 0 {
		return nil, directive
	}
	if _, err := os.Stat(args[0]); err != nil {
		return nil, directive
	}
	var found []string
	earlier := typed[:strings.LastIndexByte(typed, ',')+1]
	// A name with a control character is left out, as its escaped form would name nothing.
	offer := func(name string) {
		if name = earlier + name; strings.HasPrefix(name, typed) && display.Printable(name) == name {
			found = append(found, name)
		}
	}
	a.store.noIndex = true
	// A store that cannot be read has nothing to offer.
	_ = a.withDataset(cmd.Context(), args[0], func(ds *reader.Dataset) error {
		info, err := ds.Info(cmd.Context())
		if err != nil {
			return err
		}
		dimension := map[string]bool{}
		for _, d := range info.Dimensions {
			dimension[d.Name] = true
			offer(d.Name)
		}
		for _, array := range info.Arrays {
			if !dimension[array.Name] {
				offer(array.Name)
			}
		}
		return nil
	})
	return found, directive
}
