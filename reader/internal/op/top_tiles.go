package op

import (
	"github.com/zarrq/zarrq/reader/internal/runs"
	"github.com/zarrq/zarrq/reader/internal/scan"
)

// dropBeatenTiles takes out of a task the tiles of which no row can enter the top.
func (t *topSink) dropBeatenTiles(task *scan.Task) error {
	worst, full := t.threshold()
	if !full || !t.isBounded() || t.by[0].Source == nil {
		return nil
	}
	index := t.scan.Index(t.by[0].Column)
	var chunks [][]int64
	var beaten []scan.Selection // by chunk
	for i := range task.Unpruned().ByPiece() {
		p, cells := &task.Pieces[i], runs.Start(nil)
		for _, tile := range index.Tiles(p.Index) {
			best := ranked{key: tile.Summary.Least, piece: t.place(p), cell: tile.Cells.Start}
			if t.heap.order[0].Descending {
				best.key = tile.Summary.Greatest
			}
			if t.heap.compare(best, worst) > 0 {
				cells.Add(i*task.Span+tile.Cells.Start, tile.Cells.Len)
			}
		}
		if cells.All() != nil {
			chunks, beaten = append(chunks, p.Index), append(beaten, cells.All())
		}
	}
	if chunks == nil {
		return nil
	}
	current, err := index.Current(task, chunks)
	if err != nil {
		return err
	}
	var dropped scan.Selection
	for i, cells := range beaten {
		if current[i] {
			dropped = append(dropped, cells...)
		}
	}
	task.Exclude(dropped)
	return nil
}
