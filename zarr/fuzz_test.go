package zarr_test

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/zarrq/zarrq/zarr"
)

var fuzzLimits = zarr.WithLimits(zarr.Limits{ChunkBytes: 1 << 18})

// exercise reads the start of an array in two ways, which must agree if both succeed.
func exercise(t *testing.T, a *zarr.Array) {
	_, _, _ = a.Signature(), a.Dims(), a.Codecs()
	a.Fill()
	for _, field := range a.Fields() {
		if field.Array != nil {
			exercise(t, field.Array)
		}
	}
	count, first, cells := a.Shape(), a.Shape(), int64(1)
	for i, n := range count {
		count[i], first[i] = min(n, 9, max(1000/cells, 1)), min(n, 1)
		cells *= max(count[i], 1)
	}
	one, oneErr := a.Read(t.Context(), nil, first)
	many, err := a.Read(t.Context(), nil, count)
	if err == nil && oneErr == nil && len(spell(t, one)) > 0 {
		wantEqual(t, "first cell", spell(t, one)[0], spell(t, many)[0])
	}
	texts, _ := many.([]string)
	for _, text := range texts {
		if !utf8.ValidString(text) {
			t.Fatalf("%q is not UTF-8", text)
		}
	}
}

// metadataOf returns the document that describes a fixture.
func metadataOf(f files) string { return f["zarr.json"] + f[".zarray"] + f[".zmetadata"] }

func FuzzMetadata(f *testing.F) {
	for _, c := range codecCases {
		f.Add(c.meta(), c.chunk)
	}
	f.Add(v2(paddedRecord), "\x07...\x00\x00\x00\x00")
	f.Add(v2(jsonText), `["p","q","|O",[2]]`)
	for _, name := range slices.Concat(fixtureNames("arrays/"), fixtureNames("records/"), fixtureNames("groups/")) {
		chunk := ""
		if keys := fixtures()[name].chunkKeys(); len(keys) > 0 {
			chunk = fixtures()[name][keys[0]]
		}
		f.Add(strings.Join(strings.Fields(metadataOf(fixtures()[name])), ""), chunk)
	}
	f.Fuzz(exerciseMetadata)
}

func exerciseMetadata(t *testing.T, meta, chunk string) {
	for _, name := range []string{"zarr.json", ".zarray", ".zmetadata"} {
		content := files{name: meta}
		for _, key := range strings.Fields("0 0.0 0.0.0 c c/0 c/0/0 c/0/0/0") {
			content[key] = chunk
		}
		s := content.store()
		s.Local = true
		node, _ := zarr.Open(t.Context(), s, "", fuzzLimits)
		nodes := []zarr.Node{node}
		if node.Group != nil {
			nodes, _ = node.Group.Members(t.Context())
		}
		for _, node := range nodes {
			if node.Array != nil {
				exercise(t, node.Array)
			}
		}
	}
}

// TestOddValuesInMetadata puts values in place of others, which a fuzzer of bytes is slow to do.
func TestOddValuesInMetadata(t *testing.T) {
	value := regexp.MustCompile(`[:\[,]("[^"]*"|-?[\d.]+|null|\[[\d,]*\])[,\]}]`)
	odd := strings.Fields(`null 0 1 2 3 -1 255 1e9 4611686018427387903 0.5 NaN true "" [] {} [1] [0,0] [1,0] [2,1,0] [[1]] [4,6,8]
		"bytes" "transpose" "vlen-utf8" "sharding_indexed" "crc32c" "blosc" "packbits" "delta" "shuffle" "astype" "lzma" "big" "F"
		"string" "bool" "complex64" "r8" "float16" "|O" "|S0" ">U1" ">c8" "|b1" "<M8[s]" "bfloat16" "scale_offset" "cast_value" "json2" "struct" [[2,9]] [["a","<i2"]]`)
	random := rand.New(rand.NewPCG(1, 2))
	vary := func(meta, chunk string) {
		places := value.FindAllStringSubmatchIndex(meta, -1)
		for range 40 {
			at := places[random.IntN(len(places))]
			exerciseMetadata(t, meta[:at[2]]+odd[random.IntN(len(odd))]+meta[at[3]:], chunk)
		}
	}
	for _, name := range append(fixtureNames("arrays/"), fixtureNames("records/")...) {
		f, chunk := fixtures()[name], ""
		if keys := f.chunkKeys(); len(keys) > 0 {
			chunk = f[keys[0]]
		}
		vary(strings.Join(strings.Fields(metadataOf(f)), ""), chunk)
	}
	for _, c := range codecCases {
		vary(c.meta(), c.chunk)
	}
	vary(v2(paddedRecord), strings.Repeat("x", 16))
}

// fuzzChunks replaces the first stored object of the fixtures whose names contain a word.
func fuzzChunks(f *testing.F, word string) {
	var chosen []files
	for _, name := range fixtureNames("arrays/") {
		if content := fixtures()[name]; strings.Contains(name, word) {
			f.Add(uint8(len(chosen)), []byte(content[content.chunkKeys()[0]]))
			chosen = append(chosen, content)
		}
	}
	f.Fuzz(func(t *testing.T, which uint8, stored []byte) {
		content := chosen[int(which)%len(chosen)]
		s := content.store()
		s.Local = true
		s.Set(content.chunkKeys()[0], stored)
		exercise(t, openArray(t, s, fuzzLimits))
	})
}

func FuzzShards(f *testing.F)      { fuzzChunks(f, "shard_") }
func FuzzStrings(f *testing.F)     { fuzzChunks(f, "text") }
func FuzzRectilinear(f *testing.F) { fuzzChunks(f, "rectilinear_") }
func FuzzCodecs(f *testing.F)      { fuzzChunks(f, "codec_") }
