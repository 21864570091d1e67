package zarr_test

import (
	"encoding/json"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/zarrq/zarrq/zarr"
)

func wantExpected(t *testing.T, values any, expected string) {
	t.Helper()
	switch values.(type) {
	case []string:
		var want []string
		noError(t, json.Unmarshal([]byte(expected), &want))
		wantEqual(t, "cells", values, want)
	case [][]byte:
		var want [][]byte
		noError(t, json.Unmarshal([]byte(expected), &want))
		wantEqual(t, "cells", spell(t, values), spell(t, want))
	default:
		wantEqual(t, "cells", strings.Join(spell(t, values), ""), expected)
	}
}

// cut returns a region of cells in C order.
func cut(cells []string, shape, start, count []int64) []string {
	if len(shape) == 0 {
		return cells
	}
	var region []string
	step := int64(len(cells)) / shape[0]
	for i := start[0]; i < start[0]+count[0]; i++ {
		region = append(region, cut(cells[i*step:(i+1)*step], shape[1:], start[1:], count[1:])...)
	}
	return region
}

func TestFixturesReadAsInPython(t *testing.T) {
	for _, name := range fixtureNames("arrays/") {
		t.Run(name, func(t *testing.T) {
			random := rand.New(rand.NewPCG(1, 2))
			for _, local := range []bool{true, false} {
				s, _ := fixtures()[name].watched(local)
				a := openArray(t, s)
				wantRegions(t, random, a, fixtures()[name]["expected"])
			}
		})
	}
}

// wantRegions reads all of an array, and then some regions of it.
func wantRegions(t *testing.T, random *rand.Rand, a *zarr.Array, expected string) {
	t.Helper()
	values := readAll(t, a)
	wantExpected(t, values, expected)
	all, shape := spell(t, values), a.Shape()
	for round := 0; round < 12 && len(all) > 0; round++ {
		start, count := a.Shape(), a.Shape()
		for i, n := range shape {
			start[i] = random.Int64N(n)
			count[i] = 1 + random.Int64N(min(n-start[i], int64(1+round)))
		}
		region, err := a.Read(t.Context(), start, count)
		noError(t, err)
		wantEqual(t, "region", spell(t, region), cut(all, shape, start, count))
	}
}

func TestFixturesDescribeThemselves(t *testing.T) {
	for name, want := range map[string]struct {
		dataType       string
		chunks, shards []int64
		codecs         string
	}{
		"type_big_f2_v2":        {"float16", []int64{2, 3}, nil, ""},
		"type_big_date_10ms_v3": {"datetime64[10ms]", []int64{2, 3}, nil, "bytes"},
		"type_V2_v3":            {"bytes", []int64{2, 3}, nil, "bytes"},
		"codec_lz4_text":        {"string", []int64{3}, nil, "vlen-utf8, lz4"},
		"scalar_v3":             {"float64", []int64{}, nil, "bytes, zstd"},
		"shard_turned":          {"int32", []int64{4, 2, 2}, []int64{4, 6, 8}, "transpose, sharding_indexed(transpose, bytes)"},
		"shard_nested":          {"int32", []int64{1, 3, 2}, []int64{4, 6, 8}, "sharding_indexed(sharding_indexed(transpose, bytes, blosc))"},
		"shard_wrapped_turned":  {"int32", []int64{4, 6, 8}, nil, "transpose, sharding_indexed(bytes, zstd), crc32c"},
	} {
		a := openArray(t, fixtures()["arrays/"+name].store())
		wantEqual(t, name, a.DataType().String(), want.dataType)
		wantEqual(t, name, a.ChunkShape(), want.chunks)
		wantEqual(t, name, a.ShardShape(), want.shards)
		wantEqual(t, name, strings.Join(a.Codecs(), ", "), want.codecs)
	}
}

func TestChunksOfTheWrongLengthAreErrors(t *testing.T) {
	for _, name := range fixtureNames("arrays/") {
		f := fixtures()[name]
		keys := f.chunkKeys()
		if len(keys) == 0 {
			continue
		}
		key, whole := keys[0], f[keys[0]]
		wrong := []string{"", whole[:len(whole)/2], whole[:len(whole)-1]}
		// A shard may have unused bytes, and a Blosc frame padding.
		if codecs := openArray(t, f.store()).Codecs(); !strings.Contains(name, "shard") && !slices.Equal(codecs[max(len(codecs)-1, 0):], []string{"blosc"}) {
			wrong = append(wrong, whole+"\x01", whole+whole)
		}
		for _, damaged := range wrong {
			s := f.store()
			s.Set(key, []byte(damaged))
			if _, err := tryRead(t, s, ""); err == nil || !strings.Contains(err.Error(), `"`+key+`"`) {
				t.Errorf("%s with %d of %d bytes: error %v", name, len(damaged), len(whole), err)
			}
		}
	}
}

func TestChangedBytesAreNoticedWhereThereIsAChecksum(t *testing.T) {
	for _, codec := range strings.Fields("crc32 crc32_end crc32c adler32 fletcher32 gzip zlib bz2 lzma lzma_delta lzma_sha256 zstd_checksum chain_v3") {
		f := fixtures()["arrays/codec_"+codec]
		s, key := f.store(), f.chunkKeys()[0]
		a := openArray(t, s)
		for i := range len(f[key]) {
			damaged := []byte(f[key])
			damaged[i] ^= 0x10
			s.Set(key, damaged)
			// Some bytes, such as the date in a gzip header, mean nothing.
			if values, err := a.Read(t.Context(), nil, nil); err == nil {
				wantExpected(t, values, f["expected"])
			} else if strings.Contains(codec, "32") {
				wantError(t, err, "checksum")
			}
		}
	}
}

func TestDecodersStopAtThePromisedSize(t *testing.T) {
	for _, name := range fixtureNames("arrays/codec_") {
		f := maps.Clone(fixtures()[name])
		if strings.HasSuffix(name, "_text") {
			_, err := tryRead(t, f.store(), "", zarr.WithLimits(zarr.Limits{ChunkBytes: 10_000}))
			wantError(t, err, "limit")
		} else if meta, ok := f[".zarray"]; ok {
			f[".zarray"] = strings.TrimSuffix(strings.TrimSpace(meta), "}") + `,"shape":[2,2],"chunks":[2,2]}`
			_, err := tryRead(t, f.store(), "")
			wantError(t, err, `"0.0"`)
		}
	}
}

func TestSignatures(t *testing.T) {
	signature := func(name, meta string) string { return openArray(t, files{name: meta}.store()).Signature() }
	base := `"shape":[4,4],"chunks":[2,2],"dtype":"<i4","compressor":{"id":"zstd"},`
	seen := []string{}
	for _, change := range []string{
		`"order":"C"`, `"order":"F"`, `"dtype":">i4"`, `"dtype":"<u4"`, `"dtype":"<M8[s]"`, `"dtype":"<M8[2s]"`, `"dtype":"|S4"`, `"dtype":"<U1"`,
		`"chunks":[1,4]`, `"fill_value":1`, `"fill_value":null`, `"dimension_separator":"/"`, `"compressor":{"id":"zlib"}`,
		`"compressor":{"id":"crc32"}`, `"compressor":{"id":"crc32","location":"end"}`,
		`"filters":[{"id":"delta","dtype":"<i4"}]`, `"filters":[{"id":"delta","dtype":"<i4","astype":"<i2"}]`,
		`"filters":[{"id":"fixedscaleoffset","offset":1,"scale":2}]`, `"filters":[{"id":"fixedscaleoffset","offset":2,"scale":1}]`,
	} {
		s := signature(".zarray", v2(base+change))
		if slices.Contains(seen, s) {
			t.Errorf("%s does not change the signature %s", change, s)
		}
		seen = append(seen, s)
	}
	for _, change := range []string{`"shape":[9,9]`, `"fill_value":0.0`, `"filters":[]`, `"dimension_separator":"."`, `"compressor":{"id":"zstd","checksum":false}`} {
		wantEqual(t, change, signature(".zarray", v2(base+change)), seen[0])
	}
	seen = nil
	for _, name := range fixtureNames("arrays/shard_") {
		s := signature("zarr.json", fixtures()[name]["zarr.json"])
		if slices.Contains(seen, s) {
			t.Errorf("%s has the signature of another layout", name)
		}
		seen = append(seen, s)
	}
}
