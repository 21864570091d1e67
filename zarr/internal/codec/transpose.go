package codec

import "github.com/zarrq/zarrq/internal/pool"

// An axis is a length and its strides, in cells, in C order and as stored.
type axis struct{ n, dst, src int }

// layout describes the axes that are longer than 1, and joins neighbours that
// are neighbours in the stored order too.
func layout(axes []axis, shape, order []int) []axis {
	for _, n := range shape {
		axes = append(axes, axis{n: n})
	}
	for i, dst, src := len(shape)-1, 1, 1; i >= 0; i-- {
		axes[i].dst, axes[order[i]].src = dst, src
		dst, src = dst*shape[i], src*shape[order[i]]
	}
	joined := axes[:0]
	for _, a := range axes {
		switch last := len(joined) - 1; {
		case a.n == 1:
		case last >= 0 && joined[last].src == a.n*a.src:
			joined[last] = axis{joined[last].n * a.n, a.dst, a.src}
		default:
			joined = append(joined, a)
		}
	}
	return joined
}

// Transpose writes to dst in C order the cells of src, whose axis i is axis
// order[i] of shape. A nil order copies.
func Transpose(dst, src []byte, shape, order []int, size int) {
	var few [8]axis
	var axes []axis
	if order != nil {
		axes = layout(few[:0], shape, order)
	}
	if len(axes) <= 1 {
		copy(dst, src)
		return
	}
	// A last axis that stays last moves as one wide cell.
	if last := axes[len(axes)-1]; last.src == 1 {
		axes, size = axes[:len(axes)-1], size*last.n
		for i := range axes {
			axes[i].dst, axes[i].src = axes[i].dst/last.n, axes[i].src/last.n
		}
	}
	// The axes that are dense in src and in dst go last, to be done in tiles.
	for i := range axes {
		if axes[i].src == 1 {
			axes[i], axes[len(axes)-2] = axes[len(axes)-2], axes[i]
			break
		}
	}
	transposePlanes(dst, src, axes, size)
}

func transposePlanes(dst, src []byte, axes []axis, size int) {
	if a := axes[0]; len(axes) > 2 {
		for i := range a.n {
			transposePlanes(dst[i*a.dst*size:], src[i*a.src*size:], axes[1:], size)
		}
		return
	}
	rows, columns := axes[0], axes[1]
	switch size {
	case 1:
		transposeTiles(dst, src, rows, columns)
	case 2:
		transposeTiles(pool.As[uint16](dst), pool.As[uint16](src), rows, columns)
	case 4:
		transposeTiles(pool.As[uint32](dst), pool.As[uint32](src), rows, columns)
	case 8:
		transposeTiles(pool.As[uint64](dst), pool.As[uint64](src), rows, columns)
	case 16:
		transposeTiles(pool.As[[2]uint64](dst), pool.As[[2]uint64](src), rows, columns)
	default:
		for r := range rows.n {
			for c := range columns.n {
				copy(dst[(r*rows.dst+c)*size:][:size], src[(c*columns.src+r)*size:])
			}
		}
	}
}

// transposeTiles reads eight stored rows side by side, so that each cache line
// is used up before it is evicted, even where the stride is a power of two.
func transposeTiles[T any](dst, src []T, rows, columns axis) {
	const height = 64
	for top := 0; top < rows.n; top += height {
		n, c := min(height, rows.n-top), 0
		line := func(c int) []T { return src[c*columns.src+top:][:n] }
		for ; c+8 <= columns.n; c += 8 {
			s0, s1, s2, s3 := line(c), line(c+1), line(c+2), line(c+3)
			s4, s5, s6, s7 := line(c+4), line(c+5), line(c+6), line(c+7)
			for r, at := 0, top*rows.dst+c; r < n; r, at = r+1, at+rows.dst {
				d := (*[8]T)(dst[at:])
				d[0], d[1], d[2], d[3] = s0[r], s1[r], s2[r], s3[r]
				d[4], d[5], d[6], d[7] = s4[r], s5[r], s6[r], s7[r]
			}
		}
		for ; c < columns.n; c++ {
			for r, v := range line(c) {
				dst[(top+r)*rows.dst+c] = v
			}
		}
	}
}

// StoredPlace returns where the cell at a C-order offset stands in the stored
// order. For a few cells that is cheaper than [Transpose].
func (p *Pipeline) StoredPlace(cell int) int {
	if p.Order == nil {
		return cell
	}
	var few [8]int
	index := append(few[:0], p.Shape...)
	for i := len(index) - 1; i >= 0; i-- {
		cell, index[i] = cell/p.Shape[i], cell%p.Shape[i]
	}
	place := 0
	for _, a := range p.Order {
		place = place*p.Shape[a] + index[a]
	}
	return place
}
