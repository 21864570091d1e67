package zarrtest

import (
	"encoding/json"
	"maps"
	"math"
	"path"
	"reflect"
	"strings"
	"testing"
)

type object = map[string]any

// documents returns the metadata of the arrays and the groups above them, by key.
func documents(tb testing.TB, arrays []Array) map[string]object {
	tb.Helper()
	docs, groups := map[string]object{}, map[string]bool{}
	addGroup := func(name string, format int) {
		switch {
		case groups[name]:
		case format == 2:
			docs[path.Join(name, ".zgroup")] = object{"zarr_format": 2}
		default:
			docs[path.Join(name, "zarr.json")] = object{"zarr_format": 3, "node_type": "group", "attributes": object{}}
		}
		groups[name] = true
	}
	if len(arrays) == 0 {
		addGroup(".", 3)
	}
	for _, a := range arrays {
		for name := path.Clean(a.Name); name != path.Dir(name); {
			name = path.Dir(name)
			addGroup(name, a.Format)
		}
		l, attrs := mustLayout(tb, a), object{}
		maps.Copy(attrs, a.Attrs)
		if a.Format != 2 {
			docs[path.Join(a.Name, "zarr.json")] = l.documentV3(attrs)
			continue
		}
		if a.Dims != nil {
			attrs["_ARRAY_DIMENSIONS"] = a.Dims
		}
		docs[path.Join(a.Name, ".zarray")], docs[path.Join(a.Name, ".zattrs")] = l.documentV2(), attrs
	}
	return docs
}

func (l *layout) documentV2() object {
	doc := object{
		"zarr_format": 2, "shape": l.Shape, "chunks": l.Chunks, "dtype": l.numpy, "order": "C",
		"fill_value": nil, "filters": nil, "compressor": nil,
	}
	if l.unit != "" {
		doc["dtype"] = l.numpy + "[" + l.unit + "]"
	}
	if l.Transpose != nil {
		doc["order"] = "F"
	}
	if l.Fill != nil {
		doc["fill_value"] = l.fillValue()
	}
	if l.isText() {
		doc["filters"] = []object{{"id": "vlen-utf8"}}
	}
	switch l.Codec {
	case "blosc":
		doc["compressor"] = object{"id": "blosc", "cname": "lz4", "clevel": 5, "shuffle": 1, "blocksize": l.BlockSize}
	case "zstd", "gzip":
		doc["compressor"] = object{"id": l.Codec, "level": 1}
	}
	return doc
}

func (l *layout) documentV3(attrs object) object {
	doc := object{
		"zarr_format": 3, "node_type": "array", "shape": l.Shape, "data_type": l.Type,
		"chunk_grid":         l.gridV3(),
		"chunk_key_encoding": named("default", object{"separator": "/"}),
		"fill_value":         l.fillValue(), "codecs": l.codecsV3(), "attributes": attrs,
	}
	if l.unit != "" {
		doc["data_type"] = named("numpy."+l.Type, object{"unit": l.unit, "scale_factor": 1})
	}
	if l.Dims != nil {
		doc["dimension_names"] = l.Dims
	}
	return doc
}

func (l *layout) codecsV3() []object {
	var codecs []object
	if l.Transpose != nil {
		codecs = append(codecs, named("transpose", object{"order": l.Transpose}))
	}
	littleEndian := named("bytes", object{"endian": "little"})
	if l.isText() {
		codecs = append(codecs, named("vlen-utf8", object{}))
	} else {
		codecs = append(codecs, littleEndian)
	}
	switch l.Codec {
	case "blosc":
		codecs = append(codecs, named("blosc", object{
			"cname": "lz4", "clevel": 5, "shuffle": "shuffle", "typesize": l.itemSize(), "blocksize": l.BlockSize,
		}))
	case "zstd":
		codecs = append(codecs, named("zstd", object{"level": 1, "checksum": false}))
	case "gzip":
		codecs = append(codecs, named("gzip", object{"level": 1}))
	}
	if l.Shards == nil {
		return codecs
	}
	return []object{named("sharding_indexed", object{
		"chunk_shape": l.Chunks, "codecs": codecs,
		"index_codecs": []object{littleEndian, {"name": "crc32c"}}, "index_location": "end",
	})}
}

func named(name string, configuration object) object {
	return object{"name": name, "configuration": configuration}
}

func (l *layout) fillValue() any {
	switch v := l.fill.Index(0); {
	case v.CanFloat():
		return floatValue(v.Float(), "")
	case v.CanComplex():
		return []any{floatValue(real(v.Complex()), ""), floatValue(imag(v.Complex()), "")}
	default:
		return v.Interface()
	}
}

// floatValue returns f, or its name after prefix if JSON has no number for it.
func floatValue(f float64, prefix string) any {
	switch {
	case math.IsNaN(f):
		return prefix + "NaN"
	case math.IsInf(f, 1):
		return prefix + "Infinity"
	case math.IsInf(f, -1):
		return prefix + "-Infinity"
	}
	return f
}

// bare marks the strings that lose their quotes once encoding/json is done.
const bare = "\x00"

var unquote = strings.NewReplacer(`"\u0000NaN"`, "NaN", `"\u0000Infinity"`, "Infinity", `"\u0000-Infinity"`, "-Infinity")

func marshal(tb testing.TB, doc object) []byte {
	tb.Helper()
	text, err := json.Marshal(pythonFloats(doc))
	if err != nil {
		tb.Fatalf("zarrtest: %v", err)
	}
	return []byte(unquote.Replace(string(text)))
}

// pythonFloats returns a copy of value with its floats widened, or marked as bare.
func pythonFloats(value any) any {
	if _, own := value.(json.Marshaler); own {
		return value
	}
	switch v := reflect.ValueOf(value); v.Kind() {
	case reflect.Float32, reflect.Float64:
		return floatValue(v.Float(), bare)
	case reflect.Slice:
		items := make([]any, v.Len())
		for i := range items {
			items[i] = pythonFloats(v.Index(i).Interface())
		}
		return items
	case reflect.Map:
		members := object{}
		for key, member := range v.Seq2() {
			members[key.String()] = pythonFloats(member.Interface())
		}
		return members
	}
	return value
}
