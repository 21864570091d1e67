package spill

import "github.com/zarrq/zarrq/internal/vec"

// A layout describes the columns that all the batches of one sort have.
type layout struct {
	kinds []vec.Kind
	text  []int // the columns of text
	width int64 // the bytes of a row, less those that its strings point to
}

// stringBytes is the size of a string without its text.
const stringBytes = 16

func layoutOf(batch *vec.Batch) *layout {
	l := &layout{width: int64(len(batch.Columns))/8 + 1} // for the bitmaps
	for i := range batch.Columns {
		kind := batch.Columns[i].Kind
		l.kinds, l.width = append(l.kinds, kind), l.width+int64(kind.Width())
		if kind == vec.Text {
			l.text, l.width = append(l.text, i), l.width+stringBytes
		}
	}
	return l
}

func (l *layout) newBatch(rows int) *vec.Batch {
	batch := &vec.Batch{Len: rows, Columns: make([]vec.Vector, len(l.kinds))}
	for i, kind := range l.kinds {
		batch.Columns[i] = vec.New(vec.Scratch, kind, rows)
	}
	return batch
}

// fit returns how many of the rows of s it takes to fill room bytes, at most all of them, and their size.
func (l *layout) fit(s span, room int64) (rows int, size int64) {
	for row := s.from; row < s.to && size < room; row++ {
		rows, size = rows+1, size+l.width
		for _, c := range l.text {
			size += int64(len(s.batch.Columns[c].Text[row]))
		}
	}
	return rows, size
}

// A span is the rows of a batch from one up to another.
type span struct {
	batch    *vec.Batch
	from, to int
}

// A builder makes batches of bounded size out of spans of others. It copies many spans at once, column by column.
type builder struct {
	layout   *layout
	maxRows  int
	maxBytes int64

	out     *vec.Batch
	copied  int // the rows that are in out
	rows    int // and those that are pending
	bytes   int64
	pending []span
}

const (
	maxBatchRows = 32 << 10
	maxPending   = 1 << 10
)

func newBuilder(l *layout, maxBytes int64) *builder {
	return &builder{layout: l, maxBytes: maxBytes, maxRows: int(min(max(maxBytes/l.width, 1), maxBatchRows))}
}

func (b *builder) full() bool { return b.rows == b.maxRows || b.bytes >= b.maxBytes }

// add takes the first rows of s, as many as fit, and returns their number. The batch must stay as it is until flush.
func (b *builder) add(s span) int {
	n := min(s.to-s.from, b.maxRows-b.rows)
	if b.layout.text != nil {
		var size int64
		n, size = b.layout.fit(span{s.batch, s.from, s.from + n}, b.maxBytes-b.bytes)
		b.bytes += size
	}
	b.pending, b.rows = append(b.pending, span{s.batch, s.from, s.from + n}), b.rows+n
	if len(b.pending) == maxPending {
		b.flush()
	}
	return n
}

// flush copies the pending rows.
func (b *builder) flush() {
	if len(b.pending) == 0 {
		return
	}
	if b.out == nil {
		b.out = b.layout.newBatch(b.maxRows)
	}
	for c := range b.out.Columns {
		dst := &b.out.Columns[c]
		switch dst.Kind.Width() {
		case 1:
			gatherRows[uint8](dst, b.copied, b.pending, c)
		case 2:
			gatherRows[uint16](dst, b.copied, b.pending, c)
		case 4:
			gatherRows[uint32](dst, b.copied, b.pending, c)
		case 8:
			gatherRows[uint64](dst, b.copied, b.pending, c)
		default:
			row := b.copied
			for _, s := range b.pending {
				row += s.copyTo(dst, row, c)
			}
		}
	}
	clear(b.pending)
	b.pending, b.copied = b.pending[:0], b.rows
}

// copyTo copies column c of s to the rows of dst from row on, and returns their number.
func (s span) copyTo(dst *vec.Vector, row, c int) int {
	vec.Gather(dst, &s.batch.Columns[c], []vec.Segment{{Row: row, Len: s.to - s.from, At: s.from, Step: 1}})
	return s.to - s.from
}

// gatherRows is copyTo for many spans, most of which may be single rows.
func gatherRows[T any](dst *vec.Vector, row int, spans []span, c int) {
	out := vec.Values[T](dst)
	for _, s := range spans {
		if src := &s.batch.Columns[c]; s.to-s.from == 1 && !src.IsNull(s.from) {
			out[row] = vec.Values[T](src)[s.from]
			row++
		} else {
			row += s.copyTo(dst, row, c)
		}
	}
}

// finish returns the batch, or nil if it has no rows, and starts the next.
func (b *builder) finish() *vec.Batch {
	b.flush()
	out := b.out
	if out != nil {
		truncate(out, b.rows)
	}
	b.out, b.copied, b.rows, b.bytes = nil, 0, 0, 0
	return out
}

func truncate(batch *vec.Batch, rows int) {
	batch.Len = rows
	for i := range batch.Columns {
		v := &batch.Columns[i]
		v.Len, v.Data = rows, v.Data[:rows*v.Kind.Width()]
		if v.Kind == vec.Text {
			v.Text = v.Text[:rows]
		}
		if v.Valid != nil {
			v.Valid = v.Valid[:(rows+7)/8]
		}
	}
}
