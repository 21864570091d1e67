package op

import (
	"errors"

	"github.com/zarrq/zarrq/internal/agg"
	"github.com/zarrq/zarrq/internal/vec"
	"github.com/zarrq/zarrq/reader/internal/plan"
)

var errChanged = errors.New("the values of a group do not agree with its count: the store has changed while it was read")

// A holistic operator completes the calls that need every value of a group. Its input has the number of values in their
// columns. A stream for each of their inputs has the keys, value and count of each distinct value, in that order.
type holistic struct {
	input   Operator
	spec    *agg.Spec
	keys    int
	streams []*valueStream
}

type valueStream struct {
	input   Operator
	calls   []int
	walkers []agg.Walker
	batch   *vec.Batch
	row     int
}

// withHolistic returns groups itself if there are no streams of values.
func withHolistic(g *plan.Grouping, spec *agg.Spec, groups Operator, values []Operator) Operator {
	if len(values) == 0 {
		return groups
	}
	o := &holistic{input: groups, spec: spec, keys: len(g.Keys)}
	for i, input := range spec.HolisticInputs() {
		stream := &valueStream{input: values[i]}
		for call, c := range spec.Calls {
			if spec.IsHolistic(call) && c.Inputs[0] == input {
				stream.calls, stream.walkers = append(stream.calls, call), append(stream.walkers, spec.NewWalker(call))
			}
		}
		o.streams = append(o.streams, stream)
	}
	return o
}

func (o *holistic) Next() (*vec.Batch, error) {
	b, err := o.input.Next()
	for i := 0; err == nil && i < len(o.streams); i++ {
		if b != nil {
			err = o.complete(b, o.streams[i])
		} else if err = o.streams[i].advance(o.keys); err == nil && o.streams[i].batch != nil {
			err = errChanged
		}
	}
	if err != nil {
		b.Release()
		return nil, err
	}
	return b, nil
}

// complete replaces the columns of a stream's calls in b.
func (o *holistic) complete(b *vec.Batch, s *valueStream) error {
	counts := b.Columns[o.keys+s.calls[0]]
	defer counts.Release()
	for i, call := range s.calls {
		if i > 0 {
			b.Columns[o.keys+call].Release()
		}
		b.Columns[o.keys+call] = vec.New(vec.Scratch, o.spec.Kind(call), b.Len)
	}
	for row, n := range vec.Values[int64](&counts) {
		if n > 0 {
			if err := s.walk(b, row, o.keys, n); err != nil {
				return err
			}
		}
		for i, call := range s.calls {
			if n > 0 {
				s.walkers[i].Finish(&b.Columns[o.keys+call], row)
			} else {
				o.spec.SetEmpty(call, &b.Columns[o.keys+call], row)
			}
		}
	}
	return nil
}

// walk gives the walkers the n values of the group at a row of groups.
func (s *valueStream) walk(groups *vec.Batch, row, keys int, n int64) error {
	for _, w := range s.walkers {
		w.Start(n)
	}
	for n > 0 {
		if err := s.advance(keys); err != nil {
			return err
		}
		if s.batch == nil {
			return errChanged
		}
		times := vec.Values[int64](&s.batch.Columns[keys+1])[s.row]
		for k := range keys {
			if s.batch.Columns[k].Key(s.row) != groups.Columns[k].Key(row) {
				return errChanged
			}
		}
		for _, w := range s.walkers {
			w.Add(&s.batch.Columns[keys], s.row, times)
		}
		n, s.row = n-times, s.row+1
	}
	if n < 0 {
		return errChanged
	}
	return nil
}

// advance moves on to a value that is not null. At the end it leaves no batch.
func (s *valueStream) advance(keys int) (err error) {
	for ; ; s.row++ {
		if s.batch == nil || s.row == s.batch.Len {
			s.batch.Release()
			s.row = 0
			if s.batch, err = s.input.Next(); s.batch == nil {
				return err
			}
		}
		if !s.batch.Columns[keys].IsNull(s.row) {
			return nil
		}
	}
}

func (o *holistic) Close() {
	o.input.Close()
	for _, s := range o.streams {
		s.batch.Release()
		s.input.Close()
	}
}
