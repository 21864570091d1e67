package place

import (
	"errors"
	"fmt"
	"math"

	"github.com/paulmach/orb"
)

// NewRegions copies and checks geometries, each of which has a row of properties.
func NewRegions(geometries []orb.Geometry, properties *Table) (Regions, error) {
	r := Regions{&regionSet{make([]orb.MultiPolygon, len(geometries)), properties}}
	for i, g := range geometries {
		var err error
		if r.set.shapes[i], err = appendPolygons(orb.MultiPolygon{}, g); err != nil {
			return Regions{}, fmt.Errorf("region %s %w", r.Label(i), err)
		}
	}
	return r, nil
}

func appendPolygons(shape orb.MultiPolygon, g orb.Geometry) (_ orb.MultiPolygon, err error) {
	switch g := g.(type) {
	case nil:
	case orb.Bound:
		if g.Left() > g.Right() {
			g.Max[0] += 360
		}
		return appendPolygon(shape, g.ToPolygon())
	case orb.Ring:
		return appendPolygon(shape, orb.Polygon{g})
	case orb.Polygon:
		return appendPolygon(shape, g)
	case orb.MultiPolygon:
		for i := 0; i < len(g) && err == nil; i++ {
			shape, err = appendPolygon(shape, g[i])
		}
	case orb.Collection:
		for i := 0; i < len(g) && err == nil; i++ {
			shape, err = appendPolygons(shape, g[i])
		}
	default:
		err = fmt.Errorf("is a %s: expected a Polygon or a MultiPolygon", g.GeoJSONType())
	}
	return shape, err
}

func appendPolygon(shape orb.MultiPolygon, from orb.Polygon) (orb.MultiPolygon, error) {
	if len(from) == 0 {
		return shape, nil
	}
	polygon := from.Clone()
	for i, ring := range polygon {
		if len(ring) < 3 {
			return nil, errors.New("has a ring of fewer than three positions")
		}
		for _, p := range ring {
			if err := CheckDegrees(p); err != nil {
				return nil, err
			}
		}
		if ring[0] != ring[len(ring)-1] {
			polygon[i] = append(ring, ring[0])
		}
	}
	return append(shape, polygon), nil
}

// CheckDegrees refuses a position that is no longitude and latitude. An error completes a sentence that starts with its owner.
func CheckDegrees(p orb.Point) error {
	if math.Abs(p.Lon()) <= MaxLongitude && math.Abs(p.Lat()) <= MaxLatitude {
		return nil
	}
	return fmt.Errorf("has the position [%.10g, %.10g], which cannot be degrees of longitude and latitude, in that order: convert it to WGS 84 (EPSG:4326)", p[0], p[1])
}
