package reader

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/zarrq/zarrq/coords"
	"github.com/zarrq/zarrq/internal/location"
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
}

// ArrayInfo describes an array.
type ArrayInfo struct {
	Name   string   `json:"name"`
	Dims   []string `json:"dims"`
	Shape  []int64  `json:"shape"`
	Chunks []int64  `json:"chunks"`
	Shards []int64  `json:"shards,omitempty"`
	// StoredType is its Zarr data type, and Type the Arrow type of its column.
	StoredType string   `json:"stored_type"`
	Type       string   `json:"type"`
	Codecs     []string `json:"codecs"`
	// Bytes is the size of its cells before compression, or 0 for text.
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
	ctx, _, end, err := ds.begin(ctx)
	if err != nil {
		return nil, err
	}
	defer end()
	s := ds.listed
	if s == nil {
		return nil, ds.unlisted
	}
	info := &Info{
		Location: location.Redact(ds.location), Group: ds.group, Groups: append([]string{}, ds.groups...),
		Dimensions: make([]DimensionInfo, len(s.dims)), Arrays: make([]ArrayInfo, len(s.arrays)), Attrs: map[string]any{},
	}
	if g := ds.root.Group; g != nil {
		info.Format, info.Consolidated, info.Attrs = g.Format(), g.Consolidated(), copyAttrs(g.Attrs())
	} else {
		info.Format = ds.root.Array.Format()
	}
	var group errgroup.Group
	group.SetLimit(remoteTasks)
	for i, col := range s.arrays {
		info.Arrays[i] = s.arrayInfo(col)
	}
	for i, dim := range s.widestFirst() {
		group.Go(func() error {
			var err error
			if info.Dimensions[i], err = s.dimensionInfo(ctx, dim); err != nil {
				at, _ := slices.BinarySearchFunc(s.arrays, dim, func(c *column, name string) int { return strings.Compare(c.name, name) })
				info.Dimensions[i].Axis, info.Arrays[at].Error = "unreadable", err.Error()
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
func (s *schema) widestFirst() []string {
	main, err := s.mainGrid()
	if err != nil {
		return s.dims
	}
	return append(slices.Clone(main.dims), slices.DeleteFunc(slices.Clone(s.dims), func(dim string) bool { return slices.Contains(main.dims, dim) })...)
}

func (s *schema) arrayInfo(col *column) ArrayInfo {
	info := ArrayInfo{Name: col.name}
	if err := s.prepare(col); err != nil {
		info.Error = err.Error()
	} else {
		info.Type = col.decoder.Type.String()
	}
	if a := col.array; a != nil {
		info.Dims, info.Shape, info.Chunks = append([]string{}, col.dims...), append([]int64{}, col.shape...), append([]int64{}, a.ChunkShape()...)
		info.Shards, info.StoredType, info.Codecs = slices.Clone(a.ShardShape()), a.DataType().String(), slices.Clone(a.Codecs())
		info.Bytes, info.Coordinate, info.Attrs = float64(a.DataType().Size), col.isCoordinate(), copyAttrs(a.Attrs())
		for _, n := range col.shape {
			info.Bytes = min(info.Bytes*float64(n), math.MaxFloat64)
		}
	}
	return info
}

// dimensionInfo fails only for a dimension that has a coordinate.
func (s *schema) dimensionInfo(ctx context.Context, dim string) (info DimensionInfo, err error) {
	first := s.along[dim][0]
	info = DimensionInfo{Name: dim, Length: first.shape[slices.Index(first.dims, dim)], Axis: "positions"}
	out := &output{operand: &operand{axis: positionAxis(info.Length)}}
	if col := s.byName[dim]; col != nil && col.isCoordinate() {
		if info.Length, err = col.shape[0], s.prepare(col); err != nil {
			return info, err
		}
		if out.axis, err = s.ds.loadAxis(ctx, col); err != nil {
			return info, err
		}
		out.col, info.Axis = col, map[coords.Order]string{coords.Ascending: "ascending", coords.Descending: "descending", coords.Unsorted: "unsorted"}[out.axis.Order()]
		if out.axis.IsArithmetic() {
			info.Axis = "arithmetic"
		}
	}
	field := out.operand.field(dim)
	info.Type, info.Units = field.Type.String(), field.Metadata.ToMap()["units"]
	if info.Length == 0 {
		return info, nil
	}
	ends, err := out.shownAt(coords.NewSet(coords.Range{End: 1}, coords.Range{Start: info.Length - 1, End: info.Length}))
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
			return strings.NewReplacer("+Inf", "Infinity", "Inf", "Infinity").Replace(fmt.Sprint(v))
		}
	}
	return value
}

// String returns a summary for people to read.
func (info *Info) String() string {
	var b strings.Builder
	var bytes float64
	var variables, coordinates [][]string
	for _, a := range info.Arrays {
		bytes += a.Bytes
		if !a.Coordinate || a.Error != "" {
			variables = append(variables, a.row())
		}
	}
	fmt.Fprintf(&b, "%s (Zarr v%d%s, %s)\n", printable(strings.TrimSpace(info.Location+" "+info.Group)),
		info.Format, map[bool]string{true: ", consolidated"}[info.Consolidated], byteSize(bytes))
	for _, d := range info.Dimensions {
		coordinates = append(coordinates, []string{d.Name, fmt.Sprint(d.Length), d.Type, span(d.First, d.Last), d.Units, d.Axis})
	}
	var groups, attrs [][]string
	for _, name := range info.Groups {
		groups = append(groups, []string{name})
	}
	for _, key := range slices.Sorted(maps.Keys(info.Attrs)) {
		attrs = append(attrs, []string{key, shorten(attrText(info.Attrs[key]), 80)})
	}
	for i, rows := range [][][]string{coordinates, variables, groups, attrs} {
		if len(rows) > 0 {
			b.WriteString([]string{"Dimensions", "Variables", "Groups", "Attributes"}[i] + "\n")
			writeRows(&b, "  ", rows)
		}
	}
	return strings.TrimSuffix(b.String(), "\n")
}

func (a *ArrayInfo) row() []string {
	if a.Error != "" {
		return []string{a.Name, "", "unreadable", "", "", a.Error}
	}
	layout := "chunks " + dimensions(a.Chunks)
	if a.Shards != nil {
		layout += " in shards " + dimensions(a.Shards)
	} else if slices.Equal(a.Chunks, a.Shape) {
		layout = "one chunk"
	}
	about := attrText(a.Attrs["long_name"])
	if about == "" {
		about = attrText(a.Attrs["standard_name"])
	}
	if units := attrText(a.Attrs["units"]); units != "" && !strings.Contains(units, " since ") {
		about = strings.TrimSpace(shorten(about, 48) + " [" + units + "]")
	}
	return []string{a.Name, "(" + strings.Join(a.Dims, ", ") + ")", a.Type, byteSize(a.Bytes), layout, about}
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
		return shorten(first, 32)
	}
	return shorten(first, 32) + " .. " + shorten(last, 32)
}
