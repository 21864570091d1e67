package beamio_test

import (
	"context"
	"fmt"
	"log"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"github.com/zarrq/zarrq/filter"
	"github.com/zarrq/zarrq/reader"
	"github.com/zarrq/zarrq/reader/beamio"
)

const ostia = "../../testdata/zarr/ostia_monthly.zarr"

func init() { register.Function1x1(countRows) }

func countRows(b beamio.Batch) int64 { return b.NumRows() }

// This builds a pipeline. The program in examples/climatology also runs one.
func ExampleRead() {
	_, s := beam.NewPipelineWithRoot()
	batches, err := beamio.Read(context.Background(), s, ostia, beamio.Options{}, reader.Query{
		Select: []string{"time, latitude, longitude, surface_temperature"},
		Where:  filter.Gt("surface_temperature", 303),
	})
	if err != nil {
		log.Fatal(err)
	}
	counts := beam.ParDo(s, countRows, batches)
	fmt.Println(batches.Type(), counts.Type())
	// Output: beamio.Batch int64
}

func ExampleAggregate() {
	_, s := beam.NewPipelineWithRoot()
	months, err := beamio.Aggregate(context.Background(), s, ostia, beamio.Options{Workers: 1}, reader.Query{
		Select: []string{"month(time), mean(surface_temperature)"},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(months.Type())
	// Output: beamio.Batch
}
