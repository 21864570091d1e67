package zarr

import (
	"context"
	"fmt"

	"github.com/zarrq/zarrq/internal/pool"
)

// A batch is chunks that are fetched as one range, or one chunk that is fetched in parts.
type batch struct {
	members []member
	span
	useful  int64
	inParts bool
}

// batches joins neighbours among members, which are sorted by offset.
func batches(members []member, costs *costs, paysInParts func(member) bool) (batches []batch) {
	spare := int64(1 << 20) // what wide gaps may waste, besides as much as is useful
	first := 0
	for i, m := range members {
		if m.place.length == 0 {
			continue
		}
		inParts := paysInParts(m)
		spare += m.place.length
		if last := len(batches) - 1; last >= 0 && !inParts && !batches[last].inParts {
			b := &batches[last]
			gap, length := max(m.place.offset-b.end(), 0), max(m.place.end()-b.offset, b.length)
			if length <= costs.rangeBytes && gap <= max(costs.gap, min(costs.wideGap, spare)) {
				b.members, b.length, b.useful = members[first:i+1], length, b.useful+m.place.length
				spare -= gap
				continue
			}
		}
		first = i
		batches = append(batches, batch{members[i : i+1], m.place, m.place.length, inParts})
	}
	return batches
}

func (r *shardRead) fetchBatch(ctx context.Context, b batch) error {
	if m := b.members[0]; b.inParts {
		return m.blame(r.fetchParts(ctx, m.Chunk, m.Cells, m.place))
	}
	all, err := r.getExactly(ctx, b.span)
	if err != nil {
		return err
	}
	defer all.release()
	at, err := b.deal(&all, r.lastResort || len(b.members) > 1 && b.length > 2*b.useful && !r.inMemory)
	return at.blame(err)
}

// deal gives each member its bytes out of all those of the batch, as a copy if
// copied is set. If one is not a sound chunk, it returns that member and why.
func (b batch) deal(all *part, copied bool) (member, error) {
	for _, m := range b.members {
		switch within := (span{m.place.offset - b.offset, m.place.length}); {
		case m.place.length == 0:
			continue
		case copied:
			// Callers budget for their chunks, so those must not keep the rest alive.
			owned := pool.Get(int(within.length))
			copy(owned, all.data[within.offset:])
			m.stored = part{data: owned, owned: owned}
		case len(b.members) == 1:
			m.stored, *all = *all, part{}
		default:
			m.stored = all.share(within)
		}
		if err := m.accept(m.place.length); err != nil {
			return m, err
		}
	}
	return member{}, nil
}

func (m member) blame(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("chunk %v: %w", m.Index, err)
}
