package reader

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/zarrq/zarrq/coords"
	"github.com/zarrq/zarrq/internal/display"
	"github.com/zarrq/zarrq/internal/expr"
	"github.com/zarrq/zarrq/internal/guard"
	"github.com/zarrq/zarrq/internal/jsonx"
	"github.com/zarrq/zarrq/internal/location"
	"github.com/zarrq/zarrq/internal/vec"
	"github.com/zarrq/zarrq/reader/internal/catalog"
	"github.com/zarrq/zarrq/reader/internal/plan"
	"github.com/zarrq/zarrq/reader/internal/scan"
)

// Info describes a dataset. It can be marshalled as JSON.
type Info struct {
	// Location has no secrets, and is empty for a caller's store.
	Location     string          `json:"location"`
	Group        string          `json:"group"`
	Format       int             `json:"format"`
	Consolidated bool            `json:"consolidated"`
	Dimensions   []DimensionInfo `json:"dimensions"`
	Arrays       []ArrayInfo     `json:"arrays"`
	Groups       []string        `json:"groups"`
	// Attrs holds numbers as json.Number, and NaN and the infinities as text.
	Attrs map[string]any `json:"attrs"`
	// Repository is nil unless the store is an Icechunk repository.
	Repository *RepositoryInfo `json:"repository,omitempty"`
}

// DimensionInfo describes a dimension. If arrays disagree on its length, it gives the first's.
type DimensionInfo struct {
	Name   string `json:"name"`
	Length int64  `json:"length"`
	// Type is the Arrow type of its column.
	Type string `json:"type"`
	// Axis is "positions" if it has no coordinate, or "arithmetic", "ascending", "descending", "unsorted" or "unreadable".
	Axis string `json:"axis"`
	// First and Last are its values at either end, as text.
	First string `json:"first"`
	Last  string `json:"last"`
	Units string `json:"units,omitempty"`
	// Calendar is the CF name of its calendar, if it holds times.
	Calendar string `json:"calendar,omitempty"`
}

// ArrayInfo describes an array.
type ArrayInfo struct {
	Name   string   `json:"name"`
	Dims   []string `json:"dims"`
	Shape  []int64  `json:"shape"`
	Chunks []int64  `json:"chunks"`
	Shards []int64  `json:"shards,omitempty"`
	// Rectilinear is set if its shards, or else its chunks, differ in shape. Shards or Chunks then has the greatest lengths.
	Rectilinear bool `json:"rectilinear,omitempty"`
	// StoredType is its Zarr data type, and Type the Arrow type of its column.
	StoredType string   `json:"stored_type"`
	Type       string   `json:"type"`
	Codecs     []string `json:"codecs"`
	// Calendar is the CF name of its calendar, if it holds times.
	Calendar string `json:"calendar,omitempty"`
	// Bytes is the size of its cells before compression, or 0 for text of any length, whose size only its chunks tell.
	Bytes float64 `json:"bytes"`
	// Coordinate is set if it holds the values of a dimension.
	Coordinate bool `json:"coordinate"`
	// Attrs is as in [Info].
	Attrs map[string]any `json:"attrs"`
	// Error says why it cannot be read. Other fields may then be empty.
	Error string `json:"error,omitempty"`
}

// Info describes the dataset. It reads the coordinates, and no other chunk.
func (ds *Dataset) Info(ctx context.Context) (*Info, error) {
	ctx, _, end, err := ds.env.Begin(ctx)
	if err != nil {
		return nil, err
	}
	defer end()
	s := ds.catalog.Listed
	if s == nil {
		return nil, ds.catalog.Unlisted
	}
	info := &Info{
		Location: location.Redact(ds.location), Group: ds.config.group, Groups: append([]string{}, ds.catalog.Groups...),
		Dimensions: make([]DimensionInfo, len(s.Dims)), Arrays: make([]ArrayInfo, len(s.Arrays)), Attrs: map[string]any{},
	}
	if g := ds.catalog.Root.Group; g != nil {
		info.Format, info.Consolidated, info.Attrs = g.Format(), g.Consolidated(), copyAttrs(g.Attrs())
	} else {
		info.Format = ds.catalog.Root.Array.Format()
	}
	var group guard.Group
	group.SetLimit(scan.RemoteJobs)
	group.Go(func() (err error) {
		info.Repository, err = ds.repositoryInfo(ctx)
		return err
	})
	for i, col := range s.Arrays {
		info.Arrays[i] = arrayInfo(s, col)
	}
	for i, dim := range widestFirst(s) {
		group.Go(func() error {
			var err error
			if info.Dimensions[i], err = ds.dimensionInfo(ctx, dim); err != nil {
				at, own := slices.BinarySearchFunc(s.Arrays, dim, func(c *catalog.Column, name string) int { return strings.Compare(c.Name, name) })
				if info.Dimensions[i].Axis = "unreadable"; own {
					info.Arrays[at].Error = err.Error()
				}
			}
			return ctx.Err()
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return info, nil
}

// widestFirst returns the dimensions, those of the main grid first and in its order.
func widestFirst(s *catalog.Schema) []string {
	main, err := s.MainGrid()
	if err != nil {
		return s.Dims
	}
	return append(slices.Clone(main.Dims), slices.DeleteFunc(slices.Clone(s.Dims), func(dim string) bool { return slices.Contains(main.Dims, dim) })...)
}

func arrayInfo(s *catalog.Schema, col *catalog.Column) ArrayInfo {
	info := ArrayInfo{Name: col.Name}
	if err := s.Prepare(col); err != nil {
		info.Error = err.Error()
	} else {
		if info.Type = col.Decoder.Type.String(); col.Decoder.IsTime {
			info.Calendar = col.Decoder.Clock.Calendar.String()
		}
	}
	if a := col.Array; a != nil {
		info.Dims, info.Shape, info.Chunks = append([]string{}, col.Dims...), append([]int64{}, col.Shape...), append([]int64{}, a.ChunkShape()[:len(col.Shape)]...)
		info.Shards, info.StoredType, info.Codecs = slices.Clone(a.ShardShape()), a.DataType().String(), slices.Clone(a.Codecs())
		info.Bytes, info.Coordinate, info.Attrs = float64(a.DataType().Size), col.IsCoordinate(), copyAttrs(col.Attrs)
		if info.Shards != nil {
			info.Shards = info.Shards[:len(col.Shape)]
		}
		info.Rectilinear = !a.Regular()
		for _, n := range a.Shape() { // with the characters that are joined
			info.Bytes = min(info.Bytes*float64(n), math.MaxFloat64)
		}
	}
	return info
}

// dimensionInfo fails only for a dimension that has a coordinate.
func (ds *Dataset) dimensionInfo(ctx context.Context, dim string) (info DimensionInfo, err error) {
	s := ds.catalog.Listed
	first := s.Along[dim][0]
	info = DimensionInfo{Name: dim, Length: first.Shape[slices.Index(first.Dims, dim)], Axis: "positions"}
	axis, out := catalog.Positions(info.Length), plan.NewOutput(dim, expr.Type{Arrow: arrow.PrimitiveTypes.Int64, Kind: vec.Int64}, nil)
	col := s.ByName[dim]
	if col == nil {
		col = s.Coordinate(ctx, catalog.DimUse{Name: dim, Length: info.Length, Arrays: []*catalog.Column{first}})
		if col != nil && col.Err != nil {
			return info, col.Err
		}
	}
	if col != nil && col.IsCoordinate() {
		if info.Length, err = col.Shape[0], s.Prepare(col); err != nil {
			return info, err
		}
		if axis, err = ds.catalog.Axis(ctx, col); err != nil {
			return info, err
		}
		out = plan.NewOutput(dim, plan.TypeOf(col), col)
		info.Axis = map[coords.Order]string{coords.Ascending: "ascending", coords.Descending: "descending", coords.Unsorted: "unsorted"}[axis.Lookup.Order()]
		if axis.Lookup.IsArithmetic() {
			info.Axis = "arithmetic"
		}
	}
	field := out.Field
	info.Type, info.Units = field.Type.String(), field.Metadata.ToMap()["units"]
	if out.Type.IsTime {
		info.Calendar = out.Type.Clock.Calendar.String()
	}
	if info.Length == 0 {
		return info, nil
	}
	ends, err := axis.Take(coords.NewSet(coords.Range{End: 1}, coords.Range{Start: info.Length - 1, End: info.Length}))
	if err == nil {
		err = out.Present(&ends)
	}
	if err != nil {
		return info, err
	}
	values, err := newColumn(field, &ends, missingOf(&ends))
	if err == nil {
		info.First, info.Last = values.Text(0), values.Text(values.Len()-1)
	}
	return info, err
}

// copyAttrs returns a deep copy that JSON can hold.
func copyAttrs(attrs map[string]any) map[string]any {
	out := make(map[string]any, len(attrs))
	for key, value := range attrs {
		out[key] = copyAttr(value)
	}
	return out
}

func copyAttr(value any) any {
	switch v := value.(type) {
	case map[string]any:
		return copyAttrs(v)
	case []any:
		out := make([]any, len(v))
		for i := range v {
			out[i] = copyAttr(v[i])
		}
		return out
	case float64:
		if math.IsNaN(v) || math.IsInf(v, 0) {
			return jsonx.Text(v)
		}
	}
	return value
}

// String returns a summary for people to read.
func (info *Info) String() string {
	var b strings.Builder
	var variables, coordinates [][]string
	for _, a := range info.Arrays {
		if !a.Coordinate || a.Error != "" {
			variables = append(variables, a.row())
		}
	}
	fmt.Fprintf(&b, "%s (Zarr v%d%s, %s)\n", display.Printable(strings.TrimSpace(info.Location+" "+info.Group)),
		info.Format, map[bool]string{true: ", consolidated"}[info.Consolidated], sizeText(info.Arrays...))
	for _, d := range info.Dimensions {
		coordinates = append(coordinates, []string{d.Name, fmt.Sprint(d.Length), d.Type, span(d.First, d.Last), cmp.Or(calendarText(d.Calendar), d.Units), d.Axis})
	}
	var groups, attrs [][]string
	for _, name := range info.Groups {
		groups = append(groups, []string{name})
	}
	for _, key := range slices.Sorted(maps.Keys(info.Attrs)) {
		attrs = append(attrs, []string{key, display.Shorten(attrText(info.Attrs[key]), 80)})
	}
	for i, rows := range [][][]string{coordinates, variables, groups, attrs} {
		if len(rows) > 0 {
			b.WriteString([]string{"Dimensions", "Variables", "Groups", "Attributes"}[i] + "\n")
			display.WriteRows(&b, "  ", rows)
		}
	}
	info.Repository.write(&b)
	return strings.TrimSuffix(b.String(), "\n")
}

func (a *ArrayInfo) row() []string {
	if a.Error != "" {
		return []string{a.Name, "", "unreadable", "", "", a.Error}
	}
	about := attrText(a.Attrs["long_name"])
	if about == "" {
		about = attrText(a.Attrs["standard_name"])
	}
	if units := cmp.Or(calendarText(a.Calendar), attrText(a.Attrs["units"])); units != "" {
		about = strings.TrimSpace(display.Shorten(about, 48) + " [" + units + "]")
	}
	return []string{a.Name, "(" + strings.Join(a.Dims, ", ") + ")", a.Type, sizeText(*a), a.layout(), about}
}

func (a *ArrayInfo) layout() string {
	upTo := map[bool]string{true: "up to "}[a.Rectilinear]
	switch {
	case a.Shards != nil:
		return "chunks " + display.Shape(a.Chunks) + " in shards " + upTo + display.Shape(a.Shards)
	case slices.Equal(a.Chunks, a.Shape):
		return "one chunk"
	}
	return "chunks " + upTo + display.Shape(a.Chunks)
}

// sizeText writes the size of some arrays, of which that of text is not known.
func sizeText(arrays ...ArrayInfo) string {
	bytes, text := 0.0, false
	for _, a := range arrays {
		bytes, text = bytes+a.Bytes, text || a.Bytes == 0 && a.Error == "" && !slices.Contains(a.Shape, 0)
	}
	switch {
	case text && bytes == 0:
		return "size unknown"
	case text:
		return display.Bytes(bytes) + " and text"
	}
	return display.Bytes(bytes)
}

func calendarText(name string) string {
	if name == "" {
		return ""
	}
	return name + " calendar"
}

func attrText(value any) string {
	if text, ok := value.(string); ok || value == nil {
		return text
	}
	text, _ := json.Marshal(value) // what cannot be written stays blank
	return string(text)
}

// span writes the values at the ends of an axis.
func span(first, last string) string {
	if first == last {
		return display.Shorten(first, 32)
	}
	return display.Shorten(first, 32) + " .. " + display.Shorten(last, 32)
}
