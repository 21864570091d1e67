package pageindex

import (
	"bytes"
	"slices"

	"github.com/apache/arrow-go/v18/arrow/bitutil"
)

// A Merge says which segments an update folds into one with its new parts. The zero Merge is [MergeAll].
type Merge struct {
	limited bool
	newest  int
}

// MergeAll leaves one segment.
func MergeAll() Merge { return Merge{} }

// MergeNewest folds the new parts with the newest n segments, or with all if
// there are fewer. With n = 0 they only become a segment of their own. An
// update refuses a negative n.
func MergeNewest(n int) Merge { return Merge{limited: true, newest: n} }

// A plan is what an update will do.
type plan struct {
	// segments are the old ones, with all that they are to lose marked as dropped.
	segments []segmentEntry
	// keep is how many of them stay as they are. The rest are folded into the new segment.
	keep int
	// write is false if there is no new segment.
	write bool
}

// dropParts returns the segments of x with further parts dropped: the outdated ones, and those that come again.
func dropParts(x *Index, again []*newPart, outdated func(Part) bool) []segmentEntry {
	segments := slices.Clone(x.entry.Segments)
	for i := range segments {
		segments[i].Dropped = bytes.Clone(segments[i].Dropped)
	}
	drop := func(p Part) {
		s := &segments[p.Segment]
		if len(s.Dropped) == 0 {
			s.Dropped = make([]byte, (p.home.parts()+7)/8)
		}
		bitutil.SetBit(s.Dropped, p.number)
	}
	for _, p := range again {
		if old, ok := x.Part([]byte(p.key)); ok {
			drop(old)
		}
	}
	if outdated != nil {
		for p := range x.Parts {
			if outdated(p) {
				drop(p)
			}
		}
	}
	return segments
}

// planMerge decides what to fold. It touches no file. newSpec says
// whether the newest segment would differ if it were only written again.
func planMerge(segments []segmentEntry, merge Merge, newParts, newSpec bool) plan {
	p := plan{segments: segments, write: true}
	if merge.limited {
		p.keep = max(0, len(segments)-merge.newest)
	}
	folded := segments[p.keep:]
	if !newParts && (len(folded) == 0 || len(folded) == 1 && len(folded[0].Dropped) == 0 && !newSpec) {
		p.keep, p.write = len(segments), false
	}
	return p
}
