package plan

import (
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/paulmach/orb"

	"github.com/zarrq/zarrq/coords"
	"github.com/zarrq/zarrq/internal/exact"
	"github.com/zarrq/zarrq/internal/expr"
	"github.com/zarrq/zarrq/internal/jsonx"
	"github.com/zarrq/zarrq/internal/place"
	"github.com/zarrq/zarrq/reader/internal/catalog"
	"github.com/zarrq/zarrq/reader/internal/diag"
)

// This file has the warnings for points, regions and other stores that line up with the grid, though perhaps not as was meant.

// doubtSites needs the sites to be matched, and the select list to be complete.
func (b *binder) doubtSites() {
	m := b.sites.matching
	for _, doubt := range m.Doubts {
		b.warnings.Addf(diag.Alignment, "%s", doubt)
	}
	for _, pair := range m.Axes {
		switch dim, role := pair.Target.Name, pair.Target.Role(); {
		case b.query.Points != nil && role != place.Other && b.coordinate(dim) == nil:
			b.warnings.Addf(diag.Alignment, "dimension %q has no coordinate, so the points' column %q is taken as positions from 0, not as degrees", dim, pair.Column.Name)
		case b.query.Points == nil && role == place.Longitude && b.coordinate(dim) != nil && goesRound(b.axes[dim].Lookup):
			b.warnings.Addf(diag.Alignment, "the ends of %s are 360 degrees or more apart, so a region that holds them has those cells twice unless the filter leaves one out", dim)
		}
	}
	b.doubtSpellings()
	if m.Lat != nil {
		b.doubtStaggered(m.Lat.Target.Name)
	}
	var wide []int
	for i := 0; b.query.Points == nil && i < b.sites.table.Len; i++ {
		if takesLongWay(b.query.Regions.Shapes()[i]) {
			wide = append(wide, i)
		}
	}
	if wide != nil {
		b.warnings.Addf(diag.Alignment, "an edge of %s spans over 180 degrees, by way of longitude 0; to cross the antimeridian, cut the shape there, or write 190 for -170", b.nameRegions(wide))
	}
}

// doubtSpellings warns of a key of the groups that is a column of numbers in which ids such as 1.1 and 1.10 have become one.
func (b *binder) doubtSpellings() {
	isKey := func(name string) bool {
		return b.parsed.aggregated && slices.ContainsFunc(b.parsed.items, func(it expr.Item) bool {
			typed, plain := it.Node.Name()
			return plain && b.refs[typed].Name == name
		})
	}
	s := b.sites
	for i := range s.table.Columns {
		if c, name := &s.table.Columns[i], s.added[1+i].described.Name; isKey(name) && !isKey(s.owner) {
			if one, other, found := c.TwoSpellings(); found {
				b.warnings.Addf(diag.Alignment, "%s has %q and %q, which are one number and so one group; to keep them apart, also select %s", name, one, other, s.owner)
			}
		}
	}
}

// doubtStaggered warns of the arrays that name another 2-D latitude as their own.
func (b *binder) doubtStaggered(lat string) {
	for _, name := range slices.Sorted(maps.Keys(b.refs)) {
		col := b.refs[name].Column
		if col == nil || b.schema.ByName[name] != col {
			continue
		}
		listed := strings.Fields(jsonx.String(col.Attrs["coordinates"]))
		for _, own := range listed {
			if c := b.schema.ByName[own]; c != nil && len(c.Dims) == 2 && !slices.Contains(listed, lat) && targetOf(own, c.Dims, c).Role() == place.Latitude {
				b.warnings.Addf(diag.Alignment, "%s lies at %s, but is read in the cells that are found by %s; ask for it in a query of its own", name, own, lat)
			}
		}
	}
}

func goesRound(lon *coords.Axis) bool {
	if lon == nil || lon.Len() == 0 {
		return false
	}
	first, _ := exact.Of(lon.Value(0))
	last, _ := exact.Of(lon.Value(lon.Len() - 1))
	return math.Abs(last.Float64()-first.Float64()) >= 360
}

// takesLongWay reports whether a shape has an edge such as that from 170 to -170, which is straight in the plane.
func takesLongWay(shape orb.MultiPolygon) bool {
	for _, polygon := range shape {
		for _, ring := range polygon {
			for i := 1; i < len(ring); i++ {
				a, b := ring[i-1].Lon(), ring[i].Lon()
				if math.Abs(a-b) > 180 && max(math.Abs(a), math.Abs(b)) < 179.99 { // one from 180 to -180 is meant so
					return true
				}
			}
		}
	}
	return false
}

// doubtUnits warns if the numbers of two coordinates that are lined up have different units.
func (b *binder) doubtUnits(k *link, ours *catalog.Column) {
	units := func(col *catalog.Column) string {
		text := strings.TrimSpace(jsonx.String(col.Attrs["units"]))
		switch {
		case col.Decoder.IsTime || col.Decoder.KeyType.ID() == arrow.DURATION:
			return ""
		case strings.HasPrefix(place.Fold(text), "deg"):
			return "degrees"
		}
		return text
	}
	if mine, theirs := units(ours), units(k.theirs.Column); mine != "" && theirs != "" && !strings.EqualFold(mine, theirs) {
		b.warnings.Addf(diag.Alignment, "%s is in %q and %s in %q, and their numbers are lined up as they are; Query.On can convert them", k.along, mine, k.name, theirs)
	}
}
