package main

import (
	"os"
	"strings"

	"github.com/spf13/cobra"
)

// flagOf gives the flag or subcommand for each Go name that a message of the library may hold.
var flagOf = map[string]string{
	"BuildOptions.Columns":  "--columns",
	"BuildOptions.Kind":     "--kind",
	"BuildOptions.PageSize": "--page-size",
	"Dataset.BuildIndex":    `"zarrq index build"`,
	"Dataset.Save":          "--output NAME.zarr",
	"Dataset.Scan":          "a format of rows, such as csv",
	"Dataset.UpdateIndex":   `"zarrq index update"`,
	"Dataset.With":          "--with",
	"Query.Cover":           "--cover",
	"Query.From":            "--from",
	"Query.Having":          "--having",
	"Query.Limit":           "--limit",
	"Query.Method":          "--method",
	"Query.On":              "--on",
	"Query.OrderBy":         "--order-by",
	"Query.Partition":       "--partition",
	"Query.PointColumns":    "--point-columns",
	"Query.Points":          "--points",
	"Query.Regions":         "--regions",
	"Query.Select":          "--select",
	"Query.Where":           "--where",
	"SaveOptions.Chunks":    "--chunks",
	"SaveOptions.Overwrite": "--overwrite",
	"UpdateOptions.Merge":   "--merge",
	"WithAllow":             "--allow",
	"WithAnonymous":         "--anonymous",
	"WithAt":                "--at",
	"WithAxisLimit":         "the Go option WithAxisLimit", // there is no flag
	"WithDims":              "--dims",
	"WithForbiddenAsAbsent": "--forbidden-is-absent",
	"WithGroup":             "--group",
	"WithHeader":            "--header",
	"WithIndex":             "--index",
	"WithMemory":            "--memory",
	"WithRaw":               "--raw",
	"WithRequiredChunks":    "--require-chunks",
	"WithTrustedIndex":      "--trust-index",
	"WithWorkers":           "--workers",
	"WithWorld":             "--world",
	"WithoutConsolidated":   "--no-consolidated",
	"WithoutFillMask":       "--no-fill-mask",
	"WithoutIndex":          "--no-index",
}

// habits has what to do in place of the flags that other tools suggest. A
// command gives the advice only if it has the first flag that the advice names.
var habits = map[string]string{
	"group-by":  `--select groups by the items beside an aggregate, as in --select "month(time), mean(t2m)"`,
	"agg":       `--select takes aggregates, as in --select "month(time), mean(t2m)"`,
	"aggregate": `--select takes aggregates, as in --select "month(time), mean(t2m)"`,
	"resample":  `--select does that, as in --select "date_trunc('day', time), max(t2m)"`,
	"distinct":  `--select gives each key once beside an aggregate, as in --select "label, count(*)"`,
	"columns":   "--select takes the columns",
	"var":       "--select takes the variables",
	"variables": "--select takes the variables",
	"filter":    "--where takes the filter",
	"sel":       `--where does that, as in --where "nearest(lat, 48.85)"`,
	"isel":      `--where does that, as in --where "index(time) = 0"`,
	"bbox":      `--where does that, as in --where "lat BETWEEN 35 AND 60 AND lon_between(lon, -10, 30)"`,
	"sort":      "--order-by sorts",
	"sort-by":   "--order-by sorts",
	"head":      "--limit stops after so many rows",
	"top":       `--order-by does that with --limit, as in --order-by "t2m desc" --limit 10`,
	"plot":      "--output draws a picture if its name ends in .png",
	"join":      "--with reads another store beside this one",
	"threads":   "--workers sets how many chunks are decoded at once",
	"csv":       "--format csv does that",
	"json":      "--format chooses among CSV, JSON and others",
	"force":     "--overwrite lets a Zarr result replace a store",
	"all":       "--format csv gives every row",
	"recursive": "--tree lists every group",
}

// commandHabits is habits for the names of commands.
var commandHabits = map[string]string{
	"plot":     `"zarrq query STORE --output NAME.png" draws a picture`,
	"select":   `"zarrq query" selects rows, and "zarrq sql" runs a statement`,
	"head":     `"zarrq query" shows the first rows`,
	"ls":       `"zarrq info" lists the arrays`,
	"describe": `"zarrq info" lists the arrays`,
	"tree":     `"zarrq info STORE --tree" lists every group`,
}

// columnsHint starts a sentence that names the flag for columns, if cmd has one.
func columnsHint(cmd *cobra.Command) string {
	for _, name := range [...]string{"select", "columns"} {
		if cmd.Flag(name) != nil && !cmd.Flags().Changed(name) {
			return "columns go after --" + name + ", and "
		}
	}
	return ""
}

// isStatement reports whether what stands for a store is SQL.
func isStatement(store string) bool {
	if !strings.HasPrefix(strings.ToLower(strings.TrimSpace(store)), "select ") {
		return false
	}
	_, err := os.Stat(store)
	return err != nil
}
