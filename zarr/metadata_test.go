package zarr_test

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/zarrq/zarrq/zarr"
)

func TestSpellingsOfOtherWriters(t *testing.T) {
	for _, change := range []string{
		`"filters":[]`, `"compressor":{}`, `"filters":[null]`, `"order":"c"`, `"order":null`, `"zarr_format":"2"`,
		`"shape":[2.0],"chunks":["2"]`, `"shape":2,"chunks":2`, `"dtype":"<u1"`, `"dtype":">u1"`, `"dtype":"u1"`, `"dtype":"uint8"`,
		`"dimension_separator":null`, `"_NCZARR_ARRAY":{"dimrefs":["/x"]},"unknown":1`, `"fill_value":-9999`,
		`"filters":[{"id":"shuffle","elementsize":"0"}]`,
	} {
		wantEqual(t, change, readAll(t, openArray(t, files{".zarray": v2(change), "0": "\x01\x02"}.store())), []uint8{1, 2})
	}
	for _, change := range []string{
		`"codecs":["bytes"]`, `"codecs":[{"name":"endian","configuration":{"endian":"big"}}]`, `"chunk_key_encoding":"default"`,
		`"codecs":[{"name":"transpose","configuration":{"order":"F"}},"bytes"]`, `"data_type":{"name":"uint8"}`,
		`"codecs":["bytes",{"name":"note","must_understand":false}]`, `"novelty":{"must_understand":false}`,
		`"attributes":null,"dimension_names":null,"storage_transformers":[],"extensions":[]`,
	} {
		wantEqual(t, change, readAll(t, openArray(t, files{"zarr.json": v3(change), "c/0": "\x01\x02"}.store())), []uint8{1, 2})
	}
}

func TestMetadataSavedByEditors(t *testing.T) {
	text := strings.ReplaceAll(v3(`"attributes":{"units":"°C €","range":[NaN,-Infinity,1e3]}`), ",", ",\r\n\t") + "\r\n"
	wide := func(order binary.AppendByteOrder, s string) (b []byte) {
		for _, unit := range utf16.Encode([]rune(s)) {
			b = order.AppendUint16(b, unit)
		}
		return b
	}
	for name, saved := range map[string]string{
		"UTF-8 with a mark": "\ufeff" + text,
		"UTF-16LE":          string(wide(binary.LittleEndian, "\ufeff"+text)),
		"UTF-16BE":          string(wide(binary.BigEndian, "\ufeff"+text)),
		"UTF-16LE, no mark": string(wide(binary.LittleEndian, text)),
		"Windows-1252":      strings.NewReplacer("°", "\xb0", "€", "\x80").Replace(text),
		"a final NUL":       text + "\x00",
	} {
		attrs := openArray(t, files{"zarr.json": saved}.store()).Attrs()
		wantEqual(t, name, attrs["units"], "°C €")
		wantEqual(t, name, fmt.Sprintf("%T %[1]v", attrs["range"].([]any)[0]), "float64 NaN")
		wantEqual(t, name, attrs["range"].([]any)[1:], []any{math.Inf(-1), json.Number("1e3")})
	}
}

func TestFillValues(t *testing.T) {
	nan32 := math.Float32frombits(0x7fc00000)
	for _, c := range []struct {
		dtype, fill string
		want        any
	}{
		{"<i2", `[-32767]`, []int16{-32767}}, {"<i2", `"-5"`, []int16{-5}}, {"<i4", `1.0e3`, []int32{1000}}, {"|u1", `true`, []uint8{1}},
		{"<i8", `-9223372036854775806`, []int64{-9223372036854775806}}, {"<i8", `9007199254740993.0`, []int64{9007199254740993}},
		{"<i8", `-9223372036854776000`, []int64{math.MinInt64}}, {"<u8", `18446744073709552000`, []uint64{math.MaxUint64}},
		{">u2", `258`, []uint16{258}}, {"<M8[s]", `"NaT"`, []int64{math.MinInt64}},
		{"<f4", `100000002004087730000`, []float32{1e20}}, {"<f4", `NaN`, []float32{nan32}}, {">f4", `"nan"`, []float32{nan32}},
		{"<f4", `"0x7fc00001"`, []float32{math.Float32frombits(0x7fc00001)}}, {"<f8", `"-Infinity"`, []float64{math.Inf(-1)}},
		{"<f8", `"1e20"`, []float64{1e20}}, {"<f2", `65519`, []float32{65504}}, {"<f4", `null`, []float32{0}},
		{"<c8", `[1,"Infinity"]`, []complex64{complex(1, float32(math.Inf(1)))}}, {"<c16", `2`, []complex128{2}},
		{"|b1", `1`, []bool{true}}, {"|b1", `"False"`, []bool{false}}, {"|b1", `null`, []bool{false}},
		{"|S4", `"6Q=="`, []string{"é"}}, {"|S4", `"n/a"`, []string{"n/a"}}, {"|S4", `0`, []string{"0"}}, {"|S4", `null`, []string{""}},
		{">U2", `"äöü"`, []string{"äö"}}, {"<U5", `-99`, []string{"-99"}}, {"|V2", `"AQI="`, [][]byte{{1, 2}}}, {"|V2", `null`, [][]byte{{0, 0}}},
		{"|V2", `[1,255]`, [][]byte{{1, 255}}}, {"|V1", `[7]`, [][]byte{{7}}}, {"|V2", `0`, [][]byte{{0, 0}}},
	} {
		a := openArray(t, files{".zarray": v2(fmt.Sprintf(`"shape":[1],"dtype":%q,"fill_value":%s`, c.dtype, c.fill))}.store())
		wantEqual(t, c.dtype+c.fill, spell(t, readAll(t, a)), spell(t, c.want))
		value, set := a.Fill()
		wantEqual(t, c.dtype+c.fill, set, c.fill != "null")
		if c.dtype != "<f2" {
			wantEqual(t, c.dtype+c.fill, string(value), spell(t, c.want)[0])
		}
	}
	for _, fill := range []string{`-1`, `256`, `0.5`, `"NaN"`, `""`, `{}`, `1e999`} {
		a := openArray(t, files{".zarray": v2(`"fill_value":` + fill)}.store())
		_, set := a.Fill()
		wantEqual(t, fill, set, false)
		_, err := a.Read(t.Context(), nil, nil)
		wantError(t, err, "absent", "fill value")
	}
}

func TestText(t *testing.T) {
	variable := v2(`"dtype":"|O","filters":[{"id":"vlen-utf8"}]`)
	for _, c := range []struct {
		meta, chunk string
		want        []string
		fault       string
	}{
		{meta: v2(`"dtype":"|S3"`), chunk: "\xe9t\x00é\x00", want: []string{"ét", "é"}},
		{meta: v2(`"dtype":"|S3"`), chunk: "a\x00b\x00\x00\x00", want: []string{"a\x00b", ""}},
		{meta: v2(`"dtype":"<U1"`), chunk: "\x00\xd8\x00\x00\x00\xf6\x01\x00", want: []string{"\ufffd", "😀"}},
		{meta: v2(`"dtype":"<U1"`), chunk: "\x00\x00\x11\x00a\x00\x00\x00", fault: "Unicode"},
		{meta: v2(`"dtype":"<U0","filters":[{"id":"vlen-utf8"}]`), chunk: "\x02\x00\x00\x00\x01\x00\x00\x00a\x00\x00\x00\x00", want: []string{"a", ""}},
		{meta: variable, chunk: "\x02\x00\x00\x00\x01\x00\x00\x00\xff\x00\x00\x00\x00", fault: "UTF-8"},
		{meta: variable, chunk: "\x02\x00\x00\x00\xff\xff\xff\xffa\x00\x00\x00\x00", fault: "lengths"},
		{meta: variable, chunk: "\xff\xff\xff\xff", fault: "2 are expected"},
	} {
		got, err := tryRead(t, files{".zarray": c.meta, "0": c.chunk}.store(), "")
		if c.fault != "" {
			wantError(t, err, c.fault)
			continue
		}
		noError(t, err)
		wantEqual(t, c.chunk, got, c.want)
	}
}

func TestBoolsAreZeroOrOne(t *testing.T) {
	got := readAll(t, openArray(t, files{".zarray": v2(`"dtype":"|b1","shape":[10],"chunks":[10]`), "0": "\x00\xff\x01\x00\x00\x00\x00\x00\x02\x00"}.store()))
	wantEqual(t, "bools", got, []bool{false, true, true, false, false, false, false, false, true, false})
}

func TestRefusals(t *testing.T) {
	unsupported, limit := errors.ErrUnsupported, zarr.ErrTooLarge
	ones := "[1" + strings.Repeat(",1", 32) + "]"
	for _, c := range []struct {
		meta, text string
		is         error
	}{
		{v3(`"codecs":["bytes","squash"]`), "squash", unsupported},
		{v3(`"codecs":["numcodecs.zfpy"]`), "zfpy", unsupported},
		{v3(`"codecs":[` + sharding("[1]", `"numcodecs.pcodec"`) + `]`), "pcodec", unsupported},
		{v3(`"data_type":"float7"`), "float7", unsupported},
		{v3(`"data_type":{"name":"struct"}`), "no fields", nil},
		{v3(`"chunk_grid":{"name":"rectilinear"}`), "rectilinear", unsupported},
		{v3(`"chunk_grid":{"name":"hexagonal"}`), "hexagonal", unsupported},
		{v3(`"chunk_key_encoding":{"name":"fanout"}`), "fanout", unsupported},
		{v3(`"storage_transformers":[{"name":"chunk-manifest-json"}]`), "chunk-manifest-json", unsupported},
		{v3(`"novelty":{"must_understand":true}`), "novelty", unsupported},
		{v3(`"novelty":1`), "novelty", unsupported},
		{v3(`"zarr_format":4`), "zarr_format 4", unsupported},
		{v2(`"dtype":[["a","|O"]]`), "structured", unsupported},
		{v2(`"dtype":"<f16"`), "<f16", unsupported},
		{v2(`"dtype":"<M8"`), "<M8", unsupported},
		{v2(`"dtype":"|O","filters":[{"id":"pickle"}]`), "pickle", unsupported},
		{v2(`"compressor":{"id":"blosc2"}`), "blosc2", unsupported},
		{v3(chunked("[2305843009213693952]")), "limit", limit},
		{v3(chunked("[1e40]")), "limit", limit},
		{v2(`"shape":[1,1],"chunks":[4294967296,4294967296]`), "limit", limit},
		{v2(`"shape":[4294967296,4294967296],"chunks":[1,1]`), "limit", limit},
		{v2(`"shape":` + ones + `,"chunks":` + ones), "limit", limit},
		{v2(`"chunks":[1000000000],"filters":[{"id":"astype","encode_dtype":"<f8"}]`), "limit", limit},
		{v3(chunked("[1099511627776]") + `,"codecs":[` + sharding("[1]", `"bytes"`) + `]`), "limit", limit},
		{v3(`"attributes":{"a":` + strings.Repeat("[", 1e6) + strings.Repeat("]", 1e6) + `}`), "deep", limit},
		{v3(`"shape":[-1]`), "shape", nil},
		{v3(`"shape":[1.5]`), "shape", nil},
		{v3(chunked("[0]")), "chunk", nil},
		{v3(chunked("[-2]")), "chunk", nil},
		{v3(chunked("[1,1]")), "chunk", nil},
		{v3(`"data_type":"string","codecs":["zstd"]`), "vlen-utf8", nil},
		{v3(`"codecs":"bytes"`), "list", nil},
		{v3(`"codecs":["bytes","bytes"]`), "place", nil},
		{v3(`"codecs":["vlen-utf8"]`), "numbers", nil},
		{v3(`"data_type":"string"`), "variable", nil},
		{v3(`"codecs":[{"name":"bytes","configuration":{"endian":"middle"}}]`), "middle", nil},
		{v3(`"codecs":[{"name":"transpose","configuration":{"order":[1]}},"bytes"]`), "transpose", nil},
		{v3(`"codecs":[` + sharding("[3]", `"bytes"`) + `]`), "divide", nil},
		{v3(`"dimension_names":["x","y"]`), "dimension_names", nil},
		{v3(`"node_type":"table"`), "table", nil},
		{v2(`"order":"Z"`), "order", nil},
		{v2(`"dimension_separator":"../"`), "separator", nil},
		{v2(`"compressor":"zlib"`), "zlib", nil},
		{v2(`"filters":[{"id":"fixedscaleoffset"}]`), "scale", nil},
		{v2("")[:40], "JSON", nil},
	} {
		name := "odd/.zarray"
		if strings.Contains(c.meta, "node_type") {
			name = "odd/zarr.json"
		}
		s := files{"zarr.json": groupV3, "good/zarr.json": v3(""), name: c.meta}.store()
		members, err := openNode(t, s, "").Group.Members(t.Context())
		noError(t, err)
		if len(members) != 2 || members[0].Array == nil {
			t.Fatalf("%s: members %v", c.text, members)
		}
		_, err = zarr.Open(t.Context(), s, "odd")
		for _, err := range []error{members[1].Err, err} {
			wantError(t, err, "odd", c.text)
			if c.is != nil && !errors.Is(err, c.is) {
				t.Errorf("%v does not wrap %v", err, c.is)
			}
		}
	}
}

func TestLimitsCanBeSet(t *testing.T) {
	s := files{".zarray": v2(`"shape":[4,4],"chunks":[2,2]`)}.store()
	for _, limits := range []zarr.Limits{{MetadataBytes: 10}, {MetadataDepth: 1}, {Rank: 1}, {ChunkBytes: 3}, {ChunkBytes: 15}} {
		if _, err := tryRead(t, s, "", zarr.WithLimits(limits)); !errors.Is(err, zarr.ErrTooLarge) {
			t.Errorf("%+v: error %v", limits, err)
		}
	}
	for _, limits := range []zarr.Limits{{MetadataDepth: 2, Rank: 2, ChunkBytes: 16}, {math.MaxInt64, math.MaxInt64, math.MaxInt, math.MaxInt}} {
		_, err := tryRead(t, s, "", zarr.WithLimits(limits))
		noError(t, err)
	}
}

func TestDimensionNames(t *testing.T) {
	plane := `"shape":[2,2],"chunks":[2,2],` + chunked("[2,2]")
	planeV3 := `"shape":[2,2],` + chunked("[2,2]")
	scales := `"multiscales":[{"axes":[{"name":"y"},{"name":"x"}],"datasets":[{"path":"other"},{"path":"a"}]}]`
	systems := func(output string) string {
		return `{"ome":{"multiscales":[{"coordinateSystems":[{"name":"atlas","axes":[{"name":"u"},{"name":"v"}]},` +
			`{"name":"physical","axes":[{"name":"y"},{"name":"x"}]}],"datasets":[{"path":"a","coordinateTransformations":[{"output":` + output + `}]}]}]}}`
	}
	for name, c := range map[string]struct {
		files
		want []string
	}{
		"none":                    {files{"g/a/.zarray": v2(plane)}, nil},
		"v3":                      {files{"g/a/zarr.json": v3(planeV3 + `,"dimension_names":[null,"x"]`)}, []string{"", "x"}},
		"all null":                {files{"g/a/zarr.json": v3(planeV3 + `,"dimension_names":[null,null]`)}, nil},
		"xarray":                  {files{"g/a/.zarray": v2(plane), "g/a/.zattrs": `{"_ARRAY_DIMENSIONS":["y","x"]}`}, []string{"y", "x"}},
		"in v3":                   {files{"g/a/zarr.json": v3(planeV3 + `,"attributes":{"_ARRAY_DIMENSIONS":["y","x"]}`)}, []string{"y", "x"}},
		"NCZarr":                  {files{"g/a/.zarray": v2(plane + `,"_NCZARR_ARRAY":{"dimrefs":["/y","/g/x"]}`)}, []string{"y", "x"}},
		"NCZarr, newer":           {files{"g/a/.zarray": v2(plane), "g/a/.zattrs": `{"_nczarr_array":{"dimension_references":["/y","/g/x"]}}`}, []string{"y", "x"}},
		"OME 0.3":                 {files{"g/a/.zarray": v2(plane), "g/.zattrs": `{"multiscales":[{"axes":["y","x"],"datasets":[{"path":"a"}]}]}`}, []string{"y", "x"}},
		"OME 0.4":                 {files{"g/a/.zarray": v2(plane), "g/.zattrs": "{" + scales + "}"}, []string{"y", "x"}},
		"OME 0.5":                 {files{"g/a/zarr.json": v3(planeV3), "g/zarr.json": `{"zarr_format":3,"node_type":"group","attributes":{"ome":{` + scales + `}}}`}, []string{"y", "x"}},
		"OME 0.6":                 {files{"g/a/zarr.json": v3(planeV3), "g/zarr.json": `{"zarr_format":3,"node_type":"group","attributes":` + systems(`{"name":"physical"}`) + `}`}, []string{"y", "x"}},
		"OME 0.6, draft":          {files{"g/a/.zarray": v2(plane), "g/.zattrs": systems(`"physical"`)}, []string{"y", "x"}},
		"OME 0.6, no such system": {files{"g/a/.zarray": v2(plane), "g/.zattrs": systems(`"other"`)}, nil},
		"OME above":               {files{"g/a/.zarray": v2(plane), ".zattrs": "{" + strings.Replace(scales, `"a"`, `"g/a"`, 1) + "}"}, []string{"y", "x"}},
		"OME, rank":               {files{"g/a/.zarray": v2(""), "g/.zattrs": "{" + scales + "}"}, nil},
	} {
		c.files[".zgroup"], c.files["g/.zgroup"] = groupV2, groupV2
		s := c.store()
		wantEqual(t, name+", by path", openNode(t, s, "g/a").Array.Dims(), c.want)
		members, err := openNode(t, s, "").Group.Members(t.Context())
		noError(t, err)
		a, err := members[0].Group.Array(t.Context(), "a")
		noError(t, err)
		wantEqual(t, name, a.Dims(), c.want)
	}
}

func TestWrittenByNetCDF(t *testing.T) {
	s := fixtures()["groups/netcdf"].store()
	for path, want := range map[string]struct {
		dims   []string
		values any
	}{
		"scalar":     {[]string{}, []float64{3}},
		"letters":    {[]string{"x"}, []string{"a", "b", "z", "z"}},
		"packed":     {[]string{"x"}, []int32{1, 2, 3, 400}},
		"inner/grid": {[]string{"x", "y"}, []int16{1, 2, 3, 4}},
	} {
		a := openNode(t, s, path).Array
		wantEqual(t, path, a.Dims(), want.dims)
		wantEqual(t, path, len(a.Shape()), len(want.dims))
		wantEqual(t, path, readAll(t, a), want.values)
	}
}

func TestNestedKeysThatMetadataDoesNotMention(t *testing.T) {
	meta := v2(`"shape":[2,2],"chunks":[1,2],"fill_value":9`)
	a := openArray(t, files{".zarray": meta, "1/0": "\x01\x02"}.store())
	wantEqual(t, "cells", readAll(t, a), []uint8{9, 9, 1, 2})
	wantSameInfos(t, a, [][]int64{{0, 0}, {1, 0}})

	s, _ := files{".zarray": meta, "0.0": "\x01\x02"}.watched(true)
	a = openArray(t, s)
	s.Reset()
	wantEqual(t, "cells", readAll(t, a), []uint8{1, 2, 9, 9})
	wantEqual(t, "requests once a key has shown the separator", s.Count(nil), 2)
}

func TestOwnCodecs(t *testing.T) {
	var specs []zarr.CodecSpec
	add := zarr.WithCodec("add", func(spec zarr.CodecSpec) (zarr.Decoder, error) {
		specs = append(specs, spec)
		number, ok := spec.Config["n"].(json.Number)
		if !ok {
			return nil, errors.New("n is missing")
		}
		n, err := number.Int64()
		return func(dst, src []byte) (int, error) {
			if len(src) > len(dst) {
				return 0, io.ErrShortBuffer
			}
			for i, b := range src {
				dst[i] = b + byte(n)
			}
			return len(src), nil
		}, err
	})
	codec := `{"name":"numcodecs.add","configuration":{"n":3}}`
	for _, f := range []files{
		{".zarray": v2(`"compressor":{"id":"add","n":3}`), "0": "\x01\x02"},
		{".zarray": v2(`"filters":[{"id":"add","n":1}],"compressor":{"id":"add","n":2}`), "0": "\x01\x02"},
		{"zarr.json": v3(`"codecs":["bytes",` + codec + `]`), "c/0": "\x01\x02"},
		{"zarr.json": v3(`"codecs":[` + codec + `,"bytes"]`), "c/0": "\x01\x02"},
		{"zarr.json": v3(`"codecs":[` + codec + `]`), "c/0": "\x01\x02"},
		{"zarr.json": v3(`"codecs":[` + sharding("[2]", `"bytes",`+codec) + `]`), "c/0": shardOf(0, "\x01\x02")},
	} {
		wantEqual(t, fmt.Sprint(f), readAll(t, openArray(t, f.store(), add)), []uint8{4, 5})
		_, err := tryRead(t, f.store(), "")
		wantError(t, err, `add"`, "unsupported")
	}
	wantEqual(t, "type", specs[0].DataType, zarr.DataType{Kind: zarr.Uint, Size: 1})
	wantEqual(t, "shape", specs[0].Shape, []int64{2})
	_, err := tryRead(t, files{".zarray": v2(`"compressor":{"id":"add"}`)}.store(), "", add)
	wantError(t, err, "n is missing")
	_, err = tryRead(t, files{".zarray": v2(`"compressor":{"id":"add"}`)}.store(), "", zarr.WithCodec("add", nil))
	wantError(t, err, "no decoder")
	for _, chunk := range []string{"\x01", "\x01\x02\x03"} {
		_, err = tryRead(t, files{".zarray": v2(`"compressor":{"id":"add","n":3}`), "0": chunk}.store(), "", add)
		wantError(t, err, "add", "expected")
	}
}
