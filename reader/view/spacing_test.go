package view

import (
	"slices"
	"testing"
)

func TestCellsKeepTheWidthOfTheirAxis(t *testing.T) {
	var axis []float64
	for lon := 1.0; lon < 360; lon += 2 {
		axis = append(axis, lon)
	}
	for _, c := range []struct {
		name   string
		keys   []float64
		sample []float64
		edges  [][2]float64
	}{
		{"hot cells", []float64{73, 81, 87, 89}, nil, [][2]float64{{72, 74}, {80, 82}, {86, 88}, {88, 90}}},
		{"evenly apart by chance", []float64{73, 81, 89}, nil, [][2]float64{{72, 74}, {80, 82}, {88, 90}}},
		{"every fourth", []float64{73, 81, 89}, []float64{73, 81, 89}, [][2]float64{{69, 77}, {77, 85}, {85, 93}}},
		{"some of every fourth", []float64{73, 89}, []float64{65, 73, 81, 89}, [][2]float64{{69, 77}, {85, 93}}},
		{"one", []float64{73}, []float64{73}, [][2]float64{{72, 74}}},
		{"across the seam", []float64{1, 7, 359}, nil, [][2]float64{{-2, 0}, {0, 2}, {6, 8}}},
	} {
		m := measureOf(t, "lon", c.keys, nil)
		m.spacing = newSpacing(m.keys(), c.sample, axis)
		m.joinAcrossSeam()
		if got := newBands(m).edges; !slices.Equal(got, c.edges) {
			t.Errorf("%s: got %v, want %v", c.name, got, c.edges)
		}
	}
}

func TestOnlyAWideGapIsAHoleWithoutAnAxis(t *testing.T) {
	if isHole := measureOf(t, "day", []float64{1, 2, 3, 180, 181, 182}, nil).holes(); !isHole(3, 180) || isHole(2, 3) {
		t.Error("the line must break between the months, and only there")
	}
	levels := []float64{1, 2, 3, 5, 7, 10, 20, 30, 50, 100, 250, 500, 1000}
	for i := range levels[1:] {
		if measureOf(t, "level", levels, nil).holes()(levels[i], levels[i+1]) {
			t.Errorf("a break after level %v", levels[i])
		}
	}
}

func TestNeighboursOnAnAxisOfNumbersAreJoined(t *testing.T) {
	depths := []float64{0, 5, 10, 15, 200, 210, 220}
	m := measureOf(t, "depth", depths, nil)
	if m.spacing = newSpacing(depths, nil, depths); m.holes()(15, 200) {
		t.Error("a break where nothing is left out")
	}
}
