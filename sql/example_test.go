package zarrsql_test

import (
	"context"
	"fmt"
	"log"

	zarrsql "github.com/zarrq/zarrq/sql"
)

func Example() {
	ctx, path := context.Background(), "../testdata/zarr/coads_climatology.zarr"

	db, err := zarrsql.Open()
	if err != nil {
		log.Panic(err)
	}
	defer db.Close()

	var trace zarrsql.Trace
	rows, err := zarrsql.Scan(trace.Context(ctx), db, "SELECT lon, sst FROM read_zarr(?) WHERE month = ? AND lat = 1", path, 7)
	if err != nil {
		log.Panic(err)
	}
	defer rows.Release()
	for rows.Next() {
		fmt.Println(rows.RecordBatch().NumRows(), "rows")
	}
	if err := rows.Err(); err != nil {
		log.Panic(err)
	}
	for _, scan := range trace.Scans() {
		fmt.Println(scan.Stats.ChunksRead, "chunks for", scan.Pushed)
	}
	// Output:
	// 180 rows
	// 3 chunks for month = 7 AND lat = 1
}
