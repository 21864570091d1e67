package index

import (
	"context"
	"errors"
	"fmt"

	"github.com/zarrq/zarrq/pageindex"
	"github.com/zarrq/zarrq/reader/internal/plan"
	"github.com/zarrq/zarrq/reader/internal/scan"
)

// A Status describes the index of one array, as reader.ColumnIndexInfo does.
type Status struct {
	Name                string
	Kind                pageindex.Kind
	Segments            int
	Chunks, StaleChunks int64
	Bytes               int64
}

// List describes each index, and checks the fingerprint of every chunk. It reads no chunk.
func (f *Folder) List(ctx context.Context) (list []Status, err error) {
	ctx, _, end, err := f.env.Begin(ctx)
	if err != nil {
		return nil, err
	}
	defer end()
	manifest, err := f.openManifest(ctx, true)
	var plans []*plan.Plan
	if err == nil {
		plans, err = f.planIndexed(ctx, manifest)
	}
	if errors.Is(err, pageindex.ErrNoIndex) {
		return nil, nil
	}
	for i := 0; err == nil && i < len(plans); i++ {
		err = f.loadIndex(ctx, manifest, plans[i].From, func(x *columnIndex) error {
			status, err := f.status(ctx, plans[i], x)
			list = append(list, status)
			return err
		})
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.describe(), withRemedy(err))
	}
	return list, nil
}

func (f *Folder) status(ctx context.Context, p *plan.Plan, x *columnIndex) (Status, error) {
	status := Status{Name: p.From.Name, Kind: x.pages.Kind(), Segments: len(x.pages.Segments()), Chunks: p.Chunks()}
	for _, segment := range x.pages.Segments() {
		status.Bytes += segment.Bytes
	}
	s, err := f.startUpkeep(ctx, p, x)
	if err != nil {
		return status, err
	}
	defer s.Stop()
	err = scan.Run(scan.NewDispatcher(s, scan.Sizing{WholeChunks: true}), skipCurrent, func(stale int64) error {
		status.StaleChunks += stale
		return nil
	})
	return status, err
}
