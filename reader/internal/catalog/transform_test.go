package catalog_test

import (
	"errors"
	"maps"
	"testing"

	"github.com/zarrq/zarrq/reader"
)

func raster(name, dims string, own attrs) array {
	return array{Name: name, Dims: names(dims), Shape: []int64{2, 2}, Values: []int8{1, 2, 3, 4}, Attrs: own}
}

func TestGeoTransform(t *testing.T) {
	eachFormat(t, func(t *testing.T, format int) {
		store := storeOf(t, format,
			raster("g/a", "y x", attrs{"grid_mapping": "crs"}), raster("g/turned", "x y", attrs{"grid_mapping": "../crs: x y"}),
			raster("g/other", "y x", attrs{"GeoTransform": []int{0, 1, 0, 0, 0, 1}}), raster("g/rotated", "y x", attrs{"GeoTransform": "0 1 0.5 0 0.5 1"}),
			array{Name: "crs", Values: []int8{0}, Attrs: attrs{"GeoTransform": "100 10 0 500 0 -10"}})
		eachWay(t, store, func(ds *reader.Dataset) {
			want(t, ds, "y, x, a", "x > 110 AND y > 490", "495 115 2")
			want(t, ds, "y, x, turned", "x > 110 AND y > 490", "495 115 3")
			want(t, ds, "x, sum(other)", "", "0.5 4; 1.5 6")
			want(t, ds, "rotated", "index(x) = 1", "2; 4")
			wantError(t, ds, "x, rotated", errors.ErrUnsupported, "rotated")
			wantError(t, ds, "x, a, other", reader.ErrQuery, "different transforms")
		}, reader.WithGroup("g"), reader.WithWorld())
		want(t, open(t, store, reader.WithGroup("g/a"), reader.WithWorld()), "x", "value = 4", "115")
		eachWay(t, store, func(ds *reader.Dataset) {
			want(t, ds, "a", "x > 0", "2; 4", reader.WarnPositions)
			want(t, ds, "rotated", "x > 0", "2; 4", reader.WarnPositions)
			want(t, ds, "x, a", "index(x) > 0", "1 2; 1 4")
		}, reader.WithGroup("g"))
	})
}

func TestSpatialTransform(t *testing.T) {
	for _, c := range []struct {
		own          attrs
		rows, naming string
	}{
		{rows: "485 115"},
		{own: attrs{"spatial:registration": "node"}, rows: "490 110"},
		{own: attrs{"spatial:transform": []int{2, 0, 0, 0, 4, 0, 0, 0, 1}}, rows: "6 3"},
		{own: attrs{"spatial:transform": []int{2, 1, 0, 0, 4, 0}}, naming: "rotated"},
		{own: attrs{"spatial:transform": []int{0, 0, 0, 0, 0, 0}}, naming: "step of 0"},
		{own: attrs{"spatial:transform_type": "rpc"}, naming: "rpc"},
		{own: attrs{"spatial:shape": []int{4, 4}}, naming: "shape"},
	} {
		level := attrs{"asset": "r10", "spatial:transform": []int{10, 0, 100, 0, -10, 500}}
		own := attrs{}
		maps.Copy(own, c.own)
		store := storeOf(t, 3, raster("r10/a", "row col", own))
		setGroupAttrs(store, 3, "", attrs{"spatial:dimensions": names("row col"), "multiscales": attrs{"layout": []any{level}}})
		if ds := open(t, store, reader.WithGroup("r10"), reader.WithWorld()); c.naming != "" {
			wantError(t, ds, "row, col, a", nil, c.naming)
		} else {
			want(t, ds, "row, col", "a = 4", c.rows)
		}
	}
}

func TestOMEScaleAndTranslation(t *testing.T) {
	scale := func(x float64) attrs { return attrs{"type": "scale", "scale": []float64{1, x}} }
	move := attrs{"type": "translation", "translation": []int{0, 10}}
	axes := []attrs{{"name": "c", "type": "channel"}, {"name": "x", "type": "space", "unit": "micrometer"}}
	level := func(path string, steps ...attrs) attrs {
		return attrs{"path": path, "coordinateTransformations": steps}
	}
	old := []attrs{{
		"axes": axes, "datasets": []attrs{level("s0", scale(0.25), move), level("s1", scale(1), move)}, "coordinateTransformations": []attrs{scale(2)},
	}}
	sequence := func(x float64) attrs {
		return attrs{"type": "sequence", "transformations": []attrs{scale(x), move, move}, "output": attrs{"name": "physical"}}
	}
	systems := []attrs{{
		"coordinateSystems":         []attrs{{"name": "atlas", "axes": axes[:1]}, {"name": "physical", "axes": axes}},
		"datasets":                  []attrs{level("s0", sequence(0.5)), level("s1", sequence(2))},
		"coordinateTransformations": []attrs{{"type": "rotation", "input": "physical", "output": "atlas"}},
	}}
	for _, c := range []struct {
		format int
		image  attrs
	}{{2, attrs{"multiscales": old}}, {3, attrs{"ome": attrs{"multiscales": old}}}, {3, attrs{"ome": attrs{"multiscales": systems}}}} {
		store := storeOf(t, c.format,
			array{Name: "s0", Shape: []int64{1, 3}, Values: []int8{1, 2, 3}}, array{Name: "s1", Shape: []int64{1, 2}, Values: []int8{4, 5}})
		setGroupAttrs(store, c.format, "", c.image)
		eachWay(t, store, func(ds *reader.Dataset) {
			want(t, ds, "c, x, s0", "x > 20", "0 20.5 2; 0 21 3")
			want(t, ds, "x, s1", "", "20 4; 22 5")
		}, reader.WithWorld())
		want(t, open(t, store, reader.WithGroup("s1"), reader.WithWorld()), "", "x > 21", "0 22 5")
		want(t, open(t, store), "s0", "x = 2", "3")
		if dim := must(open(t, store, reader.WithWorld()).Info(t.Context())).Dimensions[1]; dim.Axis != "arithmetic" || dim.Units != "micrometer" {
			t.Errorf("info has %+v", dim)
		}
	}
}
