package zarr

import (
	"cmp"
	"context"
	"slices"

	"github.com/zarrq/zarrq/zarr/internal/blosc"
)

// cover returns the stretches of decoded bytes that hold some cells, widened to
// whole blocks and joined across gaps. It gives up if there are more than most.
func cover(spans []span, cells []Run, size int, block, gap int64, most int) (_ []span, total int64, ok bool) {
	for _, run := range cells {
		from, to := int64(run.Start*size), int64((run.Start+run.Len)*size)
		last := len(spans) - 1
		if run.Len == 0 || last >= 0 && to <= spans[last].end() {
			continue
		}
		from, to = from/block*block, (to+block-1)/block*block
		switch {
		case last >= 0 && from <= spans[last].end()+gap:
			total += to - spans[last].end()
			spans[last].length = to - spans[last].offset
		case len(spans) == most:
			return nil, 0, false
		default:
			spans, total = append(spans, span{from, to - from}), total+to-from
		}
	}
	return spans, total, true
}

// paysInParts reports whether to fetch only those bytes of a chunk that hold
// some cells. Stored is the chunk's length, or -1 if it is not known.
func (a *Array) paysInParts(cells []Run, stored int64) bool {
	p, costs := a.inner, a.h.costs()
	decoded := p.Cells * p.Type.Size
	if len(cells) == 0 || p.Order != nil || a.seen.unpinnable.Load() {
		return false
	}
	var block, gap int64
	switch {
	case p.Raw() && decoded >= costs.rawChunk:
		block, gap = 1, costs.wideGap
	case p.Blosc() && decoded >= costs.bloscChunk:
		// Chunks of one array are much alike. Before the first, hope for the best.
		if stored < 0 {
			stored = cmp.Or(a.seen.storedSize.Load(), int64(decoded))
		}
		if stored < costs.bloscFrame {
			return false
		}
		block = cmp.Or(a.seen.blockSize.Load(), 64<<10)
	default:
		return false
	}
	var few [8]span
	spans, total, ok := cover(few[:0], cells, p.Type.Size, block, gap, costs.parts)
	return ok && len(spans) > 0 && total+int64(len(spans)-1)*gap <= int64(decoded)/2
}

// fetchParts fetches what is needed for some cells of the chunk at a place in
// the object. It fails with errUnpinnable if the store could hide a change or a cut.
func (o *object) fetchParts(ctx context.Context, c *Chunk, cells []Run, place span) (err error) {
	p, costs := o.a.inner, o.a.h.costs()
	var spans []span
	if p.Blosc() {
		if spans, err = o.locateBlocks(ctx, c, cells, place); err != nil {
			return err
		}
	} else {
		spans, _, _ = cover(nil, cells, p.Type.Size, 1, costs.wideGap, len(cells))
	}
	c.parts = make([]part, len(spans))
	if err := o.a.h.each(ctx, len(spans), func(ctx context.Context, i int) (err error) {
		c.parts[i], err = o.getExactly(ctx, span{place.offset + spans[i].offset, spans[i].length})
		c.parts[i].offset = spans[i].offset
		return err
	}); err != nil {
		if o.a.h.isAbsent(err) && o.pinned {
			return errChanged
		}
		return err
	}
	if p.Blosc() {
		for _, part := range c.parts {
			c.frame.Supply(int(part.offset), part.data)
		}
		return nil
	}
	size, err := o.sizeOf(place)
	if err != nil {
		return err
	}
	return c.accept(size)
}

// sizeOf returns the length of a chunk of which a part has been fetched.
func (o *object) sizeOf(place span) (int64, error) {
	switch {
	case place.length >= 0:
		return place.length, nil
	case o.info.Size < 0 || o.info.Version == "":
		o.a.seen.unpinnable.Store(true)
		return 0, errUnpinnable
	}
	return o.info.Size, nil
}

// locateBlocks fetches the start of a Blosc frame, and returns what else of it is needed.
func (o *object) locateBlocks(ctx context.Context, c *Chunk, cells []Run, place span) (_ []span, err error) {
	costs := o.a.h.costs()
	start := span{place.offset, costs.bloscStart}
	if place.length >= 0 {
		start.length = min(start.length, place.length)
	}
	if c.stored, err = o.get(ctx, start); err != nil {
		return nil, err
	}
	size, err := o.sizeOf(place)
	if err != nil {
		return nil, err
	}
	if err := o.a.inner.CheckStored(int(size)); err != nil {
		return nil, err
	}
	n, err := blosc.IndexSize(c.stored.data)
	if err != nil {
		return nil, err
	}
	if n > len(c.stored.data) && int64(n) <= size {
		c.stored.release()
		if c.stored, err = o.getExactly(ctx, span{place.offset, int64(n)}); err != nil {
			return nil, err
		}
	}
	if err := c.accept(size); err != nil {
		return nil, err
	}

	spans, _, ok := cover(nil, cells, o.a.inner.Type.Size, int64(c.frame.BlockSize()), 0, costs.parts)
	if !ok {
		return []span{{0, size}}, nil
	}
	for i, s := range spans {
		from, to := c.frame.Span(int(s.offset), int(s.end()))
		spans[i] = span{int64(from), int64(to - from)}
	}
	// Blocks may be stored in any order.
	slices.SortFunc(spans, func(x, y span) int { return cmp.Compare(x.offset, y.offset) })
	joined := spans[:0]
	for _, s := range spans {
		switch last := len(joined) - 1; {
		case s.length <= 0 || s.end() <= int64(len(c.stored.data)):
		case last >= 0 && s.offset <= joined[last].end()+costs.gap:
			joined[last].length = max(joined[last].length, s.end()-joined[last].offset)
		default:
			joined = append(joined, s)
		}
	}
	return joined, nil
}
