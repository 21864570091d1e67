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
	stores datasets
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
	stores, err := j.open(ctx, true)
	if err != nil {
		return err
	}
	plan, err := j.replan(ctx, stores.joined())
	if err != nil {
		return errors.Join(err, stores.close())
	}
	*w = worker{job: j, stores: stores, plan: plan, warned: map[reader.Warning]bool{}}
	return nil
}

func (w *worker) close() error {
	stores := w.stores
	*w = worker{}
	return stores.close()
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
