package pages

import (
	"context"
	"unsafe"

	"golang.org/x/sync/errgroup"
)

const (
	pipeBatch = 256 << 10 // bytes of rows that cross at a time
	pipeDepth = 3         // batches: one on each side, and one to even out their pace
)

// Size returns at least the memory that rows and their keys take.
func Size[K Key](rows []Row[K]) int {
	size := len(rows) * int(unsafe.Sizeof(rows[0]))
	if rows, ok := any(rows).([]Row[string]); ok {
		for i := range rows {
			size += len(rows[i].Key)
		}
	}
	return size
}

// Emptied returns rows without any, for reuse. A key left in them would keep its whole page alive.
func Emptied[K Key](rows []Row[K]) []Row[K] {
	if texts, ok := any(rows).([]Row[string]); ok {
		clear(texts)
	}
	return rows[:0]
}

// Pipe runs produce, and beside it passes the rows that produce emits to
// consume, in order. It returns the first error, once both have ended.
func Pipe[K Key](ctx context.Context, produce func(emit func([]Row[K]) error) error, consume func([]Row[K]) error) error {
	g, ctx := errgroup.WithContext(ctx)
	full, free := make(chan []Row[K], pipeDepth), make(chan []Row[K], pipeDepth)
	for range pipeDepth - 1 {
		free <- nil
	}
	g.Go(func() error {
		for rows := range full {
			if err := consume(rows); err != nil {
				return err
			}
			free <- Emptied(rows)
		}
		return nil
	})
	g.Go(func() error {
		defer close(full)
		var batch []Row[K]
		size := 0
		err := produce(func(rows []Row[K]) error {
			if batch, size = append(batch, rows...), size+Size(rows); size >= pipeBatch {
				full <- batch
				select {
				case batch = <-free:
					size = 0
				case <-ctx.Done():
					batch = nil
				}
			}
			return ctx.Err()
		})
		if err == nil && len(batch) > 0 {
			full <- batch
		}
		return err
	})
	return g.Wait()
}
