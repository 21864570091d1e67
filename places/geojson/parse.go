package geojson

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"unicode/utf8"

	"github.com/paulmach/orb"
	orbjson "github.com/paulmach/orb/geojson"

	"github.com/zarrq/zarrq/internal/lex"
	"github.com/zarrq/zarrq/internal/place"
	"github.com/zarrq/zarrq/places"
)

// An object is any object of GeoJSON. The features of orb would round a long integer among the properties.
type object struct {
	Type        string
	Features    []*object
	Geometry    *object
	Geometries  []*object
	Coordinates json.RawMessage
	Properties  map[string]any
	ID          any
	CRS         *struct{ Properties struct{ Name string } }
}

// geographic matches the systems whose degrees are those of WGS 84 within a metre or two.
var geographic = regexp.MustCompile(`(?i)(^|CRS:?8[34]h?|\b(4326|4979|4269|4258|4283|7844|4167|4171|4617|4674|4490|6668))$`)

func parse(data []byte) (features []places.Region, err error) {
	if data, err = io.ReadAll(place.Decode(bytes.NewReader(data))); err != nil {
		return nil, err
	}
	if !utf8.Valid(data) {
		valid := 0
		for line := range bytes.Lines(data) {
			if !utf8.Valid(line) {
				break
			}
			valid++
		}
		return nil, fmt.Errorf("line %d is not UTF-8: save the file as UTF-8", valid+1)
	}
	in := json.NewDecoder(bytes.NewReader(data))
	in.UseNumber()
	for first := true; ; first = false {
		var top object
		start := in.InputOffset()
		if err := in.Decode(&top); err == io.EOF && !first {
			return features, nil
		} else if err != nil {
			return nil, explain(err, data, start)
		}
		if top.CRS != nil && !geographic.MatchString(top.CRS.Properties.Name) {
			return nil, fmt.Errorf("the crs is %q, and not degrees of longitude and latitude: convert the file to WGS 84 (EPSG:4326)", lex.Clip(top.CRS.Properties.Name))
		}
		list := []*object{&top}
		if top.Type == "FeatureCollection" {
			list = top.Features
		}
		for _, o := range list {
			f, err := o.feature()
			if err != nil {
				return nil, fmt.Errorf("feature %d %w", len(features), err)
			}
			features = append(features, f)
		}
	}
}

// explain adds the line to an error in the value that starts at an offset.
func explain(err error, data []byte, start int64) error {
	line := func(offset int64) int {
		return 1 + bytes.Count(data[:min(max(offset, 0), int64(len(data)))], []byte("\n"))
	}
	if bad, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("line %d: not GeoJSON: unexpected %s at %q", line(start+bad.Offset), bad.Value, "."+bad.Field)
	}
	if bad, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("line %d: not JSON: %w", line(bad.Offset-1), err)
	}
	if errors.Is(err, io.EOF) {
		return errors.New("the file is empty: expected GeoJSON")
	}
	return fmt.Errorf("line %d: the file ends in the middle of its JSON", line(int64(len(data))-1))
}

func (o *object) feature() (f places.Region, err error) {
	switch {
	case o == nil:
		return f, errors.New("is null")
	case o.Type != "Feature":
		f.Geometry, err = o.geometry()
		return f, err
	}
	f.Properties = o.Properties
	if _, taken := f.Properties["id"]; o.ID != nil && !taken {
		if f.Properties == nil {
			f.Properties = map[string]any{}
		}
		f.Properties["id"] = o.ID
	}
	f.Geometry, err = o.Geometry.geometry()
	return f, err
}

func (o *object) geometry() (orb.Geometry, error) {
	if o == nil {
		return nil, nil
	}
	switch o.Type {
	case "GeometryCollection":
		all := make(orb.Collection, len(o.Geometries))
		for i, part := range o.Geometries {
			var err error
			if all[i], err = part.geometry(); err != nil {
				return nil, err
			}
		}
		return all, nil
	case "Point", "MultiPoint", "LineString", "MultiLineString", "Polygon", "MultiPolygon":
	default:
		return nil, fmt.Errorf("has the type %q, which is not a geometry of GeoJSON", lex.Clip(o.Type))
	}
	if o.Coordinates != nil && len(bytes.Trim(o.Coordinates, "[] \t\r\n")) == 0 {
		return nil, nil
	}
	g, err := orbjson.UnmarshalGeometry(fmt.Appendf(nil, `{"type":%q,"coordinates":%s}`, o.Type, o.Coordinates))
	if err != nil || !hasWholePositions(o.Coordinates) {
		return nil, fmt.Errorf("has coordinates that are not those of a %s: each position is two numbers, nested as deep as the type says", o.Type)
	}
	return g.Geometry(), nil
}

// hasWholePositions reports whether each innermost list has two numbers or more. orb takes one that is missing or null for 0.
func hasWholePositions(coordinates []byte) bool {
	isShort := false
	for _, c := range coordinates {
		switch {
		case c == '[' || c == ',':
			isShort = c == '['
		case c == 'n' || c == ']' && isShort:
			return false
		}
	}
	return true
}
