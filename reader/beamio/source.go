package beamio

import (
	"cmp"
	"context"

	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/sdf"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/io/rtrackers/offsetrange"

	"github.com/zarrq/zarrq/reader"
)

const (
	// chunksPerSplit and mostSplits give the first ranges. Some runners never split them further.
	chunksPerSplit = 256
	mostSplits     = 10_000

	// A claim takes one in claimShare of the chunks that a range has left, so a range needs
	// few scans and most of it can still be split off. It takes at least leastClaim, for a scan to overlap.
	claimShare = 4
	leastClaim = 32
)

// A source is the part that both splittable DoFns share. A position is the number of a chunk in the plan or, if ByGroups is set, of a part of its groups.
type source struct {
	Job            []byte
	Chunks, Splits int64
	ByGroups       bool

	worker worker
}

func newSource(j *job) (source, error) {
	chunks, splits := j.Outline.Chunks, int64(j.Options.Splits)
	if j.Outline.GroupParts > 0 {
		chunks = j.Outline.GroupParts
		splits = cmp.Or(splits, mostSplits)
	} else if splits == 0 {
		splits = min((chunks-1)/chunksPerSplit+1, mostSplits)
	}
	encoded, err := j.encode()
	return source{Job: encoded, Chunks: chunks, Splits: max(min(splits, chunks), 1), ByGroups: j.Outline.GroupParts > 0}, err
}

func (src *source) CreateInitialRestriction(_ []byte) offsetrange.Restriction {
	return offsetrange.Restriction{End: src.Chunks}
}

// SplitRestriction does without Restriction.EvenSplits, whose products can overflow.
func (src *source) SplitRestriction(_ []byte, whole offsetrange.Restriction) []offsetrange.Restriction {
	chunks := whole.End - whole.Start
	parts := make([]offsetrange.Restriction, min(src.Splits, chunks))
	at, n := whole.Start, int64(len(parts))
	for i := range n {
		size := chunks / n
		if i < chunks%n {
			size++
		}
		parts[i] = offsetrange.Restriction{Start: at, End: at + size}
		at += size
	}
	return parts
}

func (src *source) RestrictionSize(_ []byte, r offsetrange.Restriction) float64 { return r.Size() }

func (src *source) CreateTracker(r offsetrange.Restriction) *sdf.LockRTracker {
	return sdf.NewLockRTracker(offsetrange.NewTracker(r))
}

func (src *source) Teardown() error { return src.worker.close() }

// eachClaim claims the tracker's chunks, many at a time, and passes read the plan of each claim.
// Nothing is read before it is claimed, and a split only gives away what is not.
func (src *source) eachClaim(ctx context.Context, rt *sdf.LockRTracker, read func(*reader.Plan) error) error {
	if err := src.worker.open(ctx, src.Job); err != nil {
		return err
	}
	rangesRead.Inc(ctx, 1)
	least, cut := int64(leastClaim), src.worker.plan.Slice
	if src.ByGroups {
		least, cut = 1, src.worker.plan.SliceGroups
	}
	for from := rangeOf(rt).Start; ; {
		to := claim(rt, from, least)
		if to == from {
			return rt.GetError()
		}
		slice, err := cut(from, to)
		if err == nil {
			err = read(slice)
		}
		if err != nil {
			return err
		}
		from = to
	}
}

func rangeOf(rt sdf.RTracker) offsetrange.Restriction {
	return rt.GetRestriction().(offsetrange.Restriction)
}

// claim takes the next chunks, and returns where they end: at from, if none is left.
func claim(rt *sdf.LockRTracker, from, least int64) (to int64) {
	// One lock covers the look at the end and the claim. After a split between them the claim
	// could lie past the new end, and the tracker would take the unread chunks before it as done.
	rt.Mu.Lock()
	defer rt.Mu.Unlock()
	left := rangeOf(rt.Rt).End - from
	to = from + min(max(left/claimShare, least), left)
	if left <= 0 || !rt.Rt.TryClaim(to-1) {
		return from
	}
	return to
}
