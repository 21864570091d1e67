package main

import (
	"encoding/csv"
	"encoding/json"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// TestAnswer checks the file that the documented command has written against xarray's mean for each time step.
// Every cell of that region is sea, so a month's mean is the mean of its steps.
func TestAnswer(t *testing.T) {
	path := os.Getenv("ZARRQ_TEST_CLIMATOLOGY")
	if path == "" {
		t.Skip(".ci/beam runs the pipeline, and names its output in ZARRQ_TEST_CLIMATOLOGY")
	}
	const cellsInRegion = 18 * 61

	var expected struct {
		Aggregates []struct {
			Where string
			Rows  [][]any
		}
	}
	if err := json.Unmarshal(read(t, "../../../../testdata/zarr/ostia_monthly.json"), &expected); err != nil {
		t.Fatal(err)
	}
	sums, steps := map[string]float64{}, map[string]int{}
	for _, a := range expected.Aggregates {
		if a.Where != "longitude BETWEEN 190 AND 240" {
			continue
		}
		for _, row := range a.Rows {
			month := strings.TrimPrefix(row[0].(string)[5:7], "0")
			sums[month] += row[1].(float64)
			steps[month]++
		}
	}

	got, err := csv.NewReader(strings.NewReader(string(read(t, path)))).ReadAll()
	if err != nil || len(steps) != 12 || len(got) != 13 || !slices.Equal(got[0], []string{"month", "mean", "count"}) {
		t.Fatalf("got %q and %v, for %d months", got, err, len(steps))
	}
	for i, row := range got[1:] {
		month := strconv.Itoa(i + 1)
		want, count := sums[month]/float64(steps[month]), strconv.Itoa(steps[month]*cellsInRegion)
		mean, err := strconv.ParseFloat(row[1], 64)
		if near := math.Abs(mean-want) <= 1e-9*want; err != nil || !near || row[0] != month || row[2] != count {
			t.Errorf("got %q, want %s, %v and %s", row, month, want, count)
		}
	}
}

func read(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}
