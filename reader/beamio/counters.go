package beamio

import (
	"context"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"
)

const namespace = "zarrq"

var (
	chunksRead   = beam.NewCounter(namespace, "chunks_read")
	chunksPruned = beam.NewCounter(namespace, "chunks_pruned")
	bytesRead    = beam.NewCounter(namespace, "bytes_read")
	requests     = beam.NewCounter(namespace, "requests")
	rowsEmitted  = beam.NewCounter(namespace, "rows")
	rangesRead   = beam.NewCounter(namespace, "ranges")
)

func init() { register.DoFn2x1[context.Context, []byte, []byte](&startFn{}) }

// startFn counts the chunks that are in no range, once for the job.
type startFn struct{ OutsideAxes int64 }

func (fn *startFn) ProcessElement(ctx context.Context, impulse []byte) []byte {
	chunksPruned.Inc(ctx, fn.OutsideAxes)
	return impulse
}

// start returns the one element whose restriction is all the chunks of the plan.
func start(s beam.Scope, j *job) beam.PCollection {
	return beam.ParDo(s, &startFn{OutsideAxes: j.OutsideAxes}, beam.Impulse(s))
}
