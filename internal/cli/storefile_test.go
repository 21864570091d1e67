package cli

import (
	"os"
	"path/filepath"
	"testing"
)

func TestTheFilesOfAStoreAreToldFromResults(t *testing.T) {
	files := map[string]bool{
		"v3/zarr.json": true, "v3/t/zarr.json": true, "v3/t/c/0/12": true, "v3/t/c.0.1": true, "v3/t/c/notes": false, "v3/out.tsv": false, "v3/cities": false,
		"v2/t/.zarray": true, "v2/t/0.1": true, "v2/t/3/4": true, "v2/2020": false,
		"ice/repo": true, "ice/snapshots/1CECHNKREP0F1RSTCMT0": true, "ice/refs/branch.main/ref.json": true, "ice/snapshots/monday": false,
		"refs/.zmetadata": true, "refs/t/refs.0.parq": true, "refs/t.parq": false,
		"plain/c/0": false, "plain/repo": false,
	}
	root := t.TempDir()
	for name := range files {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	files["v3/t/c/0/13"], files["v3/t"] = false, false // neither is a file
	for name, want := range files {
		if got := isStoreFile(filepath.Join(root, name)); got != want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
