package plan

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/zarrq/zarrq/internal/expr"
	"github.com/zarrq/zarrq/internal/names"
	"github.com/zarrq/zarrq/internal/place"
	"github.com/zarrq/zarrq/internal/vec"
	"github.com/zarrq/zarrq/reader/internal/catalog"
	"github.com/zarrq/zarrq/reader/internal/diag"
	"github.com/zarrq/zarrq/reader/internal/locate"
)

// sites is the one dimension of the rows to which the located dimensions give way. A site is a
// point, or a cell of one region. Sites are sorted by chunk, so that a task finds those of a chunk together.
//
// Every column is read through a map from the sites: to a located dimension or, for the
// columns that points and regions add, to one that is made up here, such as the rows of their table.
type sites struct {
	// kind is "point" or "region", and table has a row for each.
	kind  string
	table *place.Table
	// name is the dimension's in the layouts, and owner that of the rows of table.
	name, owner string
	added       []*addedColumn

	// located has the dimensions that give way, in their stored order, and grid is the array whose chunks sort the sites.
	located  []string
	grid     *catalog.Column
	matching locate.Matching

	// The rest is set once the sites are located.
	order  siteOrder
	owners *Map
	// maps has, for regions, the map to each dimension that is located or made up.
	maps map[string]*Map
	// along has, for points, where they lie along each located dimension, and composed the maps to there.
	along    map[string]*pointAxis
	composed map[pointRoute]*Map
	// lacking counts the points that have no cell, or the regions.
	lacking int
}

// An addedColumn is one that points or regions add. It lies along a dimension that is made up.
type addedColumn struct {
	described expr.Column
	dim       string
	axis      *catalog.Axis
}

// newSites returns the sites of a query with their columns, or nil if it has none. It needs the schema.
func (b *binder) newSites() *sites {
	q, s := b.query, new(sites)
	switch {
	case q.Points != nil:
		s.kind, s.table = "point", q.Points
	case q.Regions.Table() != nil:
		s.kind, s.table = "region", q.Regions.Table()
	default:
		return nil
	}
	s.owner = b.unusedName(s.kind)
	if s.name = s.owner; q.Points == nil {
		s.name = b.unusedName("cell")
	}
	counter := catalog.Counter(s.table.Len)
	s.added = []*addedColumn{{expr.Column{Name: s.owner, Type: arrow.PrimitiveTypes.Int64, Axis: counter.Lookup}, s.owner, counter}}
	for _, c := range s.table.Columns {
		s.added = append(s.added, &addedColumn{expr.Column{Name: b.unusedName(s.kind + "." + c.Name), Type: c.Type}, s.owner, catalog.Listed(c.Values)})
	}
	if q.Cover {
		name := b.unusedName("cover")
		s.added = append(s.added, &addedColumn{described: expr.Column{Name: name, Type: arrow.PrimitiveTypes.Float64}, dim: name})
	}
	return s
}

// unusedName returns a name, with underscores after it if the store has it.
func (b *binder) unusedName(name string) string {
	for b.schema.ByName[name] != nil || b.schema.Along[name] != nil {
		name += "_"
	}
	return name
}

// column returns the added column of this very name, or nil. s may be nil.
func (s *sites) column(name string) *addedColumn {
	if s != nil {
		if i := slices.IndexFunc(s.added, func(c *addedColumn) bool { return c.described.Name == name }); i >= 0 {
			return s.added[i]
		}
	}
	return nil
}

// replaces reports whether the sites stand for a dimension, located or made up. s may be nil.
func (s *sites) replaces(dim string) bool {
	return s != nil && (slices.Contains(s.located, dim) || s.column(dim) != nil)
}

// useAdded makes a name known if it is that of an added column, and otherwise returns the better of two errors.
func (b *binder) useAdded(typed string, unknown error) error {
	s := b.sites
	prefix, _, _ := strings.Cut(strings.ToLower(typed), ".")
	if s != nil {
		known := make([]string, len(s.added))
		for i, c := range s.added {
			known[i] = c.described.Name
		}
		name, err := names.Resolve(typed, known)
		if err == nil {
			b.refs[typed], b.refs[name] = catalog.Ref{Name: name}, catalog.Ref{Name: name}
			return nil
		} else if prefix == s.kind {
			return diag.Query(err)
		}
	}
	if field := map[string]string{"point": "Query.Points", "region": "Query.Regions", "cover": "Query.Cover"}[prefix]; field != "" {
		return fmt.Errorf("%w (%s adds such a column)", unknown, field)
	}
	return unknown
}

// selectAdded selects the added columns that lie along the rows of the table or, if not owned, the others.
func (b *binder) selectAdded(owned bool) {
	if b.sites == nil {
		return
	}
	for _, c := range b.sites.added {
		if name := c.described.Name; (c.dim == b.sites.owner) == owned {
			b.refs[name] = catalog.Ref{Name: name}
			b.parsed.items = append(b.parsed.items, nameItem(name))
		}
	}
}

// matchSites finds the dimensions that are located, and has the rows take them. If the query names
// too little of a grid to tell, as "region.name, sum(cover)" does, they are those of the main grid.
func (b *binder) matchSites(ctx context.Context) error {
	s := b.sites
	if s == nil {
		return nil
	}
	err := b.matchOn(ctx, b.from)
	if b.query.From == "" && (err != nil || b.from.Array == nil) {
		if main, failed := b.schema.MainGrid(); failed == nil && main != b.from && b.from.Fits(main) && b.from.CheckLengths(main) == nil {
			if b.from.Array == nil || b.matchOn(ctx, main) == nil {
				err = b.matchOn(ctx, main)
			}
		} else if failed != nil && len(b.from.Dims) == 0 {
			err = failed
		}
	}
	if err != nil {
		return diag.Query(errors.Join(ctx.Err(), err))
	}
	if s.grid != b.from {
		from := new(catalog.Column)
		for d, dim := range s.grid.Dims {
			if slices.Contains(b.from.Dims, dim) || slices.Contains(s.located, dim) {
				from.Dims, from.Shape = append(from.Dims, dim), append(from.Shape, s.grid.Shape[d])
			}
		}
		b.from = from
	}
	for _, pair := range s.matching.Axes {
		if err := b.useDimension(pair.Target.Name); err != nil {
			return err
		}
	}
	return nil
}

// matchOn finds what locates the sites on a grid. It changes nothing if it fails.
func (b *binder) matchOn(ctx context.Context, grid *catalog.Column) (err error) {
	s, targets := b.sites, b.targets(ctx, grid)
	var m locate.Matching
	if b.query.Points != nil {
		m, err = locate.Match(s.table, targets, b.query.PointColumns)
	} else {
		var lat, lon locate.Pair
		if lat.Target, lon.Target, err = locate.FindDegrees(targets); lat.Target.Dims == nil {
			m.Axes = []locate.Pair{lat, lon}
		} else {
			m.Lat, m.Lon = &lat, &lon
		}
	}
	if err != nil {
		return err
	}
	s.grid, s.matching = grid, m
	s.located = slices.DeleteFunc(slices.Clone(grid.Dims), func(dim string) bool {
		return !slices.ContainsFunc(m.Axes, func(p locate.Pair) bool { return p.Target.Name == dim }) && (m.Lat == nil || !slices.Contains(m.Lat.Target.Dims, dim))
	})
	return nil
}

// targets returns all that could locate on a grid: its dimensions, and the arrays on two of them.
func (b *binder) targets(ctx context.Context, grid *catalog.Column) (targets []locate.Target) {
	add := func(name string, dims []string, col *catalog.Column) {
		targets = append(targets, targetOf(name, dims, col))
	}
	for d, dim := range grid.Dims {
		col := dimension(b.schema, dim).Column
		if b.schema.ByName[dim] == nil {
			col = b.schema.Coordinate(ctx, catalog.DimUse{Name: dim, Length: grid.Shape[d], Arrays: []*catalog.Column{grid}})
		}
		add(dim, nil, col)
	}
	// A staggered grid has several latitudes, of which an array names its own.
	listed, _ := grid.Attrs["coordinates"].(string)
	arrays := slices.DeleteFunc(slices.Clone(b.schema.Arrays), func(col *catalog.Column) bool {
		return len(col.Dims) != 2 || b.schema.Helpers[col.Name] || slices.Contains(grid.Dims, col.Name) || !col.Fits(grid) || col.CheckLengths(grid) != nil
	})
	dims := len(targets)
	for _, col := range arrays {
		if slices.Contains(strings.Fields(listed), col.Name) {
			add(col.Name, col.Dims, col)
		}
	}
	if _, _, err := locate.FindDegrees(targets[dims:]); err != nil {
		targets = targets[:dims]
		for _, col := range arrays {
			add(col.Name, col.Dims, col)
		}
	}
	return targets
}

func targetOf(name string, dims []string, col *catalog.Column) locate.Target {
	t := locate.Target{Name: name, Dims: dims}
	if col != nil {
		t.Units, _ = col.Attrs["units"].(string)
		t.StandardName, _ = col.Attrs["standard_name"].(string)
	}
	return t
}

// locateSites finds the sites. It needs the axes.
func (b *binder) locateSites(ctx context.Context) error {
	s := b.sites
	if s == nil {
		return nil
	}
	if s.grid.Array != nil {
		_ = b.schema.Prepare(s.grid) // it has a grid even if its values cannot be decoded
	}
	if b.doubtSites(); b.query.Points != nil {
		return b.locatePoints(ctx)
	}
	return b.locateRegions(ctx)
}

// mesh returns the index of the 2-D coordinates, and their dimensions in its order.
func (b *binder) mesh(ctx context.Context) (*locate.Mesh, []string, error) {
	m := b.sites.matching
	lat, lon := b.schema.ByName[m.Lat.Target.Name], b.schema.ByName[m.Lon.Target.Name]
	for _, col := range []*catalog.Column{lat, lon} {
		if err := b.schema.Prepare(col); err != nil {
			return nil, nil, err
		}
		col.Warn(b.warnings)
	}
	mesh, err := b.catalog.Mesh(ctx, lat, lon)
	return mesh, lat.Dims, err
}

// storedAxis describes a located dimension as it is stored.
func (b *binder) storedAxis(dim string) expr.Column {
	return describeStored(dim, b.coordinate(dim), b.axes[dim].Lookup)
}

// coordinate returns that of a dimension that the query uses, or nil.
func (b *binder) coordinate(dim string) *catalog.Column {
	if r := b.refs[dim]; r.IsDim {
		return r.Column
	}
	return nil
}

// signSites writes to a hash where the sites are, and the added columns that the query uses.
func (b *binder) signSites(hash io.Writer) {
	s := b.sites
	s.owners.sign(hash)
	for _, dim := range s.located {
		if a := s.along[dim]; a != nil {
			a.sign(hash)
		} else {
			s.maps[dim].sign(hash)
		}
	}
	for _, c := range s.added {
		if _, used := b.refs[c.described.Name]; used {
			_, _ = fmt.Fprintln(hash, c.described.Name, c.described.Type) // a hash takes every write
			signValues(hash, c.axis.Values())
		}
	}
}

func signValues(hash io.Writer, v *vec.Vector) {
	for row, width := 0, v.Kind.Width(); row < v.Len; row++ {
		switch {
		case v.IsNull(row):
			_, _ = hash.Write([]byte{0}) // a hash takes every write
		case v.Kind == vec.Text:
			_, _ = fmt.Fprintf(hash, "%q", v.Text[row])
		default:
			_, _ = hash.Write(v.Data[row*width:][:width])
		}
	}
}

// String says what the sites are, for an explanation.
func (s *sites) String() string {
	text := fmt.Sprintf("%d along %s", s.table.Len, strings.Join(s.located, ", "))
	if s.maps != nil {
		text += ", with " + counted(int(s.order.len), "cell")
	}
	if s.lacking > 0 {
		text += fmt.Sprintf("; no cell for %d", s.lacking)
	}
	return text
}
