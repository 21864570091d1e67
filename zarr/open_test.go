package zarr_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/zarrq/zarrq/internal/faultstore"
	"github.com/zarrq/zarrq/internal/meter"
	"github.com/zarrq/zarrq/zarr"
)

// tree lists all nodes below a group.
func tree(t testing.TB, g *zarr.Group) (paths []string) {
	t.Helper()
	members, err := g.Members(t.Context())
	noError(t, err)
	for _, m := range members {
		noError(t, m.Err)
		if m.Group != nil {
			paths = append(append(paths, m.Group.Path()+"/"), tree(t, m.Group)...)
		} else {
			paths = append(paths, m.Array.Path())
		}
	}
	return paths
}

func wantIs(t testing.TB, err error, targets ...error) {
	t.Helper()
	for _, target := range targets {
		if !errors.Is(err, target) {
			t.Fatalf("got error %v, want one that wraps %v", err, target)
		}
	}
}

// lag passes on the clock of package synctest, so requests that are made together always overlap.
const lag = 30 * time.Millisecond

func TestHierarchies(t *testing.T) {
	for _, format := range []int{2, 3} {
		s := fixtures()[fmt.Sprint("groups/v", format)].store()
		var signatures []string
		for _, opts := range [][]zarr.Option{nil, {zarr.WithoutConsolidated()}} {
			root := openNode(t, s, "", opts...).Group
			wantEqual(t, "tree", tree(t, root), []string{"ocean/", "ocean/deep/", "ocean/deep/heat", "ocean/deep/salt", "rain"})
			deep := openNode(t, s, "/ocean/deep/", opts...)
			wantEqual(t, "name", deep.Name, "deep")
			wantEqual(t, "format", deep.Group.Format(), format)
			wantEqual(t, "titles", []any{root.Attrs()["title"], deep.Group.Attrs()["title"]}, []any{"top", "deep"})
			wantEqual(t, "consolidated", []bool{root.Consolidated(), deep.Group.Consolidated()}, []bool{opts == nil, opts == nil})
			wantEqual(t, "subtree", tree(t, deep.Group), []string{"ocean/deep/heat", "ocean/deep/salt"})

			a, err := root.Array(t.Context(), "ocean/deep/salt")
			noError(t, err)
			wantEqual(t, "dims", a.Dims(), []string{"x"})
			wantEqual(t, "cells", readAll(t, a), []float64{1.5, 2.5, 3.5})
			signatures = append(signatures, a.Signature())
			for _, name := range []string{"snow", "ocean", "", "../rain"} {
				_, err = root.Array(t.Context(), name)
				wantIs(t, err, zarr.ErrNotFound)
			}
			_, err = zarr.Open(t.Context(), s, "ocean/shallow", opts...)
			wantIs(t, err, zarr.ErrNotFound, zarr.ErrNotZarr)
		}
		wantEqual(t, "signature", signatures[0], signatures[1])
	}
}

func TestOpeningTakesFewRoundTrips(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for _, c := range []struct {
			fixture, path    string
			rounds, requests int
		}{
			{"groups/v2", "", 1, 2}, {"groups/v3", "", 1, 2}, {"groups/v2", "ocean/deep", 1, 6}, {"groups/v3", "ocean/deep", 1, 6},
			{"arrays/scalar_v3", "", 1, 2}, {"arrays/scalar_v2", "", 2, 7}, // two of them would tell an Icechunk repository
		} {
			s, _ := fixtures()[c.fixture].watched(false)
			s.SetLatency(lag)
			var m meter.Meter
			node, err := zarr.Open(meter.With(t.Context(), &m), s.Without(faultstore.Listing), c.path)
			noError(t, err)
			if node.Group != nil {
				tree(t, node.Group)
			}
			wantEqual(t, fmt.Sprint(c), []int{s.Rounds(), s.Count(nil), int(m.Requests.Load())}, []int{c.rounds, c.requests, c.requests})
		}
	})
}

func TestWhichMetadataWins(t *testing.T) {
	stale := `{"zarr_consolidated_format":1,"metadata":{".zgroup":` + groupV2 + `,"a/.zarray":` + v2(`"shape":[1]`) + `}}`
	length := func(f files, opts ...zarr.Option) int64 {
		a, err := openNode(t, f.store(), "", opts...).Group.Array(t.Context(), "a")
		noError(t, err)
		return a.Shape()[0]
	}
	f := files{".zgroup": groupV2, ".zmetadata": stale, "a/.zarray": v2("")}
	wantEqual(t, "consolidated", length(f), int64(1))
	wantEqual(t, "plain", length(f, zarr.WithoutConsolidated()), int64(2))
	f["a/zarr.json"] = v3(`"shape":[3]`)
	wantEqual(t, "array's zarr.json", length(f, zarr.WithoutConsolidated()), int64(3))
	f["zarr.json"], f[".zmetadata"] = groupV3, "damaged"
	wantEqual(t, "group's zarr.json", length(f), int64(3))
}

func TestSpellingsOfConsolidatedMetadata(t *testing.T) {
	inline := func(members string) string {
		return `{"zarr_format":3,"node_type":"group","consolidated_metadata":{"kind":"inline","metadata":{` + members + `}}}`
	}
	for name, f := range map[string]files{
		"no groups":        {".zmetadata": `{"metadata":{"g/a/.zarray":` + v2("") + `,"g/a/.zattrs":[],"stray/.zattrs":{}}}`},
		"strings, slashes": {".zmetadata": fmt.Sprintf(`{"metadata":{"/g/a/.zarray":%q,"./g/.zgroup":%q}}`, v2(""), groupV2)},
		"nested":           {"zarr.json": inline(`"g":` + inline(`"a":`+v3("")))},
		"flat":             {"zarr.json": inline(`"g/a":` + v3("") + `,"g":` + inline(""))},
		"empty":            {"zarr.json": inline(""), "g/zarr.json": inline(""), "g/a/zarr.json": v3("")},
	} {
		wantEqual(t, name, tree(t, openNode(t, f.store(), "").Group), []string{"g/", "g/a"})
	}
	for _, key := range []string{"../a", "g/../../a", "g//a", `..\\a`} {
		for _, f := range []files{{".zmetadata": `{"metadata":{"` + key + `/.zarray":` + v2("") + `}}`}, {"zarr.json": inline(`"` + key + `":` + v3(""))}} {
			_, err := zarr.Open(t.Context(), f.store(), "")
			wantIs(t, err, fs.ErrInvalid)
		}
	}
	_, err := zarr.Open(t.Context(), files{}.store(), "../a")
	wantIs(t, err, fs.ErrInvalid)
}

func TestStrayFiles(t *testing.T) {
	f := files{
		".zgroup": "", ".zattrs": "null", "a/.zarray": v2(""), ".DS_Store": "\x00", "a/._.zarray": "\x00", "README": "text",
		"__MACOSX/.zarray": "\x00", ".ipynb_checkpoints/x": "", "notes/today.txt": "",
	}
	wantEqual(t, "tree", tree(t, openNode(t, f.store(), "").Group), []string{"a"})
}

func TestOtherKindsOfStore(t *testing.T) {
	for _, c := range []struct {
		files
		text string
		is   error
	}{
		{files{"data.nc": ""}, "not a Zarr store", zarr.ErrNotZarr},
		{files{"refs/branch.main/ref.json": "{}"}, "Icechunk", errors.ErrUnsupported},
		{files{"repo": "ICE🧊CHUNK"}, "Icechunk", errors.ErrUnsupported},
		{files{".zmetadata": `{"record_size":10000,"metadata":{"a/.zarray":` + v2("") + `}}`}, "Kerchunk", errors.ErrUnsupported},
	} {
		for _, path := range []string{"", "a"} {
			_, err := zarr.Open(t.Context(), c.store(), path)
			wantError(t, err, c.text)
			wantIs(t, err, c.is)
		}
	}
}

func TestServersThatDenyWhatIsAbsent(t *testing.T) {
	f := files{".zgroup": groupV2, "a/.zarray": v2(`"fill_value":7`)}
	s, _ := f.watched(false)
	s.Fail(func(c faultstore.Call) bool { return f[c.Key] == "" }, fmt.Errorf("status 403: %w", zarr.ErrForbidden))
	g := openNode(t, s, "").Group
	_, err := g.Members(t.Context())
	wantIs(t, err, zarr.ErrCannotList)
	wantError(t, err, "consolidated")
	_, err = g.Array(t.Context(), "b")
	wantIs(t, err, zarr.ErrNotFound, zarr.ErrForbidden)
	_, err = zarr.Open(t.Context(), s, "b")
	wantIs(t, err, zarr.ErrForbidden)

	_, err = tryRead(t, s, "a")
	wantError(t, err, `array "a"`, `"a/0"`, "403")
	got, err := tryRead(t, s, "a", zarr.WithForbiddenAsAbsent())
	noError(t, err)
	wantEqual(t, "cells", got, []uint8{7, 7})
}

func TestDeniedAttributesAreNotAbsentWhereAbsenceIsAdmitted(t *testing.T) {
	s, _ := files{".zgroup": groupV2, "a/.zarray": v2(""), "a/.zattrs": `{"scale_factor":0.01}`}.watched(false)
	s.Fail(faultstore.Key("a/.zattrs"), fmt.Errorf("status 403: %w", zarr.ErrForbidden))
	_, err := openNode(t, s, "").Group.Array(t.Context(), "a")
	wantError(t, err, "a/.zattrs", "403")
	_, err = zarr.Open(t.Context(), s, "a")
	wantIs(t, err, zarr.ErrForbidden)
	openNode(t, s, "a", zarr.WithForbiddenAsAbsent())
}

func TestFailuresAreNotAbsence(t *testing.T) {
	broken := errors.New("status 500")
	for _, key := range []string{"zarr.json", ".zmetadata", ".zattrs", "a/zarr.json", "a/.zarray", "a/.zattrs"} {
		s, _ := files{".zgroup": groupV2, "a/.zarray": v2("")}.watched(false)
		s.Fail(faultstore.Key(key), broken)
		node, err := zarr.Open(t.Context(), s, "")
		if strings.HasPrefix(key, "a/") {
			noError(t, err)
			_, err = node.Group.Members(t.Context())
		}
		wantIs(t, err, broken)
		wantError(t, err, key)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := zarr.Open(ctx, files{".zgroup": groupV2}.store(), "")
	wantIs(t, err, context.Canceled)
}

func TestOpeningManyArraysIsLinear(t *testing.T) {
	cost := func(n int, consolidated bool) float64 {
		f, entries := files{".zgroup": groupV2}, make([]string, n)
		for i := range n {
			key := fmt.Sprint("a", i, "/.zarray")
			f[key], entries[i] = v2(""), fmt.Sprintf("%q:%s", key, v2(""))
		}
		if consolidated {
			f[".zmetadata"] = `{"metadata":{` + strings.Join(entries, ",") + `}}`
		}
		s := f.store()
		s.Local = true
		return testing.AllocsPerRun(1, func() { wantEqual(t, "arrays", len(tree(t, openNode(t, s, "").Group)), n) }) / float64(n)
	}
	for _, consolidated := range []bool{true, false} {
		if few, many := cost(200, consolidated), cost(2000, consolidated); many > 1.1*few {
			t.Errorf("allocations for each array grow from %.1f to %.1f", few, many)
		}
	}
}
