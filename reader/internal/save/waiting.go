package save

import (
	"context"
	"sync"

	"github.com/zarrq/zarrq/internal/vec"
	"github.com/zarrq/zarrq/reader/internal/spill"
)

// waitingChunks holds complete chunks until the types of their arrays are known: in memory, and then in a file.
type waitingChunks struct {
	res Resources

	mu     sync.Mutex
	held   []*chunk
	bytes  int64 // of those
	file   *spill.File
	stored []storedChunk
}

type storedChunk struct {
	array      *array
	number, at int64
}

// add takes over or copies the cells of c. The caller still releases it.
func (w *waitingChunks) add(c *chunk) (err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.bytes+c.bytes <= w.res.Room/8 {
		w.held, w.bytes = append(w.held, &chunk{array: c.array, number: c.number, bytes: c.bytes, values: c.values}), w.bytes+c.bytes
		c.values, c.bytes = vec.Vector{}, 0
		return nil
	}
	if w.file == nil {
		if w.file, err = spill.Create(w.res.TempDir); err != nil {
			return err
		}
	}
	at, err := w.file.Append(&vec.Batch{Len: c.values.Len, Columns: []vec.Vector{c.values}})
	w.stored = append(w.stored, storedChunk{c.array, c.number, at})
	return err
}

// each hands over each chunk, after the last add.
func (w *waitingChunks) each(ctx context.Context, take func(*chunk)) error {
	for _, c := range w.held {
		take(c)
	}
	w.held = nil
	for _, stored := range w.stored {
		if err := ctx.Err(); err != nil {
			return err
		}
		batch, _, err := w.file.Read(stored.at)
		if err != nil {
			return err
		}
		w.res.Budget.Reserve(batch.Bytes())
		take(&chunk{array: stored.array, number: stored.number, bytes: batch.Bytes(), values: batch.Columns[0]})
	}
	return nil
}

func (w *waitingChunks) close() {
	for _, c := range w.held {
		c.values.Release()
		w.res.Budget.Release(c.bytes)
	}
	w.held, w.stored = nil, nil
	w.file.Close()
}
