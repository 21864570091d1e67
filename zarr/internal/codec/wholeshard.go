package codec

import (
	"encoding/binary"
	"fmt"
	"io"

	"github.com/zarrq/zarrq/internal/pool"
)

// wholeShard adds a shard that other codecs wrap. Its parts cannot be fetched
// on their own, so it is decoded as one chunk.
func (b *builder) wholeShard(config map[string]any) error {
	if !b.cell.Variable() && !b.holdsCells() {
		return errPlace
	}
	env := b.Env
	if from, to := b.p.Type, b.cell; from != to {
		// Writers compare filtered cells with the plain fill value.
		absent := env.Absent
		env.Absent = func() ([]byte, error) {
			fill, err := absent()
			if err != nil || len(fill) != from.Size || !from.Numeric() {
				return nil, err
			}
			converted := make([]byte, to.Size)
			cast(converted, fill, to, from)
			return converted, nil
		}
	}
	s, err := b.shard(env, config, b.shape, nil, false)
	if err != nil {
		return err
	}
	if s.Inner.Type.Variable() != b.cell.Variable() {
		return errPlace
	}
	b.p.Names[len(b.p.Names)-1] = s.String()
	w := &wholeShard{s, b.shape, b.p.Cells, env.Absent}
	decode := w.decodeFixed
	if b.cell.Variable() {
		decode, b.p.Type = w.decodeVariable, s.Inner.Type
	}
	stored := s.extent()
	stored.Max = loose(stored.Max)
	return b.add(stage{name: "sharding_indexed", params: s.signature(), decode: decode}, stored)
}

type wholeShard struct {
	*Shard
	shape  []int
	cells  int
	absent func() ([]byte, error)
}

// assemble has cells fill a buffer with each inner chunk in turn, and copies
// that to its place in dst. Stored is nil for an absent chunk.
func (w *wholeShard) assemble(dst, src []byte, size int, cells func(dst, stored []byte) error) error {
	stored := src[max(len(src)-w.IndexSize(), 0):]
	if w.IndexFirst {
		stored = src[:len(stored)]
	}
	index, err := w.ParseIndex(stored, int64(len(src)))
	if err != nil {
		return err
	}
	inner := w.Inner.Shape
	chunk := pool.Get(w.Inner.Cells * size)
	defer pool.Put(chunk)
	row := 1
	if len(inner) > 0 {
		row = inner[len(inner)-1]
	}
	for slot := range w.Chunks {
		stored = nil
		if offset, length := index.Entry(slot); length > 0 {
			stored = src[offset : offset+length]
		}
		if err := cells(chunk, stored); err != nil {
			return fmt.Errorf("inner chunk %d: %w", slot, err)
		}
		for first := 0; first < w.Inner.Cells; first += row {
			at, stride := 0, 1
			for i, rest := len(inner)-1, first; i >= 0; i, rest = i-1, rest/inner[i] {
				at += (slot/w.Strides[i]%w.Counts[i]*inner[i] + rest%inner[i]) * stride
				stride *= w.shape[i]
			}
			copy(dst[at*size:], chunk[first*size:][:row*size])
		}
	}
	return nil
}

func (w *wholeShard) decodeFixed(dst, src []byte) (int, error) {
	p := w.Inner
	return len(dst), w.assemble(dst, src, p.Type.Size, func(dst, stored []byte) error {
		if stored == nil {
			fill, err := w.absent()
			Repeat(dst, fill, p.Type.Size)
			return err
		}
		out, owned, err := p.Decode(nil, stored)
		if err == nil {
			Transpose(dst, out, p.Shape, p.Order, p.Type.Size)
			Normalize(p.Type, dst)
			pool.Put(owned)
		}
		return err
	})
}

// decodeVariable gives the shard's cells in the form of one variable-length chunk.
func (w *wholeShard) decodeVariable(dst, src []byte) (int, error) {
	var heap []byte // the inner chunks, end to end
	places := pool.Get(8 * w.cells)
	defer pool.Put(places)
	err := w.assemble(places, src, 8, func(chunk, stored []byte) error {
		base := uint64(len(heap))
		if stored == nil {
			fill, err := w.absent()
			heap = append(binary.LittleEndian.AppendUint32(heap, uint32(len(fill))), fill...)
			Repeat(chunk, binary.LittleEndian.AppendUint64(nil, base), 8)
			if err == nil && len(heap) > len(dst) {
				return io.ErrShortBuffer
			}
			return err
		}
		out, owned, err := w.Inner.Decode(nil, stored)
		if err != nil {
			return err
		}
		defer pool.Put(owned)
		inner, err := w.Inner.Places(out)
		if err != nil {
			return err
		}
		defer pool.Put(inner)
		if len(heap)+len(out)-4 > len(dst) {
			return io.ErrShortBuffer
		}
		heap = append(heap, out[4:]...)
		for i, place := range pool.As[uint64](inner) {
			binary.LittleEndian.PutUint64(chunk[8*i:], base+place-4)
		}
		return nil
	})
	if err != nil {
		return 0, err
	}
	out := binary.LittleEndian.AppendUint32(dst[:0], uint32(w.cells))
	for _, place := range pool.As[uint64](places) {
		n := 4 + len(VariableCell(heap, place))
		if len(out)+n > len(dst) {
			return 0, io.ErrShortBuffer
		}
		out = append(out, heap[place:][:n]...)
	}
	return len(out), nil
}
