// Command export indexes a store, and writes its hottest cells as CSV with Arrow's own writer, a partition at a time.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/apache/arrow-go/v18/arrow/csv"

	"github.com/zarrq/zarrq/filter"
	"github.com/zarrq/zarrq/pageindex"
	"github.com/zarrq/zarrq/reader"
)

func main() {
	if err := run(context.Background(), filepath.Join(os.Args[1], "coads_climatology.zarr")); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, store string) (err error) {
	folder, err := os.MkdirTemp("", "index")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(folder)) }()
	ds, err := reader.Open(ctx, store, reader.WithIndex(folder))
	if err != nil {
		return err
	}
	defer ds.Close()
	if _, err := ds.BuildIndex(ctx, reader.BuildOptions{Columns: []string{"sst"}, Kind: pageindex.Values}); err != nil {
		return err
	}

	q := reader.Query{Select: []string{"month, lat, lon, sst"}, Where: filter.Gt("sst", 32.5)}
	plan, err := ds.Plan(ctx, q)
	if err != nil {
		return err
	}
	fmt.Println("pushdown:", plan.Terms()[0].Pushdown)
	out := csv.NewWriter(os.Stdout, plan.Schema(), csv.WithHeader(true))
	const parts = 3
	for i := range parts {
		q.Partition = reader.Partition{Index: i, Count: parts}
		if err := write(ctx, out, ds, q); err != nil {
			return err
		}
	}
	return out.Flush()
}

func write(ctx context.Context, out *csv.Writer, ds *reader.Dataset, q reader.Query) error {
	rows, err := ds.Scan(ctx, q)
	if err != nil {
		return err
	}
	defer rows.Release()
	for rows.Next() {
		if err := out.Write(rows.RecordBatch()); err != nil {
			return err
		}
	}
	for _, warning := range rows.Warnings() {
		fmt.Println("warning:", warning)
	}
	return rows.Err()
}
