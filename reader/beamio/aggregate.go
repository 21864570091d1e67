package beamio

import (
	"context"
	"math"
	"reflect"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/sdf"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"github.com/zarrq/zarrq/reader"
)

// Aggregate returns the result of a query with aggregates as a PCollection of
// [Batch]. It opens the store as [Read] does. Workers reduce their chunks to a
// [reader.Partial], a combiner merges these, and one worker sorts and limits the groups.
//
// The result is that of [reader.Dataset.Scan], also when no row matches, but for the
// last bits of a sum, mean or deviation of floats. It is one batch unless it has more
// rows than Options.BatchRows; then each batch is sorted, and they come in no order.
//
// A median, a quantile or a distinct count has no small partial. If the keys are functions of dimensions and there is no
// OrderBy or Limit, each worker takes whole groups instead. The batches are then many, each sorted, and in no order.
//
// A query without aggregates, or with a Partition, is refused with
// [reader.ErrQuery]. On an error nothing is added to the pipeline.
func Aggregate(ctx context.Context, s beam.Scope, store string, opts Options, q reader.Query) (beam.PCollection, error) {
	j, err := newJob(ctx, store, opts, q, true)
	if err != nil {
		return beam.PCollection{}, err
	}
	src, err := newSource(j)
	if err != nil {
		return beam.PCollection{}, err
	}
	s = s.Scope("zarrq.Aggregate")
	if src.ByGroups {
		return beam.ParDo(s, &readFn{src}, start(s, j)), nil
	}
	j.Options.NoIndex = true // finishing reads no chunk
	finishing, err := j.encode()
	if err != nil {
		return beam.PCollection{}, err
	}
	partials := beam.ParDo(s, &reduceFn{src}, start(s, j))
	// Two rounds, so that no one worker merges the partial of every range.
	partials = beam.DropKey(s, beam.CombinePerKey(s.Scope("Neighbours"), &mergeFn{}, partials))
	// Beam combines nothing into nothing, but count(*) of no rows is a row.
	partials = beam.Flatten(s, partials, beam.ParDo(s, noRows, beam.Impulse(s)))
	return beam.ParDo(s, &finishFn{Job: finishing}, beam.Combine(s.Scope("All"), &mergeFn{}, partials)), nil
}

func init() {
	beam.RegisterCoder(reflect.TypeFor[partial](), encodePartial, decodePartial)
	register.DoFn4x1[context.Context, *sdf.LockRTracker, []byte, func(int64, partial), error](&reduceFn{})
	register.Emitter2[int64, partial]()
	register.Combiner1[partial](&mergeFn{})
	register.Function1x1(noRows)
	register.DoFn3x1[context.Context, partial, func(Batch), error](&finishFn{})
}

// A partial gives [reader.Partial] a coder without claiming that type for the whole program. The zero partial has no rows.
type partial struct{ of reader.Partial }

func encodePartial(p partial) ([]byte, error) { return p.of.MarshalBinary() }

func decodePartial(data []byte) (p partial, err error) {
	err = p.of.UnmarshalBinary(data)
	return p, err
}

func noRows(_ []byte) partial { return partial{} }

// reduceFn emits a partial for each claim. Neighbouring ranges tend to hold the same groups, and share a key.
type reduceFn struct{ source }

func (fn *reduceFn) ProcessElement(ctx context.Context, rt *sdf.LockRTracker, _ []byte, emit func(int64, partial)) error {
	keys := int64(math.Sqrt(float64(fn.Splits)))
	key := rangeOf(rt).Start / max(fn.Chunks/keys, 1)
	return fn.eachClaim(ctx, rt, func(slice *reader.Plan) error {
		p, err := slice.Reduce(ctx)
		if err != nil {
			return err
		}
		fn.worker.report(ctx, slice, p.Stats, p.Warnings)
		emit(key, partial{*p})
		return nil
	})
}

type mergeFn struct{}

func (*mergeFn) CreateAccumulator() partial { return partial{} }

// AddInput is there because without it Beam would take the first input as the accumulator, and so change it.
func (fn *mergeFn) AddInput(sum, p partial) (partial, error) { return fn.MergeAccumulators(sum, p) }

func (*mergeFn) MergeAccumulators(sum, p partial) (partial, error) {
	err := sum.of.Merge(&p.of)
	return sum, err
}

type finishFn struct {
	Job []byte

	worker worker
}

func (fn *finishFn) ProcessElement(ctx context.Context, sum partial, emit func(Batch)) error {
	if err := fn.worker.open(ctx, fn.Job); err != nil {
		return err
	}
	rows, err := fn.worker.plan.Finish(ctx, &sum.of)
	if err != nil {
		return err
	}
	defer rows.Release()
	return emitAll(ctx, rows, emit)
}

func (fn *finishFn) Teardown() error { return fn.worker.close() }
