package icechunk

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/zarrq/zarrq/internal/guard"
	"github.com/zarrq/zarrq/internal/storekind"
	"github.com/zarrq/zarrq/zarr"
	"github.com/zarrq/zarrq/zarr/internal/refs"
)

var (
	// ErrNotRepository means that [Open] found no Icechunk repository.
	ErrNotRepository = errors.New("not an Icechunk repository")
	// ErrUnknownRef means that [Options.At] names no snapshot: it is unknown, a
	// deleted tag, or both a branch and a tag that differ.
	ErrUnknownRef = errors.New("cannot choose a snapshot")
)

const mainBranch = "main"

// A Ref is a branch or a tag.
type Ref struct {
	Name string `json:"name"`
	// Snapshot is the id of the snapshot that it names.
	Snapshot string `json:"snapshot"`
}

// A history is how one version of the format keeps branches, tags, parents and containers.
type history interface {
	// refs returns the branches and tags in any order.
	refs(ctx context.Context) (branches, tags []Ref, err error)
	// log returns a snapshot and its ancestors.
	log(ctx context.Context, head *snapshot) ([]Snapshot, error)
	// containers returns the URL prefix of each container of virtual chunks that has a name.
	containers(ctx context.Context) (map[string]string, error)
}

// The meanings that a name has in a repository.
type meanings struct {
	branch, tag *id
	deletedTag  bool
}

// openHistory finds the snapshot that at names. It asks for the files of both versions in one round trip.
func openHistory(ctx context.Context, store zarr.Store, at string) (history, *snapshot, error) {
	var named meanings
	var isV1 bool
	var errV1 error
	ctxV1, cancelV1 := context.WithCancel(ctx)
	var wait sync.WaitGroup
	defer wait.Wait()
	defer cancelV1()
	wait.Go(func() {
		errV1 = guard.Do(func() (err error) {
			named, isV1, err = historyV1{store}.lookUp(ctxV1, at)
			return err
		})
	})
	repo, err := readFile(ctx, store, storekind.IcechunkRepo, repoFile, parseRepo)
	if err == nil {
		head, err := choose(ctx, store, at, repo.lookUp(at), repo.has)
		return repo, head, err
	}
	if !refs.IsAbsent(store, err) {
		return nil, nil, err
	}
	switch wait.Wait(); {
	case errV1 != nil:
		return nil, nil, errV1
	case !isV1 && errors.Is(err, zarr.ErrForbidden):
		return nil, nil, err
	case !isV1:
		return nil, nil, fmt.Errorf("%w: it has neither %q nor %q", ErrNotRepository, storekind.IcechunkRepo, storekind.IcechunkMain)
	}
	head, err := choose(ctx, store, at, named, nil)
	return historyV1{store}, head, err
}

// choose reads the snapshot that at names. Has tells which ids exist, or is nil if only their files do.
func choose(ctx context.Context, store zarr.Store, at string, named meanings, has func(id) bool) (*snapshot, error) {
	chosen := named.branch
	switch {
	case at == "" && chosen == nil:
		return nil, fmt.Errorf("the repository has no branch %q", mainBranch)
	case at != "" && chosen != nil && named.tag != nil && *chosen != *named.tag:
		return nil, fmt.Errorf("%w: %q is both a branch, at %s, and a tag, at %s; give one of these ids", ErrUnknownRef, at, chosen, named.tag)
	case chosen == nil:
		chosen = named.tag
	}
	if chosen != nil {
		head, err := readSnapshot(ctx, store, *chosen)
		return head, refs.Required(err)
	}
	if i, ok := parseID(at); ok && (has == nil || has(i)) {
		if head, err := readSnapshot(ctx, store, i); has != nil || !refs.IsAbsent(store, err) {
			return head, refs.Required(err)
		}
	}
	if named.deletedTag {
		return nil, fmt.Errorf("%w: the tag %q has been deleted", ErrUnknownRef, at)
	}
	return nil, fmt.Errorf("%w: the repository has no branch, tag or snapshot %q", ErrUnknownRef, at)
}
