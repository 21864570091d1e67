package icechunk

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/zarrq/zarrq/internal/storekind"
	"github.com/zarrq/zarrq/zarr/icechunk/internal/flat"
)

// The fields that are read of the tables in the file "repo".
const (
	repoTags, repoBranches, repoDeletedTags, repoSnapshots, repoConfig = 1, 2, 3, 4, 9
	namedName, namedSnapshot                                           = 0, 1
	commitID, commitParent, commitTime, commitMessage                  = 0, 1, 2, 3
)

// maxSettings is far more than the fields of a configuration, or of a container in it.
const maxSettings = 256

// A historyV2 is the contents of the file "repo".
type historyV2 struct {
	commits        []commit
	branches, tags []namedCommit
	deletedTags    []string
	config         []byte
}

type commit struct {
	id      id
	parent  int // in commits, or -1
	time    uint64
	message string
}

type namedCommit struct {
	name string
	id   id
}

func parseRepo(data []byte) (*historyV2, error) {
	r := &flat.Reader{Buffer: data}
	root := r.Root().Require(repoTags, repoBranches, repoSnapshots)
	h := &historyV2{config: root.Bytes(repoConfig, 1), deletedTags: root.Strings(repoDeletedTags)}
	commits := root.Tables(repoSnapshots)
	if commits.Len() > len(data)/len(id{}) {
		return nil, flat.ErrDamaged
	}
	for i := 0; i < commits.Len() && r.Err == nil; i++ {
		table := commits.At(i).Require(commitID)
		c := commit{idOf(table.Struct(commitID, len(id{}))), int(int32(table.Uint(commitParent, 4))), table.Uint(commitTime, 8), table.String(commitMessage)}
		if c.parent < -1 || c.parent >= commits.Len() {
			return nil, errors.New("it is damaged: the parent of a snapshot is not in its list")
		}
		h.commits = append(h.commits, c)
	}
	named := func(tables flat.Vector) (list []namedCommit) {
		for i := 0; i < tables.Len() && r.Err == nil; i++ {
			table := tables.At(i).Require(namedName)
			target := commits.At(int(table.Uint(namedSnapshot, 4)))
			list = append(list, namedCommit{table.String(namedName), idOf(target.Struct(commitID, len(id{})))})
		}
		return list
	}
	h.branches, h.tags = named(root.Tables(repoBranches)), named(root.Tables(repoTags))
	return h, r.Err
}

func (h *historyV2) lookUp(at string) meanings {
	find := func(list []namedCommit) *id {
		if i := slices.IndexFunc(list, func(n namedCommit) bool { return n.name == cmp.Or(at, mainBranch) }); i >= 0 {
			return &list[i].id
		}
		return nil
	}
	return meanings{find(h.branches), find(h.tags), slices.Contains(h.deletedTags, at)}
}

func (h *historyV2) index(i id) int {
	return slices.IndexFunc(h.commits, func(c commit) bool { return c.id == i })
}

func (h *historyV2) has(i id) bool { return h.index(i) >= 0 }

func (h *historyV2) refs(context.Context) (branches, tags []Ref, err error) {
	public := func(list []namedCommit) (refs []Ref) {
		for _, n := range list {
			refs = append(refs, Ref{n.name, n.id.String()})
		}
		return refs
	}
	return public(h.branches), public(h.tags), nil
}

func (h *historyV2) log(_ context.Context, head *snapshot) (log []Snapshot, err error) {
	first, _ := parseID(head.Snapshot.ID)
	for i := h.index(first); i >= 0; i = h.commits[i].parent {
		c := h.commits[i]
		entry, err := describe(c.id, c.message, c.time)
		if err == nil && len(log) == len(h.commits) {
			err = fmt.Errorf("it is damaged: the snapshot %s is its own ancestor", c.id)
		}
		if err != nil {
			return nil, fmt.Errorf("the Icechunk file %q: %w", storekind.IcechunkRepo, err)
		}
		log = append(log, entry)
	}
	return log, nil
}

func (h *historyV2) containers(context.Context) (map[string]string, error) {
	prefixes := map[string]string{}
	if len(h.config) == 0 {
		return prefixes, nil
	}
	r := &flat.Reader{Buffer: h.config}
	all := r.Flex().Get("virtual_chunk_containers", maxSettings)
	for i := 0; i < all.Len() && r.Err == nil; i++ {
		c := all.Value(i)
		r.Err = cmp.Or(addContainer(prefixes, c.Get("name", maxSettings).String(), c.Get("url_prefix", maxSettings).String()), r.Err)
	}
	if r.Err != nil {
		return nil, fmt.Errorf("the configuration in the Icechunk file %q: %w", storekind.IcechunkRepo, r.Err)
	}
	return prefixes, nil
}
