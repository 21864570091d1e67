package reader_test

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/zarrq/zarrq/filter"
	"github.com/zarrq/zarrq/internal/zarrtest"
	"github.com/zarrq/zarrq/pageindex"
	"github.com/zarrq/zarrq/places"
	"github.com/zarrq/zarrq/reader"
)

// A cube is an array v of small random numbers on three dimensions, in a random order and random chunks.
type cube struct {
	array  zarrtest.Array
	values []float32
	axes   map[string][]float64
}

func newCube(rng *rand.Rand, axes map[string][]float64, dims ...string) *cube {
	c := &cube{array: zarrtest.Array{Name: "v", Dims: dims, Codec: "blosc", BlockSize: 128}, axes: map[string][]float64{}}
	rng.Shuffle(len(dims), func(i, j int) { dims[i], dims[j] = dims[j], dims[i] })
	cells, sharded := 1, rng.IntN(3) == 0
	for _, dim := range dims {
		axis := slices.Clone(axes[dim])
		if c.axes[dim], cells = axis, cells*len(axis); rng.IntN(3) == 0 {
			slices.Reverse(axis)
		}
		chunk := 1 + rng.Int64N(int64(len(axis)))
		if c.array.Shape, c.array.Chunks = append(c.array.Shape, int64(len(axis))), append(c.array.Chunks, chunk); sharded {
			c.array.Shards = append(c.array.Shards, 2*chunk)
		}
	}
	for range cells {
		if c.values = append(c.values, float32(rng.IntN(64))); rng.IntN(20) == 0 {
			c.values[len(c.values)-1] = float32(math.NaN())
		}
	}
	c.array.Values = c.values
	return c
}

// open returns the cube as a dataset, which may have an index.
func (c *cube) open(t *testing.T, rng *rand.Rand) *reader.Dataset {
	arrays := []zarrtest.Array{c.array}
	for _, dim := range c.array.Dims {
		arrays = append(arrays, along(dim, dim, c.axes[dim]))
	}
	store := storeOf(t, arrays...)
	store.Local = rng.IntN(2) == 0
	ds := open(t, store, reader.WithIndex(t.TempDir()), reader.WithWorkers(1+rng.IntN(3)))
	if kinds, i := []pageindex.Kind{pageindex.Chunks, pageindex.Values, pageindex.Tiles, pageindex.Bitmap}, rng.IntN(8); i < len(kinds) {
		must(ds.BuildIndex(t.Context(), reader.BuildOptions{Columns: []string{"v"}, Kind: kinds[i], PageSize: 8}))
	}
	return ds
}

// at interpolates between the labels, which are whole numbers. It gives NaN outside.
func (c *cube) at(labels map[string]float64) float64 {
	var visit func(d, cell int) float64
	visit = func(d, cell int) float64 {
		if d == len(c.array.Dims) {
			return float64(c.values[cell])
		}
		axis, label := c.axes[c.array.Dims[d]], labels[c.array.Dims[d]]
		low, high := slices.Index(axis, math.Floor(label)), slices.Index(axis, math.Ceil(label))
		if low < 0 || high < 0 {
			return math.NaN()
		}
		w := label - math.Floor(label)
		return (1-w)*visit(d+1, cell*len(axis)+low) + w*visit(d+1, cell*len(axis)+high)
	}
	return visit(0, 0)
}

func rowOf(values ...any) string {
	return strings.ReplaceAll(strings.TrimSpace(fmt.Sprintln(values...)), "NaN", "null")
}

func TestPointsTakeTheValuesAroundThem(t *testing.T) {
	axes := map[string][]float64{"t": ramp[float64](3), "y": ramp[float64](6), "x": ramp[float64](40)}
	for seed := range uint64(200) {
		rng := rand.New(rand.NewPCG(seed, 16))
		ours, theirs := newCube(rng, axes, "t", "y", "x"), newCube(rng, axes, "t", "y", "x")
		ds := ours.open(t, rng).With("b", theirs.open(t, rng))
		method, isTrack, n := []reader.Method{reader.Nearest, reader.Exact, reader.Linear}[rng.IntN(3)], rng.IntN(3) == 0, 1+rng.IntN(30)
		located, given := []string{"x", "y", "t"}[:2+map[bool]int{true: 1}[isTrack]], map[string][]float64{}
		columns := []places.Column{{Name: "id", Values: ramp[int64](n)}}
		for _, dim := range located {
			for range n {
				given[dim] = append(given[dim], float64(rng.IntN(len(axes[dim])+1))+[]float64{0, 0, 0, 0.25, -0.25}[rng.IntN(5)])
			}
			columns = append(columns, places.Column{Name: dim, Values: given[dim]})
		}
		// place returns the labels that are read for a point, which are NaN if it has no cell.
		place := func(point int, step float64) map[string]float64 {
			labels := map[string]float64{"t": step}
			for _, dim := range located {
				label := given[dim][point]
				if method == reader.Nearest {
					label = math.Abs(math.Round(label))
				}
				if labels[dim] = label; label < 0 || label > slices.Max(axes[dim]) || method == reader.Exact && label != math.Round(label) {
					return map[string]float64{"x": math.NaN()}
				}
			}
			return labels
		}
		test, bound := rng.IntN(9), float64(rng.IntN(64))
		where := []string{
			"", "x > 9 AND point <> 2", fmt.Sprint("v > ", bound), fmt.Sprint("b.v - v < ", bound), "v IS NULL", "x IS NULL",
			"point.id % 2 = 0 OR x + y < 20", "NOT x < 15", "x IS NOT NULL AND x > -5",
		}[test]
		var want []string
		var all []float64
		for point := range n {
			for _, step := range axes["t"][:map[bool]int{true: 1, false: 3}[isTrack]] {
				labels := place(point, step)
				v, other, x, before := ours.at(labels), theirs.at(labels), labels["x"], math.NaN()
				if all = append(all, v); point > 0 {
					before = ours.at(place(point-1, step))
				}
				if []bool{true, x > 9 && point != 2, v > bound, other-v < bound, v != v, x != x, point%2 == 0 || x+labels["y"] < 20, x >= 15, x == x}[test] {
					want = append(want, rowOf(point, x, v, other, before))
				}
			}
		}
		q := query("point.id, x, v, b.v, shift(v, point, 1)", where)
		q.Points, q.Method, q.OrderBy = must(places.NewPoints(columns...)), method, "point, t"
		wantRows(t, ds, q, strings.Join(want, "; "))

		q.Select, q.OrderBy = []string{"point, v"}, ""
		var parts []string
		for i := range 3 {
			if q.Partition = (reader.Partition{Index: i, Count: 3}); collect(t, ds, q).Len() > 0 {
				parts = append(parts, text(collect(t, ds, q)))
			}
		}
		q.Partition = reader.Partition{}
		wantRows(t, ds, q, strings.Join(parts, "; "))

		q.Select, q.Where = []string{"v"}, filter.Expr{}
		grid := must(ds.Grids(t.Context(), q))[0]
		for i, v := range all {
			point := i
			if step := slices.Index(ours.axes["t"], float64(i%3)); !isTrack && ours.array.Dims[0] == "t" {
				point = step*n + i/3
			} else if !isTrack {
				point = i/3*3 + step
			}
			if got := grid.Values.([]float64)[point]; got != v && (v == v || !grid.Missing[point]) {
				t.Errorf("cell %d of the grid is %v, not %v", point, got, v)
			}
		}
		if t.Failed() {
			t.Fatalf("seed %d, %s on %v", seed, method, ours.array.Dims)
		}
	}
}

// patch is three rows of five cells round the meridian, in chunks of two cells.
func patch(more ...zarrtest.Array) []zarrtest.Array {
	return append(more,
		along("lat", "lat", []float64{50, 49, 48}, "units", "degrees_north"), along("lon", "lon", []float64{-2, -1, 0, 1, 2}, "units", "degrees_east"),
		zarrtest.Array{Name: "v", Dims: []string{"lat", "lon"}, Shape: []int64{3, 5}, Chunks: []int64{1, 2}, Values: ramp[int32](15)},
	)
}

func atPoints(csv, selected, where string) reader.Query {
	q := query(selected, where)
	if q.Points = must(places.ReadCSV(strings.NewReader(csv))); !strings.Contains(selected, "count(") {
		q.OrderBy = "point"
	}
	return q
}

const threeSites = "id,lat,lon\nb,48.25,1.75\nfar,10,1\na,50,358.75\n"

func TestTheColumnsOfPoints(t *testing.T) {
	ds := open(t, storeOf(t, patch(zarrtest.Array{Name: "kind", Dims: []string{"lon"}, Values: []string{"p", "q", "r", "s", "t"}})...))
	table := wantRows(t, ds, atPoints(threeSites, "", ""), "0 b 48.25 1.75 48 2 t 14; 1 far 10 1 null null null null; 2 a 50 358.75 50 -1 q 1")
	if !hasWarning(table.Warnings, reader.WarnUnmatched) || !strings.Contains(fmt.Sprint(table.Warnings), "point 1 (line 3)") || table.Stats.ChunksRead != 3 {
		t.Errorf("%v, %+v", table.Warnings, table.Stats)
	}
	wantRows(t, ds, atPoints(threeSites, "POINT.Id, index(lon), shift(v, lon, 1)", ""), "b 4 13; far null null; a 1 0")
	wantRows(t, ds, atPoints(threeSites, "point, lon", ""), "0 2; 1 null; 2 -1")
	wantRows(t, ds, atPoints(threeSites, "point.id, count(*), count(v)", ""), "a 1 1; b 1 1; far 1 0")
	wantRows(t, ds, atPoints("lat,lon\n", "point, v", ""), "")
	if table := wantRows(t, ds, atPoints(threeSites, "v", "point.id = 'a'"), "1"); table.Stats.ChunksRead != 1 || table.Stats.ChunksSkipped != 8 {
		t.Errorf("%+v", table.Stats)
	}
	q := atPoints(threeSites, "lat, v, kind", "")
	q.Method = reader.Linear
	wantRows(t, ds, q, "48.25 12.5 t; null null null; 50 0.75 q")
	q.Select = []string{"axis_max(lat) - lat, index(lat), shift(v, lon, 1)"}
	wantRows(t, ds, q, "1.75 2 11.5; null null null; 0 0 null")

	q = atPoints("Y,X\n49,0\n", "v", "")
	q.PointColumns = map[string]string{"lat": "Y", "lon": "X"}
	var sent reader.Query
	if err := json.Unmarshal(must(json.Marshal(q)), &sent); err != nil {
		t.Fatal(err)
	}
	wantRows(t, ds, sent, "7")
}

func TestLinearBreaksATieAsNearestDoes(t *testing.T) {
	ds := open(t, storeOf(t, patch(along("kind", "lon", []string{"p", "q", "r", "s", "t"}))...))
	for _, method := range []reader.Method{reader.Nearest, reader.Linear} {
		q := atPoints("lat,lon\n48.5,0.5\n", "index(lat), kind", "")
		q.From, q.Method = "v", method
		wantRows(t, ds, q, "1 s")
	}
}

func TestPositionsDoNotGoRoundTheGlobe(t *testing.T) {
	ds := open(t, storeOf(t, along("v", "lon", ramp[int32](720))))
	wantRows(t, ds, atPoints("lon\n10\n400\n", "v", ""), "10; 400")
}

func TestAStoredNameWinsOverThoseOfPoints(t *testing.T) {
	ds := open(t, storeOf(t, patch(along("point", "lat", []int8{7, 8, 9}))...))
	wantRows(t, ds, atPoints("lat,lon\n48,0\n50,0\n", "point, point_, point.lat, v", ""), "7 1 50 2; 9 0 48 12")
}

func TestPointsTieOtherStores(t *testing.T) {
	other := open(t, storeOf(t, along("station", "station", []string{"a", "b"}), along("height", "station", []int16{10, 20}), along("saved", "point", []int8{4, 5, 6})))
	ds := open(t, storeOf(t, patch()...)).With("o", other)
	q := atPoints(threeSites, "v, o.height, o.saved", "")
	q.On = must(filter.Parse("o.station = point.id"))
	wantRows(t, ds, q, "14 20 4; null null 5; 1 10 6")
}

func TestATrackIsInterpolatedInTime(t *testing.T) {
	ds := open(t, storeOf(t, along("time", "time", []int64{0, 24}, "units", "hours since 2000-01-01"), along("v", "time", []int16{0, 8})))
	q := query("time, v", "hour(time) > 0")
	at := time.Date(2000, 1, 1, 6, 0, 0, 0, time.UTC)
	q.Points, q.Method = must(places.NewPoints(places.Column{Name: "time", Values: []time.Time{at, at.Add(-6 * time.Hour), at.AddDate(1, 0, 0)}})), reader.Linear
	wantRows(t, ds, q, "2000-01-01T06:00:00 2")
}

// tilted is a grid of 2-D coordinates, whose longitude is stored transposed.
func tilted() []zarrtest.Array {
	var lat, lon []float32
	for i := range 12 {
		lat, lon = append(lat, float32(i/4)+float32(i%4)/4), append(lon, float32(i/3)-float32(i%3)/4)
	}
	return []zarrtest.Array{
		{Name: "nav_lat", Dims: []string{"y", "x"}, Shape: []int64{3, 4}, Chunks: []int64{2, 3}, Values: lat, Attrs: map[string]any{"units": "degrees_north"}},
		{Name: "nav_lon", Dims: []string{"x", "y"}, Shape: []int64{4, 3}, Chunks: []int64{3, 2}, Values: lon, Attrs: map[string]any{"units": "degrees_east"}},
		{Name: "v", Dims: []string{"y", "x"}, Shape: []int64{3, 4}, Chunks: []int64{2, 2}, Values: ramp[int32](12)},
	}
}

func TestPointsOnTwoDimensionalCoordinates(t *testing.T) {
	ds := open(t, storeOf(t, tilted()...))
	q := atPoints("lat,lon\n2.7,2.4\n40,40\n1.3,0.8\n", "v, nav_lat, nav_lon, y, x", "")
	wantRows(t, ds, q, "11 2.75 2.5 2 3; null null null null null; 5 1.25 0.75 1 1")
	q.Method = reader.Linear
	_, err := ds.Plan(t.Context(), q)
	wantError(t, err, reader.ErrQuery, "1-D")
}

func TestPointsAreSavedInTheirOwnOrder(t *testing.T) {
	ds, target := open(t, storeOf(t, patch()...)), filepath.Join(t.TempDir(), "sites.zarr")
	q := atPoints(threeSites+"c,49,0\n", "point.id AS id, v", "point.id <> 'far' AND v <> 7")
	q.OrderBy = ""
	must(ds.Save(t.Context(), q, target, reader.SaveOptions{}))
	saved := must(reader.Open(t.Context(), target))
	defer saved.Close()
	wantRows(t, saved, query("point, v", ""), "0 14; 2 1; 3 null")
}

func TestOtherPointsGiveAnotherSignature(t *testing.T) {
	ds, seen := open(t, storeOf(t, patch()...)), map[string]bool{}
	for _, csv := range []string{"id,lat,lon\na,49,0\n", "id,lat,lon\nb,49,0\n", "id,lat,lon\na,49,1\n"} {
		seen[must(ds.Plan(t.Context(), atPoints(csv, "point.id, v", ""))).Signature()] = true
	}
	if len(seen) != 3 {
		t.Errorf("%d signatures", len(seen))
	}
}

func TestPlacesThatAreRefused(t *testing.T) {
	ds := open(t, storeOf(t, patch()...))
	for naming, change := range map[string]func(*reader.Query){
		"no column of the points": func(q *reader.Query) { q.Points = atPoints("a,b\n1,2\n", "", "").Points },
		"line 3":                  func(q *reader.Query) { q.Points = atPoints("lat,lon\n49,1\nnorth,2\n", "", "").Points },
		"point.id":                func(q *reader.Query) { q.Select = []string{"point.idd"} },
		"Query.Points adds":       func(q *reader.Query) { q.Points = places.Points{} },
		`"cubic"`:                 func(q *reader.Query) { q.Method = "cubic" },
		"Query.Cover":             func(q *reader.Query) { q.Cover = true },
		"cannot be combined":      func(q *reader.Query) { q.Regions = must(places.NewRegions()) },
		"no neighbour":            func(q *reader.Query) { q.Select, q.Method = []string{"v, shift(lat, lat, 1)"}, reader.Linear },
	} {
		q := atPoints(threeSites, "v", "")
		change(&q)
		_, err := ds.Plan(t.Context(), q)
		wantError(t, err, reader.ErrQuery, naming)
	}
}

func TestEachChunkIsReadOnceForAllItsPoints(t *testing.T) {
	rng, lat, lon := rand.New(rand.NewPCG(1, 2)), make([]float64, 400_000), make([]float64, 400_000)
	for i := range lat {
		lat[i], lon[i] = 48+2*rng.Float64(), 4*rng.Float64()-2
	}
	ds, q := open(t, storeOf(t, patch()...), reader.WithWorkers(3)), query("point, v * 1.0", "")
	q.Points = must(places.NewPoints(places.Column{Name: "lat", Values: lat}, places.Column{Name: "lon", Values: lon}))
	for _, q.Method = range []reader.Method{reader.Nearest, reader.Linear} {
		table := collect(t, ds, q)
		if table.Len() != len(lat) || table.Stats.ChunksRead != 9 {
			t.Fatalf("%s: %+v", q.Method, table.Stats)
		}
		for row, point := range table.Columns[0].Values.([]int64) {
			y, x := 50-lat[point], lon[point]+2
			if q.Method == reader.Nearest {
				y, x = math.Round(y), math.Round(x)
			}
			if got := table.Columns[1].Values.([]float64)[row]; math.Abs(got-5*y-x) > 1e-4 {
				t.Fatalf("%s: point %d has %v, not %v", q.Method, point, got, 5*y+x)
			}
		}
	}
}
