package pageindex

import (
	"bytes"
	"errors"
	"flag"
	"io/fs"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"path"
	"path/filepath"
	"slices"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/zarrq/zarrq/pageindex/internal/keys"
	"github.com/zarrq/zarrq/pageindex/internal/pages"
)

var writeFixtures = flag.Bool("write-fixtures", false, "write those fixtures of the current format version that are missing")

var fixtures = []string{Chunks: "testdata/v1-chunks", Values: "testdata/v1-values", Tiles: "testdata/v2-tiles", Bitmap: "testdata/v2-bitmap"}

func fixture(t *testing.T, kind Kind) (dir string) {
	if _, err := os.Stat(fixtures[kind]); *writeFixtures && errors.Is(err, fs.ErrNotExist) {
		writeFixture(t, fixtures[kind], kind)
	}
	return fixtures[kind]
}

// writeFixture writes the indexes "a", of floats in two segments with a dropped part, and "b", of strings.
func writeFixture(t *testing.T, dir string, kind Kind) {
	ctx, w := t.Context(), testWriter(t, dir)
	floats := func(text string) arrow.Array { return fromJSON(arrow.PrimitiveTypes.Float64, text) }
	spec := Spec{Kind: kind, PageSize: 4, Meta: []byte("first")}
	check(t, w.Replace(ctx, "a", must(fill(ctx, w, spec, 0,
		floats(`[5, -1.5, 5, 5, "+Inf", 5, 5]`), floats("[100]"), floats(`[null, "NaN"]`), floats("[]")))))
	spec.Meta = []byte("second")
	check(t, w.Update(ctx, "a", must(fill(ctx, w, spec, 1, floats("[7, null, 8, 9]"))), nil, MergeNewest(0)))
	spec.PageSize = 16
	check(t, w.Replace(ctx, "b", must(fill(ctx, w, spec, 0,
		texts("", "gauge-1", "gauge-1", "gauge-10", "gauge-2", "gauge-3", "gauge-4", "gauge-5", "gauge-6"), texts("é")))))
	check(t, w.Commit(ctx))
	check(t, errors.Join(w.Close(), os.Remove(w.path(lockFile))))
}

func TestVersion1Fixtures(t *testing.T) {
	for _, kind := range []Kind{Chunks, Values} {
		dir := fixture(t, kind)
		c := must(Open(t.Context(), Dir(dir)))
		for _, test := range []struct {
			name string
			q    Query
			want [2]string // by kind
		}{
			{"a", Equal(5), [2]string{"p0:some", "p0:[0 2 3 5 6]"}},
			{"a", between(7, math.Inf(1)), [2]string{"p0:some p1:some", "p0:[4] p1:[0 2 3]"}},
			{"a", Equal(100), [2]string{"p0:some", ""}},
			{"a", IsNull(), [2]string{"p1:some p2:all", "p1:[1] p2:[0 1]"}},
			{"b", Prefix("gauge-1"), [2]string{"p0:some", "p0:[1 2 3]"}},
			{"b", In("", "é"), [2]string{"p0:some p1:all", "p0:[0] p1:[0]"}},
		} {
			if got := must(describe(t.Context(), must(c.Index(t.Context(), test.name)), test.q)); got != test.want[kind] {
				t.Errorf("%s, %+v: %q, want %q", dir, test.q, got, test.want[kind])
			}
		}
		x := must(c.Index(t.Context(), "a"))
		p, _ := x.Part([]byte("p1"))
		if s := x.Segments(); x.Kind() != kind || len(s) != 2 || s[0].Parts != 3 || string(s[1].Meta) != "second" || p.Stamp != 7 || p.Segment != 1 {
			t.Errorf("%s: %+v with %+v", dir, s, p)
		}
	}
}

// readAll uses every byte of every index.
func readAll(t *testing.T, files Files) error {
	c, err := Open(t.Context(), files)
	if err != nil {
		return err
	}
	for _, name := range c.Names() {
		x, err := c.Index(t.Context(), name)
		if err != nil {
			return err
		}
		for _, q := range []Query{Or(IsNull(), Between(Bound{}, Bound{})), In(5, 8), Prefix("gauge-1")} {
			if _, err := describe(t.Context(), x, q); err != nil && !errors.Is(err, ErrType) {
				return err
			}
		}
		for p := range x.Parts {
			if least, greatest, row := x.Bounds(p); least.IsNull(row) != greatest.IsNull(row) {
				t.Errorf("part %q has one bound", p.Key)
			}
			if pages := x.Pages(nil, p); x.Kind() == Bitmap {
				if _, err := x.IDs(t.Context(), pages); err != nil {
					return err
				}
			}
		}
		if x.Kind() == Bitmap {
			err = c.Verify(t.Context(), name) // nothing else reads the bitmaps of dropped parts
		} else if x.typ.IsText() {
			err = mergeAll[string](t, x)
		} else {
			err = mergeAll[uint64](t, x)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// mergeAll does all the reading of a merge.
func mergeAll[K pages.Key](t *testing.T, x *Index) error {
	var lists []partList
	for i, s := range x.segments {
		lists = append(lists, liveParts(s, x.entry.Segments[i].Dropped))
	}
	parts, err := mergeParts(lists)
	if err != nil {
		return err
	}
	if _, _, err := encodeParts(x.typ, parts, nil); err != nil {
		return err
	}
	if x.Kind() == Tiles {
		_, _, err = encodeTiles(x.typ, parts, defaultTileSize)
	}
	if x.Kind() != Values {
		return err
	}
	var sources []pages.Source[K]
	for _, list := range lists {
		sources = append(sources, streamPages[K](t.Context(), x.catalog, run{list.pages, list.numbers}, false, x.PageSize()))
	}
	return pages.Merge(sources, pages.Sink[K]{Rows: func([]pages.Row[K]) error { return nil }, Page: func(*pages.Page[K]) error { return nil }})
}

func TestAnyDamageIsDetected(t *testing.T) {
	for _, dir := range fixtures {
		files := snapshot(t, dir)
		check(t, readAll(t, files))
		for name, whole := range maps.Clone(files) {
			expect := func(what string, at int) {
				if err := readAll(t, files); !errors.Is(err, ErrDamaged) {
					t.Fatalf("%s %s at %d: %v", name, what, at, err)
				}
			}
			step := 1
			if path.Ext(name) == ".arrow" {
				step = 11 // one checksum covers these whole
			}
			for at := 0; at < len(whole); at += step {
				files[name] = bytes.Clone(whole)
				files[name][at] ^= 1 << (at % 8)
				expect("flipped", at)
				files[name] = whole[:at]
				expect("cut", at)
			}
			if delete(files, name); name != manifestFile {
				expect("missing", 0)
			}
			files[name] = whole
		}
	}
}

func TestAMergeRefusesADamagedPage(t *testing.T) {
	for _, kind := range []Kind{Values, Bitmap} {
		dir := build(t, Spec{Kind: kind}, int64s(1, 2, 3))
		stored := must(filepath.Glob(filepath.Join(dir, "*", pagesFile)))[0]
		data := must(os.ReadFile(stored))
		data[len(data)-1] ^= 1
		check(t, os.WriteFile(stored, data, 0o666))
		w := testWriter(t, dir)
		if err := w.Update(t.Context(), "a", must(fill(t.Context(), w, Spec{Kind: kind}, 1, int64s(4))), nil, MergeAll()); !errors.Is(err, ErrDamaged) {
			t.Errorf("kind %s: got %v", kind, err)
		}
	}
}

func TestMergedPagesMustHoldValuesOfTheType(t *testing.T) {
	short := []keys.Key{{S: "abc"}}
	table := pageTable{pageFile{rows: []uint32{1}, ends: []uint64{9}, sums: []uint32{0}}, short, short}
	if _, err := table.encode(must(keys.TypeOf(&arrow.Decimal128Type{Precision: 9}))); !errors.Is(err, ErrDamaged) {
		t.Errorf("got %v", err)
	}
}

// onlyOurErrors fails unless a hostile index is read, or refused for one of the stated reasons.
func onlyOurErrors(t *testing.T, files Files) {
	if err := readAll(t, files); err != nil && !errors.Is(err, ErrDamaged) && !errors.Is(err, ErrVersion) {
		t.Fatal(err)
	}
}

func FuzzManifest(f *testing.F) {
	files := memFiles{}
	for _, dir := range fixtures {
		maps.Copy(files, snapshot(f, dir))
		f.Add(files[manifestFile][sealSize:])
	}
	f.Add([]byte(`1` + "\n" + `{"indexes":[{"name":"a","kind":"values","segments":[{"folder":"../.."}]}]}`))
	f.Fuzz(func(t *testing.T, rest []byte) {
		files[manifestFile] = seal(rest)
		onlyOurErrors(t, files)
	})
}

// arrowFiles is the most Arrow files of a fixture.
const arrowFiles = 9

// forge edits one Arrow file of a fixture, and makes its checksum agree.
func forge(fixture memFiles, which int, edit func(data []byte)) memFiles {
	files := maps.Clone(fixture)
	m := must(decodeManifest(files[manifestFile]))
	s := []*segmentEntry{&m.Indexes[0].Segments[0], &m.Indexes[0].Segments[1], &m.Indexes[1].Segments[0]}[which%3]
	i := which / 3 % min(2+int(m.Indexes[0].Kind), 3)
	name, sum := s.Folder+"/"+[]string{lookupFile, partsFile, boundsFile}[i], []*fileSum{&s.Lookup, &s.Parts, &s.Bounds}[i]
	data := bytes.Clone(files[name])
	edit(data)
	sum.CRC32C = checksum(data)
	files[name], files[manifestFile] = data, must(m.encode())
	return files
}

func TestForgedSegmentsAreReadOrRefused(t *testing.T) {
	rng := rand.New(rand.NewPCG(9, 10))
	for _, dir := range fixtures {
		fixture := snapshot(t, dir)
		for i := range 1500 {
			onlyOurErrors(t, forge(fixture, i%arrowFiles, func(data []byte) {
				data[len(data)/4+rng.IntN(len(data)/2)] ^= 1 << rng.IntN(8) // the batch lies in the middle
			}))
		}
	}
}

func FuzzSegment(f *testing.F) {
	var folders []memFiles
	for _, dir := range fixtures {
		folders = append(folders, snapshot(f, dir))
	}
	for i := range len(folders) * arrowFiles {
		f.Add(uint8(i), uint16(i*53), []byte{0xff, 0xff, 0xff, 0x7f}, uint16(i*71), []byte{1})
	}
	f.Fuzz(func(t *testing.T, which uint8, at uint16, patch []byte, at2 uint16, patch2 []byte) {
		onlyOurErrors(t, forge(folders[int(which)%len(folders)], int(which)/len(folders), func(data []byte) {
			copy(data[int(at)%len(data):], patch)
			copy(data[int(at2)%len(data):], patch2)
		}))
	})
}

func (l ladder) lookupFile() []byte {
	last := len(l.values) - 1
	batch := lookupBatch(l.array([]int{null, 0, 1, 1}, false), l.array([]int{null, last, 1, max(1, last*2/3)}, false), nil)
	return must(must(NewLookup(batch)).MarshalBinary())
}

// useLookup fails if a file is accepted, and then cannot be used.
func useLookup(t *testing.T, file []byte) {
	l, err := ParseLookup(file)
	if err != nil {
		return
	}
	for _, q := range []Query{Between(Bound{}, Bound{}), IsNull(), In(0, 1), Prefix("a"), Equal(true)} {
		if hits, err := l.Search(nil, q); len(hits) > len(l.pageIdx) || err != nil && !errors.Is(err, ErrType) {
			t.Fatalf("%d hits, %v", len(hits), err)
		}
	}
	for row := l.first; row < len(l.pageIdx); row++ {
		if lo, hi := l.min.Key(row), l.max.Key(row); lo.Compare(hi) > 0 {
			t.Fatalf("row %d runs from %v to %v", row, lo, hi)
		}
	}
}

func TestALookupWithAnyByteChangedIsUsableOrRefused(t *testing.T) {
	for _, l := range ladders() {
		if !slices.Contains([]arrow.Type{arrow.FLOAT32, arrow.BOOL, arrow.DECIMAL128, arrow.STRING, arrow.LARGE_BINARY, arrow.STRING_VIEW, arrow.FIXED_SIZE_BINARY}, l.typ.ID()) {
			continue
		}
		file := l.lookupFile()
		for at, was := range file {
			for _, file[at] = range []byte{was + 1, was - 1, was ^ 0x80, 0x7f} {
				useLookup(t, file)
			}
			file[at] = was
		}
	}
}

func FuzzLookup(f *testing.F) {
	for _, l := range ladders() {
		f.Add(l.lookupFile())
	}
	f.Fuzz(useLookup)
}
