package catalog

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/zarrq/zarrq/filter"
	"github.com/zarrq/zarrq/internal/display"
	"github.com/zarrq/zarrq/internal/jsonx"
	"github.com/zarrq/zarrq/internal/names"
	"github.com/zarrq/zarrq/reader/internal/diag"
)

// A Schema holds the names that a query can use: arrays and dimensions. It must not be changed.
type Schema struct {
	Arrays []*Column // sorted by name
	ByName map[string]*Column
	Dims   []string             // in order of first use
	Along  map[string][]*Column // the arrays on each dimension
	// Helpers holds the names of bounds and grid mappings, which are not shown by default.
	Helpers map[string]bool

	catalog *Catalog
}

// newSchema relates sorted columns to each other. Characters are joined, and bounds learn of their owners.
func (cat *Catalog) newSchema(ctx context.Context, columns []*Column) (*Schema, error) {
	s := &Schema{
		catalog: cat, Arrays: make([]*Column, len(columns)), ByName: make(map[string]*Column, len(columns)),
		Along: map[string][]*Column{}, Helpers: map[string]bool{},
	}
	joins, err := cat.characterDims(ctx, columns)
	if err != nil {
		return nil, err
	}
	owners, err := s.findHelpers(ctx, columns)
	if err != nil {
		return nil, err
	}
	for i, col := range columns {
		dim, characters := col.characterDim()
		col = cat.variant(variantKey{col, characters && joins[dim], owners[col.Name]})
		s.Arrays[i], s.ByName[col.Name] = col, col
		for _, dim := range col.Dims {
			if s.Along[dim] == nil {
				s.Dims = append(s.Dims, dim)
			}
			s.Along[dim] = append(s.Along[dim], col)
		}
	}
	return s, ctx.Err()
}

// findHelpers sets Helpers, and returns the owner of each bounds array by that array's name.
func (s *Schema) findHelpers(ctx context.Context, columns []*Column) (owners map[string]*Column, err error) {
	cat, owners := s.catalog, map[string]*Column{}
	for _, col := range slices.Concat(cat.ownersAbove(ctx, columns), columns) {
		refs := append([]string{jsonx.String(col.Attrs["bounds"]), jsonx.String(col.Attrs["climatology"])}, gridMappings(col.Attrs)...)
		for i, ref := range refs {
			if ref == "" {
				continue
			}
			name, err := cat.memberNamed(ctx, col, ref)
			if err != nil {
				return nil, err
			}
			if name != "" && name != col.Name {
				if s.Helpers[name] = true; i < 2 {
					owners[name] = col
				}
			}
		}
	}
	return owners, nil
}

// A variantKey has what a column's decoding takes from the others. In a store that cannot be listed that
// depends on the query, and as a column is decoded in one way for good, each way gets a column of its own.
type variantKey struct {
	base   *Column
	joined bool
	owner  *Column
}

func (cat *Catalog) variant(key variantKey) *Column {
	if !key.joined && key.owner == nil || !key.base.isPlain() {
		return key.base
	}
	col := cat.newColumn(key.base.Name, key.base.Array)
	if key.owner != nil {
		col.owner = key.owner.Attrs
	}
	if key.joined {
		col.join()
	}
	kept, _ := cat.variants.LoadOrStore(key, col)
	return kept.(*Column)
}

// A Ref is what a name stands for: a dimension, with its coordinate if it has one, or another array.
type Ref struct {
	Name   string
	IsDim  bool
	Column *Column
}

// Resolve finds a name as typed. Its error is about the query.
func (s *Schema) Resolve(typed string) (Ref, error) {
	name := typed
	if s.ByName[name] == nil && s.Along[name] == nil {
		if fields := s.fieldNames(name); fields != nil {
			return Ref{}, diag.Queryf("%w %q: it is a record, whose columns are %s", filter.ErrUnknownColumn, name, display.Abridge(fields))
		}
		known := make([]string, 0, len(s.Arrays)+len(s.Dims))
		for _, col := range s.Arrays {
			known = append(known, col.Name)
		}
		for _, dim := range s.Dims {
			if s.ByName[dim] == nil {
				known = append(known, dim)
			}
		}
		var err error
		if name, err = names.Resolve(typed, known); err != nil {
			return Ref{}, diag.Query(s.withHint(err))
		}
	}
	col := s.ByName[name]
	return Ref{Name: name, IsDim: col == nil || col.IsCoordinate(), Column: col}, nil
}

// fieldNames returns the quoted names of the columns of a record, or nil if no record has this name.
func (s *Schema) fieldNames(record string) (quoted []string) {
	for _, col := range s.Arrays {
		if col.record == record && record != "" {
			quoted = append(quoted, fmt.Sprintf("%q", col.Name))
		}
	}
	return quoted
}

// withHint says where else the arrays may be.
func (s *Schema) withHint(err error) error {
	switch groups := s.catalog.Groups; {
	case s.catalog.Root.Array != nil && s.catalog.Root.Array.Path() != "":
		return fmt.Errorf("%w (WithGroup has opened the array %q, and groups no rows)", err, s.catalog.Root.Array.Path())
	case s.catalog.Unlisted != nil:
		return fmt.Errorf("%w (the store cannot be listed, so name an array, spelt exactly)", err)
	case len(groups) > 0 && s.catalog.Root.Group.Path() != "": // WithGroup is in use, and takes whole paths
		paths := make([]string, len(groups))
		for i, name := range groups {
			paths[i] = s.catalog.Root.Group.Path() + "/" + name
		}
		return fmt.Errorf("%w (below this group are %s)", err, display.Abridge(paths))
	case len(groups) > 0:
		return fmt.Errorf("%w (WithGroup opens a subgroup: %s)", err, display.Abridge(groups))
	}
	return err
}

// Widest returns the first of arrays that all the others fit and that has all of dims, or nil.
func Widest(arrays []*Column, dims []string) *Column {
	var best *Column
	for _, col := range arrays {
		if best == nil || len(col.Dims) > len(best.Dims) {
			best = col
		}
	}
	if best == nil || !(&Column{Dims: dims}).Fits(best) || slices.ContainsFunc(arrays, func(c *Column) bool { return !c.Fits(best) }) {
		return nil
	}
	return best
}

// MainGrid returns the variable whose dimensions include those of every other.
func (s *Schema) MainGrid() (*Column, error) {
	if s.catalog.Unlisted != nil {
		return nil, fmt.Errorf("%w; name the arrays to read in the query", s.catalog.Unlisted)
	}
	var variables, coordinates []*Column
	var unreadable error
	for _, col := range s.Arrays {
		switch {
		case col.Err != nil:
			unreadable = col.Err
		case col.IsCoordinate():
			coordinates = append(coordinates, col)
		case !s.Helpers[col.Name]:
			variables = append(variables, col)
		}
	}
	if len(variables) == 0 && unreadable != nil {
		return nil, unreadable
	}
	if len(variables) == 0 {
		variables = coordinates
	}
	if len(variables) == 0 {
		return nil, diag.Query(s.withHint(errors.New("this group holds no array")))
	}
	main := Widest(variables, nil)
	if main == nil {
		return nil, GridError("the arrays have no grid in common", variables)
	}
	for _, col := range variables {
		if err := col.CheckLengths(main); err != nil && s.IsPyramid() {
			return nil, GridError("the levels of this image have different sizes", variables)
		} else if err != nil {
			return nil, fmt.Errorf("%w; name one of them in the query, or in Query.From", err)
		}
	}
	return main, nil
}

// IsPyramid reports whether the group is an OME-Zarr image, whose levels differ in size by design.
func (s *Schema) IsPyramid() bool {
	if s.catalog.Root.Group == nil {
		return false
	}
	attrs := s.catalog.Root.Group.Attrs()
	return attrs["multiscales"] != nil || attrs["ome"] != nil
}

// GridError lists one array of each grid, for a query that has not chosen one.
func GridError(problem string, arrays []*Column) error {
	return diag.Queryf("%s: %s; choose the array whose cells are the rows with Query.From", problem, ListGrids(arrays))
}

// ListGrids describes one array of each grid.
func ListGrids(arrays []*Column) string {
	var grids []*Column
	seen := map[string]bool{}
	for _, col := range arrays {
		if grid := strings.TrimPrefix(col.String(), col.Name); !seen[grid] {
			seen[grid], grids = true, append(grids, col)
		}
	}
	return display.Abridge(grids)
}

// Length returns the length of a dimension in a query that names no array.
func (s *Schema) Length(dim Ref) (int64, error) {
	if dim.Column != nil {
		return dim.Column.Shape[0], nil
	}
	arrays := s.Along[dim.Name]
	lengthIn := func(c *Column) int64 { return c.Shape[slices.Index(c.Dims, dim.Name)] }
	n := lengthIn(arrays[0])
	if slices.ContainsFunc(arrays, func(c *Column) bool { return lengthIn(c) != n }) {
		return 0, GridError(fmt.Sprintf("dimension %q has several lengths", dim.Name), arrays)
	}
	return n, nil
}
