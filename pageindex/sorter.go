package pageindex

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/zarrq/zarrq/pageindex/internal/keys"
	"github.com/zarrq/zarrq/pageindex/internal/pages"
)

const (
	maxLanes = 8
	// minLane keeps runs long, and so few, however many goroutines add rows.
	minLane = 16 << 20
	// rowCost is what a row takes while it is sorted: a code and its scratch, or a string's header.
	rowCost = 32
	// mergeCost is what each row of a block takes in a merge: stored, unpacked, decoded, and twice merged.
	mergeCost = 128
	maxFanIn  = 128
	// maxValue keeps a page, and a lookup of a few, within 32-bit offsets.
	maxValue = 256 << 20
)

// A rowSorter is an external sort of the rows of a Values segment.
type rowSorter interface {
	// add takes the rows of one part. It is safe for concurrent use.
	add(ctx context.Context, part uint32, in *keys.Input, ids []uint32) error
	// finish merges the rows that were added, renumbered, with those of old, and writes them to out.
	finish(ctx context.Context, numbers []uint32, old []run, out pageTarget) (*pageTable, error)
	// discard removes the temporary files.
	discard()
}

// A pageTarget says where and how to write pages.
type pageTarget struct {
	name             string
	maxRows, maxText int
	final            bool // synced, and with the bounds of its pages
}

type pageTable struct {
	pageFile
	lo, hi []keys.Key // of each page but the null pages, if final
}

type sorter[K pages.Key] struct {
	w     *Writer
	lanes []lane[K]
	turn  atomic.Uint32

	mu   sync.Mutex
	runs []run
}

// A lane holds rows until they fill its share of the memory. There are
// several, so that goroutines can sort and spill side by side.
type lane[K pages.Key] struct {
	sync.Mutex
	// rows fills with values from its start, and with nulls from its end.
	rows          []pages.Row[K]
	values, nulls int
	text          strings.Builder // where the newest keys are copied to
	textSize      int64
	sorter        pages.Sorter[K]
}

func newSorter(w *Writer, t *keys.Type) rowSorter {
	lanes := max(1, min(int64(runtime.GOMAXPROCS(0)), maxLanes, w.memory/minLane))
	if t.IsText() {
		return &sorter[string]{w: w, lanes: make([]lane[string], lanes)}
	}
	return &sorter[uint64]{w: w, lanes: make([]lane[uint64], lanes)}
}

func (s *sorter[K]) lockLane() *lane[K] {
	for i := range s.lanes {
		if s.lanes[i].TryLock() {
			return &s.lanes[i]
		}
	}
	l := &s.lanes[s.turn.Add(1)%uint32(len(s.lanes))]
	l.Lock()
	return l
}

func (s *sorter[K]) add(ctx context.Context, part uint32, in *keys.Input, ids []uint32) error {
	l := s.lockLane()
	defer l.Unlock()
	budget := s.w.memory / int64(len(s.lanes))
	for from := 0; from < len(ids); {
		if l.values+l.nulls == len(l.rows) && !l.grow(budget) || l.textSize > 0 && l.size() > budget {
			if err := s.spill(ctx, l); err != nil {
				return err
			}
		}
		n, err := l.fill(uint64(part)<<32, in, from, ids[from:], budget)
		if err != nil {
			return err
		}
		from += n
	}
	return nil
}

func (l *lane[K]) size() int64 { return int64(len(l.rows))*rowCost + l.textSize }

// grow makes room for more rows like those in the lane, if the budget has it.
func (l *lane[K]) grow(budget int64) bool {
	n := int64(len(l.rows))
	most := min(budget/(rowCost+l.textSize/max(1, n)), math.MaxInt32)
	// Steps that are eighths of the last leave little garbage.
	for n > 0 && most/8 > 2*n {
		most /= 8
	}
	if n == 0 {
		most = max(1, min(most, blockRows))
	} else if most < n+n/2+1 {
		return false
	}
	rows := make([]pages.Row[K], most)
	copy(rows, l.rows[:l.values])
	copy(rows[len(rows)-l.nulls:], l.rows[len(l.rows)-l.nulls:])
	l.rows = rows
	return true
}

// fill takes at least one row of in, from row from on, and returns how many. There must be room for one.
func (l *lane[K]) fill(part uint64, in *keys.Input, from int, ids []uint32, budget int64) (int, error) {
	ids = ids[:min(len(ids), len(l.rows)-l.values-l.nulls)]
	for i, id := range ids {
		k, ok := in.Key(from + i)
		if !ok {
			l.nulls++
			l.rows[len(l.rows)-l.nulls] = pages.Row[K]{Ref: part | uint64(id)}
			continue
		}
		if len(k.S) > maxValue {
			return 0, fmt.Errorf("a value of %d bytes is over the limit of %d", len(k.S), maxValue)
		}
		if k.S != "" {
			k.S = l.keep(k.S, budget)
		}
		l.rows[l.values] = pages.Row[K]{Key: formOf[K](k), Ref: part | uint64(id)}
		if l.values++; k.S != "" && l.size() > budget {
			return i + 1, nil
		}
	}
	return len(ids), nil
}

// keep returns a copy of key. Many share an allocation.
func (l *lane[K]) keep(key string, budget int64) string {
	if l.text.Cap()-l.text.Len() < len(key) {
		l.text.Reset()
		l.text.Grow(max(len(key), int(min(blockBytes, budget/16))))
	}
	l.text.WriteString(key)
	l.textSize += int64(len(key))
	return l.text.String()[l.text.Len()-len(key):]
}

// sources sorts the lane, and returns its null rows, as they came, and its other rows.
func (l *lane[K]) sources(numbers []uint32) (nulls, values pages.Source[K]) {
	a, b := renumber(l.rows[len(l.rows)-l.nulls:], numbers), renumber(l.rows[:l.values], numbers)
	slices.Reverse(a)
	l.sorter.Sort(b)
	return pages.Blocks(a, blockRows), pages.Blocks(b, blockRows)
}

func tempTarget() pageTarget {
	return pageTarget{name: newName(tempPrefix), maxRows: blockRows, maxText: blockBytes}
}

// spill empties a lane into a run.
func (s *sorter[K]) spill(ctx context.Context, l *lane[K]) error {
	nulls, values := l.sources(nil)
	table, err := s.write(ctx, []pages.Source[K]{nulls}, []pages.Source[K]{values}, tempTarget())
	if err != nil {
		return err
	}
	if l.textSize > 0 {
		clear(l.rows)
		if l.values+l.nulls < len(l.rows)/2 {
			l.rows = make([]pages.Row[K], l.values+l.nulls) // the keys have grown longer
		}
	}
	l.values, l.nulls, l.textSize = 0, 0, 0
	s.mu.Lock()
	defer s.mu.Unlock()
	s.runs = append(s.runs, run{pageFile: &table.pageFile})
	return nil
}

func (s *sorter[K]) finish(ctx context.Context, numbers []uint32, old []run, out pageTarget) (*pageTable, error) {
	perSource := sourceCost[K](old)
	// Rows stay in memory if that leaves room for the merge.
	var held int64
	for i := range s.lanes {
		held += s.lanes[i].size()
	}
	stay := len(s.runs) == 0 && (len(old) == 0 || held+int64(len(old))*perSource <= s.w.memory)
	nulls, values := make([]pages.Source[K], len(s.lanes)), make([]pages.Source[K], len(s.lanes))
	err := inParallel(ctx, len(s.lanes), func(ctx context.Context, i int) (err error) {
		l := &s.lanes[i]
		if !stay {
			if l.values+l.nulls > 0 {
				err = s.spill(ctx, l)
			}
			*l = lane[K]{}
		}
		nulls[i], values[i] = l.sources(numbers)
		l.sorter = pages.Sorter[K]{}
		return err
	})
	if err != nil {
		return nil, err
	}

	queue := slices.Clone(old)
	for _, r := range s.runs {
		r.parts = len(numbers)
		queue = append(queue, run{r.pageFile, numbers})
	}
	// The first pass takes just enough runs for all later ones to be full.
	fanIn := int(max(2, min(s.w.memory/perSource, maxFanIn)))
	slices.SortStableFunc(queue, func(a, b run) int { return len(a.rows) - len(b.rows) })
	for len(queue) > fanIn {
		n := (len(queue)-2)%(fanIn-1) + 2
		table, err := s.merge(ctx, nil, nil, queue[:n], tempTarget())
		if err != nil {
			return nil, err
		}
		s.removeRuns(queue[:n])
		table.parts = gone
		merged := run{pageFile: &table.pageFile}
		s.runs, queue = append(s.runs, merged), append(queue[n:], merged)
	}
	return s.merge(ctx, nulls, values, queue, out)
}

// sourceCost returns the most memory that a source of a merge takes, where some are old segments.
func sourceCost[K pages.Key](old []run) int64 {
	rows, text := uint32(blockRows), 0
	for _, r := range old {
		for _, n := range r.rows {
			rows = max(rows, n)
		}
		if _, ok := any(*new(K)).(string); ok {
			text = pages.MaxText
		}
	}
	return int64(rows)*mergeCost + int64(text)
}

// merge writes the rows of some runs and of further sources.
func (s *sorter[K]) merge(ctx context.Context, nulls, values []pages.Source[K], runs []run, out pageTarget) (*pageTable, error) {
	for _, r := range runs {
		nulls = append(nulls, streamPages[K](ctx, s.w.Catalog(), r, true, out.maxRows))
		values = append(values, streamPages[K](ctx, s.w.Catalog(), r, false, out.maxRows))
	}
	return s.write(ctx, nulls, values, out)
}

func (s *sorter[K]) write(ctx context.Context, nulls, values []pages.Source[K], out pageTarget) (*pageTable, error) {
	w := pageWriter[K]{pageTarget: out}
	w.pageFile.name = out.name
	err := s.w.writeFile(out.name, out.final, func(f file) (err error) {
		w.out, w.null = f, true
		sink := pages.Sink[K]{
			Rows: func(rows []pages.Row[K]) error { return cmp.Or(ctx.Err(), w.write(rows)) },
			Page: func(page *pages.Page[K]) error { return cmp.Or(ctx.Err(), w.carry(page)) },
		}
		for i := range nulls {
			if err := pages.Merge(nulls[i:i+1], sink); err != nil {
				return err
			}
			nulls[i] = pages.Source[K]{}
		}
		if err := w.flush(); err != nil {
			return err
		}
		w.null = false
		if len(values) == 1 {
			err = pages.Merge(values, sink)
		} else {
			err = pages.MergeBeside(ctx, values, sink)
		}
		if err != nil {
			return err
		}
		return w.finish()
	})
	table := w.pageTable // a copy, so that the writer's buffers can go
	return &table, err
}

func (s *sorter[K]) removeRuns(runs []run) {
	for _, r := range runs {
		if isOurs(r.name, tempPrefix) {
			_ = s.w.disk.Remove(s.w.path(r.name)) // what stays is swept later
		}
	}
}

func (s *sorter[K]) discard() {
	s.removeRuns(s.runs)
	s.runs, s.lanes = nil, nil
}
