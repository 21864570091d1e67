package icechunk

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/zarrq/zarrq/internal/faultstore"
	"github.com/zarrq/zarrq/internal/icetest"
	"github.com/zarrq/zarrq/internal/memstore"
	"github.com/zarrq/zarrq/zarr"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// fixture returns a copy of a repository that Icechunk wrote.
func fixture(version int) *memstore.Store {
	files, store := os.DirFS(fmt.Sprintf("../../testdata/references/rain-v%d.icechunk", version)), memstore.New()
	must(0, fs.WalkDir(files, ".", func(key string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			store.Set(key, must(fs.ReadFile(files, key)))
		}
		return err
	}))
	return store
}

func eachVersion(t *testing.T, test func(t *testing.T, files *memstore.Store)) {
	for _, version := range []int{1, 2} {
		t.Run(fmt.Sprint("v", version), func(t *testing.T) { test(t, fixture(version)) })
	}
}

// chunk returns the cells of one chunk, as bytes.
func chunk(ctx context.Context, s *Store, path string, index ...int64) ([]byte, error) {
	node, err := zarr.Open(ctx, s, path)
	if err != nil {
		return nil, err
	}
	chunks, err := node.Array.Fetch(ctx, []zarr.ChunkRequest{{Index: index}})
	if err != nil {
		return nil, err
	}
	defer chunks[0].Release()
	cells := 1
	for _, n := range node.Array.ChunkShape() {
		cells *= int(n)
	}
	data := make([]byte, cells*node.Array.DataType().Size)
	return data, chunks[0].Read(data, []zarr.Run{{Len: cells}})
}

func firstFloat(data []byte, err error) float32 {
	return math.Float32frombits(binary.LittleEndian.Uint32(must(data, err)))
}

// wantFault checks that err names each of words, and cannot pass for an absent chunk.
func wantFault(t *testing.T, err error, words ...string) {
	t.Helper()
	if err == nil || errors.Is(err, zarr.ErrNotFound) || slices.ContainsFunc(words, func(w string) bool { return !strings.Contains(err.Error(), w) }) {
		t.Errorf("got %v, want a fault that names %q", err, words)
	}
}

func TestEachRefShowsItsSnapshot(t *testing.T) {
	eachVersion(t, func(t *testing.T, files *memstore.Store) {
		ctx := t.Context()
		log := must(must(Open(ctx, "", Options{Store: files, At: "review"})).Log(ctx))
		if len(log) != 4 || log[0].Message != "Correct day 0, drop day 1" || !log[0].Time.After(log[3].Time) {
			t.Fatalf("the log is %v", log)
		}
		for at, want := range map[string]struct {
			snapshot   int
			day0, day1 float32
		}{"": {1, 0, 10}, "main": {1, 0, 10}, "first": {2, 0, 10}, "review": {0, 999, -1}, log[0].ID: {0, 999, -1}, strings.ToLower(log[2].ID): {2, 0, 10}} {
			s := must(Open(ctx, "", Options{Store: files, At: at}))
			if s.Snapshot().ID != log[want.snapshot].ID || !slices.Equal(must(s.Log(ctx)), log[want.snapshot:]) {
				t.Errorf("%q is at %v", at, s.Snapshot())
			}
			got := [...]float32{firstFloat(chunk(ctx, s, "rain", 0, 0)), firstFloat(chunk(ctx, s, "rain", 1, 0)), firstFloat(chunk(ctx, s, "packed/rain", 3, 1))}
			if got != [...]float32{want.day0, want.day1, 32} {
				t.Errorf("%q reads %v", at, got)
			}
			if height := must(chunk(ctx, s, "height")); math.Float64frombits(binary.LittleEndian.Uint64(height)) != 1.5 {
				t.Errorf("%q has the scalar %x", at, height)
			}
		}
		empty := must(Open(ctx, "", Options{Store: files, At: log[3].ID}))
		if members := must(must(zarr.Open(ctx, empty, "")).Group.Members(ctx)); len(members) != 0 {
			t.Errorf("the first snapshot has %v", members)
		}
		branches, tags, err := empty.Refs(ctx)
		if err != nil || !slices.Equal(branches, []Ref{{"main", log[1].ID}, {"review", log[0].ID}}) || !slices.Equal(tags, []Ref{{"first", log[2].ID}}) {
			t.Errorf("the refs are %v and %v, %v", branches, tags, err)
		}
	})
}

func TestUnknownRefs(t *testing.T) {
	eachVersion(t, func(t *testing.T, files *memstore.Store) {
		for _, at := range []string{"withdrawn", "nope", "0000000000000000000G", "x/../branch.main", `..\x`, strings.Repeat("a", 300)} {
			if _, err := Open(t.Context(), "", Options{Store: files, At: at}); !errors.Is(err, ErrUnknownRef) {
				t.Errorf("%q gives %v", at, err)
			}
		}
	})
	files := fixture(1)
	files.Set("refs/tag.review/ref.json", files.Bytes("refs/tag.first/ref.json"))
	_, err := Open(t.Context(), "", Options{Store: files, At: "review"})
	wantFault(t, err, "both a branch")
	if _, err := Open(t.Context(), "", Options{Store: memstore.New()}); !errors.Is(err, ErrNotRepository) {
		t.Errorf("an empty store gives %v", err)
	}
}

func TestAChunkNeedsOneManifestAndItsVersionNoRequest(t *testing.T) {
	eachVersion(t, func(t *testing.T, files *memstore.Store) {
		ctx, spy := t.Context(), faultstore.New(files)
		s := must(Open(ctx, "", Options{Store: spy.Without(faultstore.Listing)}))
		rain := must(zarr.Open(ctx, s, "rain")).Array
		infos := must(rain.Stat(ctx, [][]int64{{3, 0}, {4, 0}, {5, 0}}))
		if manifests, chunks := spy.Count(faultstore.Prefix("manifests/")), spy.Count(faultstore.Prefix("chunks/")); manifests != 1 || chunks != 0 {
			t.Errorf("%d requests for manifests and %d for chunks", manifests, chunks)
		}
		fetched := must(rain.Fetch(ctx, []zarr.ChunkRequest{{Index: []int64{4, 0}}}))[0]
		defer fetched.Release()
		if fetched.Info() != infos[1] || infos[0].Version == infos[1].Version || infos[1].Version == "" {
			t.Errorf("fetched %v, and Stat gave %v", fetched.Info(), infos)
		}
	})
}

func TestDamageIsNamed(t *testing.T) {
	damages := map[string]func([]byte) []byte{
		"missing": func([]byte) []byte { return nil },
		"cut":     func(b []byte) []byte { return b[:len(b)-5] },
		"garbled": func(b []byte) []byte { return append(append(b[:headerBytes-1], 0), bytes.Repeat([]byte{0xfe}, 64)...) },
		"newer":   func(b []byte) []byte { b[headerBytes-3] = 3; return b },
	}
	for name, damage := range damages {
		for _, folder := range []string{"snapshots/", "manifests/", "chunks/"} {
			if folder == "chunks/" && name != "missing" && name != "cut" {
				continue
			}
			eachVersion(t, func(t *testing.T, files *memstore.Store) {
				for _, key := range files.Keys() {
					if !strings.HasPrefix(key, folder) {
						continue
					} else if data := damage(files.Bytes(key)); data == nil {
						files.Delete(key)
					} else {
						files.Set(key, data)
					}
				}
				s, err := Open(t.Context(), "", Options{Store: files})
				if err == nil {
					_, err = chunk(t.Context(), s, "rain", 0, 0)
				}
				wantFault(t, err, folder)
			})
		}
	}
}

func TestAFileThatDecodesToTooMuch(t *testing.T) {
	if _, err := unpack(icetest.File(repoFile, make([]byte, 96<<20)), repoFile); !errors.Is(err, zarr.ErrTooLarge) {
		t.Errorf("got %v", err)
	}
}

// config is a FlexBuffer from the format's Python package, with the container "archive" at mem://archive/nc/.
var config = must(base64.StdEncoding.DecodeString("Y2FjaGluZwBpbmxpbmVfY2h1bmtfdGhyZXNob2xkX2J5dGVzAHZpcnR1YWxfY2h1bmtfY29udGFpbmVycwBtZW06Ly9hcmNoaXZlL25jLwBuYW1lAAdhcmNoaXZlAHVybF9wcmVmaXgAEW1lbTovL2FyY2hpdmUvbmMvAHN0b3JlAHMzAHJlZ2lvbgABeAABCwEBAQcUARUBAQEHJANOI0IDAQNOCjwUJBRtZW06Ly9vdGhlci8AdXJsX3ByZWZpeAAMbWVtOi8vb3RoZXIvAAKBGwIBAgAUABQCnTICAQI8CyQkA+XewgMAAAABAAAAAwAAAAAAAABwEQEAHAAAAAIGJA8mAQ=="))

// virtual returns a repository whose array "a" has the given chunks of 4 bytes, and the bucket of their targets.
func virtual(repo icetest.Repo, chunks ...icetest.Chunk) (Options, *memstore.Store) {
	files, bucket := memstore.New(), memstore.New()
	repo.Put = files.Set
	repo.Add("a", icetest.Bytes(8, 4), 1, func(int) []icetest.Chunk { return chunks })
	repo.Commit()
	bucket.Set("nc/a b#1.nc", []byte("0123456789"))
	return Options{Store: files, Opener: func(_ context.Context, url string) (zarr.Store, error) {
		if url != "mem://archive/" {
			return nil, fmt.Errorf("%s was opened", url)
		}
		return bucket, nil
	}}, bucket
}

func TestVirtualChunks(t *testing.T) {
	for _, location := range []string{"mem://archive/nc/a%20b%231.nc", "vcc://archive/a%20b%231.nc"} {
		for _, dictionary := range [][]byte{nil, []byte("mem://archive/nc/vcc://archive/")} {
			opts, _ := virtual(icetest.Repo{Config: config, Dictionary: dictionary},
				icetest.Chunk{Index: []uint32{0, 0}, Inline: []byte("abcd")},
				icetest.Chunk{Index: []uint32{2, 0}, Location: location, Offset: 3, Length: 4},
				icetest.Chunk{Index: []uint32{3, 0}, Location: location, Offset: 7, Length: 4},
				icetest.Chunk{Index: []uint32{4, 0}, Location: "vcc://nameless/x", Length: 4})
			s := must(Open(t.Context(), "", opts))
			if _, err := chunk(t.Context(), s, "a", 2, 0); !errors.Is(err, zarr.ErrNotAllowed) || !strings.Contains(err.Error(), `"mem://archive/nc/"`) {
				t.Errorf("with nothing allowed: %v", err)
			}
			opts.Allow = []string{"mem://archive/nc"}
			s = must(Open(t.Context(), "", opts))
			for day, want := range map[int64]string{0: "abcd", 1: "\x00\x00\x00\x00", 2: "3456", 7: "\x00\x00\x00\x00"} {
				if got, err := chunk(t.Context(), s, "a", day, 0); string(got) != want {
					t.Errorf("chunk %d is %q, %v", day, got, err)
				}
			}
			_, err := chunk(t.Context(), s, "a", 3, 0)
			wantFault(t, err, "a b#1.nc", "too short")
			_, err = chunk(t.Context(), s, "a", 4, 0)
			wantFault(t, err, "nameless")
		}
	}
}

func TestAVirtualChunkWhoseFileHasChanged(t *testing.T) {
	dir, written := t.TempDir(), time.Unix(1_600_000_000, 0)
	must(0, os.WriteFile(dir+"/a.nc", []byte("0123"), 0o600))
	opts, _ := virtual(icetest.Repo{},
		icetest.Chunk{Index: []uint32{0, 0}, Location: dir + "/a.nc", Length: 4, Modified: uint32(written.Unix())},
		icetest.Chunk{Index: []uint32{1, 0}, Location: dir + "/a.nc", Length: 4, ETag: fmt.Sprintf(`"7-%x-4"`, written.UnixMicro())})
	opts.Allow = []string{dir}
	s := must(Open(t.Context(), "", opts))
	for day := range int64(2) {
		must(0, os.Chtimes(dir+"/a.nc", written, written))
		if got, err := chunk(t.Context(), s, "a", day, 0); string(got) != "0123" {
			t.Errorf("got %q, %v", got, err)
		}
		must(0, os.Chtimes(dir+"/a.nc", written, written.Add(time.Second)))
		_, err := chunk(t.Context(), s, "a", day, 0)
		wantFault(t, err, "a.nc", "has changed")
	}
}

func TestContainersOfVersion1(t *testing.T) {
	files := memstore.New()
	files.Set(configFile, []byte("virtual_chunk_containers:\n  mem://archive/:\n    name: archive\n    url_prefix: mem://archive/\n    store: !s3\n      region: null\n  x:\n    name: null\n"))
	if got, err := (historyV1{files}).containers(t.Context()); len(got) != 1 || got["archive"] != "mem://archive/" {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestReferencesOutOfOrderAreNotTakenForAbsent(t *testing.T) {
	opts, _ := virtual(icetest.Repo{}, icetest.Chunk{Index: []uint32{5, 0}, Inline: []byte("abcd")}, icetest.Chunk{Index: []uint32{1, 0}, Inline: []byte("abcd")})
	_, err := chunk(t.Context(), must(Open(t.Context(), "", opts)), "a", 1, 0)
	wantFault(t, err, "manifests/", "out of order")
}

func TestManifestsSplitAlongTwoDimensions(t *testing.T) {
	files := memstore.New()
	repo := icetest.Repo{Put: files.Set}
	repo.Add("a", []byte("{}"), 12, func(i int) (chunks []icetest.Chunk) {
		for y := range uint32(2) {
			for x := range uint32(1 + i%3) { // extents shrink to the chunks that there are
				index := []uint32{uint32(i/4)*2 + y, uint32(i%4)*3 + x}
				chunks = append(chunks, icetest.Chunk{Index: index, Inline: fmt.Append(nil, index)})
			}
		}
		return chunks
	})
	repo.Commit()
	s := must(Open(t.Context(), "", Options{Store: files}))
	for y := range 7 {
		for x := range 13 {
			obj, err := s.Get(t.Context(), fmt.Sprintf("a/c/%d/%d", y, x), zarr.Request{})
			if stored := y < 6 && x < 12 && x%3 <= (y/2*4+x/3)%3; stored && string(obj.Data) != fmt.Sprint([]int{y, x}) || !stored && !errors.Is(err, zarr.ErrNotFound) {
				t.Errorf("chunk %d, %d is %q, %v", y, x, obj.Data, err)
			}
		}
	}
}

// FuzzFiles gives any contents to the parser of each type of file, and uses what it accepts.
func FuzzFiles(f *testing.F) {
	opts, _ := virtual(icetest.Repo{Config: config, Dictionary: []byte("mem://archive/")}, icetest.Chunk{Index: []uint32{0, 0}, Location: "mem://archive/a", Length: 4})
	for _, files := range []*memstore.Store{fixture(1), fixture(2), opts.Store.(*memstore.Store)} {
		for _, key := range files.Keys() {
			if file := files.Bytes(key); bytes.HasPrefix(file, []byte(magic)) {
				name, _ := parseID(key[strings.IndexByte(key, '/')+1:])
				f.Add(must(unpack(file, file[headerBytes-2])), name[:])
			}
		}
	}
	f.Add(config, []byte{})
	f.Fuzz(func(t *testing.T, data, name []byte) {
		indexes := [][]int64{nil, {0}, {0, 0}, {4, 0}}
		if s, err := parseSnapshot(data, idOf(name)); err == nil {
			for _, n := range s.nodes {
				for _, index := range indexes {
					if c, _ := n.coverOf(index); c != nil && c.rank() != len(index) {
						t.Errorf("a cover of rank %d for %v", c.rank(), index)
					}
				}
			}
		}
		if m, err := parseManifest(data, idOf(name)); err == nil {
			for node := range m.lists {
				for _, index := range indexes {
					if ref, _, _ := m.find(node, index); len(ref.location) > max(len(data), maxLocationBytes) {
						t.Errorf("a location of %d bytes", len(ref.location))
					}
				}
			}
		}
		_, _ = (&historyV2{config: data}).containers(t.Context())
		if h, err := parseRepo(data); err == nil && h.lookUp("").branch != nil {
			_, _ = h.containers(t.Context())
			if log, _ := h.log(t.Context(), &snapshot{Snapshot: Snapshot{ID: h.lookUp("").branch.String()}}); len(log) > len(h.commits) {
				t.Errorf("a log of %d", len(log))
			}
		}
	})
}

// FuzzOpen puts any bytes in the place of one file of a repository: headers, compression, and the text files of version 1.
func FuzzOpen(f *testing.F) {
	versions := []*memstore.Store{fixture(1), fixture(2)}
	versions[0].Set(configFile, []byte("virtual_chunk_containers:\n  a:\n    name: a\n    url_prefix: mem://a/\n    store: !s3\n      region: null\n"))
	for v, files := range versions {
		for i, key := range files.Keys() {
			if !strings.HasPrefix(key, "chunks/") {
				f.Add(uint8(v), uint8(i), files.Bytes(key))
			}
		}
	}
	f.Fuzz(func(t *testing.T, version, file uint8, data []byte) {
		files := versions[version%2]
		key := files.Keys()[int(file)%len(files.Keys())]
		defer files.Set(key, files.Bytes(key))
		files.Set(key, data)
		s, err := Open(t.Context(), "", Options{Store: files})
		if err == nil {
			_, logErr := s.Log(t.Context())
			_, _, refsErr := s.Refs(t.Context())
			_, configErr := s.history.containers(t.Context())
			_, chunkErr := s.Stat(t.Context(), "rain/c/0/0")
			err = errors.Join(logErr, refsErr, configErr, chunkErr)
		}
		if err != nil && strings.Contains(err.Error(), "runtime error") {
			t.Errorf("a panic was recovered: %v", err)
		}
	})
}
