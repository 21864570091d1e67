package pages

import (
	"context"
	"unsafe"

	"github.com/zarrq/zarrq/internal/guard"
)

const (
	pipeBatch = 192 << 10 // bytes of rows that cross at a time
	pipeDepth = 5         // batches: one on each side, and some to even out their pace
	backlog   = 2         // batches that wait, when the consumer is the slower side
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

// A batch is rows, and the pages that follow them.
type batch[K Key] struct {
	rows []Row[K]
	// lengths cuts the rows into stretches. A zero ends those that are to be merged with each other.
	lengths []int
	pages   []*Page[K]
	size    int
}

func (b *batch[K]) add(stretches ...[]Row[K]) {
	for _, rows := range stretches {
		b.rows, b.lengths, b.size = append(b.rows, rows...), append(b.lengths, len(rows)), b.size+Size(rows)
	}
	b.lengths = append(b.lengths, 0)
}

func (b *batch[K]) passTo(sink Sink[K], m *merger[K]) error {
	var stretches [][]Row[K]
	rows := b.rows
	for _, n := range b.lengths {
		if n > 0 {
			stretches, rows = append(stretches, rows[:n]), rows[n:]
			continue
		}
		if err := sink.Rows(m.merge(stretches)); err != nil {
			return err
		}
		stretches = stretches[:0]
	}
	for _, page := range b.pages {
		if err := sink.Page(page); err != nil {
			return err
		}
	}
	return nil
}

// MergeBeside is [Merge] on two goroutines: one reads the sources, and the other
// feeds the sink. Whichever has time to spare compares the keys, which does not
// change the order. It returns the first error, once both have ended.
func MergeBeside[K Key](ctx context.Context, sources []Source[K], sink Sink[K]) error {
	g, ctx := guard.WithContext(ctx)
	full, free := make(chan batch[K], pipeDepth), make(chan batch[K], pipeDepth)
	for range pipeDepth - 1 {
		free <- batch[K]{}
	}
	g.Go(func() error {
		var m merger[K]
		for b := range full {
			if err := b.passTo(sink, &m); err != nil {
				return err
			}
			free <- batch[K]{rows: Emptied(b.rows), lengths: b.lengths[:0]}
		}
		return nil
	})
	g.Go(func() error {
		defer close(full)
		var b batch[K]
		var m merger[K]
		sendIf := func(due bool) error {
			if due && ctx.Err() == nil {
				full <- b
				select {
				case b = <-free:
				case <-ctx.Done():
				}
			}
			return ctx.Err()
		}
		err := Merge(sources, Sink[K]{
			unmerged: func(stretches [][]Row[K]) error {
				if err := sendIf(b.pages != nil); err != nil {
					return err
				}
				if len(full) < backlog {
					b.add(stretches...)
				} else {
					b.add(m.merge(stretches))
				}
				return sendIf(b.size >= pipeBatch)
			},
			Page: func(page *Page[K]) error {
				b.pages, b.size = append(b.pages, page), b.size+len(page.Data)+int(unsafe.Sizeof(*page))
				return sendIf(b.size >= pipeBatch)
			},
		})
		if err != nil {
			return err
		}
		return sendIf(b.size > 0)
	})
	return g.Wait()
}
