package reader_test

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/zarrq/zarrq/internal/icetest"
	"github.com/zarrq/zarrq/internal/memstore"
	"github.com/zarrq/zarrq/internal/zarrtest"
	"github.com/zarrq/zarrq/pageindex"
	"github.com/zarrq/zarrq/reader"
	"github.com/zarrq/zarrq/zarr"
	"github.com/zarrq/zarrq/zarr/icechunk"
	"github.com/zarrq/zarrq/zarr/kerchunk"
)

// referenceForms turn a plain store of format 3, with no subgroups, into references to the same chunks.
var referenceForms = []func(*testing.T, *rand.Rand, *memstore.Store) zarr.Store{asKerchunk, asIcechunk}

// An archive packs values into a few files, some with gaps between them.
type archive struct {
	rng   *rand.Rand
	files [3][]byte
}

func (a *archive) add(data []byte) (file, offset int) {
	file = a.rng.IntN(len(a.files))
	a.files[file] = append(a.files[file], make([]byte, oneOf(a.rng, 0, 0, 7, 5000))...)
	offset = len(a.files[file])
	a.files[file] = append(a.files[file], data...)
	return file, offset
}

func (a *archive) url(file int) string { return fmt.Sprint("mem://archive/", file) }

// opener serves the files, as local or as remote ones.
func (a *archive) opener() func(context.Context, string) (zarr.Store, error) {
	bucket := memstore.New()
	bucket.Local = a.rng.IntN(2) == 0
	for i, data := range a.files {
		bucket.Set(strconv.Itoa(i), data)
	}
	return func(context.Context, string) (zarr.Store, error) { return bucket, nil }
}

func asKerchunk(t *testing.T, rng *rand.Rand, plain *memstore.Store) zarr.Store {
	packed, refs := &archive{rng: rng}, map[string]any{}
	for _, key := range plain.Keys() {
		if data := plain.Bytes(key); strings.HasSuffix(key, "zarr.json") || rng.IntN(8) == 0 {
			refs[key] = "base64:" + base64.StdEncoding.EncodeToString(data)
		} else {
			file, offset := packed.add(data)
			refs[key] = []any{packed.url(file), offset, len(data)}
		}
	}
	name := filepath.Join(t.TempDir(), "a.json")
	must(0, os.WriteFile(name, must(json.Marshal(refs)), 0o600))
	return must(kerchunk.OpenFile(t.Context(), name, kerchunk.Options{Allow: []string{"mem://archive"}, Opener: packed.opener()}))
}

// asIcechunk gives an array a manifest for each of its first indexes.
func asIcechunk(t *testing.T, rng *rand.Rand, plain *memstore.Store) zarr.Store {
	packed, files, chunks := &archive{rng: rng}, memstore.New(), map[string][]icetest.Chunk{}
	files.Local = plain.Local
	for _, key := range plain.Keys() {
		parts, data := strings.Split(key, "/"), plain.Bytes(key)
		if strings.HasSuffix(key, "zarr.json") {
			continue
		}
		c := icetest.Chunk{Index: mapped(parts[2:], func(s string) uint32 { return uint32(must(strconv.Atoi(s))) }), Inline: data}
		if rng.IntN(8) > 0 {
			file, offset := packed.add(data)
			c = icetest.Chunk{Index: c.Index, File: file, Location: oneOf(rng, "", packed.url(file)), Offset: uint64(offset), Length: uint64(len(data))}
		}
		chunks[parts[0]] = append(chunks[parts[0]], c)
	}
	for i, data := range packed.files {
		files.Set(icetest.ChunkKey(i), data)
	}
	repo := icetest.Repo{Put: files.Set}
	for _, key := range plain.Keys() {
		name, isArray := strings.CutSuffix(key, "/zarr.json")
		if !isArray {
			continue
		}
		var manifests [][]icetest.Chunk
		slices.SortFunc(chunks[name], func(x, y icetest.Chunk) int { return slices.Compare(x.Index, y.Index) })
		for i, c := range chunks[name] {
			if i == 0 || c.Index[0] != chunks[name][i-1].Index[0] {
				manifests = append(manifests, nil)
			}
			manifests[len(manifests)-1] = append(manifests[len(manifests)-1], c)
		}
		repo.Add(name, plain.Bytes(key), len(manifests), func(i int) []icetest.Chunk { return manifests[i] })
	}
	repo.Commit()
	return must(icechunk.Open(t.Context(), "", icechunk.Options{Store: files, Allow: []string{"mem://archive"}, Opener: packed.opener()}))
}

// A plain store is listed once most chunks turn out to be absent. That must not hide the chunks of references.
func TestASparseArrayOfReferences(t *testing.T) {
	values := make([]int32, 4000)
	values[1], values[3998] = 5, 7
	sparse := array{Name: "a", Dims: []string{"x"}, Chunks: []int64{2}, Values: values, OmitFill: true}
	unwritten := array{Name: "b", Dims: []string{"x"}, Chunks: []int64{2}, Values: make([]int32, 4000), OmitFill: true}
	for i, form := range referenceForms {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			ds := open(t, form(t, rand.New(rand.NewPCG(1, 1)), storeOf(t, sparse, unwritten)), reader.WithIndex(t.TempDir()))
			if table := wantRows(t, ds, query("x, a", "a > 0"), "1 5; 3998 7"); table.Stats.Requests > 4 {
				t.Errorf("two stored chunks took %d requests", table.Stats.Requests)
			}
			build(t, ds, pageindex.Values)
			wantRows(t, ds, query("x", "a = 7"), "3998")
			wantRows(t, ds, query("count(*)", "a = 0"), "3998")
			if gap := wantRows(t, ds, query("a", "x = 100"), "0"); len(gap.Warnings) > 0 {
				t.Errorf("a gap gives %v", gap.Warnings)
			}
			if never := wantRows(t, ds, query("b", "x = 100"), "0"); len(never.Warnings) != 1 || never.Warnings[0].Code != reader.WarnNoChunks {
				t.Errorf("an array with no chunk gives %v", never.Warnings)
			}
		})
	}
}

func TestReferencesTakeNothingFromTheGroupThatTheyLieIn(t *testing.T) {
	dir := t.TempDir()
	zarrtest.Write(t, zarrtest.Dir(t, dir), array{Name: "day", Dims: []string{"day"}, Values: []int32{70, 71, 72, 73, 74, 75}})
	must(0, os.CopyFS(dir+"/repo", os.DirFS(referenceFixtures+"/rain-v2.icechunk")))
	wantRain(t, dir+"/repo", "day = 4 AND gauge = 101", "[40]")
}
