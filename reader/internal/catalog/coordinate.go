package catalog

import (
	"context"
	"fmt"
	"slices"

	"github.com/zarrq/zarrq/reader/internal/diag"
)

// A DimUse says how a query uses a dimension that has no coordinate in the group.
type DimUse struct {
	Name   string
	Length int64
	// Arrays are those that the query reads. A transform of theirs comes before that of any other.
	Arrays   []*Column
	Filtered bool
}

// Coordinate returns what a dimension shows in place of positions: the coordinate of a group
// above, or the axis that a transform gives. It is nil if there is neither, and has Err set if it cannot be had.
func (s *Schema) Coordinate(ctx context.Context, use DimUse) *Column {
	if s.catalog.Root.Group != nil {
		if above := s.inherited(ctx, use); above != nil {
			return above
		}
	}
	if !s.catalog.options.World {
		return nil
	}
	t, err := s.transformOf(ctx, use)
	if err != nil {
		return &Column{Name: use.Name, Err: fmt.Errorf("WithWorld cannot give dimension %q an axis: %w", use.Name, err)}
	} else if t == nil {
		return nil
	}
	return s.catalog.worldColumn(use, *t)
}

// inherited is [Catalog.inherited], but a name that was made up means nothing in another group.
func (s *Schema) inherited(ctx context.Context, use DimUse) *Column {
	if !slices.ContainsFunc(s.Along[use.Name], func(c *Column) bool { return !slices.Contains(c.unnamed, use.Name) }) {
		return nil
	}
	return s.catalog.inherited(ctx, use.Name, use.Length)
}

// WarnOfPositions warns if a dimension that has no [Schema.Coordinate] has values that positions may be taken for.
func (s *Schema) WarnOfPositions(ctx context.Context, use DimUse, ws *diag.Warnings) {
	switch above := s.inherited(ctx, use); {
	case above != nil && above.Err == nil:
		ws.Addf(diag.Positions, "dimension %q shows positions, as the path is that of one array; open the group above to use its coordinate", use.Name)
	case above != nil:
		ws.Addf(diag.Positions, "dimension %q shows positions, and may have a coordinate: %v", use.Name, above.Err)
	case use.Filtered:
		// A transform that cannot be used is still a sign that positions are not what is meant.
		if t, _ := s.transformOf(ctx, use); t != nil && t.source != omeSource {
			ws.Addf(diag.Positions, "dimension %q is filtered by position, and its places are given by a %s; WithWorld filters by those", use.Name, t.source)
		}
	}
}

// A transform gives position i of a dimension the value start + i*step.
type transform struct {
	start, step float64
	units       string
	source      string // the attribute that it comes from
}

// transformOf returns the transform on which the arrays along a dimension agree, or nil.
// Beside an error it may return one that has only its source.
func (s *Schema) transformOf(ctx context.Context, use DimUse) (found *transform, err error) {
	for _, arrays := range [...][]*Column{use.Arrays, s.Along[use.Name]} {
		var first *Column
		for _, col := range arrays {
			d := slices.Index(col.Dims, use.Name)
			if d < 0 || col.Shape[d] != use.Length || col.Array == nil {
				continue
			}
			switch t, err := s.catalog.transformAlong(ctx, col, d); {
			case err != nil:
				return t, col.Fault(err)
			case t == nil:
			case found == nil:
				first, found = col, t
			case t.start != found.start || t.step != found.step:
				return t, diag.Queryf("%q and %q have different transforms; read one of them", first.Name, col.Name)
			}
		}
		if found != nil {
			break
		}
	}
	return found, nil
}

// transformAlong returns the transform of dimension d of an array, or nil.
func (cat *Catalog) transformAlong(ctx context.Context, col *Column, d int) (*transform, error) {
	scopes, err := cat.scopes(ctx)
	if err != nil {
		return nil, err
	}
	t, err := omeTransform(scopes, cat.storedName(col), len(col.Dims), d)
	if t == nil && err == nil {
		t, err = spatialTransform(scopes, cat.storedName(col), col, d)
	}
	if t == nil && err == nil {
		t, err = cat.geoTransform(ctx, scopes, col, d)
	}
	if err == nil && t != nil && (t.step == 0 || !isFinite(t.start+t.step*float64(col.Shape[d]))) {
		err = fmt.Errorf("its %s starts at %v with a step of %v", t.source, t.start, t.step)
	}
	return t, err
}

func isFinite(x float64) bool { return x-x == 0 }

// storedName returns the path from the dataset to the member that holds a column.
func (cat *Catalog) storedName(col *Column) string {
	if cat.Root.Group == nil {
		return ""
	}
	return col.member()
}

type worldKey struct {
	dim dimKey
	transform
}

// worldColumn returns the one column of a dimension with a transform.
func (cat *Catalog) worldColumn(use DimUse, t transform) *Column {
	col := &Column{Name: use.Name, Dims: []string{use.Name}, Shape: []int64{use.Length}, catalog: cat, raw: cat.options.Raw, world: &t}
	if t.units != "" {
		col.Attrs = map[string]any{"units": t.units}
	}
	kept, _ := cat.worlds.LoadOrStore(worldKey{dimKey{use.Name, use.Length}, t}, col)
	return kept.(*Column)
}
