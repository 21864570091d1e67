package storetest

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/zarrq/zarrq/zarr"
)

func (s *suite) list(t *testing.T, lister zarr.Lister) {
	many := map[string][]byte{}
	for i := range 1050 {
		many[fmt.Sprintf("many/%d", i)] = []byte{byte(i)}
	}
	many["many/zz/0"] = []byte{1} // a folder on the second page
	s.add(t, many)

	for _, dir := range []string{"", "a", "a/c/0", "odd", "odd/100%", "odd/a+b", "many", "none", "none/deeper", "man", "ab/0.0"} {
		for _, recursive := range []bool{false, true} {
			s.listOnce(t, lister, dir, recursive)
		}
	}

	stop, calls := errors.New("stop"), 0
	err := lister.List(t.Context(), "", true, func(zarr.Entry) error { calls++; return stop })
	if !errors.Is(err, stop) || calls != 1 {
		t.Errorf("List made %d calls and returned %v after the first had failed", calls, err)
	}
}

// listing returns the keys that a listing should give, those of folders with a slash added.
func (s *suite) listing(dir string, recursive bool) map[string]bool {
	prefix := strings.TrimPrefix(dir+"/", "/")
	want := map[string]bool{}
	for key := range s.objects {
		if rest, ok := strings.CutPrefix(key, prefix); ok {
			if folder, _, deeper := strings.Cut(rest, "/"); deeper && !recursive {
				key = prefix + folder + "/"
			}
			want[key] = true
		}
	}
	return want
}

func (s *suite) listOnce(t *testing.T, lister zarr.Lister, dir string, recursive bool) {
	what := fmt.Sprintf("List(%q, recursive %t)", dir, recursive)
	want := s.listing(dir, recursive)
	var files []zarr.Entry
	err := lister.List(t.Context(), dir, recursive, func(e zarr.Entry) error {
		name := e.Key
		if e.IsDir {
			name += "/"
		}
		if !want[name] {
			return fmt.Errorf("%q does not belong, or came twice", name)
		}
		delete(want, name)
		if !e.IsDir {
			files = append(files, e)
		}
		return nil
	})
	if err != nil {
		t.Errorf("%s: %v", what, err)
		return
	}
	for name := range want {
		t.Errorf("%s left out %q and %d more", what, name, len(want)-1)
		break
	}
	for i, e := range files {
		if size := int64(len(s.objects[e.Key])); e.Size != -1 && e.Size != size {
			t.Errorf("%s gave size %d for %q, want %d", what, e.Size, e.Key, size)
		}
		if strings.HasPrefix(e.Key, "many/") && i%200 != 0 {
			continue
		}
		if got := s.get(t, e.Key, zarr.Request{Length: 1}).Version; got != e.Version {
			t.Errorf("%s gave version %q for %q, but Get %q", what, e.Version, e.Key, got)
		}
	}
}
