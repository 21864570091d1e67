package save

import (
	"maps"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/zarrq/zarrq/internal/jsonx"
	"github.com/zarrq/zarrq/reader/internal/diag"
)

// isProjected reports whether v is an axis that only a grid mapping places on the globe.
func isProjected(v Variable) bool {
	standard := jsonx.String(v.Attrs["standard_name"])
	return v.Name == "x" || standard == "projection_x_coordinate" || standard == "grid_longitude"
}

// withoutDangling returns v less the CF attributes that name arrays which are not saved with it.
func (l *Layout) withoutDangling(v Variable, warnings *diag.Warnings) Variable {
	gone := func(name string) bool {
		return !slices.ContainsFunc(l.Variables, func(other Variable) bool { return other.Name == name })
	}
	v.Attrs = maps.Clone(v.Attrs)
	for _, attr := range [...]string{"bounds", "climatology"} {
		if name := jsonx.String(v.Attrs[attr]); name != "" && gone(name) {
			// Those of times change no answer, and nearly every store has them.
			if delete(v.Attrs, attr); v.Type.ID() != arrow.TIMESTAMP {
				warnings.Addf(diag.LeftOut, "%s, the bounds of %s, is not saved, so in the result its cells end halfway to the next", name, v.Name)
			}
		}
	}
	if name := jsonx.String(v.Attrs["grid_mapping"]); name != "" && gone(strings.TrimSuffix(strings.Fields(name + " :")[0], ":")) {
		if delete(v.Attrs, "grid_mapping"); slices.ContainsFunc(l.Variables, isProjected) {
			warnings.Addf(diag.LeftOut, "%s, the grid mapping of %s, is not selected, so the result does not name its projection", name, v.Name)
		}
	}
	if listed := strings.Fields(jsonx.String(v.Attrs["coordinates"])); slices.ContainsFunc(listed, gone) {
		if v.Attrs["coordinates"] = strings.Join(slices.DeleteFunc(listed, gone), " "); v.Attrs["coordinates"] == "" {
			delete(v.Attrs, "coordinates")
		}
	}
	return v
}
