package zarr_test

import (
	"errors"
	"maps"
	"strings"
	"testing"

	"github.com/zarrq/zarrq/zarr"
)

func TestParentsAndReferences(t *testing.T) {
	for _, version := range []string{"v2", "v3"} {
		for _, opts := range [][]zarr.Option{nil, {zarr.WithoutConsolidated()}} {
			s, _ := fixtures()["groups/"+version].watched(false)
			deep, err := openNode(t, s, "ocean/deep/salt", opts...).Array.Parent(t.Context())
			noError(t, err)
			wantEqual(t, "title", deep.Attrs()["title"], "deep")
			s.Reset()
			var paths []string
			for g := deep; g != nil; {
				paths = append(paths, g.Path())
				g, err = g.Parent(t.Context())
				noError(t, err)
			}
			wantEqual(t, "groups", paths, []string{"ocean/deep", "ocean", ""})
			for ref, want := range map[string]string{"heat": "ocean/deep/heat", "../../rain": "rain", "/rain": "rain", "./../deep/salt": "ocean/deep/salt"} {
				node, err := deep.Open(t.Context(), ref)
				noError(t, err)
				wantEqual(t, ref, node.Array.Path(), want)
			}
			for ref, want := range map[string]string{".": "ocean/deep", "..": "ocean", "/": ""} {
				node, err := deep.Open(t.Context(), ref)
				noError(t, err)
				wantEqual(t, ref, node.Group.Path(), want)
			}
			wantEqual(t, "no request with consolidated metadata", s.Count(nil) == 0, opts == nil)
			for _, ref := range []string{"rain", "/salt", "../../../rain", "/../rain"} {
				if _, err := deep.Open(t.Context(), ref); !errors.Is(err, zarr.ErrNotFound) {
					t.Errorf("%s: error %v", ref, err)
				}
			}
		}
	}
}

func TestParentPassesOverBareFolders(t *testing.T) {
	f := files{"a/b/.zarray": v2("")}
	g, err := openNode(t, f.store(), "a/b").Array.Parent(t.Context())
	if g != nil || err != nil {
		t.Fatalf("got %v and error %v", g, err)
	}
	f[".zgroup"] = groupV2
	g, err = openNode(t, f.store(), "a/b").Array.Parent(t.Context())
	noError(t, err)
	wantEqual(t, "group", []any{g.Path(), g.Format()}, []any{"", 2})
}

func TestFolderGone(t *testing.T) {
	for _, version := range []string{"v2", "v3"} {
		for removed, want := range map[string]bool{"rain/": true, "rain/.zarray": false, "rain/zarr.json": false, "rain/c": false, "ocean": false} {
			f := maps.Clone(fixtures()["groups/"+version])
			maps.DeleteFunc(f, func(key, _ string) bool { return strings.HasPrefix(key, removed) })
			a, err := openNode(t, f.store(), "").Group.Array(t.Context(), "rain")
			noError(t, err)
			gone, err := a.FolderGone(t.Context())
			noError(t, err)
			wantEqual(t, version+" without "+removed, gone, want)
		}
	}
}
