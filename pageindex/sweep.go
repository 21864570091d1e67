package pageindex

import "github.com/zarrq/zarrq/pageindex/internal/keys"

// sweep calls emit, in ascending order, for each stretch of rows whose verdict
// is not None. The query is the intervals of set and, if null, null.
//
// A page can only touch the first interval that ends above its min, unless it
// reaches beyond that one, and then it touches that one too. So each interval
// judges just the pages that start after the one before has ended.
func (l *Lookup) sweep(set []interval, null bool, emit func(from, to int, v Verdict)) {
	// judge takes the verdict on the values of some pages, and allows for their nulls.
	judge := func(from, to int, v Verdict) {
		switch {
		case from == to:
		case v == None && null:
			l.byNulls(from, to, None, Some, emit)
		case v == All && !null:
			l.byNulls(from, to, All, Some, emit)
		case v != None:
			emit(from, to, v)
		}
	}
	// byMax judges pages by whether their max is below c.
	byMax := func(from, to int, c keys.Cut, below, others Verdict) {
		for from < to {
			var mid, end int
			if l.maxSorted {
				mid, end = bisectNearEnd(l.max, from, to, c), to
			} else {
				mid = l.max.Skip(from, to, c, true)
				end = l.max.Skip(min(mid+1, to), to, c, false)
			}
			judge(from, mid, below)
			judge(mid, end, others)
			from = end
		}
	}

	if null {
		l.byNulls(0, l.first, None, All, emit) // a page with neither values nor nulls is empty
	}
	from, n := l.first, len(l.pageIdx)
	for i := 0; i < len(set) && from < n; i++ {
		in := &set[i]
		end := l.min.Bisect(from, n, in.hi)
		inside := bisectNearEnd(l.min, from, end, in.lo)
		byMax(from, inside, in.lo, None, Some)
		byMax(inside, end, in.hi, All, Some)
		from = end
	}
	judge(from, n, None)
}

// verdicts fills in dst, which is all None, by page_idx, and returns it.
func (l *Lookup) verdicts(dst []Verdict, set []interval, null bool) []Verdict {
	l.sweep(set, null, func(from, to int, v Verdict) {
		for _, number := range l.pageIdx[from:to] {
			dst[number] = v
		}
	})
	return dst
}

// byNulls gives one verdict to pages without nulls, and another to those with.
func (l *Lookup) byNulls(from, to int, without, with Verdict, emit func(from, to int, v Verdict)) {
	counts := l.nullCount[:to]
	for from < to {
		end, v := from+1, with
		none := counts[from] == 0
		for end < len(counts) && (counts[end] == 0) == none {
			end++
		}
		if none {
			v = without
		}
		if v != None {
			emit(from, end, v)
		}
		from = end
	}
}

// bisectNearEnd is Bisect for an answer that is most often at to, or just before.
func bisectNearEnd(column keys.Column, from, to int, c keys.Cut) int {
	for range 2 {
		if from == to || column.Bisect(to-1, to, c) == to {
			return to
		}
		to--
	}
	return column.Bisect(from, to, c)
}
