package dense

import (
	"slices"

	"github.com/zarrq/zarrq/internal/vec"
	"github.com/zarrq/zarrq/reader/internal/scan"
)

// A placer ties the rows of a task's windows to the slots of a tile.
type placer struct {
	last    int   // the layout's dimension of moving, or -1
	moving  *side // the side of the space's fastest dimension
	sides   []side
	current []int // for each side, the run that the latest position lay in

	// segs are those of the window so far. The last lies in that line of a chunk and that run.
	segs    []vec.Segment
	line    int
	lastRun *slotRun
}

func newPlacer(s *Space, t *tile) *placer {
	p := &placer{last: -1, sides: t.sides, current: make([]int, len(t.sides))}
	if i := slices.Index(s.dims, s.fastest); i >= 0 {
		p.last, p.moving = s.fastest.dim, &t.sides[i]
	}
	return p
}

// run returns the run of side i that holds pos.
func (p *placer) run(i int, pos int64) *slotRun {
	sd := &p.sides[i]
	if r := &sd.runs[p.current[i]]; uint64(pos-r.pos) < uint64(r.len) {
		return r
	}
	p.current[i] = sd.search(pos)
	return &sd.runs[p.current[i]]
}

// place appends the segments of a window. Cells of one group share a segment only if they lie in one line of
// a chunk and one run of its positions, so which cells do is the same whatever else is in the tile or the window.
func (p *placer) place(segs []vec.Segment, w scan.Window) []vec.Segment {
	p.segs, p.line, p.lastRun = segs, -1, nil
	w.Blocks(p.last, func(s *scan.Stretch) {
		for done := 0; done < s.Lines; {
			done += p.placeLines(s, done)
		}
	})
	return p.segs
}

// placeLines places one or more lines of a block, from the first given on, and returns how many.
func (p *placer) placeLines(s *scan.Stretch, first int) int {
	row, line := s.Row+first*s.Len, s.Line+first*s.Len
	base, moving, lines, stride := 0, -1, s.Lines-first, 0
	for i := range p.sides {
		switch sd := &p.sides[i]; {
		case sd == p.moving && s.Step == 1:
			moving = i
		case sd.key.dim == s.Across:
			pos := s.Pos[s.Across] + int64(first)
			r := p.run(i, pos)
			base, lines, stride = base+r.at(pos)*sd.stride, min(lines, int(r.pos+r.len-pos)), r.step*sd.stride
		default:
			pos := s.Pos[sd.key.dim]
			base += p.run(i, pos).at(pos) * sd.stride
		}
	}
	if moving < 0 {
		p.add(vec.Segment{Row: row, Len: s.Len, At: base}, line, nil)
		return 1
	}
	for done := 0; done < s.Len; {
		pos := s.Pos[p.last] + int64(done)
		r := p.run(moving, pos)
		seg := vec.Segment{Row: row + done, Len: min(s.Len-done, int(r.pos+r.len-pos)), At: base + r.at(pos), Step: r.step}
		if seg.Len == s.Len && lines > 1 { // they are whole, so no segment is joined to one of them
			p.segs, p.line = vec.AppendLines(p.segs, seg, lines, stride), -1
			return lines
		}
		p.add(seg, line, r)
		done += seg.Len
	}
	return 1
}

func (p *placer) add(seg vec.Segment, line int, r *slotRun) {
	if seg.Step == 0 && line == p.line && r == p.lastRun {
		p.segs[len(p.segs)-1].Len += seg.Len
		return
	}
	p.segs, p.line, p.lastRun = append(p.segs, seg), line, r
}
