package zarr_test

import (
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/zarrq/zarrq/zarr"
)

func TestOtherFormatsAreRefusedByName(t *testing.T) {
	for content, want := range map[string]string{
		`{"version": 1, "refs": {}}`:                        "Kerchunk",
		"\ufeff\n" + `{".zgroup": "{}", "t/.zarray": "{}"}`: "Kerchunk",
		"CDF\x02":           "netCDF",
		"\x89HDF\r\n\x1a\n": "HDF5",
		`{"other": 1}`:      "neither a folder",
	} {
		path := filepath.Join(t.TempDir(), "file")
		storeMust(t, os.WriteFile(path, []byte(content), 0o666))
		_, err := zarr.OpenStore(t.Context(), path)
		known := want != "neither a folder"
		if !errors.Is(err, zarr.ErrNotZarr) || !strings.Contains(err.Error(), want) || errors.Is(err, errors.ErrUnsupported) != known {
			t.Errorf("%q gives %v, want %s", content, err, want)
		}

		// A bucket that may not be listed denies what is absent, and a signed link holds for one key.
		site := storeSiteOf("a b/file", content)
		for status, code := range map[int]string{404: "", 403: "AccessDenied", 400: "InvalidSignature"} {
			url := storeServe(t, func(w http.ResponseWriter, r *http.Request) {
				if r.URL.RequestURI() == "/a%20b/file?sig=1" {
					site(w, r)
				} else {
					http.Error(w, "<Code>"+code+"</Code>", status)
				}
			})
			_, err := zarr.Open(t.Context(), storeOpen(t, url+"/a%20b/file?sig=1"), "")
			if err == nil || strings.Contains(err.Error(), want) != known || errors.Is(err, errors.ErrUnsupported) != known {
				t.Errorf("%q at a URL with status %d below it gives %v, want %s", content, status, err, want)
			}
		}
	}
}

func TestAURLOfAFileSaysWhatToName(t *testing.T) {
	for name, c := range map[string]struct{ content, want string }{
		"zarr.json": {"{}", "name the folder"},
		"download":  {string(storeZip(t, 0, "zarr.json", "{}")), "ends in .zip"},
	} {
		_, err := zarr.Open(t.Context(), storeOpen(t, storeServe(t, storeSiteOf(name, c.content))+"/"+name), "")
		wantError(t, err, c.want)
		wantIs(t, err, zarr.ErrNotZarr)
	}
}

func TestOpeningAStoreDoesNotAskForItsOwnURL(t *testing.T) {
	site := storeSiteOf("s/zarr.json", groupV3)
	store := storeOpen(t, storeServe(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/s/zarr.json" && r.URL.Path != "/s/.zmetadata" {
			t.Errorf("asked for %s", r.URL)
		}
		site(w, r)
	})+"/s", nil)
	openNode(t, store, "")
}

func TestAChainedURLShowsNoSecret(t *testing.T) {
	_, err := zarr.OpenStore(t.Context(), "zip::https://me:secret@localhost/s.zip?sig=secret")
	if err == nil || !strings.HasPrefix(err.Error(), "zip::https://localhost/s.zip: ") {
		t.Error(err)
	}
}
