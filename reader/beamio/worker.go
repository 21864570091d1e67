package beamio

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/zarrq/zarrq/reader"
)

// A worker is the state of one DoFn instance: the dataset and the plan, kept from bundle to bundle.
type worker struct {
	job    job
	ds     *reader.Dataset
	plan   *reader.Plan
	warned map[reader.Warning]bool
}

// open does nothing once it has succeeded. It is not called from Setup, so that
// the instances that only split ranges leave the store alone.
func (w *worker) open(ctx context.Context, encoded []byte) error {
	if w.plan != nil {
		return nil
	}
	var j job
	if err := json.Unmarshal(encoded, &j); err != nil {
		return fmt.Errorf("decoding the query: %w", err)
	}
	ds, err := j.Options.open(ctx, j.Location, j.Shapes)
	if err != nil {
		return err
	}
	plan, err := j.replan(ctx, ds)
	if err != nil {
		return errors.Join(err, ds.Close())
	}
	*w = worker{job: j, ds: ds, plan: plan, warned: map[reader.Warning]bool{}}
	return nil
}

func (w *worker) close() error {
	ds := w.ds
	if *w = (worker{}); ds == nil {
		return nil
	}
	return ds.Close()
}

// report counts the work on a slice of the plan, and logs the warnings that are new to this instance.
func (w *worker) report(ctx context.Context, slice *reader.Plan, stats reader.Stats, warnings []reader.Warning) {
	if slice.Chunks() == w.plan.Chunks() {
		// A scan of the whole plan includes these, and startFn has counted them.
		stats.ChunksSkipped -= w.job.OutsideAxes
	}
	chunksRead.Inc(ctx, stats.ChunksRead)
	chunksPruned.Inc(ctx, stats.ChunksSkipped)
	bytesRead.Inc(ctx, stats.BytesRead)
	requests.Inc(ctx, stats.Requests)
	for _, warning := range warnings {
		if !w.warned[warning] {
			w.warned[warning] = true
			w.job.warn(ctx, warning)
		}
	}
}
