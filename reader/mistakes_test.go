package reader_test

import (
	"errors"
	"slices"
	"testing"

	"github.com/zarrq/zarrq/filter"
	"github.com/zarrq/zarrq/reader"
)

func TestLikelyMistakesWarn(t *testing.T) {
	ds := openPath(t, stores+"coads_climatology.zarr")
	for _, c := range []struct{ selected, where, code string }{
		{"mean(sst, lat)", "lat > 0", reader.WarnWeights},
		{"mean(sst, cos(lat))", "", reader.WarnWeights},
		{"mean(sst, cos(radians(lat)))", "", ""},
		{"mean(sst, wspd)", "", ""},
		{"mean(sst, cos(lat))", "lat > 100", ""},
		{"count('sst')", "", filter.WarnConstantTest},
		{"'month', count(sst)", "", filter.WarnConstantTest},
		{"count(sst)", "'SST' IS NOT NULL", filter.WarnConstantTest},
		{"'sst' AS variable, count(sst)", "", ""},
		{"count(sst)", "lon BETWEEN 0 AND 30", filter.WarnLongitudeRange}, // it runs from 21 to 379
		{"count(sst)", "lon BETWEEN 20 AND 380", ""},
	} {
		code := codesOf(collect(t, ds, query(c.selected, c.where)).Warnings)
		if code != c.code {
			t.Errorf("%s where %s: got the warning %q, want %q", c.selected, c.where, code, c.code)
		}
	}
}

func TestHavingTestsSeasonsAsWhereDoes(t *testing.T) {
	ds := openPath(t, stores+"ostia_monthly.zarr")
	const selected = "season(time) AS s, count(*)"
	for _, test := range []string{"> 'JJA'", "= 'djf'", "BETWEEN 'MAM' AND 'JJA'", "NOT IN ('son', 'MAM')", "IS NOT NULL"} {
		want := must(collect(t, ds, query(selected, "season(time) "+test)).Strings("s"))
		for _, key := range []string{"s", "season(time)"} {
			q := query(selected, "")
			q.Having = must(filter.Parse(key + " " + test))
			if got := must(collect(t, ds, q).Strings("s")); len(got) == 0 || !slices.Equal(got, want) {
				t.Errorf("%s: got %v, want %v", q.Having, got, want)
			}
		}
	}
	q := query(selected, "")
	q.Having = filter.Eq("s", "winter")
	if _, err := ds.Plan(t.Context(), q); !errors.Is(err, reader.ErrQuery) {
		t.Errorf("an unknown season gives %v", err)
	}
}
