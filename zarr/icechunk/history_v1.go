package icechunk

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/zarrq/zarrq/internal/guard"
	"github.com/zarrq/zarrq/internal/jsonx"
	"github.com/zarrq/zarrq/internal/location"
	"github.com/zarrq/zarrq/zarr"
	"github.com/zarrq/zarrq/zarr/internal/refs"
)

// A historyV1 has a file for each branch and tag, and each snapshot names its parent.
type historyV1 struct{ store zarr.Store }

const (
	branchFolder, tagFolder = "refs/branch.", "refs/tag."
	refFile, deletedSuffix  = "/ref.json", ".deleted"
	configFile              = "config.yaml"
	maxTextBytes            = 1 << 20 // of either
	refRequests             = 32
)

// readText returns nil if there is no such file.
func (h historyV1) readText(ctx context.Context, key string) ([]byte, error) {
	obj, err := refs.Get(ctx, h.store, key, zarr.Request{Limit: maxTextBytes})
	switch {
	case refs.IsAbsent(h.store, err):
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("the Icechunk file %q: %w", key, err)
	}
	return append([]byte{}, obj.Data...), nil
}

// readRef returns nil if there is no such file.
func (h historyV1) readRef(ctx context.Context, key string) (*id, error) {
	text, err := h.readText(ctx, key)
	if text == nil {
		return nil, err
	}
	ref, _ := jsonx.ParseObject(text, refs.MaxDepth) // what is not an object has no id
	i, ok := parseID(jsonx.String(ref["snapshot"]))
	if !ok {
		return nil, fmt.Errorf("the Icechunk file %q: it is damaged: it names no snapshot", key)
	}
	return &i, nil
}

// lookUp also reports whether this is a repository, which always has its main branch.
func (h historyV1) lookUp(ctx context.Context, at string) (named meanings, exists bool, err error) {
	var main *id
	var group guard.Group
	read := func(to **id, key string) {
		group.Go(func() (err error) {
			*to, err = h.readRef(ctx, key)
			return err
		})
	}
	read(&main, branchFolder+mainBranch+refFile)
	// No file has a longer name.
	if at != "" && len(at) <= 240 && !strings.Contains(at, "/") && location.CheckKey(tagFolder+at) == nil {
		if at != mainBranch {
			read(&named.branch, branchFolder+at+refFile)
		}
		read(&named.tag, tagFolder+at+refFile)
		group.Go(func() error {
			mark, err := h.readText(ctx, tagFolder+at+refFile+deletedSuffix)
			named.deletedTag = mark != nil
			return err
		})
	}
	err = group.Wait()
	if cmp.Or(at, mainBranch) == mainBranch {
		named.branch = main
	}
	if named.deletedTag {
		named.tag = nil
	}
	return named, main != nil, err
}

func (h historyV1) refs(ctx context.Context) (branches, tags []Ref, err error) {
	lister, ok := h.store.(zarr.Lister)
	if !ok {
		return nil, nil, zarr.ErrCannotList
	}
	keys := map[string]bool{}
	if err := lister.List(ctx, "refs", true, func(e zarr.Entry) error {
		keys[e.Key] = true
		return nil
	}); errors.Is(err, zarr.ErrForbidden) || errors.Is(err, errors.ErrUnsupported) {
		return nil, nil, fmt.Errorf("%w (%w)", zarr.ErrCannotList, err)
	} else if err != nil {
		return nil, nil, err
	}
	var live []string
	for key := range keys {
		if strings.HasSuffix(key, refFile) && !keys[key+deletedSuffix] {
			live = append(live, key)
		}
	}
	ids := make([]*id, len(live))
	var group guard.Group
	group.SetLimit(refRequests)
	for i, key := range live {
		group.Go(func() (err error) {
			ids[i], err = h.readRef(ctx, key)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, nil, err
	}
	for i, key := range live {
		key = strings.TrimSuffix(key, refFile)
		if name, ok := strings.CutPrefix(key, branchFolder); ok && ids[i] != nil {
			branches = append(branches, Ref{name, ids[i].String()})
		} else if name, ok := strings.CutPrefix(key, tagFolder); ok && ids[i] != nil {
			tags = append(tags, Ref{name, ids[i].String()})
		}
	}
	return branches, tags, nil
}

func (h historyV1) log(ctx context.Context, s *snapshot) (log []Snapshot, err error) {
	for seen := map[id]bool{}; ; {
		if log = append(log, s.Snapshot); s.parent == nil {
			return log, nil
		}
		if seen[*s.parent] {
			return nil, fmt.Errorf("the history is damaged: the snapshot %s is its own ancestor", s.parent)
		}
		seen[*s.parent] = true
		if s, err = readSnapshot(ctx, h.store, *s.parent); err != nil {
			return nil, refs.Required(err)
		}
	}
}

func (h historyV1) containers(ctx context.Context) (map[string]string, error) {
	text, err := h.readText(ctx, configFile)
	if err != nil {
		return nil, err
	}
	var config struct {
		Containers map[string]struct {
			Name   string `yaml:"name"`
			Prefix string `yaml:"url_prefix"`
		} `yaml:"virtual_chunk_containers"`
	}
	if err := yaml.Unmarshal(text, &config); err != nil {
		return nil, fmt.Errorf("the Icechunk file %q: %w", configFile, err)
	}
	prefixes := map[string]string{}
	for _, c := range config.Containers {
		if err := addContainer(prefixes, c.Name, c.Prefix); err != nil {
			return nil, fmt.Errorf("the Icechunk file %q: %w", configFile, err)
		}
	}
	return prefixes, nil
}

func addContainer(prefixes map[string]string, name, prefix string) error {
	if name == "" || len(name) > maxLocationBytes || len(prefix) > refs.MaxPathBytes {
		return nil // no location can name it
	}
	if other, ok := prefixes[name]; ok && other != prefix {
		return fmt.Errorf("two containers of virtual chunks are named %q", name)
	}
	prefixes[name] = prefix
	return nil
}
