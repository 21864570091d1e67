package reader

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/zarrq/zarrq/internal/vec"
)

// A draft is the rows of a window on their way to becoming batches. Long text
// is not packed until it is asked for: one string repeated along a dimension
// costs little here, and in Arrow far more than its task has reserved.
type draft struct {
	arrays      []arrow.Array
	texts       map[int]*vec.Vector // in place of some of the arrays
	rows, taken int
}

// set takes over v as column i.
func (d *draft) set(i int, v *vec.Vector, t arrow.DataType) (err error) {
	if v.Kind != vec.Text || v.Bytes() <= int64(v.Len)*textBytes {
		d.arrays[i], err = v.Arrow(t)
		return err
	}
	if d.texts == nil {
		d.texts = map[int]*vec.Vector{}
	}
	held := *v
	d.texts[i], *v = &held, vec.Vector{}
	return nil
}

// take returns the next rows as a batch: at least one, and at most so many, with about so many bytes of long text.
func (d *draft) take(schema *arrow.Schema, rows int, bytes int64) (arrow.RecordBatch, error) {
	from, n := d.taken, min(rows, d.rows-d.taken)
	for _, v := range d.texts {
		room := min(bytes, 1<<30) / int64(len(d.texts))
		over := slices.IndexFunc(v.Text[from:from+n], func(s string) bool { room -= int64(len(s)); return room < 0 })
		if over >= 0 {
			n = max(over, 1)
		}
	}
	if d.taken += n; n == d.rows && d.texts == nil {
		return array.NewRecordBatch(schema, d.arrays, int64(n)), nil
	}
	arrays := make([]arrow.Array, len(d.arrays))
	defer releaseArrays(arrays)
	for i, a := range d.arrays {
		if a != nil {
			arrays[i] = array.NewSlice(a, int64(from), int64(from+n))
			continue
		}
		part := d.texts[i].Slice(d.texts[i].Mem, from, n)
		var err error
		if arrays[i], err = part.Arrow(schema.Field(i).Type); err != nil {
			return nil, err
		}
	}
	return array.NewRecordBatch(schema, arrays, int64(n)), nil
}

func (d *draft) release() {
	releaseArrays(d.arrays)
	for _, v := range d.texts {
		v.Release()
	}
	d.arrays, d.texts = nil, nil
}

func releaseDrafts(drafts []*draft) {
	for _, d := range drafts {
		d.release()
	}
}
