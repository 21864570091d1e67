package cf

import (
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/zarrq/zarrq/internal/vec"
	"github.com/zarrq/zarrq/zarr"
)

var arrowTypes = [...]arrow.DataType{
	vec.Bool:       arrow.FixedWidthTypes.Boolean,
	vec.Int8:       arrow.PrimitiveTypes.Int8,
	vec.Int16:      arrow.PrimitiveTypes.Int16,
	vec.Int32:      arrow.PrimitiveTypes.Int32,
	vec.Int64:      arrow.PrimitiveTypes.Int64,
	vec.Uint8:      arrow.PrimitiveTypes.Uint8,
	vec.Uint16:     arrow.PrimitiveTypes.Uint16,
	vec.Uint32:     arrow.PrimitiveTypes.Uint32,
	vec.Uint64:     arrow.PrimitiveTypes.Uint64,
	vec.Float16:    arrow.PrimitiveTypes.Float32,
	vec.Float32:    arrow.PrimitiveTypes.Float32,
	vec.Float64:    arrow.PrimitiveTypes.Float64,
	vec.Complex64:  complexType(arrow.PrimitiveTypes.Float32),
	vec.Complex128: complexType(arrow.PrimitiveTypes.Float64),
	vec.Text:       arrow.BinaryTypes.String,
}

// layouts lists, for each family of cells, its layouts of different widths.
var layouts = map[zarr.Kind][]vec.Kind{
	zarr.Bool:      {vec.Bool},
	zarr.Int:       {vec.Int8, vec.Int16, vec.Int32, vec.Int64},
	zarr.Uint:      {vec.Uint8, vec.Uint16, vec.Uint32, vec.Uint64},
	zarr.Float:     {vec.Float16, vec.Float32, vec.Float64},
	zarr.Complex:   {vec.Complex64, vec.Complex128},
	zarr.String:    {vec.Text},
	zarr.DateTime:  {vec.Int64},
	zarr.TimeDelta: {vec.Int64},
}

func complexType(part arrow.DataType) arrow.DataType {
	return arrow.StructOf(arrow.Field{Name: "re", Type: part, Nullable: true}, arrow.Field{Name: "im", Type: part, Nullable: true})
}

// layoutOf returns the layout of t's cells, and their Arrow type if no more is made of them.
func layoutOf(t zarr.DataType) (vec.Kind, arrow.DataType, error) {
	if t.Kind == zarr.Bytes {
		return vec.Text, arrow.BinaryTypes.Binary, nil
	}
	for _, kind := range layouts[t.Kind] {
		if kind.Width() == t.Size {
			return kind, arrowTypes[kind], nil
		}
	}
	return 0, nil, fmt.Errorf("data type %v has no Arrow equivalent", t)
}

func isInteger(k vec.Kind) bool { return k >= vec.Int8 && k <= vec.Uint64 }

func isUnsigned(k vec.Kind) bool { return k >= vec.Uint8 && k <= vec.Uint64 }

func integerKind(width int, unsigned bool) vec.Kind {
	t := zarr.DataType{Kind: zarr.Int, Size: width}
	if unsigned {
		t.Kind = zarr.Uint
	}
	kind, _, _ := layoutOf(t) // the width is that of an integer
	return kind
}
