package zarr

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"reflect"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/zarrq/zarrq/internal/jsonx"
	"github.com/zarrq/zarrq/zarr/internal/dtype"
)

// document returns the contents of the node's zarr.json.
func (n *newNode) document() map[string]any {
	document := map[string]any{"zarr_format": 3, "node_type": "group", "attributes": map[string]any{}}
	if n.attrs != nil {
		document["attributes"] = n.attrs
	}
	maps.Copy(document, n.array)
	return document
}

func encodeDocument(document any) ([]byte, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(document)
	return text.Bytes(), err
}

func (n *newNode) setAttr(name string, value any) error {
	plain, err := plainJSON(reflect.ValueOf(value), 0)
	if err != nil {
		return fmt.Errorf("attribute %q: %w", name, err)
	}
	n.attrs[name] = plain
	return nil
}

// maxAttrDepth is well within what readers take, and stops at a value that holds itself.
const maxAttrDepth = 100

// plainJSON returns a copy of v that is sure to encode.
func plainJSON(v reflect.Value, depth int) (_ any, err error) {
	if v.Kind() == reflect.Interface {
		v = v.Elem()
	}
	switch {
	case !v.IsValid():
		return nil, nil
	case depth > maxAttrDepth:
		return nil, fmt.Errorf("the nesting is %w of %d levels", ErrTooLarge, maxAttrDepth)
	case v.Type().Implements(reflect.TypeFor[json.Marshaler]()):
	case v.CanFloat():
		return floatJSON(v.Float()), nil
	case (v.Kind() == reflect.Slice || v.Kind() == reflect.Array) && v.Type().Elem().Kind() != reflect.Uint8:
		list := make([]any, v.Len())
		for i := 0; i < len(list) && err == nil; i++ {
			list[i], err = plainJSON(v.Index(i), depth+1)
		}
		return list, err
	case v.Kind() == reflect.Map && v.Type().Key().Kind() == reflect.String:
		object := map[string]any{}
		for member := v.MapRange(); err == nil && member.Next(); {
			object[member.Key().String()], err = plainJSON(member.Value(), depth+1)
		}
		return object, err
	}
	text, err := encodeDocument(v.Interface())
	return json.RawMessage(text), err
}

// floatJSON keeps the point in a whole number, by which Python tells a float.
func floatJSON(x float64) any {
	if math.IsNaN(x) || math.IsInf(x, 0) {
		return jsonx.Text(x)
	}
	text := jsonx.Text(x)
	if !strings.ContainsAny(text, ".e") {
		text += ".0"
	}
	return json.Number(text)
}

// dataTypeJSON returns the data_type of t.
func dataTypeJSON(t DataType) (any, dtype.Type, error) {
	var name any = t.String()
	if t.Kind == DateTime || t.Kind == TimeDelta {
		step := map[string]any{"unit": t.Unit, "scale_factor": json.Number(strconv.FormatInt(t.Scale, 10))}
		name = map[string]any{"name": "numpy." + t.Kind.String(), "configuration": step}
	}
	stored, err := dtype.ParseV3(name)
	if err != nil || dataTypeOf(stored) != t {
		return nil, stored, fmt.Errorf("the data type %v of size %d cannot be written: %w", t, t.Size, errors.ErrUnsupported)
	}
	return name, stored, nil
}

// fillJSON returns the fill_value that fill stands for. The range of an integer is left to [dtype.Type.Fill].
func fillJSON(kind Kind, fill any) (any, error) {
	if fill == nil {
		if fill = map[Kind]any{Bool: false, String: "", Bytes: ""}[kind]; fill == nil {
			fill = 0
		}
	}
	if b, ok := fill.([]byte); ok {
		fill = string(b)
	}
	v := reflect.ValueOf(fill)
	isInteger := v.CanInt() || v.CanUint()
	switch {
	case kind == Bool && v.Kind() == reflect.Bool:
		return v.Bool(), nil
	case kind == String && v.Kind() == reflect.String && utf8.ValidString(v.String()):
		return v.String(), nil
	case kind == Bytes && v.Kind() == reflect.String:
		return base64.StdEncoding.EncodeToString([]byte(v.String())), nil
	case kind == Complex && v.CanComplex():
		return []any{floatJSON(real(v.Complex())), floatJSON(imag(v.Complex()))}, nil
	case kind == Complex && (isInteger || v.CanFloat()):
		return fillJSON(kind, complex(v.Convert(reflect.TypeFor[float64]()).Float(), 0))
	case kind == Float && (isInteger || v.CanFloat()):
		return floatJSON(v.Convert(reflect.TypeFor[float64]()).Float()), nil
	case isInteger && (kind == Int || kind == Uint || kind == DateTime || kind == TimeDelta):
		return json.Number(fmt.Sprintf("%d", fill)), nil
	}
	return nil, fmt.Errorf("the fill value %#v is not a value of the kind %v", fill, kind)
}

// arrayJSON returns the members that an array's metadata has beyond a group's.
func arrayJSON(spec ArraySpec, dataType, fill any) map[string]any {
	named := func(name string, configuration map[string]any) any {
		return map[string]any{"name": name, "configuration": configuration}
	}
	serializer := named("bytes", map[string]any{"endian": "little"})
	switch spec.Type.Kind {
	case String:
		serializer = named("vlen-utf8", map[string]any{})
	case Bytes:
		serializer = named("vlen-bytes", map[string]any{})
	}
	members := map[string]any{
		"node_type": "array", "shape": spec.Shape, "data_type": dataType, "fill_value": fill,
		"chunk_grid":         named("regular", map[string]any{"chunk_shape": spec.ChunkShape}),
		"chunk_key_encoding": named("default", map[string]any{"separator": "/"}),
		"codecs": []any{
			serializer,
			named("blosc", map[string]any{"cname": "lz4", "clevel": 5, "shuffle": "shuffle", "typesize": max(spec.Type.Size, 1), "blocksize": 0}),
			map[string]any{"name": "crc32c"},
		},
	}
	// xarray asks for the names even of an array that has no dimensions.
	if len(spec.Dims) == len(spec.Shape) {
		names := make([]any, len(spec.Dims))
		for i, name := range spec.Dims {
			if name != "" {
				names[i] = name
			}
		}
		members["dimension_names"] = names
	}
	return members
}
