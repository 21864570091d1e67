package beamio

import (
	"context"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/sdf"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"github.com/zarrq/zarrq/reader"
)

// Read returns the rows of a query as a PCollection of [Batch], in no order and
// with no empty batch. The store is a folder, .zip file or URL that this process
// and every worker can reach. Read opens it and plans the query at once, within
// ctx, and reads metadata and coordinates only.
//
// A query with aggregates, a Limit, an OrderBy or a Partition is refused with
// [reader.ErrQuery]. On an error nothing is added to the pipeline.
func Read(ctx context.Context, s beam.Scope, store string, opts Options, q reader.Query) (beam.PCollection, error) {
	j, err := newJob(ctx, store, opts, q, false)
	if err != nil {
		return beam.PCollection{}, err
	}
	src, err := newSource(j)
	if err != nil {
		return beam.PCollection{}, err
	}
	s = s.Scope("zarrq.Read")
	return beam.ParDo(s, &readFn{src}, start(s, j)), nil
}

func init() {
	register.DoFn4x1[context.Context, *sdf.LockRTracker, []byte, func(Batch), error](&readFn{})
	register.Emitter1[Batch]()
}

type readFn struct{ source }

func (fn *readFn) ProcessElement(ctx context.Context, rt *sdf.LockRTracker, _ []byte, emit func(Batch)) error {
	return fn.eachClaim(ctx, rt, func(slice *reader.Plan) error {
		rows, err := slice.Scan(ctx)
		if err != nil {
			return err
		}
		defer rows.Release() // also when emit panics, as it does if a later step fails
		if err := emitAll(ctx, rows, emit); err != nil {
			return err
		}
		fn.worker.report(ctx, slice, rows.Stats(), rows.Warnings())
		return nil
	})
}
