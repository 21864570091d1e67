package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/zarrq/zarrq/internal/cli"
	"github.com/zarrq/zarrq/places"
	"github.com/zarrq/zarrq/places/placefile"
	"github.com/zarrq/zarrq/reader"
)

// placeFlags are the flags that give a query points or regions.
type placeFlags struct {
	points, regions, method string
	columns                 pointColumns
	cover                   bool
}

func (p *placeFlags) add(cmd *cobra.Command) {
	f := cmd.Flags()
	f.Var(cli.Single(&p.points), "points", "read at the places in this CSV, Parquet, Arrow or GeoJSON `FILE`, whose columns are point.NAME")
	f.Var(&p.columns, "point-columns", "say which columns of --points locate them, as a `LIST` such as lat=Y,lon=X")
	cli.ChoiceFlag(cmd, &p.method, "method", "", "give points their values by this `METHOD`", string(reader.Nearest), string(reader.Exact), string(reader.Linear))
	f.Var(cli.Single(&p.regions), "regions", "take the cells in each polygon of this GeoJSON `FILE`, whose properties are region.NAME")
	f.BoolVar(&p.cover, "cover", false, "take every cell that a region overlaps, with its share as the column cover")
	cli.CompleteFlags(cmd, cobra.NoFileCompletions, "point-columns")
}

// read adds the places to a query. outputs are the files that the command will write.
func (p *placeFlags) read(ctx context.Context, q *reader.Query, outputs ...string) (err error) {
	q.PointColumns, q.Method, q.Cover = p.columns, reader.Method(p.method), p.cover
	if p.points != "" {
		q.Points, err = readPlaces("--points", p.points, outputs, func(name string) (places.Points, error) { return placefile.Points(ctx, name) })
	}
	if p.regions != "" && err == nil {
		q.Regions, err = readPlaces("--regions", p.regions, outputs, placefile.Regions)
	}
	return err
}

// readPlaces reads the file of a flag. Whatever is wrong with it is wrong with the query.
func readPlaces[T any](flag, name string, outputs []string, read func(name string) (T, error)) (found T, err error) {
	for _, output := range outputs {
		if isSameFile(name, output) {
			return found, cli.Usagef("%s is the file of %s, and would be replaced", output, flag)
		}
	}
	if found, err = read(name); err != nil && !errors.Is(err, context.Canceled) {
		err = cli.Usagef("%s: %v", flag, err)
	}
	return found, err
}

// pointColumns is the flag NAME=COLUMN,NAME=COLUMN, which may be repeated.
type pointColumns map[string]string

func (c *pointColumns) Set(text string) error {
	var items nameList
	if err := items.Set(text); err != nil {
		return err
	}
	if *c == nil {
		*c = pointColumns{}
	}
	const expected = "expected NAME=COLUMN between commas, such as lat=Y,lon=X"
	if items = slices.DeleteFunc(items, func(item string) bool { return item == "" }); len(items) == 0 {
		return errors.New(expected)
	}
	for _, item := range items {
		name, column, _ := strings.Cut(item, "=")
		pair := nameList{strings.TrimSpace(name), strings.TrimSpace(column)}
		if slices.Contains(pair, "") {
			return errors.New(expected)
		}
		names := pair.unquoted()
		if earlier, twice := (*c)[names[0]]; twice && earlier != names[1] {
			return fmt.Errorf("%q is named twice", names[0])
		}
		(*c)[names[0]] = names[1]
	}
	return nil
}

func (c *pointColumns) String() string {
	var items []string
	for _, name := range slices.Sorted(maps.Keys(*c)) {
		items = append(items, name+"="+(*c)[name])
	}
	return strings.Join(items, ",")
}

func (*pointColumns) Type() string { return "list" }
