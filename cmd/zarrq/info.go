package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/zarrq/zarrq/internal/cli"
	"github.com/zarrq/zarrq/reader"
)

func (a *app) infoCommand() *cobra.Command {
	var name string
	var tree bool
	cmd := a.reportCommand(&cobra.Command{
		Use:   "info STORE [NAME]",
		Short: "Describe a store's dimensions, arrays and attributes",
		Long: `Describe a store's dimensions, arrays and attributes. It reads the axes and no data chunk.

With a NAME it describes that array, with all of its attributes. NAME may be a
path such as ocean/deep/temp. One that ends in / is a group.`,
		Example: `  zarrq info era5.zarr
  zarrq info era5.zarr t2m
  zarrq info model.zarr.zip --tree
  zarrq info model.zarr.zip --group ocean/deep --format json`,
	}, func(ctx context.Context, ds *reader.Dataset) (fmt.Stringer, error) {
		switch {
		case tree:
			return ds.Tree(ctx)
		case name == "":
			return ds.Info(ctx)
		}
		return ds.ArrayInfo(ctx, name)
	})
	cmd.Flags().BoolVar(&tree, "tree", false, "list every group below, with its arrays")
	oneStore, run := cmd.Args, cmd.RunE
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		// After a header, a second argument may be the rest of a secret.
		if len(args) > 1 && !a.store.hasUnquotedHeader() {
			if tree {
				return errors.New("--tree takes no NAME; it starts at the group that --group names")
			}
			args = slices.Delete(slices.Clone(args), 1, 2)
		}
		return oneStore(cmd, args)
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) > 1 {
			var group string
			if group, name = path.Split(args[1]); group != "" {
				a.store.group = path.Join(a.store.group, group)
			}
		}
		return run(cmd, args)
	}
	cmd.ValidArgsFunction = func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		if len(args) != 1 {
			return nil, cobra.ShellCompDirectiveDefault
		}
		return a.completeColumns(cmd, args, typed)
	}
	return cmd
}

// reportCommand makes cmd print what describe returns, as text or as JSON.
func (a *app) reportCommand(cmd *cobra.Command, describe func(context.Context, *reader.Dataset) (fmt.Stringer, error)) *cobra.Command {
	as := "text"
	cli.ChoiceFlag(cmd, &as, "format", "f", "write in this `FORMAT`", "text", "json")
	return a.storeCommand(cmd, func(ctx context.Context, location string) error {
		return a.withDataset(ctx, location, func(ds *reader.Dataset) error {
			report, err := describe(ctx, ds)
			if err != nil {
				return err
			}
			if as == "text" {
				return a.console.Print(report.String())
			}
			var text strings.Builder
			encoder := json.NewEncoder(&text)
			encoder.SetEscapeHTML(false)
			encoder.SetIndent("", "  ")
			if err := encoder.Encode(report); err != nil {
				return err
			}
			return a.console.Print(text.String())
		})
	})
}
