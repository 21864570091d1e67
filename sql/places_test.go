package zarrsql

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/zarrq/zarrq/internal/zarrtest"
	"github.com/zarrq/zarrq/reader"
)

// file returns the path of a new file.
func file(t *testing.T, name, text string) string {
	path := filepath.Join(t.TempDir(), name)
	check(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// globe has v, which is 10 times lat plus lon, for both from 0 to 3, in a chunk for each latitude.
func globe(t *testing.T) string {
	axis := func(name string) zarrtest.Array {
		return zarrtest.Array{Name: name, Dims: []string{name}, Values: []float64{0, 1, 2, 3}}
	}
	return write(t, axis("lat"), axis("lon"), zarrtest.Array{
		Name: "v", Dims: []string{"lat", "lon"}, Shape: []int64{4, 4}, Chunks: []int64{1, 4}, Values: series(16, func(i int) int16 { return int16(i/4*10 + i%4) }),
	})
}

func TestPoints(t *testing.T) {
	db, path, csv := open(t), globe(t), file(t, "p.csv", "name,Y,lon\na,1.25,2\nb,3,0\nfar,50,0\n")
	const table = "read_zarr(?, points := ?, point_columns := ['lat=Y'], method := ?)"
	if w := expect(t, db, "a 12; b 30; far (null)", `SELECT "point.name", v FROM `+table+" ORDER BY point", path, csv, nil).Warnings(); len(w) != 1 {
		t.Errorf("warnings: %v", w)
	}
	expect(t, db, "14.5", "SELECT v FROM "+table+" WHERE lat = 1.25", path, csv, "linear")
	expect(t, db, "3", "SELECT count(*) FROM "+table, path, csv, nil)
	if scans := expect(t, db, "30", "SELECT v FROM "+table+` WHERE "point.name" = 'b'`, path, csv, "exact").Scans(); scans[0].Stats.ChunksRead != 1 {
		t.Errorf("a filter on the points leaves %+v", scans)
	}

	parquet := filepath.Join(t.TempDir(), "p.parquet")
	must(db.Exec("COPY (SELECT 2.1 AS lat, 3 AS lon) TO '" + parquet + "'"))
	expect(t, db, "23", "SELECT v FROM read_zarr(?, points := ?)", path, parquet)

	for want, arguments := range map[string]string{
		"none.csv": "points := 'none.csv'", "cubic": "points := '" + parquet + "', method := 'cubic'",
		"NAME=COLUMN": "points := '" + csv + "', point_columns := ['Y']", "p.csv": "regions := '" + csv + "'",
	} {
		if _, err := streamed(t.Context(), db, "FROM read_zarr(?, "+arguments+")", path); !errors.Is(err, reader.ErrQuery) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", arguments, err)
		}
	}
}

func TestRegions(t *testing.T) {
	db, path := open(t), globe(t)
	regions := file(t, "r.geojson", `{"type": "Feature", "properties": {"name": "box"},
		"geometry": {"type": "Polygon", "coordinates": [[[0.5, 0.5], [2.5, 0.5], [2.5, 1.75], [0.5, 1.75], [0.5, 0.5]]]}}`)
	expect(t, db, "box 23", `SELECT "region.name", sum(v)::INT FROM read_zarr(?, regions := ?) GROUP BY ALL`, path, regions)
	expect(t, db, "2", "SELECT count(*) FROM read_zarr(?, regions := ?)", path, regions)
	expect(t, db, "21; 22", "SELECT v FROM read_zarr(?, regions := ?, cover := true) WHERE cover < 0.5 ORDER BY v", path, regions)
}
