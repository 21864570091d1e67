package agg

import (
	"strings"

	"github.com/zarrq/zarrq/internal/exact"
	"github.com/zarrq/zarrq/internal/kernel"
	"github.com/zarrq/zarrq/internal/vec"
)

// A picker is a reducer that keeps one of the values that it is given.
type picker interface {
	reducer
	finish(out *vec.Vector, state []vec.Vector, counts []int64) error
}

func bindExtreme(greatest bool) func(Call, []vec.Kind, bool) method {
	return func(_ Call, args []vec.Kind, _ bool) method {
		k := args[0]
		r := [...]picker{
			vec.Bool: extreme[uint8]{k, greatest}, vec.Uint8: extreme[uint8]{k, greatest}, vec.Uint16: extreme[uint16]{k, greatest},
			vec.Uint32: extreme[uint32]{k, greatest}, vec.Uint64: extreme[uint64]{k, greatest},
			vec.Int8: extreme[int8]{k, greatest}, vec.Int16: extreme[int16]{k, greatest},
			vec.Int32: extreme[int32]{k, greatest}, vec.Int64: extreme[int64]{k, greatest},
			vec.Float32: extreme[float32]{k, greatest}, vec.Float64: extreme[float64]{k, greatest},
			vec.Text: textExtreme{argExtreme{k, k, greatest}},
		}[k]
		return method{kind: k, reducer: r, finish: r.finish}
	}
}

// An extreme keeps the least or the greatest number. An empty slot holds the one that any other beats.
type extreme[T kernel.Number] struct {
	kind     vec.Kind
	greatest bool
}

func (r extreme[T]) columns() []vec.Kind { return []vec.Kind{r.kind} }

func (r extreme[T]) initialize(state []vec.Vector, first, end int) {
	lowest, highest := exact.Limits[T]()
	if r.greatest {
		highest = lowest
	}
	kernel.Fill(vec.Values[T](&state[0])[first:end], highest)
}

func (r extreme[T]) offer(best *T, x T) {
	if r.greatest && x > *best || !r.greatest && x < *best {
		*best = x
	}
}

func (r extreme[T]) add(state []vec.Vector, in rows, segs []vec.Segment) {
	best, all, update := vec.Values[T](&state[0]), vec.Values[T](in.x), kernel.MinAcross[T]
	if r.greatest {
		update = kernel.MaxAcross[T]
	}
	for len(segs) > 0 {
		switch seg := segs[0]; {
		case seg.Step == 1:
			segs = across(update, best, all, in, segs)
			continue
		case seg.Step == 0 && seg.Len >= bulk:
			valid, _ := in.bitmap(seg)
			if least, greatest, ok := kernel.MinMax(all[seg.Row:][:seg.Len], valid, seg.Row); ok {
				r.offer(&best[seg.At], least)
				r.offer(&best[seg.At], greatest)
			}
		default:
			in.each(func(row, slot int) { r.offer(&best[slot], all[row]) }, seg)
		}
		segs = segs[1:]
	}
}

func (r extreme[T]) merge(state, src []vec.Vector, segs []vec.Segment) {
	r.add(state, rows{x: &src[0]}, segs)
}

func (extreme[T]) repeat([]vec.Vector, int, int64) {}

func (r extreme[T]) addExtremes(state []vec.Vector, slot int, least, greatest vec.Key) {
	best := &vec.Values[T](&state[0])[slot]
	r.offer(best, vec.Unrank[T](least.Rank))
	r.offer(best, vec.Unrank[T](greatest.Rank))
}

func (r extreme[T]) finish(out *vec.Vector, state []vec.Vector, counts []int64) error {
	values := vec.Values[T](out)
	for slot, x := range vec.Values[T](&state[0]) {
		// Which of the two zeros is kept depends on the order of the rows, so it is always +0.
		if x == 0 || counts[slot] == 0 {
			x = 0
		}
		values[slot] = x
	}
	return nil
}

func bindArgExtreme(greatest bool) func(Call, []vec.Kind, bool) method {
	return func(_ Call, args []vec.Kind, _ bool) method {
		r := argExtreme{args[0], args[1], greatest}
		return method{kind: args[0], reducer: r, finish: r.finish}
	}
}

// An argExtreme keeps the x of the row with the least or greatest y, and among ties the least x.
// Its columns are whether a slot has a row, and the keys of x and y.
type argExtreme struct {
	x, y     vec.Kind
	greatest bool
}

// A keyColumn holds the ranks of numbers, or text.
type keyColumn struct {
	ranks []uint64
	text  []string
}

func keyKind(of vec.Kind) vec.Kind {
	if of == vec.Text {
		return vec.Text
	}
	return vec.Uint64
}

func (c keyColumn) at(i int) vec.Key {
	if c.ranks == nil {
		return vec.Key{Text: c.text[i]}
	}
	return vec.Key{Rank: c.ranks[i]}
}

func (c keyColumn) set(i int, key vec.Key) {
	if c.ranks == nil {
		c.text[i] = strings.Clone(key.Text) // or it would keep all of its chunk's text
	} else {
		c.ranks[i] = key.Rank
	}
}

// candidates are the columns of an argExtreme.
type candidates struct {
	taken    []byte
	x, y     keyColumn
	greatest bool
}

func (r argExtreme) candidates(state []vec.Vector) *candidates {
	column := func(v *vec.Vector) keyColumn { return keyColumn{vec.Values[uint64](v), v.Text} }
	return &candidates{state[0].Data, column(&state[1]), column(&state[2]), r.greatest}
}

func (c *candidates) offer(slot int, x, y vec.Key) {
	if c.taken[slot] != 0 {
		if order := y.Compare(c.y.at(slot), c.greatest); order > 0 || order == 0 && x.Compare(c.x.at(slot), false) >= 0 {
			return
		}
	}
	c.taken[slot] = 1
	c.x.set(slot, x)
	c.y.set(slot, y)
}

func (r argExtreme) columns() []vec.Kind { return []vec.Kind{vec.Uint8, keyKind(r.x), keyKind(r.y)} }

func (r argExtreme) add(state []vec.Vector, in rows, segs []vec.Segment) {
	c, x, y := r.candidates(state), in.x.Ranks(), in.y.Ranks()
	defer x.Release()
	defer y.Release()
	xs, ys := keyColumn{vec.Values[uint64](&x), in.x.Text}, keyColumn{vec.Values[uint64](&y), in.y.Text}
	kept := c.y.ranks
	in.each(func(row, slot int) {
		if kept != nil && c.taken[slot] != 0 && ys.ranks[row] != kept[slot] && ys.ranks[row] < kept[slot] == r.greatest {
			return // as most rows do
		}
		c.offer(slot, xs.at(row), ys.at(row))
	}, segs...)
}

func (r argExtreme) merge(state, src []vec.Vector, segs []vec.Segment) {
	c, more := r.candidates(state), r.candidates(src)
	rows{}.each(func(from, slot int) {
		if more.taken[from] != 0 {
			c.offer(slot, more.x.at(from), more.y.at(from))
		}
	}, segs...)
}

func (argExtreme) repeat([]vec.Vector, int, int64) {}

func (r argExtreme) finish(out *vec.Vector, state []vec.Vector, _ []int64) error {
	if r.x == vec.Text {
		copy(out.Text, state[1].Text)
	} else {
		out.SetRanks(vec.Values[uint64](&state[1]))
	}
	return nil
}

// A textExtreme keeps the least or the greatest text: the one at which it is itself least or greatest.
type textExtreme struct{ of argExtreme }

func (r textExtreme) columns() []vec.Kind { return r.of.columns() }

func (r textExtreme) add(state []vec.Vector, in rows, segs []vec.Segment) { r.of.add(state, in, segs) }

func (r textExtreme) merge(state, src []vec.Vector, segs []vec.Segment) { r.of.merge(state, src, segs) }

func (textExtreme) repeat([]vec.Vector, int, int64) {}

func (r textExtreme) addExtremes(state []vec.Vector, slot int, least, greatest vec.Key) {
	c := r.of.candidates(state)
	c.offer(slot, least, least)
	c.offer(slot, greatest, greatest)
}

func (r textExtreme) finish(out *vec.Vector, state []vec.Vector, counts []int64) error {
	return r.of.finish(out, state, counts)
}
