package zarr_test

import (
	"errors"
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
		if !errors.Is(err, zarr.ErrNotZarr) || !strings.Contains(err.Error(), want) || errors.Is(err, errors.ErrUnsupported) == (want == "neither a folder") {
			t.Errorf("%q gives %v, want %s", content, err, want)
		}
	}
}
