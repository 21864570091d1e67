package spill

import (
	"math"
	"sort"

	"github.com/zarrq/zarrq/internal/vec"
)

// A run is rows in order.
type run interface {
	// next returns more rows, which last until the next call, or an empty span at the end.
	next() (span, error)
	release()
}

// A storedRun is a run that lies in a file.
type storedRun struct {
	file    *File
	at, end int64
	batch   *vec.Batch
}

func (r *storedRun) next() (s span, err error) {
	r.release()
	if r.at == r.end {
		return span{}, nil
	}
	if r.batch, r.at, err = r.file.Read(r.at); err != nil {
		return span{}, err
	}
	return span{r.batch, 0, r.batch.Len}, nil
}

func (r *storedRun) release() {
	r.batch.Release()
	r.batch = nil
}

// A merger merges runs with a tree of losers. Among equal rows, those of an earlier run come first.
type merger struct {
	keys  []Key
	runs  []run
	spans []span    // what is left of the rows that each run gave last
	heads []vec.Key // the keys of the first row of each span
	leads []uint64  // a word of the first of those keys, which settles most comparisons
	tree  []int     // the winner, and then the loser at each node; run i is leaf len(runs)+i
	last  int       // the run that won last
	steps int       // how many times it has had to find a winner
}

func newMerger(keys []Key, runs []run) (*merger, error) {
	n := len(runs)
	m := &merger{
		keys: keys, runs: runs, last: -1,
		spans: make([]span, n), heads: make([]vec.Key, n*len(keys)), leads: make([]uint64, n), tree: make([]int, n),
	}
	for i, r := range runs {
		var err error
		if m.spans[i], err = r.next(); err != nil {
			m.release()
			return nil, err
		}
		m.readHead(i)
	}
	m.tree[0] = m.play(1)
	return m, nil
}

// play fills the tree below a node, and returns the winner there.
func (m *merger) play(node int) int {
	if node >= len(m.runs) {
		return node - len(m.runs)
	}
	winner, loser := m.play(2*node), m.play(2*node+1)
	if m.before(loser, winner) {
		winner, loser = loser, winner
	}
	m.tree[node] = loser
	return winner
}

func (m *merger) head(i int) []vec.Key { return m.heads[i*len(m.keys):][:len(m.keys)] }

func (m *merger) readHead(i int) {
	m.leads[i] = math.MaxUint64
	s, head := m.spans[i], m.head(i)
	if s.batch == nil {
		return
	}
	for k, key := range m.keys {
		v := &s.batch.Columns[key.Column]
		if head[k] = v.Key(s.from); k == 0 && !head[k].Null {
			m.leads[i] = word(head[k], v.Kind, 0, key.Descending)
		}
	}
}

// before reports whether the next row of run a comes before that of run b. A run that has ended comes last.
func (m *merger) before(a, b int) bool {
	if m.leads[a] != m.leads[b] {
		return m.leads[a] < m.leads[b]
	}
	return m.breakTie(a, b)
}

func (m *merger) breakTie(a, b int) bool {
	if m.spans[a].batch == nil || m.spans[b].batch == nil {
		return m.spans[a].batch != nil
	}
	x, y := m.head(a), m.head(b)
	for k, key := range m.keys {
		if c := x[k].Compare(y[k], key.Descending); c != 0 {
			return c < 0
		}
	}
	return a < b
}

// lead returns how many rows of the winner's span, at most limit, come before those of all other runs.
func (m *merger) lead(winner, limit int) int {
	second := -1
	for node := (len(m.runs) + winner) / 2; node > 0; node /= 2 {
		if second < 0 || m.before(m.tree[node], second) {
			second = m.tree[node]
		}
	}
	if second < 0 || m.spans[second].batch == nil {
		return limit
	}
	s, head := m.spans[winner], m.head(second)
	loses := func(i int) bool {
		for k, key := range m.keys {
			if c := s.batch.Columns[key.Column].Key(s.from+i).Compare(head[k], key.Descending); c != 0 {
				return c > 0
			}
		}
		return winner > second
	}
	n := 1
	for 2*n <= limit && !loses(2*n-1) {
		n *= 2
	}
	return n + sort.Search(min(2*n-1, limit)-n, func(i int) bool { return loses(n + i) })
}

func (m *merger) fill(out *builder) (err error) {
	for winner := m.tree[0]; m.spans[winner].batch != nil && !out.full(); m.tree[0] = winner {
		s, n := &m.spans[winner], 1
		// A run that wins twice is likely to go on winning.
		if winner == m.last {
			n = m.lead(winner, s.to-s.from)
		}
		m.last, m.steps = winner, m.steps+1
		if s.from += out.add(span{s.batch, s.from, s.from + n}); s.from == s.to {
			out.flush()
			if *s, err = m.runs[winner].next(); err != nil {
				return err
			}
		}
		m.readHead(winner)
		for node := (len(m.runs) + winner) / 2; node > 0; node /= 2 {
			if m.before(m.tree[node], winner) {
				m.tree[node], winner = winner, m.tree[node]
			}
		}
	}
	return nil
}

func (m *merger) release() {
	for _, r := range m.runs {
		r.release()
	}
}
