package reader

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/zarrq/zarrq/internal/display"
	"github.com/zarrq/zarrq/internal/guard"
	"github.com/zarrq/zarrq/reader/internal/catalog"
	"github.com/zarrq/zarrq/reader/internal/scan"
	"github.com/zarrq/zarrq/zarr"
)

// The bounds of a tree, which folders that link to each other would make endless.
const (
	mostGroups = 100_000
	mostLevels = 32
)

// GroupInfo describes a group and all that is below it. It can be marshalled as JSON.
type GroupInfo struct {
	// Path is what [WithGroup] takes to open it. It is empty for the store's root.
	Path   string      `json:"path"`
	Arrays []ArrayInfo `json:"arrays"`
	Groups []GroupInfo `json:"groups"`
	// Attrs is as in [Info].
	Attrs map[string]any `json:"attrs"`
	// Error says why it cannot be read. Only Path is then set.
	Error string `json:"error,omitempty"`
}

// Tree describes the dataset's group and every group below it. It reads metadata, and no chunk.
// A tree of over 100,000 groups or 32 levels gives an error that wraps [zarr.ErrTooLarge].
func (ds *Dataset) Tree(ctx context.Context) (*GroupInfo, error) {
	ctx, _, end, err := ds.env.Begin(ctx)
	if err != nil {
		return nil, err
	}
	defer end()
	if ds.catalog.Listed == nil {
		return nil, ds.catalog.Unlisted
	}
	root := &GroupInfo{Path: strings.Trim(ds.config.group, "/")}
	level := root.fill(ds.catalog)
	for depth, groups := 1, 1; len(level) > 0; depth++ {
		if groups += len(level); groups > mostGroups || depth > mostLevels {
			return nil, fmt.Errorf("the tree is %w, with over %d groups or %d levels", zarr.ErrTooLarge, mostGroups, mostLevels)
		}
		below := make([][]subgroup, len(level))
		var group guard.Group
		group.SetLimit(scan.RemoteJobs)
		for i, sub := range level {
			group.Go(func() error {
				if cat, err := sub.parent.Subgroup(ctx, sub.name); err != nil {
					sub.info.Error = err.Error()
				} else {
					below[i] = sub.info.fill(cat)
				}
				return ctx.Err()
			})
		}
		if err := group.Wait(); err != nil {
			return nil, err
		}
		level = slices.Concat(below...)
	}
	return root, nil
}

// A subgroup is one that is still to be described.
type subgroup struct {
	parent *catalog.Catalog
	name   string
	info   *GroupInfo
}

// fill describes a listed group, and returns its subgroups.
func (g *GroupInfo) fill(cat *catalog.Catalog) (below []subgroup) {
	g.Arrays, g.Groups, g.Attrs = make([]ArrayInfo, len(cat.Listed.Arrays)), make([]GroupInfo, len(cat.Groups)), map[string]any{}
	if cat.Root.Group != nil {
		g.Attrs = copyAttrs(cat.Root.Group.Attrs())
	}
	for i, col := range cat.Listed.Arrays {
		g.Arrays[i] = arrayInfo(cat.Listed, col)
	}
	for i, name := range cat.Groups {
		g.Groups[i].Path = path.Join(g.Path, name)
		below = append(below, subgroup{cat, name, &g.Groups[i]})
	}
	return below
}

// String returns the tree for people to read: each group by its path, with its arrays.
func (g *GroupInfo) String() string {
	var b strings.Builder
	g.write(&b, "")
	return strings.TrimSuffix(b.String(), "\n")
}

func (g *GroupInfo) write(b *strings.Builder, indent string) {
	heading := g.Path + "/"
	if g.Error != "" {
		heading += "  unreadable: " + g.Error
	}
	b.WriteString(indent + display.Printable(heading) + "\n")
	rows := make([][]string, len(g.Arrays))
	for i, a := range g.Arrays {
		if rows[i] = []string{a.Name, a.gridText(), a.Type, sizeText(a)}; a.Error != "" {
			rows[i] = []string{a.Name, "", "unreadable", a.Error}
		}
	}
	display.WriteRows(b, indent+"  ", rows)
	for i := range g.Groups {
		g.Groups[i].write(b, indent+"  ")
	}
}
