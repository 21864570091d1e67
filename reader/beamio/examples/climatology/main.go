// Climatology is a Beam pipeline that writes the mean of an array for each month of the year, as CSV.
//
// It takes Beam's flags, and runs on Prism, Dataflow, Flink, Spark or any portable runner.
// Prism's job server listens on every interface, so this command, for the folder
// reader/beamio, runs it in a network namespace that has only loopback:
//
//	go run -exec ./loopback.sh ./examples/climatology --runner=prism \
//		--store=../../testdata/zarr/ostia_monthly.zarr --array=surface_temperature \
//		--where='longitude BETWEEN 190 AND 240' --splits=4 --output=/tmp/climatology.csv
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"strings"

	"github.com/apache/arrow-go/v18/arrow/csv"
	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	_ "github.com/apache/beam/sdks/v2/go/pkg/beam/io/filesystem/gcs"
	_ "github.com/apache/beam/sdks/v2/go/pkg/beam/io/filesystem/local"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/io/textio"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/runners"
	_ "github.com/apache/beam/sdks/v2/go/pkg/beam/runners/dataflow"
	_ "github.com/apache/beam/sdks/v2/go/pkg/beam/runners/flink"
	_ "github.com/apache/beam/sdks/v2/go/pkg/beam/runners/prism"
	_ "github.com/apache/beam/sdks/v2/go/pkg/beam/runners/spark"

	"github.com/zarrq/zarrq/filter"
	"github.com/zarrq/zarrq/reader"
	"github.com/zarrq/zarrq/reader/beamio"
)

var (
	store     = flag.String("store", "", "Folder or URL of the Zarr store (required).")
	array     = flag.String("array", "", "Array to average (required).")
	output    = flag.String("output", "", "CSV file to write, local or gs:// (required).")
	timeDim   = flag.String("time", "time", "Name of the time dimension.")
	where     = flag.String("where", "", "Filter on the rows.")
	anonymous = flag.Bool("anonymous", false, "Read a public bucket without credentials.")
	splits    = flag.Int("splits", 0, "Ranges of chunks to start with; 0 chooses by their number.")
)

func init() { register.Function1x2(toCSV) }

func main() {
	flag.Parse()
	beam.Init()
	if err := run(context.Background()); err != nil {
		fmt.Fprintln(os.Stderr, "climatology:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context) error {
	// There is no default runner, as Prism should not open its port unasked.
	if *runners.Runner == "" || *store == "" || *array == "" || *output == "" {
		return errors.New("--runner, --store, --array and --output are required")
	}
	rows, err := filter.Parse(*where)
	if err != nil {
		return err
	}
	q := reader.Query{Where: rows, Select: []string{
		"month(" + quote(*timeDim) + ") AS month",
		"mean(" + quote(*array) + ") AS mean",
		"count(" + quote(*array) + ") AS count",
	}}

	p, s := beam.NewPipelineWithRoot()
	months, err := beamio.Aggregate(ctx, s, *store, beamio.Options{Anonymous: *anonymous, Splits: *splits}, q)
	if err != nil {
		return err
	}
	// Twelve rows are one batch, so the file has one header and is in order.
	textio.Write(s, *output, beam.ParDo(s, toCSV, months))
	_, err = beam.Run(ctx, *runners.Runner, p)
	return err
}

func quote(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

func toCSV(b beamio.Batch) (string, error) {
	var text strings.Builder
	w := csv.NewWriter(&text, b.Schema(), csv.WithHeader(true), csv.WithNullWriter(""))
	err := errors.Join(w.Write(b.RecordBatch), w.Flush())
	return strings.TrimSuffix(text.String(), "\n"), err
}
