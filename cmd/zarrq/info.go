package main

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/zarrq/zarrq/internal/cli"
	"github.com/zarrq/zarrq/reader"
)

func (a *app) infoCommand() *cobra.Command {
	return a.reportCommand(&cobra.Command{
		Use:   "info STORE",
		Short: "Describe a store's dimensions, arrays and attributes",
		Long:  "Describe a store's dimensions, arrays and attributes. It reads the axes and no data chunk.",
		Example: `  zarrq info era5.zarr
  zarrq info model.zarr.zip --group ocean/deep --format json`,
	}, func(ctx context.Context, ds *reader.Dataset) (fmt.Stringer, error) { return ds.Info(ctx) })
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
