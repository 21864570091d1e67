package reader_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"

	"github.com/paulmach/orb"

	"github.com/zarrq/zarrq/internal/zarrtest"
	"github.com/zarrq/zarrq/places"
	"github.com/zarrq/zarrq/reader"
)

func box(name string, west, south, east, north float64) places.Region {
	return places.Region{Geometry: orb.Bound{Min: orb.Point{west, south}, Max: orb.Point{east, north}}, Properties: map[string]any{"name": name}}
}

func inRegions(selected, where string, regions ...places.Region) reader.Query {
	q := query(selected, where)
	q.Regions = must(places.NewRegions(regions...))
	return q
}

func TestRegionsHaveTheCellsInThem(t *testing.T) {
	axes := map[string][]float64{"t": ramp[float64](2), "lat": ramp[float64](6), "lon": ramp[float64](40)}
	for seed := range uint64(150) {
		rng := rand.New(rand.NewPCG(seed, 17))
		ours, theirs := newCube(rng, axes, "t", "lat", "lon"), newCube(rng, axes, "t", "lat", "lon")
		ds, cover := ours.open(t, rng).With("b", theirs.open(t, rng)), rng.IntN(2) == 0
		test, bound := rng.IntN(6), float64(rng.IntN(64))
		where := []string{"", "lon > 9 AND lat <> 2", fmt.Sprint("v > ", bound), "b.v > v", "region.name <> 'r1'", "region = 0 OR lat + lon < 20"}[test]
		var regions []places.Region
		var rows, groups []string
		for region := range 1 + rng.IntN(5) {
			west, south := float64(rng.IntN(160))/4-4, float64(rng.IntN(24))/4-1
			east, north := west+float64(1+rng.IntN(150))/4, south+float64(1+rng.IntN(16))/4
			regions = append(regions, box(fmt.Sprint("r", region), west, south, east, north))
			for _, step := range axes["t"] {
				count, sum := 0, 0.0
				for cell := range 6 * 40 {
					lat, lon := float64(cell/40), float64(cell%40)
					share := max(min(east, lon+0.5)-max(west, lon-0.5), 0) * max(min(north, lat+0.5)-max(south, lat-0.5), 0)
					if !cover {
						share = map[bool]float64{true: 1}[west <= lon && lon < east && south <= lat && lat < north]
					}
					labels := map[string]float64{"t": step, "lat": lat, "lon": lon}
					v, other := ours.at(labels), theirs.at(labels)
					if share == 0 || ![]bool{true, lon > 9 && lat != 2, v > bound, other > v, region != 1, region == 0 || lat+lon < 20}[test] {
						continue
					}
					if rows, count = append(rows, rowOf(region, lat, lon, v, other)), count+1; !math.IsNaN(v) {
						sum += v * share
					}
				}
				if count > 0 {
					groups = append(groups, rowOf(fmt.Sprint("r", region), step, count, sum))
				}
			}
		}
		q := inRegions("region, lat, lon, v, b.v", where, regions...)
		q.Cover, q.OrderBy = cover, "region, t, lat, lon"
		wantRows(t, ds, q, strings.Join(rows, "; "))
		q.Select, q.OrderBy = []string{fmt.Sprintf("region.name, t, count(*), round(sum(coalesce(v, 0) * %s), 6)", map[bool]string{true: "cover", false: "1"}[cover])}, ""
		if wantRows(t, ds, q, strings.Join(groups, "; ")); t.Failed() {
			t.Fatalf("seed %d, on %v", seed, ours.array.Dims)
		}
	}
}

func TestTheColumnsOfRegions(t *testing.T) {
	ds := open(t, storeOf(t, patch()...))
	regions := []places.Region{box("west", -2.5, 49.5, -1, 51), box("east", -1, 49.5, 0.5, 51), box("tiny", 1.25, 48, 1.5, 48.5)}
	table := wantRows(t, ds, inRegions("", "", regions...), "0 west 50 -2 0; 1 east 50 -1 1; 1 east 50 0 2")
	if !strings.Contains(fmt.Sprint(table.Warnings), "tiny") || table.Stats.ChunksRead != 2 {
		t.Errorf("%v, %+v", table.Warnings, table.Stats)
	}
	q := inRegions("region.name, sum(cover)", "", regions...)
	q.Cover = true
	wantRows(t, ds, q, "east 1.5; tiny 0.125; west 1.5")
	wantRows(t, ds, inRegions("count(*), max(v)", "", regions[2]), "0 null")

	_, err := ds.Plan(t.Context(), inRegions("shift(v, region, 1)", "", regions...))
	wantError(t, err, reader.ErrQuery, "shift()")
	_, err = open(t, storeOf(t, along("v", "x", ramp[int32](3)))).Plan(t.Context(), inRegions("v", "", regions...))
	wantError(t, err, reader.ErrQuery, "latitude")
}

func TestCellsEndAtTheirBounds(t *testing.T) {
	arrays := patch(zarrtest.Array{Name: "edges", Dims: []string{"lat", "two"}, Shape: []int64{3, 2}, Values: []float64{53.5, 49.5, 49.5, 48.5, 48.5, 48}})
	arrays[1].Attrs["bounds"] = "edges"
	q := inRegions("v, cover", "", box("north", -0.5, 51, 0.5, 52))
	q.Cover = true
	wantRows(t, open(t, storeOf(t, arrays...)), q, "2 0.25")
}

func TestRegionsOnTwoDimensionalCoordinates(t *testing.T) {
	ds, q := open(t, storeOf(t, tilted()...)), inRegions("v", "", box("middle", 0.6, 1.1, 2, 1.6))
	wantRows(t, ds, q, "5; 6")
	q.Cover = true
	_, err := ds.Plan(t.Context(), q)
	wantError(t, err, reader.ErrQuery, "1-D")
}

func TestTheCellsOfRegionsAreSavedWithTheirPlaces(t *testing.T) {
	ds, target := open(t, storeOf(t, patch()...)), filepath.Join(t.TempDir(), "cells.zarr")
	must(ds.Save(t.Context(), inRegions("v", "", box("a", 0.5, 47, 3, 48.5), box("b", 1.5, 47, 3, 48.5)), target, reader.SaveOptions{}))
	saved := must(reader.Open(t.Context(), target))
	defer saved.Close()
	wantRows(t, saved, query("cell, region, lat, lon, v", ""), "0 0 48 1 13; 1 0 48 2 14; 2 1 48 2 14")
}
