package zarr

import (
	"fmt"
	"slices"
	"strings"

	"github.com/zarrq/zarrq/internal/jsonx"
)

// nczarr returns what netCDF-C adds about an array, wherever its version puts it.
func (d *document) nczarr() map[string]any {
	for _, holder := range [...]map[string]any{d.attrs, d.meta} {
		for _, name := range [...]string{"_nczarr_array", "_NCZARR_ARRAY"} {
			if object := jsonx.Object(holder[name]); object != nil {
				return object
			}
		}
	}
	return nil
}

// dimSource returns the list that names an array's dimensions, or nil, and what it is called.
func (d *document) dimSource() (names any, source string) {
	if v := d.meta["dimension_names"]; v != nil && d.format == 3 {
		// Only nulls are no names.
		if list := jsonx.List(v); len(list) == 0 || slices.ContainsFunc(list, func(name any) bool { return name != nil }) {
			return v, "dimension_names"
		}
	}
	if v := d.attrs["_ARRAY_DIMENSIONS"]; v != nil {
		return v, "_ARRAY_DIMENSIONS"
	}
	for _, source := range [...]string{"dimension_references", "dimrefs"} {
		if v := d.nczarr()[source]; v != nil {
			return v, source
		}
	}
	return nil, ""
}

func (d *document) hasDims() bool {
	v, _ := d.dimSource()
	return v != nil
}

// isNetCDFScalar reports whether an array of shape [1] stands for a scalar.
// The key of its chunk is the same either way.
func (d *document) isNetCDFScalar() bool {
	v, _ := d.dimSource()
	list := jsonx.List(v)
	return d.format == 2 && list != nil && (len(list) == 0 || len(list) == 1 && jsonx.String(list[0]) == "_scalar_")
}

// dims returns the names that an array gives its dimensions, or nil.
func (d *document) dims(rank int) ([]string, error) {
	v, source := d.dimSource()
	if v == nil {
		return nil, nil
	}
	if rank == 0 && d.isNetCDFScalar() {
		return []string{}, nil
	}
	list, ok := v.([]any)
	if name := jsonx.String(v); name != "" { // R unwraps a list of one
		list, ok = []any{name}, true
	}
	names := make([]string, len(list))
	for i, item := range list {
		name, isText := item.(string)
		if ok = ok && (isText || item == nil); source == "dimension_references" || source == "dimrefs" {
			_, name = splitPath(name)
		}
		names[i] = name
	}
	if !ok || len(names) != rank {
		return nil, fmt.Errorf("%s is %s, which does not name %d dimensions", source, jsonx.Show(v), rank)
	}
	return names, nil
}

// omeAxes returns the names of the axes of the arrays that a group's OME-Zarr multiscales list.
func omeAxes(group string, attrs map[string]any) (axes map[string][]string) {
	if ome := jsonx.Object(attrs["ome"]); ome != nil { // since version 0.5
		attrs = ome
	}
	for _, item := range jsonx.List(attrs["multiscales"]) {
		image := jsonx.Object(item)
		names, systems := axisNames(image), coordinateSystems(image)
		if version := jsonx.String(image["version"]); names == nil && (version == "0.1" || version == "0.2") {
			names = []string{"t", "c", "z", "y", "x"}
		}
		for _, dataset := range jsonx.List(image["datasets"]) {
			path := joinPath(group, strings.Trim(strings.TrimPrefix(jsonx.String(jsonx.Object(dataset)["path"]), "./"), "/"))
			if axes == nil {
				axes = map[string][]string{}
			}
			if axes[path] == nil {
				axes[path] = names
			}
			if axes[path] == nil {
				axes[path] = systems[outputOf(dataset)]
			}
		}
	}
	return axes
}

func axisNames(holder map[string]any) (names []string) {
	for _, axis := range jsonx.List(holder["axes"]) {
		name, _ := jsonx.Extension(axis) // a bare name in version 0.3
		names = append(names, name)
	}
	return names
}

// coordinateSystems returns the axes of an image of version 0.6 by the names of
// its systems. If there is only one, a level need not name it.
func coordinateSystems(image map[string]any) map[string][]string {
	list, systems := jsonx.List(image["coordinateSystems"]), map[string][]string{}
	for _, system := range list {
		name, _ := jsonx.Extension(system)
		if systems[name] = axisNames(jsonx.Object(system)); len(list) == 1 {
			systems[""] = systems[name]
		}
	}
	return systems
}

// outputOf returns the name of the coordinate system that a level maps to.
func outputOf(dataset any) (name string) {
	if steps := jsonx.List(jsonx.Object(dataset)["coordinateTransformations"]); len(steps) > 0 {
		name, _ = jsonx.Extension(jsonx.Object(steps[0])["output"]) // a bare name in drafts
	}
	return name
}

// axesOf returns the names that g, which may be nil, or a group above it gives an array's dimensions.
func (g *Group) axesOf(path string, rank int) []string {
	for ; g != nil; g = g.parent {
		if names := g.axes[path]; names != nil && len(names) == rank {
			return names
		}
	}
	return nil
}
