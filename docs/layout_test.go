package docs

import (
	"maps"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/zarrq/zarrq/"

// layers has each public package, and the others that it may import, also by way of internal ones.
var layers = map[string][]string{
	"zarr":                      {},
	"zarr/cloud":                {"zarr"},
	"zarr/storetest":            {"zarr"},
	"zarr/icechunk":             {"zarr"},
	"zarr/kerchunk":             {"zarr"},
	"zarr/kerchunk/parquetrefs": {"zarr/kerchunk", "zarr"},
	"coords":                    {},
	"pageindex":                 {},
	"filter":                    {"coords", "pageindex"},
	"places":                    {},
	"places/geojson":            {"places"},
	"places/placefile":          {"places", "places/geojson"},
	"reader":                    {"places", "filter", "coords", "pageindex", "zarr", "zarr/icechunk", "zarr/kerchunk"},
	"reader/view":               {"reader", "places", "filter", "coords", "pageindex", "zarr", "zarr/icechunk", "zarr/kerchunk"},
	"reader/beamio":             {"reader", "places", "filter", "coords", "pageindex", "zarr", "zarr/icechunk", "zarr/kerchunk", "zarr/kerchunk/parquetrefs", "zarr/cloud"},
	"sql":                       {"reader", "places", "places/geojson", "places/placefile", "filter", "coords", "pageindex", "zarr", "zarr/icechunk", "zarr/kerchunk", "zarr/kerchunk/parquetrefs"},
}

// confined has the libraries that are large or out of place, and the only public packages that may bring them in.
var confined = map[string][]string{
	"github.com/apache/arrow-go/":            {"pageindex", "filter", "places", "places/geojson", "places/placefile", "reader", "reader/view", "reader/beamio", "zarr/kerchunk/parquetrefs", "sql"},
	"github.com/duckdb/":                     {"sql"},
	"github.com/apache/arrow-go/v18/parquet": {"zarr/kerchunk/parquetrefs", "places/placefile", "reader/beamio", "sql"},
	"github.com/apache/beam/":                {"reader/beamio"},
	"github.com/spf13/":                      {},
	"github.com/paulmach/orb/geojson":        {"places/geojson", "places/placefile", "sql"},
	"gonum.org/v1/plot":                      {"reader/view"},
	"gonum.org/":                             {"reader", "reader/view", "reader/beamio", "sql"},
	"gocloud.dev/":                           {"zarr/cloud", "reader/beamio"},
	"cloud.google.com/":                      {"zarr/cloud", "reader/beamio"},
	"google.golang.org/":                     {"zarr/cloud", "reader/beamio"},
	"github.com/aws/":                        {"zarr/cloud", "reader/beamio"},
	"github.com/Azure/":                      {"zarr/cloud", "reader/beamio"},
}

// imports returns what each folder imports, tests aside. The module's own packages are given as folders.
func imports() map[string][]string {
	all := map[string][]string{}
	for _, file := range goFiles() {
		if file.isTest || file.dir == "docs" {
			continue
		}
		list := all[file.dir]
		for _, spec := range file.Imports {
			list = append(list, strings.TrimPrefix(strings.Trim(spec.Path.Value, `"`), module))
		}
		all[file.dir] = list
	}
	return all
}

func TestImportDirections(t *testing.T) {
	all := imports()
	for dir, allowed := range layers {
		// by has each package that dir reaches, and one that imports it.
		by := map[string]string{}
		for queue := []string{dir}; len(queue) > 0; queue = queue[1:] {
			for _, name := range all[queue[0]] {
				if by[name] == "" {
					by[name], queue = queue[0], append(queue, name)
				}
			}
		}
		if len(by) == 0 {
			t.Errorf("%s is gone", dir)
		}
		for _, name := range slices.Sorted(maps.Keys(by)) {
			_, public := layers[name]
			wrong := public && !slices.Contains(allowed, name)
			for prefix, users := range confined {
				wrong = wrong || strings.HasPrefix(name, prefix) && !slices.Contains(users, dir)
			}
			if wrong {
				t.Errorf("%s must not depend on %s, which %s imports", dir, name, by[name])
			}
		}
	}
}

func TestOnlySQLLinksDuckDB(t *testing.T) {
	if strings.Contains(read("go.mod"), "duckdb") {
		t.Error("the root module requires DuckDB, and so a C compiler")
	}
}

func TestProgramsUseThePublicAPI(t *testing.T) {
	for dir, names := range imports() {
		for _, name := range names {
			isCommand := strings.Contains("/"+dir, "/cmd/") || strings.HasPrefix(dir, "internal/cli")
			isProgram := isCommand || strings.HasPrefix(dir+"/", "sql/") || strings.Contains(dir, "examples/")
			// The commands share their own code, and escape stored text and suggest names as the library does.
			isShared := isCommand && (name == "internal/display" || name == "internal/names" || strings.HasPrefix(name, "internal/cli"))
			isShared = isShared || dir == "internal/cli/buckets" && name == "internal/location" // it stands in for zarr/cloud
			if name == "C" && dir != "sql/internal/duck" || isProgram && strings.HasPrefix(name, "internal/") && !isShared {
				t.Errorf("%s must not import %s", dir, name)
			}
		}
	}
}

func TestPublicPackagesAreDocumented(t *testing.T) {
	hasExample := map[string]bool{}
	for _, file := range goFiles() {
		hasExample[file.dir] = hasExample[file.dir] || file.isTest && strings.Contains(file.text, "\nfunc Example")
		_, known := layers[file.dir]
		if !known && !file.isTest && file.Name.Name != "main" && file.dir != "docs" && file.dir != "bench" && !strings.Contains(file.dir, "internal/") {
			t.Errorf("%s is public, and has no place among the layers", file.dir)
		}
	}
	for dir := range layers {
		if !hasExample[dir] || !strings.HasPrefix(read(dir+"/doc.go"), "// Package ") {
			t.Errorf("%s needs an example, and a doc.go with its overview", dir)
		}
	}
}

// stages lists the packages of the engine. Each may import only those of later stages, and those that are no stage.
var stages = [][]string{{"reader"}, {"op", "index"}, {"scan"}, {"plan"}, {"catalog"}}

func TestTheEngineImportsOneWay(t *testing.T) {
	stageOf := func(dir string) int {
		name, _, _ := strings.Cut(strings.TrimPrefix(dir, "reader/internal/"), "/")
		return slices.IndexFunc(stages, func(stage []string) bool { return slices.Contains(stage, name) })
	}
	for dir, names := range imports() {
		if !strings.HasPrefix(dir, "reader/internal/") || strings.HasSuffix(dir, "test") {
			continue
		}
		for _, name := range names {
			from, to := stageOf(dir), stageOf(name)
			if to >= 0 && (from < 0 || to <= from) && !strings.HasPrefix(name, dir+"/") {
				t.Errorf("%s must not import %s", dir, name)
			}
		}
		if stageOf(dir) >= 0 && !strings.HasPrefix(read(dir+"/doc.go"), "// Package ") {
			t.Errorf("%s needs a doc.go with its overview", dir)
		}
	}
}
