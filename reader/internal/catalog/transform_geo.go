package catalog

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/zarrq/zarrq/internal/jsonx"
)

// numbers reads a list of numbers, or a text with spaces or commas between them.
func numbers(v any) ([]float64, bool) {
	items := jsonx.List(v)
	for word := range strings.FieldsFuncSeq(jsonx.String(v), func(r rune) bool { return r <= ' ' || strings.ContainsRune(",[]()", r) }) {
		items = append(items, word)
	}
	values := make([]float64, len(items))
	for i, item := range items {
		var ok bool
		if values[i], ok = jsonx.Float(item); !ok {
			return nil, false
		}
	}
	return values, true
}

// A mapAxis is a direction of a map, and the row of an affine matrix that gives it.
type mapAxis int

const (
	noAxis mapAxis = iota - 1
	xAxis
	yAxis
)

// axisByName returns the direction that a dimension's name customarily stands for.
func axisByName(dim string) mapAxis {
	switch strings.ToLower(dim) {
	case "x", "lon", "longitude", "easting":
		return xAxis
	case "y", "lat", "latitude", "northing":
		return yAxis
	}
	return noAxis
}

// axisByPlace returns the direction of dimension d among dims, which end in a raster's rows and columns.
func axisByPlace(dims []string, d int) mapAxis {
	if len(dims) < 2 || d < len(dims)-2 {
		return noAxis
	}
	return mapAxis(len(dims) - 1 - d)
}

// rasterAxis returns the direction of dimension d of an array: by its name if any name is telling, else by its place.
func rasterAxis(dims []string, d int) mapAxis {
	if slices.ContainsFunc(dims, func(dim string) bool { return axisByName(dim) != noAxis }) {
		return axisByName(dims[d])
	}
	return axisByPlace(dims, d)
}

// setAffine sets t to one direction of x = m[0]*column + m[1]*row + m[2], y = m[3]*column + m[4]*row + m[5],
// in which the centre of the first cell has the column and row centre.
func (t *transform) setAffine(m []float64, axis mapAxis, centre float64) error {
	if m[1] != 0 || m[3] != 0 {
		return fmt.Errorf("its %s is rotated or sheared, so a place depends on both dimensions: %w", t.source, errors.ErrUnsupported)
	}
	t.step = m[4*axis]
	t.start = m[3*axis+2] + float64(centre*t.step)
	return nil
}

// geoTransform returns what GDAL's GeoTransform gives dimension d of an array, or nil. It stands
// on the array, on its grid mapping or an array that it lists as a coordinate, or on its group.
func (cat *Catalog) geoTransform(ctx context.Context, scopes []scope, col *Column, d int) (*transform, error) {
	const source = "GeoTransform"
	axis, holder := rasterAxis(col.Dims, d), col.Attrs
	if axis == noAxis {
		return nil, nil
	}
	refs := gridMappings(col.Attrs)
	if refs == nil {
		refs = strings.Fields(jsonx.String(col.Attrs["coordinates"]))
	}
	for i := 0; holder[source] == nil && i < len(refs); i++ {
		if array, err := cat.find(ctx, refs[i]); err != nil {
			return nil, err
		} else if array != nil {
			holder = array.Attrs()
		}
	}
	if holder[source] == nil && len(scopes) > 0 {
		holder = scopes[0].group.Attrs()
	}
	if holder[source] == nil {
		return nil, nil
	}
	t := &transform{source: source}
	g, ok := numbers(holder[source])
	if !ok || len(g) != 6 {
		return t, fmt.Errorf("its %s is %s, not 6 numbers", source, jsonx.Show(holder[source]))
	}
	if holder["grid_mapping_name"] == "latitude_longitude" {
		t.units = [...]string{xAxis: "degrees_east", yAxis: "degrees_north"}[axis]
	}
	return t, t.setAffine([]float64{g[1], g[2], g[0], g[4], g[5], g[3]}, axis, 0.5)
}

// gridMappings returns the references in the attribute grid_mapping, whose long form is "mapping: coordinate coordinate mapping: ...".
func gridMappings(attrs map[string]any) (refs []string) {
	text := jsonx.String(attrs["grid_mapping"])
	for word := range strings.FieldsSeq(text) {
		if ref, long := strings.CutSuffix(word, ":"); long || !strings.Contains(text, ":") {
			refs = append(refs, ref)
		}
	}
	return refs
}

// spatialProperties returns a look-up of GeoZarr's properties for the array of this name. Those of the
// array come first, then those of its group, and then those of a multiscale layout that lists either.
func spatialProperties(scopes []scope, name string, attrs map[string]any) func(key string) any {
	holders := []map[string]any{attrs}
	for i, s := range scopes {
		own, listed := path.Join("/", s.below, name), false
		for _, level := range jsonx.List(jsonx.Object(s.group.Attrs()["multiscales"])["layout"]) {
			if asset := path.Join("/", jsonx.String(jsonx.Object(level)["asset"])); asset == own || asset == path.Dir(own) {
				holders, listed = append(holders, jsonx.Object(level)), true
			}
		}
		if listed { // the levels share all of the group's properties but those of their resolution
			holders = append(holders, without(s.group.Attrs(), "spatial:transform", "spatial:shape"))
		} else if i == 0 {
			holders = append(holders, s.group.Attrs())
		}
	}
	return func(key string) any {
		for _, holder := range holders {
			if value := holder["spatial:"+key]; value != nil {
				return value
			}
		}
		return nil
	}
}

// spatialTransform returns what GeoZarr's spatial:transform gives dimension d of the array of this name, or nil.
func spatialTransform(scopes []scope, name string, col *Column, d int) (*transform, error) {
	property := spatialProperties(scopes, name, col.Attrs)
	var dims []string
	for _, dim := range jsonx.List(property("dimensions")) {
		dims = append(dims, jsonx.String(dim))
	}
	axis := rasterAxis(col.Dims, d)
	if dims != nil && col.unnamed == nil {
		axis = axisByPlace(dims, slices.Index(dims, col.Dims[d]))
	}
	if property("transform") == nil || axis == noAxis {
		return nil, nil
	}
	t := &transform{source: "spatial:transform"}
	m, ok := numbers(property("transform"))
	shape, _ := jsonx.Ints(property("shape"))
	kind, named := property("transform_type"), axisByName(col.Dims[d])
	switch {
	case kind != nil && kind != "affine":
		return t, fmt.Errorf("its spatial:transform_type is %s: %w", jsonx.Show(kind), errors.ErrUnsupported)
	case !ok || len(m) != 6 && (len(m) != 9 || !slices.Equal(m[6:], []float64{0, 0, 1})):
		return t, fmt.Errorf("its %s is %s, not 6 numbers", t.source, jsonx.Show(property("transform")))
	case named != noAxis && named != axis:
		return t, fmt.Errorf("its spatial:dimensions are %q, where y must come before x", dims)
	case len(shape) >= 2 && shape[len(shape)-1-int(axis)] != col.Shape[d]:
		return t, fmt.Errorf("its %s is for the shape %v, and the dimension has the length %d", t.source, shape, col.Shape[d])
	case property("registration") == "node":
		return t, t.setAffine(m, axis, 0)
	}
	return t, t.setAffine(m, axis, 0.5)
}
