package geojson

import (
	"fmt"
	"math"
	"slices"

	"github.com/paulmach/orb"

	"github.com/zarrq/zarrq/internal/place"
	"github.com/zarrq/zarrq/places"
)

// Regions returns a region for each feature, which must be a Polygon, a MultiPolygon, a collection of them, or null.
func Regions(data []byte) (places.Regions, error) {
	features, err := parse(data)
	if err != nil {
		return places.Regions{}, err
	}
	return places.NewRegions(features...)
}

// Points returns a point for each feature, which must be a Point or null. Its columns are the properties, and
// then lat and lon from the geometry. A property of either name is renamed properties.lat or properties.lon.
func Points(data []byte) (places.Points, error) {
	features, err := parse(data)
	if err != nil {
		return places.Points{}, err
	}
	lat, lon, properties := make([]float64, len(features)), make([]float64, len(features)), make([]map[string]any, len(features))
	for i, f := range features {
		p, err := pointOf(f.Geometry)
		if err != nil {
			return places.Points{}, fmt.Errorf("feature %d %w", i, err)
		}
		lat[i], lon[i], properties[i] = p.Lat(), p.Lon(), f.Properties
	}
	columns, err := place.FromProperties(properties)
	if err != nil {
		return places.Points{}, err
	}
	names := []string{"lat", "lon"}
	for i, c := range columns {
		if slices.Contains(names, c.Name) {
			columns[i].Name = "properties." + c.Name
		}
	}
	for i, values := range [][]float64{lat, lon} {
		c, err := place.FromSlice(names[i], values)
		if err != nil {
			return places.Points{}, err
		}
		columns = append(columns, c)
	}
	t, err := place.NewTable(len(features), columns)
	if err != nil {
		return places.Points{}, err
	}
	t.Geometry = true
	return places.Points(place.NewPoints(t)), nil
}

func pointOf(g orb.Geometry) (orb.Point, error) {
	if several, ok := g.(orb.MultiPoint); ok && len(several) == 1 {
		g = several[0]
	}
	switch g := g.(type) {
	case nil:
		return orb.Point{math.NaN(), math.NaN()}, nil
	case orb.Point:
		return g, place.CheckDegrees(g)
	}
	return orb.Point{}, fmt.Errorf("is a %s: expected a Point", g.GeoJSONType())
}
