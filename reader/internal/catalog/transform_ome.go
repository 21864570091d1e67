package catalog

import (
	"errors"
	"fmt"
	"path"
	"slices"

	"github.com/zarrq/zarrq/internal/jsonx"
)

const omeSource = "coordinateTransformations"

// omeTransform returns the scale and translation that an OME-Zarr image, of version 0.4
// to 0.6, gives dimension d of its level of this name and rank, or nil.
func omeTransform(scopes []scope, name string, rank, d int) (*transform, error) {
	for _, s := range scopes {
		attrs := s.group.Attrs()
		if ome := jsonx.Object(attrs["ome"]); ome != nil {
			attrs = ome
		}
		for _, image := range jsonx.List(attrs["multiscales"]) {
			for _, level := range jsonx.List(jsonx.Object(image)["datasets"]) {
				if level := jsonx.Object(level); path.Join("/", jsonx.String(level["path"])) == path.Join("/", s.below, name) {
					return levelTransform(jsonx.Object(image), level, rank, d)
				}
			}
		}
	}
	return nil, nil
}

func levelTransform(image, level map[string]any, rank, d int) (*transform, error) {
	steps, axes := jsonx.List(level[omeSource]), jsonx.List(image["axes"])
	if len(steps) == 0 {
		return nil, nil
	}
	if systems := jsonx.List(image["coordinateSystems"]); systems == nil {
		steps = slices.Concat(steps, jsonx.List(image[omeSource]))
	} else { // In 0.6 a level has one transformation, and those of the image lead on to other systems.
		output, _ := jsonx.Extension(jsonx.Object(steps[0])["output"])
		for _, system := range systems {
			if name, _ := jsonx.Extension(system); name == output || len(systems) == 1 {
				axes = jsonx.List(jsonx.Object(system)["axes"])
			}
		}
	}
	t := &transform{step: 1, source: omeSource}
	if len(axes) == rank {
		axis := jsonx.Object(axes[d])
		if t.units = jsonx.String(axis["unit"]); axis["type"] == "channel" {
			return nil, nil
		}
	}
	return t, t.apply(steps, rank, d)
}

// apply follows t with OME-Zarr's transformations, as they act on dimension d.
func (t *transform) apply(steps []any, rank, d int) error {
	for _, item := range steps {
		step := jsonx.Object(item)
		switch kind := jsonx.String(step["type"]); kind {
		case "identity":
		case "sequence":
			if err := t.apply(jsonx.List(step["transformations"]), rank, d); err != nil {
				return err
			}
		case "scale", "translation":
			values, ok := numbers(step[kind])
			if !ok || len(values) != rank {
				return fmt.Errorf("its %s is %s, not a list of %d numbers", kind, jsonx.Show(step[kind]), rank)
			}
			if kind == "scale" {
				t.start, t.step = float64(t.start*values[d]), t.step*values[d]
			} else {
				t.start += values[d]
			}
		default:
			return fmt.Errorf("it has a transformation of type %q, and only scale and translation make axes: %w", kind, errors.ErrUnsupported)
		}
	}
	return nil
}
