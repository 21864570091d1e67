package pageindex

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/RoaringBitmap/roaring/v2"
	"github.com/apache/arrow-go/v18/arrow"
)

// describePages prints the pages of the live parts: a tile with its ids and bounds, and a bitmap with its value and ids.
func describePages(t *testing.T, x *Index) string {
	var items []string
	for p := range x.Parts {
		for _, page := range x.Pages(nil, p) {
			if least, greatest, row := x.PageBounds(page); x.Kind() == Tiles {
				items = append(items, fmt.Sprintf("%s:%v=%s..%s", p.Key, page.Tile, least.ValueStr(row), greatest.ValueStr(row)))
			} else {
				items = append(items, fmt.Sprintf("%s:%s=%v", p.Key, x.Distinct(p.Segment).ValueStr(page.Value), must(x.IDs(t.Context(), []Page{page}))[0]))
			}
		}
	}
	return strings.Join(items, " ")
}

func TestVersion2Fixtures(t *testing.T) {
	for kind, want := range map[Kind][2]string{
		Tiles: {
			"p0:{0 3}=-1.5..5 p0:{4 6}=5..+Inf p2:{0 1}=(null)..(null) p1:{0 3}=7..9",
			"p0:{0 8}=..gauge-6 p1:{0 0}=é..é",
		},
		Bitmap: {
			"p0:-1.5=[{1 1}] p0:5=[{0 0} {2 3} {5 6}] p0:+Inf=[{4 4}] p2:(null)=[{0 1}] p1:(null)=[{1 1}] p1:7=[{0 0}] p1:8=[{2 2}] p1:9=[{3 3}]",
			"p0:=[{0 0}] p0:gauge-1=[{1 2}] p0:gauge-10=[{3 3}] p0:gauge-2=[{4 4}] p0:gauge-3=[{5 5}] p0:gauge-4=[{6 6}] p0:gauge-5=[{7 7}] p0:gauge-6=[{8 8}] p1:é=[{0 0}]",
		},
	} {
		c := must(Open(t.Context(), Dir(fixture(t, kind))))
		for i, name := range []string{"a", "b"} {
			if got := describePages(t, must(c.Index(t.Context(), name))); got != want[i] {
				t.Errorf("%s of kind %s:\n got %s\nwant %s", name, kind, got, want[i])
			}
		}
	}
}

func storedVersion(dir string) string {
	line, _, _ := bytes.Cut(must(os.ReadFile(filepath.Join(dir, manifestFile)))[sealSize:], []byte("\n"))
	return string(line)
}

func TestAFolderSaysFormat2OnlyWhileItHoldsAKindOfThat(t *testing.T) {
	for _, kind := range []Kind{Tiles, Bitmap} {
		ctx, dir := t.Context(), build(t, Spec{Kind: Values}, int64s(1))
		versions, w := storedVersion(dir), testWriter(t, dir)
		check(t, errors.Join(w.Replace(ctx, "b", must(fill(ctx, w, Spec{Kind: kind}, 0, int64s(1)))), w.Commit(ctx)))
		versions += storedVersion(dir)
		check(t, errors.Join(w.Drop(ctx, "b"), w.Commit(ctx)))
		if versions += storedVersion(dir); versions != "121" || len(snapshot(t, dir)) != 5 {
			t.Errorf("kind %s: the versions %s, and the files %v", kind, versions, slices.Collect(maps.Keys(snapshot(t, dir))))
		}
	}
}

func TestAnUnknownKindIsPassedOverAndKept(t *testing.T) {
	ctx, dir := t.Context(), build(t, Spec{Kind: Tiles}, int64s(1))
	stored := filepath.Join(dir, manifestFile)
	later := bytes.Replace(must(os.ReadFile(stored))[sealSize:], []byte(`"kind":"tiles"`), []byte(`"kind":"bloom","bits":9`), 1)
	check(t, os.WriteFile(stored, seal(later), 0o666))
	before, w := snapshot(t, dir), testWriter(t, dir)
	check(t, errors.Join(w.Replace(ctx, "b", must(fill(ctx, w, Spec{}, 0, int64s(1)))), w.Commit(ctx)))
	after, c := snapshot(t, dir), must(Open(ctx, Dir(dir)))
	for name, data := range before {
		if name != manifestFile && !bytes.Equal(after[name], data) {
			t.Errorf("%s is not kept", name)
		}
	}
	if _, err := c.Index(ctx, "a"); !errors.Is(err, ErrVersion) || storedVersion(dir) != "2" || !bytes.Contains(after[manifestFile], []byte(`"bits":9`)) {
		t.Errorf("got %v from %s", err, after[manifestFile])
	}
	check(t, c.Verify(ctx, "b"))
}

func TestVerifyNamesEachDamagedFile(t *testing.T) {
	for _, dir := range fixtures {
		files := snapshot(t, dir)
		c := must(Open(t.Context(), files))
		verify := func() error { return errors.Join(c.Verify(t.Context(), "a"), c.Verify(t.Context(), "b")) }
		check(t, verify())
		for name, whole := range maps.Clone(files) {
			if name == manifestFile {
				continue
			}
			flipped := bytes.Clone(whole)
			flipped[len(whole)-1] ^= 1
			for _, files[name] = range [][]byte{flipped, whole[:len(whole)-1], append(slices.Clip(whole), 0)} {
				if err := verify(); !errors.Is(err, ErrDamaged) || !strings.Contains(err.Error(), name) || strings.Contains(err.Error(), "\n") {
					t.Errorf("%s with %d of %d bytes: %v", name, len(files[name]), len(whole), err)
				}
			}
			files[name] = whole
		}
	}
}

func TestABitmapTakesAtMost65536Values(t *testing.T) {
	ctx, w, spec := t.Context(), testWriter(t, t.TempDir()), Spec{Kind: Bitmap}
	full := int64s(count[int64](0, maxDistinct)...)
	if _, err := fill(ctx, w, spec, 0, full, int64s(-1)); !errors.Is(err, ErrTooManyValues) {
		t.Errorf("a build: %v", err)
	}
	check(t, w.Replace(ctx, "a", must(fill(ctx, w, spec, 0, full, fromJSON(arrow.PrimitiveTypes.Int64, "[null]")))))
	if err := w.Update(ctx, "a", must(fill(ctx, w, spec, 2, int64s(-1))), nil, MergeNewest(0)); !errors.Is(err, ErrTooManyValues) {
		t.Errorf("an update: %v", err)
	}
	check(t, w.Update(ctx, "a", must(fill(ctx, w, spec, 0, int64s(-1))), nil, MergeNewest(0))) // the old values go with their part
}

func TestWrongIDsAreRefused(t *testing.T) {
	ctx, w, key := t.Context(), testWriter(t, t.TempDir()), []byte("p")
	builder := func(kind Kind) *Builder {
		return must(w.NewSegment(Spec{Kind: kind, Type: arrow.PrimitiveTypes.Int64}))
	}
	for _, kind := range []Kind{Values, Tiles, Bitmap} {
		for _, ranges := range [][]Range{nil, {{0, 2}}, {{0, math.MaxUint32}}, {{0, 1}, {5, 3}}} {
			if builder(kind).AddRanges(ctx, key, 1, int64s(1, 2), ranges) == nil {
				t.Errorf("kind %s takes %v for two values", kind, ranges)
			}
		}
	}
	b := builder(Bitmap)
	if check(t, b.Add(ctx, key, 1, int64s(1, 1), []uint32{4, 4})); w.Replace(ctx, "a", b) == nil {
		t.Error("a bitmap takes an id twice")
	}
}

func TestNeighbouringBitmapsAreReadAtOnceAndCached(t *testing.T) {
	files := &countedFiles{Files: Dir(build(t, Spec{Kind: Bitmap}, int64s(1, 2, 3), int64s(3, 4)))}
	x := load(t, files)
	var pages []Page
	for p := range x.Parts {
		pages = x.Pages(pages, p)
	}
	for _, want := range []int{1, 0} {
		if requests, _ := files.cost(func() { must(x.IDs(t.Context(), []Page{pages[0], pages[2], pages[4]})) }); requests != want {
			t.Errorf("%d requests, want %d", requests, want)
		}
	}
}

func FuzzBitmap(f *testing.F) {
	runs, dense := roaring.New(), roaring.New()
	runs.AddRange(65_000, 70_000)
	for i := range uint32(5000) {
		dense.Add(3 * i)
	}
	for _, b := range []*roaring.Bitmap{roaring.BitmapOf(1, 5, math.MaxUint32), runs, dense} {
		f.Add(must(encodeBitmap(b)), uint32(b.GetCardinality()))
	}
	f.Fuzz(func(t *testing.T, stored []byte, rows uint32) {
		ids, err := rangesOf(stored, rows)
		left := int64(rows)
		for i, r := range ids {
			if left -= r.Len(); r.First > r.Last || i > 0 && int64(r.First) <= int64(ids[i-1].Last)+1 {
				t.Fatalf("range %d is %v, after %v", i, r, ids[max(i-1, 0)])
			}
		}
		if err == nil && left != 0 {
			t.Fatalf("%d ids are missing", left)
		}
	})
}
