package zarr

import (
	"cmp"
	"context"
	"slices"

	"github.com/zarrq/zarrq/internal/guard"
)

// A resolved is the reference of a stored chunk or shard.
type resolved struct {
	Reference
	key    string
	absent bool
}

// resolve returns the references of the objects that hold n chunks.
func (a *Array) resolve(ctx context.Context, n int, index func(i int) []int64) ([]resolved, error) {
	refs := make([]resolved, n)
	return refs, a.h.each(ctx, n, func(ctx context.Context, i int) (err error) {
		r := &refs[i]
		r.key, err = a.withKey(index(i), func(key string) (err error) {
			r.Reference, err = a.h.resolve(ctx, key)
			return err
		})
		if r.absent = a.h.isAbsent(err); err != nil && !r.absent {
			return a.failAt(r.key, err)
		}
		return nil
	})
}

// byTarget groups those of the numbers 0 to len(refs)-1 that share holds for by their targets.
func byTarget(refs []resolved, share func(i int) bool) (groups [][]int, err error) {
	defer guard.Recover(&err) // a caller's store may not be comparable
	type target struct {
		store Store
		key   string
	}
	numbers := map[target]int{}
	for i, r := range refs {
		if r.absent || !share(i) {
			continue
		}
		g, ok := numbers[target{r.Store, r.Key}]
		if !ok {
			g, groups = len(groups), append(groups, nil)
			numbers[target{r.Store, r.Key}] = g
		}
		groups[g] = append(groups[g], i)
	}
	return groups, nil
}

// toward returns the array as it reads the target of r, which is local or remote whatever the store is.
func (a *Array) toward(r Reference) *Array {
	if local := r.Store == nil || IsLocal(r.Store); local == a.h.local {
		return a
	}
	view := *a
	view.h = a.h.opposite
	return &view
}

// A jobList runs its jobs for local objects in turn, and those for remote ones together.
type jobList struct{ local, remote []func(context.Context) error }

func (l *jobList) add(a *Array, job func(context.Context) error) {
	if a.h.local {
		l.local = append(l.local, job)
	} else {
		l.remote = append(l.remote, job)
	}
}

func (l *jobList) run(ctx context.Context, requests int) error {
	if err := inParallel(ctx, len(l.local), 1, func(ctx context.Context, i int) error { return l.local[i](ctx) }); err != nil {
		return err
	}
	return inParallel(ctx, len(l.remote), requests, func(ctx context.Context, i int) error { return l.remote[i](ctx) })
}

// fetchReferencedShards fetches chunks, in groups that share a shard, from a [Resolver].
func (a *Array) fetchReferencedShards(ctx context.Context, shards [][]member) error {
	refs, err := a.resolve(ctx, len(shards), func(i int) []int64 { return shards[i][0].Index })
	if err != nil {
		return err
	}
	var jobs jobList
	for i, members := range shards {
		view := members[0].array.toward(refs[i].Reference)
		jobs.add(view, func(ctx context.Context) error { return view.fetchShard(ctx, members) })
	}
	return jobs.run(ctx, a.h.requests)
}

// fetchReferenced fetches chunks that each have a reference of their own.
func (a *Array) fetchReferenced(ctx context.Context, chunks []*Chunk, reqs []ChunkRequest) error {
	refs, err := a.resolve(ctx, len(reqs), func(i int) []int64 { return reqs[i].Index })
	if err != nil {
		return err
	}
	var jobs jobList
	merged := make([]bool, len(refs))
	for i, r := range refs {
		c, view := chunks[i], chunks[i].array.toward(r.Reference)
		switch c.key = r.key; {
		case r.absent:
			c.absent, c.info = true, Info{Version: AbsentVersion}
		case r.Store != nil && r.Length > 0 && r.Length <= int64(view.inner.Stored.Max) && !view.paysInParts(reqs[i].Cells, r.Length):
			merged[i] = true
		default:
			jobs.add(view, func(ctx context.Context) error { return view.fetchPlain(ctx, c, reqs[i]) })
		}
	}
	groups, err := byTarget(refs, func(i int) bool { return merged[i] })
	if err != nil {
		return err
	}
	for _, group := range groups {
		slices.SortFunc(group, func(i, j int) int { return cmp.Compare(refs[i].Offset, refs[j].Offset) })
		members := make([]member, len(group))
		for m, i := range group {
			members[m] = member{Chunk: chunks[i], ChunkRequest: reqs[i], place: span{refs[i].Offset, refs[i].Length}}
		}
		view := a.toward(refs[group[0]].Reference)
		for _, b := range batches(members, view.h.costs(), func(member) bool { return false }) {
			numbers := group[:len(b.members)]
			group = group[len(b.members):]
			jobs.add(view, func(ctx context.Context) error { return view.fetchRange(ctx, b, refs, numbers) })
		}
	}
	return jobs.run(ctx, a.h.requests)
}

// fetchRange fetches a batch in one request. Its members have the references with the given numbers.
func (a *Array) fetchRange(ctx context.Context, b batch, refs []resolved, numbers []int) error {
	first := refs[numbers[0]]
	obj, owned, err := pooled(Request{Offset: b.offset, Length: b.length, Limit: b.length}, func(req Request) (Object, error) {
		return a.h.request(ctx, req, func() (Object, error) { return first.Store.Get(ctx, first.Key, req) })
	})
	if err != nil {
		return a.failAt(first.key, first.blame(err))
	}
	all := part{data: obj.Data, owned: owned}
	defer all.release()
	if n := int64(len(obj.Data)); n < b.length && (obj.Size < 0 || obj.Size > b.offset+n) {
		obj.Size = b.offset + n
	}
	for m, i := range numbers {
		if b.members[m].info, err = refs[i].describe(obj.Info); err != nil {
			return a.failAt(refs[i].key, err)
		}
	}
	if at, err := b.deal(&all, len(b.members) > 1 && b.length > 2*b.useful); err != nil {
		return a.failAt(at.key, err)
	}
	return nil
}

// statReferenced returns the Info of the objects that hold n chunks. It asks once for each target.
func (a *Array) statReferenced(ctx context.Context, n int, index func(i int) []int64) ([]Info, error) {
	refs, err := a.resolve(ctx, n, index)
	if err != nil {
		return nil, err
	}
	groups, err := byTarget(refs, func(i int) bool { return refs[i].needsStat() })
	if err != nil {
		return nil, err
	}
	infos := make([]Info, n) // first those of the targets
	for i := range infos {
		infos[i].Size = -1
	}
	var jobs jobList
	for _, group := range groups {
		first := refs[group[0]]
		jobs.add(a.toward(first.Reference), func(ctx context.Context) error {
			obj, err := a.h.request(ctx, Request{}, func() (obj Object, err error) {
				obj.Info, err = statKey(ctx, first.Store, first.Key)
				return obj, err
			})
			if err != nil {
				return a.failAt(first.key, first.blame(err))
			}
			for _, i := range group {
				infos[i] = obj.Info
			}
			return nil
		})
	}
	if err := jobs.run(ctx, a.h.requests); err != nil {
		return nil, err
	}
	for i, r := range refs {
		if r.absent {
			infos[i] = Info{Version: AbsentVersion}
		} else if infos[i], err = r.describe(infos[i]); err != nil {
			return nil, a.failAt(r.key, err)
		}
	}
	return infos, nil
}
