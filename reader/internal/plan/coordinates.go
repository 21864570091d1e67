package plan

import (
	"context"
	"slices"

	"github.com/zarrq/zarrq/internal/expr"
	"github.com/zarrq/zarrq/internal/guard"
	"github.com/zarrq/zarrq/reader/internal/catalog"
)

// findCoordinates gives the dimensions that the query shows, and that have no coordinate in the group, the
// coordinate of a group above or the axis of a transform. Those depend on the lengths, so the grid must be chosen.
func (b *binder) findCoordinates(ctx context.Context) error {
	uses, err := b.bareDimensions()
	if len(uses) == 0 {
		return err
	}
	found := make([]*catalog.Column, len(uses))
	var group guard.Group
	for i, use := range uses {
		group.Go(func() error {
			found[i] = b.schema.Coordinate(ctx, use)
			return ctx.Err()
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	b.outside = map[string]*catalog.Column{}
	for i, use := range uses {
		if b.outside[use.Name] = found[i]; found[i] == nil {
			b.schema.WarnOfPositions(ctx, use, b.warnings)
		} else if b.needsValues[use.Name] {
			if err := b.schema.Prepare(found[i]); err != nil {
				return err
			}
		}
	}
	attach := func(r catalog.Ref) catalog.Ref {
		if r.Column == nil && b.needsValues[r.Name] {
			r.Column = b.outside[r.Name]
		}
		return r
	}
	for typed, r := range b.refs {
		b.refs[typed] = attach(r)
	}
	for _, list := range [...][]catalog.Ref{b.named, b.ends} {
		for i, r := range list {
			list[i] = attach(r)
		}
	}
	return nil
}

// bareDimensions returns the dimensions whose values the query uses, and whose names no array of the group has.
func (b *binder) bareDimensions() (uses []catalog.DimUse, err error) {
	var dims []string
	if b.query.Columns == ArrayAndAxes || b.query.Columns == Listed && len(b.parsed.items) == 0 {
		dims = slices.Clone(b.from.Dims)
	}
	for _, r := range slices.Concat(b.named, b.ends) {
		if b.needsValues[r.Name] && !slices.Contains(dims, r.Name) {
			dims = append(dims, r.Name)
		}
	}
	arrays, _ := b.split()
	for _, dim := range dims {
		if b.schema.ByName[dim] != nil {
			continue
		}
		use := catalog.DimUse{Name: dim, Arrays: append([]*catalog.Column{b.from}, arrays...)}
		use.Filtered = slices.ContainsFunc(b.query.Where.Mentions(), func(m expr.Mention) bool { return !m.Positional && b.refs[m.Name].Name == dim })
		use.Filtered = use.Filtered || b.sites.replaces(dim)
		if use.Length, err = b.bareLength(dim); err != nil {
			return nil, err
		}
		uses = append(uses, use)
	}
	return uses, nil
}

// bareLength returns the length of a dimension with no coordinate in the group.
func (b *binder) bareLength(dim string) (int64, error) {
	if d := slices.Index(b.from.Dims, dim); d >= 0 {
		return b.from.Shape[d], nil
	}
	return b.schema.Length(catalog.Ref{Name: dim})
}
