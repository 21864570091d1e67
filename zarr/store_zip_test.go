package zarr_test

import (
	"archive/zip"
	"bytes"
	"errors"
	"hash/crc32"
	"io/fs"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/zarrq/zarrq/internal/faultstore"
	"github.com/zarrq/zarrq/internal/memstore"
	"github.com/zarrq/zarrq/zarr"
	"github.com/zarrq/zarrq/zarr/storetest"
)

// storeZip makes an archive from names and values, in turn.
func storeZip(t testing.TB, method uint16, pairs ...string) []byte {
	t.Helper()
	var buf bytes.Buffer
	archive := zip.NewWriter(&buf)
	for pair := range slices.Chunk(pairs, 2) {
		w, err := archive.CreateHeader(&zip.FileHeader{Name: pair[0], Method: method})
		storeMust(t, err)
		_, err = w.Write([]byte(pair[1]))
		storeMust(t, err)
	}
	storeMust(t, archive.Close())
	return buf.Bytes()
}

func storeOpenZip(t testing.TB, archive []byte) (zarr.Store, *faultstore.Store) {
	t.Helper()
	mem := memstore.New()
	mem.Set("s.zip", archive)
	source := faultstore.New(mem)
	store, err := zarr.OpenZipStore(t.Context(), source, "s.zip")
	storeMust(t, err)
	source.Reset()
	return store, source
}

func TestStoreZipConforms(t *testing.T) {
	for name, method := range map[string]uint16{"stored": zip.Store, "deflated": zip.Deflate} {
		for _, where := range []string{"file", "web"} {
			t.Run(name+"/"+where, func(t *testing.T) {
				site, path := memstore.New(), filepath.Join(t.TempDir(), "s.zip")
				var pairs []string
				put := func(objects map[string][]byte) error {
					for key, data := range objects {
						pairs = append(pairs, "s.zarr/"+key, string(data))
					}
					archive := storeZip(t, method, pairs...)
					site.Set("s.zip", archive)
					return os.WriteFile(path, archive, 0o666)
				}
				storeMust(t, put(nil))
				loc := path
				if where == "web" {
					loc = storeServe(t, storeSite(site)) + "/s.zip?token=1"
				}
				storetest.Run(t, storeOpen(t, loc), put)
			})
		}
	}
}

func TestStoreZipNamesInACodePage(t *testing.T) {
	store, _ := storeOpenZip(t, storeZip(t, zip.Store, "zarr.json", "{}", "temp\x82rature/0", "value"))
	storeWantFault(t, storeGetError(t, store, "température/0"), "not UTF-8")
	storeWantFault(t, storeStatError(t, store, "température/0"), "not UTF-8")
	storeWantValue(t, store, "temp\x82rature/0", "value")
	wantIs(t, storeGetError(t, store, "temp\x82rature/1"), zarr.ErrNotFound)
	wantIs(t, storeGetError(t, store, "rain/0"), zarr.ErrNotFound)
}

func TestStoreZipNames(t *testing.T) {
	for name, entries := range map[string][]string{
		"within":      {"zarr.json", "", "t/zarr.json", "", "t/0", "v"},
		"parent":      {"s/", "", "s/t/zarr.json", "", "s/zarr.json", "", "s/t/0", "v", "README", ""},
		"far above":   {"/a/b/s/zarr.json", "", "/a/b/s/t/zarr.json", "", "/a/b/s/t/0", "v"},
		"dot":         {"./zarr.json", "", "./t/zarr.json", "", "./t/0", "v"},
		"backslashes": {`s\zarr.json`, "", `s\t\`, "", `s\t\zarr.json`, "", `s\t\0`, "v"},
		"macOS":       {"__MACOSX/s/zarr.json", "", ".DS_Store", "", "s/zarr.json", "", "s/t/zarr.json", "", "s/t/0", "v"},
		"last wins":   {"zarr.json", "", "t/0", "old", "t/zarr.json", "", "t/0", "v"},
	} {
		t.Run(name, func(t *testing.T) {
			store, _ := storeOpenZip(t, storeZip(t, zip.Deflate, entries...))
			storeWantValue(t, store, "t/0", "v")
			listed, err := storeList(t, store, "")
			if keys := slices.Sorted(maps.Keys(listed)); err != nil || !slices.Equal(keys, []string{"t/0", "t/zarr.json", "zarr.json"}) {
				t.Errorf("listed %q, %v", keys, err)
			}
		})
	}
}

func TestStoreZipReadsLittle(t *testing.T) {
	big := strings.Repeat("0123456789", 100_000)
	store, source := storeOpenZip(t, storeZip(t, zip.Store, "t/0", big, "t/1", big))
	for range 2 {
		obj, err := store.Get(t.Context(), "t/0", zarr.Request{Offset: 500_003, Length: 4})
		if err != nil || string(obj.Data) != "3456" {
			t.Fatalf("got %q, %v", obj.Data, err)
		}
	}
	if source.Count(nil) != 3 || source.Bytes(nil) > 100 {
		t.Errorf("two ranges should cost a header and themselves: %v", source.Calls(nil))
	}
	source.Reset()
	storeWantValue(t, store, "t/1", big)
	if source.Count(nil) != 1 {
		t.Errorf("a whole entry should cost one request: %v", source.Calls(nil))
	}
}

func TestStoreZipChecksums(t *testing.T) {
	for _, c := range []struct {
		size int
		req  zarr.Request
	}{{100, zarr.Request{}}, {100, zarr.Request{Length: 1}}, {1 << 20, zarr.Request{}}} {
		archive := storeZip(t, zip.Store, "t/0", strings.Repeat("x", c.size))
		archive[100] ^= 1
		path := filepath.Join(t.TempDir(), "s.zip")
		storeMust(t, os.WriteFile(path, archive, 0o666))
		asFS, err := zip.NewReader(bytes.NewReader(archive), int64(len(archive)))
		storeMust(t, err)
		_, err = storeOpen(t, path).Get(t.Context(), "t/0", c.req)
		storeWantFault(t, err, "checksum")
		storeWantFault(t, storeGetError(t, zarr.NewFSStore(asFS), "t/0"), "checksum")
	}
}

func TestStoreZipBadEntries(t *testing.T) {
	value := strings.Repeat("x", 5000)
	good := storeZip(t, zip.Deflate, "t/0", value)
	reader, err := zip.NewReader(bytes.NewReader(good), int64(len(good)))
	storeMust(t, err)
	offset, err := reader.File[0].DataOffset()
	storeMust(t, err)

	for want, spoil := range map[string]func(*zip.FileHeader){
		"checksum":           func(h *zip.FileHeader) { h.CRC32++ },
		"stated size":        func(h *zip.FileHeader) { h.UncompressedSize64, h.CRC32 = 10, crc32.ChecksumIEEE([]byte(value[:10])) },
		"extracting":         func(h *zip.FileHeader) { h.CompressedSize64 -= 10 },
		"impossible sizes":   func(h *zip.FileHeader) { h.UncompressedSize64 = 1 << 40 },
		"encrypted":          func(h *zip.FileHeader) { h.Flags |= 1 },
		"method 14":          func(h *zip.FileHeader) { h.Method = 14 },
		"not a regular file": func(h *zip.FileHeader) { h.SetMode(fs.ModeSymlink) },
		"symbolic link":      func(h *zip.FileHeader) { h.Name = "t"; h.SetMode(fs.ModeSymlink) },
	} {
		t.Run(want, func(t *testing.T) {
			header := reader.File[0].FileHeader
			spoil(&header)
			var buf bytes.Buffer
			archive := zip.NewWriter(&buf)
			w, err := archive.CreateRaw(&header)
			storeMust(t, err)
			_, err = w.Write(good[offset:][:header.CompressedSize64])
			storeMust(t, errors.Join(err, archive.Close()))
			store, _ := storeOpenZip(t, buf.Bytes())
			storeWantFault(t, storeGetError(t, store, "t/0"), want)
		})
	}
}

func TestStoreZipChanges(t *testing.T) {
	site := memstore.New()
	site.Set("s.zip", storeZip(t, zip.Store, "t/0", "a", "t/1", ""))
	url := storeServe(t, storeSite(site))
	store := storeOpen(t, url+"/s.zip")
	before := storeWantValue(t, store, "t/0", "a")

	site.Set("s.zip", storeZip(t, zip.Store, "t/1", "c", "t/0", "b"))
	storeWantValue(t, store, "t/1", "c")
	if storeWantValue(t, store, "t/0", "b").Version == before.Version {
		t.Error("the version did not change")
	}

	site.Delete("s.zip")
	for _, key := range []string{"t/0", "t/9"} {
		storeWantFault(t, storeGetError(t, store, key), "gone")
	}
	if _, err := zarr.OpenStore(t.Context(), url+"/s.zip"); !errors.Is(err, zarr.ErrNotFound) {
		t.Errorf("a missing archive: %v", err)
	}
	_, err := zarr.OpenStore(t.Context(), storeServe(t, func(w http.ResponseWriter, _ *http.Request) { w.Write([]byte("hello")) })+"/s.zip")
	storeWantFault(t, err, "zip archive")
}

func TestStoreZipForbiddenIsNoKeysFault(t *testing.T) {
	store, source := storeOpenZip(t, storeZip(t, zip.Store, "t/0", "a"))
	source.Fail(nil, zarr.ErrForbidden)
	for _, key := range []string{"t/0", "t/9"} {
		err := storeGetError(t, store, key)
		storeWantFault(t, err, "access denied")
		if errors.Is(err, zarr.ErrForbidden) {
			t.Errorf("%s could be taken for absent", key)
		}
	}
}

func FuzzStoreZip(f *testing.F) {
	f.Add(storeZip(f, zip.Store, "s/zarr.json", "{}", "s/t/0", "value"))
	f.Add(storeZip(f, zip.Deflate, ".zgroup", "{}", `t\0`, strings.Repeat("value", 100)))
	f.Fuzz(func(t *testing.T, archive []byte) {
		source := memstore.New()
		source.Set("s.zip", archive)
		store, err := zarr.OpenZipStore(t.Context(), source, "s.zip")
		if err != nil {
			return
		}
		listed, err := storeList(t, store, "")
		storeMust(t, err)
		for key, info := range listed {
			obj, err := store.Get(t.Context(), key, zarr.Request{Limit: 1 << 20})
			if errors.Is(err, zarr.ErrNotFound) || err == nil && int64(len(obj.Data)) != info.Size {
				t.Errorf("%q is listed with %d bytes, but Get gave %d, %v", key, info.Size, len(obj.Data), err)
			}
		}
	})
}
