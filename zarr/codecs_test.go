package zarr_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"maps"
	"math"
	"reflect"
	"strings"
	"testing"

	"github.com/ulikunitz/xz"

	"github.com/zarrq/zarrq/zarr"
)

// The chunks here are put together from the specifications, as zarr-python does not write them.

func little[T any](values ...T) string {
	b, _ := binary.Append(nil, binary.LittleEndian, values)
	return string(b)
}

func named(name, config string) string {
	return `{"name":"` + name + `","configuration":{` + config + `}}`
}

func castFrom(stored, config string) string {
	return named("cast_value", `"data_type":"`+stored+`"`+more(config))
}

// A codecCase is a v3 array of one chunk. Want is its cells, or a part of the error for an array of one cell.
type codecCase struct {
	dataType, codecs, chunk string
	want                    any
}

func (c codecCase) meta() string {
	shape := "[1]"
	if v := reflect.ValueOf(c.want); v.Kind() == reflect.Slice {
		shape = fmt.Sprintf("[%d]", v.Len())
	}
	return v3(fmt.Sprintf(`"shape":%s,%s,"data_type":%q,"codecs":[%s]`, shape, chunked(shape), c.dataType, c.codecs))
}

var (
	nan      = math.Float64frombits(0x7ff8 << 48)
	inf32    = float32(math.Inf(1))
	halves   = little(-2.5, -0.5, 0.5, 1.5, 2.5, 2.6)
	packed   = named("scale_offset", `"offset":-4,"scale":2`) + "," + castFrom("uint8", `"scalar_map":{"decode":[[0,"NaN"],[0,7]]}`)
	bigBytes = named("bytes", `"endian":"big"`)
)

var codecCases = []codecCase{
	{"int16", ``, little[int16](1, -2), []int16{1, -2}},
	{"int32", `"blosc"`, bloscOf(counting(0, 99), 256, false) + "\x00\x00\x07", counting(0, 99)},
	{"int32", `"bytes","blosc","numcodecs.shuffle"`, "", "header"},
	{"complex_float32", `"bytes"`, little[complex64](1 - 2i), []complex64{1 - 2i}},
	{"complex_float64", `"bytes"`, little(1 - 2i), []complex128{1 - 2i}},
	{"bfloat16", `"bytes"`, little[uint16](0x3fc0, 0xc228, 1), []float32{1.5, -42, 0x1p-133}},
	{"bfloat16", sharding("[1]", bigBytes), shardOf(0, "\x3f\xc0", ""), []float32{1.5, 0}},

	{"bool", `"packbits"`, "\x19\x02", []bool{true, false, false, true, true, false, false, false, false, true}},
	{"bool", named("packbits", `"padding_encoding":"first_byte"`), "\x06\x02", []bool{false, true}},
	{"bool", named("packbits", `"padding_encoding":"last_byte"`) + `,"numcodecs.shuffle"`, "\x02\x06", []bool{false, true}},
	{"bool", named("packbits", `"padding_encoding":"last_byte"`), "\x01\x06", "padding"},
	{"bool", `"packbits","bytes"`, "\x06\x80", []bool{true, false}}, // that of numcodecs
	{"bool", `"packbits"`, "\x01\x00", "allows"},
	{"uint16", named("packbits", `"last_bit":11`), "\x23\xc1\xab", []uint16{0x123, 0xabc}},
	{"int16", named("packbits", `"first_bit":4,"last_bit":7`), "\xe3", []int16{0x30, -0x20}},
	{"int64", named("packbits", `"last_bit":62`), strings.Repeat("\xff", 15) + "\x1f", []int64{-1, 1<<62 - 1}},
	{"complex64", named("packbits", `"first_bit":16`), little[uint16](0x3fc0, 0xc228), []complex64{1.5 - 42i}},
	{"uint8", named("packbits", `"first_bit":3,"last_bit":2`), "", "last_bit"},
	{"uint8", sharding("[2]", named("packbits", `"last_bit":3`)), shardOf(0, "\x21", ""), []uint8{1, 2, 0, 0}},

	{"float64", packed, "\x01\x00\xff", []float64{-3.5, nan, 123.5}},
	{"float64", packed + "," + sharding("[2]", `"bytes"`), shardOf(0, "\x01\x00", ""), []float64{-3.5, nan, 0, 0}},
	{"float64", packed + "," + sharding("[2]", `"bytes"`) + `,"numcodecs.bitround"`, shardOf(0, "", "\x01\x00"), []float64{0, 0, -3.5, nan}},
	{"uint16", named("scale_offset", `"offset":1000`) + "," + castFrom("uint8", ""), "\x00\xff", []uint16{1000, 1255}},
	{"uint8", `"scale_offset"`, "\x07", []uint8{7}},
	{"bfloat16", named("scale_offset", `"scale":3,"offset":1`), little[uint16](0x3f80), []float32{1.3359375}},
	{"uint8", named("scale_offset", `"scale":2`), "\x07", "7 / 2 + 0"},
	{"uint8", named("scale_offset", `"offset":250`), "\x07", "uint8"},
	{"uint64", named("scale_offset", `"offset":1`), little[uint64](math.MaxUint64), "uint64"},
	{"int64", named("scale_offset", `"scale":-1`), little[int64](math.MinInt64), "int64"},
	{"uint8", named("scale_offset", `"scale":0.5`), "", "0.5"},
	{"uint8", named("scale_offset", `"scale":0`), "", "scale"},
	{"uint8", named("scale_offset", `"shift":1`), "", "shift"},
	{"bool", `"scale_offset"`, "", "bool"},

	{"float32", castFrom("int16", "") + "," + bigBytes, "\xff\xfe", []float32{-2}},
	{"float32", castFrom("bfloat16", ""), little[uint16](0x3fc0), []float32{1.5}},
	{"int8", castFrom("float64", ""), halves, []int8{-2, 0, 0, 2, 2, 3}},
	{"int8", castFrom("float64", `"rounding":"nearest-away"`), halves, []int8{-3, -1, 1, 2, 3, 3}},
	{"int8", castFrom("float64", `"rounding":"towards-zero"`), halves, []int8{-2, 0, 0, 1, 2, 2}},
	{"int8", castFrom("float64", `"rounding":"towards-positive"`), halves, []int8{-2, 0, 1, 2, 3, 3}},
	{"int8", castFrom("float64", `"rounding":"towards-negative"`), halves, []int8{-3, -1, 0, 1, 2, 2}},
	{"int8", castFrom("float64", `"out_of_range":"clamp"`), little(128, -129, 1e300, -128.0), []int8{127, -128, 127, -128}},
	{"int16", castFrom("float64", `"out_of_range":"wrap"`), little(32768, 32769, -32769, 1e300), []int16{-32768, -32767, 32767, 0}},
	{"uint8", castFrom("int8", `"out_of_range":"clamp"`), "\xff\x05", []uint8{0, 5}},
	{"float32", castFrom("int32", ""), little[int32](1<<24+1, 1<<24+3, -7), []float32{1 << 24, 1<<24 + 4, -7}},
	{"float32", castFrom("uint64", `"rounding":"towards-zero"`), little[uint64](math.MaxUint64), []float32{0x1p64 - 0x1p40}},
	{"float32", castFrom("float64", `"out_of_range":"clamp"`), little(1e39, 0.1, 1e-45, 1e-300), []float32{inf32, 0.1, 1e-45, 0}},
	{"int8", castFrom("float32", `"scalar_map":{"decode":[["NaN",-1],["+Infinity",9]]}`), little[uint32](0xffc00001, 0x7f800000, 0), []int8{-1, 9, 0}},
	{"int8", castFrom("uint8", ""), "\xc8", "200"},
	{"float16", castFrom("int32", ""), little[int32](65520), "65520"},
	{"int8", castFrom("float64", `"out_of_range":"clamp"`), little(nan), "NaN"},
	{"int8", castFrom("uint8", `"rounding":"up"`), "", "rounding"},
	{"int8", castFrom("uint8", `"scalar_map":{"decode":[[-1,0]]}`), "", "scalar_map"},
	{"int8", castFrom("string", ""), "", "string"},

	{"string", `"numcodecs.json2"`, `["p","\u00e9","|O",[2]]`, []string{"p", "é"}},
}

func TestCodecsOfV3(t *testing.T) {
	for _, c := range codecCases {
		t.Run(c.dataType+c.codecs, func(t *testing.T) {
			got, err := tryRead(t, files{"zarr.json": c.meta(), "c/0": c.chunk}.store(), "")
			if fault, ok := c.want.(string); ok {
				wantError(t, err, fault)
				return
			}
			noError(t, err)
			wantEqual(t, fmt.Sprint(got), spell(t, got), spell(t, c.want))
		})
	}
}

func TestShardsAfterScalingAreReadInParts(t *testing.T) {
	c := codecCase{"float64", packed + "," + sharding("[2]", `"bytes"`), "", make([]float64, 4)}
	wantEqual(t, "chunks", openArray(t, files{"zarr.json": c.meta()}.store()).ChunkShape(), []int64{2})
}

func TestMissingCodecs(t *testing.T) {
	meta := strings.Replace(v3(""), `"codecs":[{"name":"bytes"}],`, "", 1)
	wantEqual(t, "cells", readAll(t, openArray(t, files{"zarr.json": meta, "c/0": "\x01\x02"}.store())), []uint8{1, 2})
}

func TestFillOfBfloat16(t *testing.T) {
	for fill, want := range map[string]float32{`1.00390626`: 1.0078125, `1.00390625`: 1, `"0x3fc0"`: 1.5, `3.4e38`: inf32} {
		a := openArray(t, files{".zarray": v2(`"dtype":"bfloat16","fill_value":` + fill)}.store())
		value, _ := a.Fill()
		wantEqual(t, fill, string(value), little(want))
		wantEqual(t, fill, readAll(t, a), []float32{want, want})
		name, size := a.StoredType()
		wantEqual(t, "types", fmt.Sprintf("%v %s %d", a.DataType(), name, size), "float32 bfloat16 2")
	}
}

const jsonText = `"dtype":"|O","filters":[{"id":"json2","encoding":"utf-8"}]`

func TestTextAsJSON(t *testing.T) {
	const plane = jsonText + `,"shape":[2,2],"chunks":[2,2]`
	for _, c := range []struct {
		changes, chunk string
		want           any
	}{
		{jsonText, `[null,0,"|O",[2]]`, []string{"", "0"}},
		{jsonText + `,"shape":[],"chunks":[]`, `["p","|O",[]]`, []string{"p"}},
		{plane, `[["a","b"],["c","d"],"|O",[2,2]]`, []string{"a", "b", "c", "d"}},
		{plane + `,"order":"F"`, `[["a","b"],["c","d"],"|O",[2,2]]`, []string{"a", "b", "c", "d"}},
		{plane, `["a","b","c","d","|O",[4]]`, []string{"a", "b", "c", "d"}},
		{strings.Replace(jsonText, "utf-8", "koi8_r", 1), "[\"\xd1\",\"\",\"|O\",[2]]", []string{"я", ""}},
		{plane, `[["a","b"],["c"],"|O",[2,2]]`, "list of 2"},
		{jsonText, `["p","|O",[1]]`, "shape"},
		{jsonText, `["p",5,"|O",[2]]`, "only text"},
		{jsonText, `["p",{},"|O",[2]]`, "only text"},
	} {
		got, err := tryRead(t, files{".zarray": v2(c.changes), "0": c.chunk, "0.0": c.chunk}.store(), "")
		if fault, ok := c.want.(string); ok {
			wantError(t, err, "json2", fault)
			continue
		}
		noError(t, err)
		wantEqual(t, c.chunk, got, c.want)
	}
}

func TestJoinedXZStreams(t *testing.T) {
	stream := func(plain string) string {
		var b bytes.Buffer
		w, err := xz.WriterConfig{DictCap: 4096}.NewWriter(&b)
		noError(t, err)
		_, err = w.Write([]byte(plain))
		noError(t, err)
		noError(t, w.Close())
		return b.String()
	}
	read := func(chunk string) (any, error) {
		return tryRead(t, files{".zarray": v2(`"compressor":{"id":"lzma"}`), "0": chunk}.store(), "")
	}
	const padding = "\x00\x00\x00\x00"
	for _, between := range []string{"", padding, stream("")} {
		got, err := read(stream("\x01") + between + stream("\x02") + between)
		noError(t, err)
		wantEqual(t, "cells", got, []uint8{1, 2})
	}
	_, err := read(stream("\x01") + padding[1:] + stream("\x02"))
	wantError(t, err, "follow")
}

func TestPaddedBloscFrameInParts(t *testing.T) {
	const n = 1 << 18
	values := scrambled(1, n)
	s, _ := files{"zarr.json": line(n, n, `"bytes","blosc"`), "c/0": bloscOf(values, 1<<14, false) + strings.Repeat("\x00", 99)}.watched(true)
	wantCells(t, openArray(t, s), values[n-2:], 0, zarr.Run{Start: n - 2, Len: 2})
}

func TestShuffleOfSizeZero(t *testing.T) {
	plain := openArray(t, files{".zarray": v2(`"dtype":"<u2"`)}.store()).Signature()
	for _, c := range []struct {
		size     string
		attrs    files
		want     []uint16
		warnings int
	}{
		{`0`, nil, []uint16{0x0201, 0x0403}, 1},
		{`"0"`, nil, []uint16{0x0301, 0x0402}, 1},
		{`0`, files{".zattrs": `{"_nczarr_array":{}}`}, []uint16{0x0301, 0x0402}, 0},
		{`2`, nil, []uint16{0x0301, 0x0402}, 0},
	} {
		f := files{".zarray": v2(`"dtype":"<u2","filters":[{"id":"shuffle","elementsize":` + c.size + `}]`), "0": "\x01\x02\x03\x04"}
		maps.Copy(f, c.attrs)
		a := openArray(t, f.store())
		wantEqual(t, c.size, readAll(t, a), c.want)
		wantEqual(t, c.size, len(a.Warnings()), c.warnings)
		wantEqual(t, c.size+" has the signature of no shuffle", a.Signature() == plain, c.want[0] == 0x0201)
	}
}

func TestCastsBetweenUnitsOfTime(t *testing.T) {
	meta := v2(`"dtype":"<M8[ns]","filters":[{"id":"astype","encode_dtype":"<M8[D]","decode_dtype":"<M8[ns]"}]`)
	wantEqual(t, "cells", readAll(t, openArray(t, files{".zarray": meta, "0": little[int64](math.MinInt64, -1)}.store())), []int64{math.MinInt64, -86400e9})
	_, err := tryRead(t, files{".zarray": meta, "0": little[int64](0, 1e6)}.store(), "")
	wantError(t, err, "range")
}
