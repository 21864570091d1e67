package index

import (
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/zarrq/zarrq/internal/meter"
	"github.com/zarrq/zarrq/internal/settle"
	"github.com/zarrq/zarrq/pageindex"
	"github.com/zarrq/zarrq/reader/internal/plan"
	"github.com/zarrq/zarrq/reader/internal/region"
	"github.com/zarrq/zarrq/reader/internal/scan"
)

// skipCurrent empties the pieces that the index describes as they are, and returns how many others there are.
func skipCurrent(t *scan.Task) (stale int64, err error) {
	stale = int64(len(t.Pieces))
	x := t.Scan.Index(t.Scan.Plan.From)
	if x == nil {
		return stale, nil
	}
	chunks := make([][]int64, len(t.Pieces))
	for i, p := range t.Pieces {
		chunks[i] = p.Index
	}
	current, err := x.Current(t, chunks)
	for i := range current {
		if current[i] {
			t.Pieces[i].Region = region.None
			stale--
		}
	}
	return stale, err
}

// A segmentSink adds the chunks of a task to a segment.
type segmentSink struct {
	builder *pageindex.Builder
	kind    pageindex.Kind
	values  *plan.Operand
	stamps  []uint64 // by piece
	key     []byte
	ids     []pageindex.Range
}

func addChunks(t *scan.Task, builder *pageindex.Builder, kind pageindex.Kind) (err error) {
	sink := &segmentSink{builder: builder, kind: kind, values: t.Scan.Plan.Columns[0]}
	if err := t.Prune(); err != nil {
		return err
	}
	if sink.stamps, err = holdSettled(t, sink.values.Source); err != nil {
		return err
	}
	return t.Feed(sink, plan.WindowRows, t.Scan.Plan.Columns[:1])
}

func (s *segmentSink) Consume(w scan.Window) (bool, error) {
	for i, part := range w.ByPiece() {
		if err := s.add(i, part); err != nil {
			return false, err
		}
	}
	return true, nil
}

// ConsumeAbsent is part of scan.AbsentSink. Where the pages have the ids of
// their rows, an absent chunk gets only its first cell, which stands for all.
func (s *segmentSink) ConsumeAbsent(w scan.Window) error {
	t := w.Task()
	fill, err := s.read(w.Head(1))
	if err != nil {
		return err
	}
	defer fill.Release()
	for i, part := range w.ByPiece() {
		s.key = appendKey(s.key[:0], t.Pieces[i].Index)
		if stamp := s.stamps[i] | absentBit; s.kind != pageindex.Chunks {
			err = s.builder.Add(t.Scan.Context(), s.key, stamp, fill, []uint32{0})
		} else {
			err = s.builder.AddRepeated(t.Scan.Context(), s.key, stamp, fill, uint32(part.Len()))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *segmentSink) read(w scan.Window) (arrow.Array, error) {
	v, err := w.Values(s.values)
	if err != nil {
		return nil, err
	}
	return v.Arrow(s.values.Type.Arrow)
}

func (s *segmentSink) add(piece int, w scan.Window) error {
	t := w.Task()
	values, err := s.read(w)
	if err != nil {
		return err
	}
	defer values.Release()
	s.ids = s.ids[:0]
	for _, r := range w.Cells() {
		first := r.Start - piece*t.Span
		s.ids = append(s.ids, pageindex.Range{First: uint32(first), Last: uint32(first + r.Len - 1)})
	}
	s.key = appendKey(s.key[:0], t.Pieces[piece].Index)
	return s.builder.AddRanges(t.Scan.Context(), s.key, s.stamps[piece], values, s.ids)
}

// holdSettled fetches the task's chunks and returns their stamps. A chunk that was
// written a moment ago could change again and keep its version, so it is read again once that moment has passed.
func holdSettled(t *scan.Task, src *plan.Source) ([]uint64, error) {
	ctx, stamps, held := t.Scan.Context(), make([]uint64, len(t.Pieces)), t.Held(src)
	for attempt := 0; ; attempt++ {
		asked := time.Now()
		if err := t.Hold(src, t.Candidates().Cells()); err != nil {
			return nil, err
		}
		var pause time.Duration
		for i, c := range held {
			if c == nil || stamps[i] != noStamp {
				continue
			}
			// A time well in the future is another clock's, and waiting for it would prove nothing.
			if left := settle.Left(c.Info().Changed, asked); left == 0 || left > 2*settle.Longest {
				stamps[i] = fingerprint(c.Info())
			} else if attempt < 2 { // one that keeps changing is left without a stamp
				pause = max(pause, left)
				t.Drop(i, i+1)
				meter.Chunks(ctx, -1) // a chunk counts once
			}
		}
		if pause == 0 {
			return stamps, nil
		}
		select {
		case <-time.After(time.Until(asked.Add(pause + time.Millisecond))):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}
