package places

import (
	"encoding/json"
	"errors"

	"github.com/paulmach/orb"

	"github.com/zarrq/zarrq/internal/place"
)

// Regions are shapes with properties. The zero value stands for no list at all, which differs from an empty one.
type Regions place.Regions

// A Region is one of [Regions].
type Region struct {
	// Geometry is a Polygon, MultiPolygon, Ring or Bound, a Collection of them, or nil for a region with no cell.
	// Its positions are degrees of longitude, within ±540, and latitude. Edges are straight in that plane, so a shape
	// that crosses the antimeridian is either cut there or goes on past 180. So does a Bound from 170 to -170.
	Geometry orb.Geometry
	// Properties become columns, in the order of their names. One is bool, int64, float64, a timestamp or a duration
	// if all its values are, and otherwise text, with JSON for what is not a string. nil is missing.
	Properties map[string]any
}

// NewRegions copies regions. It is an error if a geometry has no area by its type, or cannot be in degrees.
func NewRegions(regions ...Region) (Regions, error) {
	geometries, properties := make([]orb.Geometry, len(regions)), make([]map[string]any, len(regions))
	for i, r := range regions {
		geometries[i], properties[i] = r.Geometry, r.Properties
	}
	columns, err := place.FromProperties(properties)
	if err != nil {
		return Regions{}, err
	}
	t, err := place.NewTable(len(regions), columns)
	if err != nil {
		return Regions{}, err
	}
	r, err := place.NewRegions(geometries, t)
	return Regions(r), err
}

func (r Regions) table() *place.Table { return place.Regions(r).Table() }

// IsZero reports whether r is the zero Regions.
func (r Regions) IsZero() bool { return r.table() == nil }

// Len returns the number of regions.
func (r Regions) Len() int { return len(place.Regions(r).Shapes()) }

// Names returns the names of the properties, in order.
func (r Regions) Names() []string { return r.table().Names() }

// Region returns a copy of region i, whose geometry is an orb.MultiPolygon, or the zero Region if there is none.
func (r Regions) Region(i int) Region {
	if i < 0 || i >= r.Len() {
		return Region{}
	}
	return Region{place.Regions(r).Shapes()[i].Clone(), r.table().Row(i)}
}

type regionsJSON struct {
	Shapes     []orb.MultiPolygon `json:"shapes"`
	Properties *place.Table       `json:"properties"`
}

// MarshalJSON writes the shapes and the typed columns of properties, or null for the zero Regions. It is not GeoJSON.
func (r Regions) MarshalJSON() ([]byte, error) {
	if r.IsZero() {
		return []byte("null"), nil
	}
	return json.Marshal(regionsJSON{place.Regions(r).Shapes(), r.table()})
}

// UnmarshalJSON reads what [Regions.MarshalJSON] writes.
func (r *Regions) UnmarshalJSON(data []byte) error {
	var in *regionsJSON
	switch err := json.Unmarshal(data, &in); {
	case err != nil:
		return err
	case in == nil:
		*r = Regions{}
		return nil
	case in.Properties == nil || in.Properties.Len != len(in.Shapes):
		return errors.New("regions in JSON need shapes, and a row of properties for each; package geojson reads GeoJSON")
	}
	geometries := make([]orb.Geometry, len(in.Shapes))
	for i, shape := range in.Shapes {
		geometries[i] = shape
	}
	read, err := place.NewRegions(geometries, in.Properties)
	if err == nil {
		*r = Regions(read)
	}
	return err
}
