package reader

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/zarrq/zarrq/internal/names"
)

// A schema holds the names that a query can use: arrays and dimensions.
type schema struct {
	ds     *Dataset
	arrays []*column // sorted by name
	byName map[string]*column
	dims   []string             // in order of first use
	along  map[string][]*column // the arrays on each dimension
	// owners maps a bounds array to the array that it bounds; helpers holds those and grid mappings.
	owners  map[string]*column
	helpers map[string]bool
}

func newSchema(ds *Dataset, arrays []*column) *schema {
	s := &schema{
		ds: ds, arrays: arrays, byName: make(map[string]*column, len(arrays)),
		along: map[string][]*column{}, owners: map[string]*column{}, helpers: map[string]bool{},
	}
	for _, col := range arrays {
		s.byName[col.name] = col
		if col.err != nil {
			continue
		}
		for _, dim := range col.dims {
			if s.along[dim] == nil {
				s.dims = append(s.dims, dim)
			}
			s.along[dim] = append(s.along[dim], col)
		}
		attrs := col.array.Attrs()
		for _, key := range [...]string{"bounds", "climatology"} {
			if bounds, ok := attrs[key].(string); ok && bounds != col.name {
				s.owners[bounds], s.helpers[bounds] = col, true
			}
		}
		mappings, _ := attrs["grid_mapping"].(string)
		for word := range strings.FieldsSeq(mappings) {
			// The long form is "mapping: coordinate coordinate mapping: ...".
			if name, long := strings.CutSuffix(word, ":"); long || !strings.Contains(mappings, ":") {
				s.helpers[name] = true
			}
		}
	}
	return s
}

// A ref is what a name stands for: a dimension, with its coordinate if it has one, or another array.
type ref struct {
	name  string
	isDim bool
	col   *column
}

// resolve finds a name as typed. Its error is about the query.
func (s *schema) resolve(typed string) (ref, error) {
	name := typed
	if s.byName[name] == nil && s.along[name] == nil {
		known := make([]string, 0, len(s.arrays)+len(s.dims))
		for _, col := range s.arrays {
			known = append(known, col.name)
		}
		for _, dim := range s.dims {
			if s.byName[dim] == nil {
				known = append(known, dim)
			}
		}
		var err error
		if name, err = names.Resolve(typed, known); err != nil {
			return ref{}, queryError{s.withHint(err)}
		}
	}
	col := s.byName[name]
	return ref{name: name, isDim: col == nil || col.isCoordinate(), col: col}, nil
}

// withHint says where else the arrays may be.
func (s *schema) withHint(err error) error {
	switch groups := s.ds.groups; {
	case s.ds.unlisted != nil:
		return fmt.Errorf("%w (the store cannot be listed, so name an array, spelt exactly)", err)
	case len(groups) > 0:
		return fmt.Errorf("%w (--group or WithGroup opens a subgroup: %s)", err, abridge(groups))
	}
	return err
}

// widest returns the first of arrays that all the others fit and that has all of dims, or nil.
func widest(arrays []*column, dims []string) *column {
	var best *column
	for _, col := range arrays {
		if best == nil || len(col.dims) > len(best.dims) {
			best = col
		}
	}
	if best == nil || !(&column{dims: dims}).fits(best) || slices.ContainsFunc(arrays, func(c *column) bool { return !c.fits(best) }) {
		return nil
	}
	return best
}

// mainGrid returns the variable whose dimensions include those of every other.
func (s *schema) mainGrid() (*column, error) {
	if s.ds.unlisted != nil {
		return nil, fmt.Errorf("%w; name the arrays to read in the query", s.ds.unlisted)
	}
	var variables, coordinates []*column
	var unreadable error
	for _, col := range s.arrays {
		switch {
		case col.err != nil:
			unreadable = col.err
		case col.isCoordinate():
			coordinates = append(coordinates, col)
		case !s.helpers[col.name]:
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
		return nil, queryError{s.withHint(errors.New("this group holds no array"))}
	}
	main := widest(variables, nil)
	if main == nil {
		return nil, gridError("the arrays have no grid in common", variables)
	}
	for _, col := range variables {
		if err := col.checkLengths(main); err != nil && s.isPyramid() {
			return nil, gridError("the levels of this image have different sizes", variables)
		} else if err != nil {
			return nil, fmt.Errorf("%w; --from or --select reads one of them", err)
		}
	}
	return main, nil
}

// isPyramid reports whether the group is an OME-Zarr image, whose levels differ in size by design.
func (s *schema) isPyramid() bool {
	if s.ds.root.Group == nil {
		return false
	}
	attrs := s.ds.root.Group.Attrs()
	return attrs["multiscales"] != nil || attrs["ome"] != nil
}

// gridError lists one array of each grid.
func gridError(problem string, arrays []*column) error {
	var grids []*column
	seen := map[string]bool{}
	for _, col := range arrays {
		if grid := strings.TrimPrefix(col.String(), col.name); !seen[grid] {
			seen[grid], grids = true, append(grids, col)
		}
	}
	return queryErrorf("%s: %s; choose the array whose cells are the rows with --from (Query.From)", problem, abridge(grids))
}

// length returns the length of a dimension in a query that names no array.
func (s *schema) length(dim ref) (int64, error) {
	if dim.col != nil {
		return dim.col.shape[0], nil
	}
	arrays := s.along[dim.name]
	lengthIn := func(c *column) int64 { return c.shape[slices.Index(c.dims, dim.name)] }
	n := lengthIn(arrays[0])
	if slices.ContainsFunc(arrays, func(c *column) bool { return lengthIn(c) != n }) {
		return 0, gridError(fmt.Sprintf("dimension %q has several lengths", dim.name), arrays)
	}
	return n, nil
}
