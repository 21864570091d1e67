// Command warm opens a store and runs a query, again and again, and prints the
// seconds of the quickest round. So it is timed as the peers are: in a process that is already running.
//
// Usage:
//
//	warm STORE SELECT WHERE
package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"time"

	"github.com/zarrq/zarrq/filter"
	"github.com/zarrq/zarrq/reader"
)

func main() {
	if err := run(context.Background(), os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "warm:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string) error {
	if len(args) != 3 {
		return errors.New("usage: warm STORE SELECT WHERE")
	}
	best := math.Inf(1)
	for first := time.Now(); time.Since(first) < 200*time.Millisecond; {
		start := time.Now()
		if err := ask(ctx, args[0], args[1], args[2]); err != nil {
			return err
		}
		best = min(best, time.Since(start).Seconds())
	}
	fmt.Println(best)
	return nil
}

// ask keeps nothing from one round for the next.
func ask(ctx context.Context, store, selected, where string) error {
	test, err := filter.Parse(where)
	if err != nil {
		return err
	}
	ds, err := reader.Open(ctx, store, reader.WithoutIndex())
	if err != nil {
		return err
	}
	defer ds.Close()
	rows, err := ds.Scan(ctx, reader.Query{Select: []string{selected}, Where: test})
	if err != nil {
		return err
	}
	defer rows.Release()
	for rows.Next() {
	}
	return rows.Err()
}
