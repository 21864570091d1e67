package catalog_test

import (
	"strings"
	"testing"

	"github.com/zarrq/zarrq/internal/zarrtest"
	"github.com/zarrq/zarrq/reader"
)

func TestAV2FillValueMasksTextAndCoordinatesUnlessItIsADefault(t *testing.T) {
	store := storeOf(t, 2,
		array{Name: "x", Dims: names("x"), Values: []int16{5, -999}, Fill: -999}, array{Name: "y", Dims: names("y"), Values: []int16{0, 1}, Fill: 0},
		array{Name: "a", Dims: names("x"), Values: []string{"ok", "NA"}, Fill: "NA"}, array{Name: "b", Dims: names("x"), Values: []string{"0", "1"}, Fill: "0"})
	want(t, open(t, store), "x, a, b", "", "5 ok 0; null null 1")
	want(t, open(t, store), "y", "", "0; 1")
	want(t, open(t, store, reader.WithGroup("y")), "value", "", "0; 1")
	want(t, open(t, store, reader.WithoutFillMask()), "x, a", "", "5 ok; -999 NA")
}

func TestABFloat16MissingValueIsRoundedToItsType(t *testing.T) {
	store := storeOf(t, 3, array{Name: "a", Dims: names("x"), Values: []uint16{0x3fc0, 0xc61c, 0}, Attrs: attrs{"missing_value": []float64{-9999, 1e-42}}})
	retype(store, 3, "a", nil, "bfloat16", 0)
	want(t, open(t, store), "a", "", "1.5; null; 0")
}

func TestAShuffleOfSizeZeroWarns(t *testing.T) {
	store := storeOf(t, 2, array{Name: "a", Dims: names("x"), Values: []int32{1, 2}})
	edit(store, "a/.zarray", attrs{"filters": []attrs{{"id": "shuffle", "elementsize": 0}}})
	want(t, open(t, store), "a", "", "1; 2", reader.WarnAmbiguousMetadata)
}

func TestAQueryWarnsWhenItMeetsAnUnmaskedFillValue(t *testing.T) {
	height := array{Name: "h", Dims: names("x"), Chunks: []int64{2}, Values: []int16{1, 2, 3, -9999, -9999, -9999}, Fill: -9999, OmitFill: true}
	masked := height
	masked.Name, masked.Attrs = "masked", attrs{"_FillValue": -9999}
	store := storeOf(t, 3, height, masked, array{Name: "wide", Dims: names("t x"), Shape: []int64{2, 6}, Values: make([]int8, 12)},
		array{Name: "t", Dims: names("t"), Values: []int16{1, 32767}, Fill: 32767})
	for _, index := range []reader.Option{nil, indexed(t, store, "h")} {
		ds := open(t, store, index)
		want(t, ds, "min(h)", "x < 2", "1")
		want(t, ds, "min(h)", "x < 4", "-9999", reader.WarnUnmaskedFill)
		want(t, ds, "count(h)", "x >= 4", "2", reader.WarnUnmaskedFill)
		want(t, ds, "count(wide)", "h < 0 AND x < 4", "2", reader.WarnUnmaskedFill)
		want(t, ds, "min(masked)", "", "1")
		want(t, ds, "max(t)", "", "32767", reader.WarnUnmaskedFill)
	}
	want(t, open(t, store, reader.WithRaw()), "min(h)", "", "-9999")
}

func TestAnArrayWithNoChunksWarnsAndAGapDoesNot(t *testing.T) {
	eachFormat(t, func(t *testing.T, format int) {
		arrays := []array{
			{Name: "empty", Dims: names("x"), Chunks: []int64{2}, Values: []int8{0, 0, 0, 0}, OmitFill: true},
			{Name: "sparse", Dims: names("x"), Chunks: []int64{2}, Values: []int8{0, 0, 1, 2}, OmitFill: true},
			{Name: "y", Dims: names("y"), Values: []int8{0, 0}, OmitFill: true},
			{Name: "z", Dims: names("z"), Values: []int8{0}, OmitFill: true},
		}
		store := storeOf(t, format, arrays...)
		for _, index := range []reader.Option{nil, indexed(t, store, "empty sparse")} {
			eachWay(t, store, func(ds *reader.Dataset) {
				want(t, ds, "max(empty)", "", "0", reader.WarnNoChunks)
				want(t, ds, "max(sparse)", "x < 2", "0")
				want(t, ds, "y", "", "0; 0", reader.WarnNoChunks)
				want(t, ds, "z", "", "0")
			}, index)
		}
		ds := open(t, store)
		want(t, ds, "empty", "x = 0", "0", reader.WarnNoChunks)
		if table := must(ds.Collect(t.Context(), reader.Query{Select: names("empty"), Limit: 1})); len(table.Warnings) != 1 {
			t.Errorf("with a limit: %v", table.Warnings)
		}

		zarrtest.Consolidate(t, store, arrays...)
		for _, key := range store.Keys() {
			if strings.HasPrefix(key, "sparse/") {
				store.Delete(key)
			}
		}
		eachWay(t, store, func(ds *reader.Dataset) {
			if w := want(t, ds, "sparse", "x = 3", "0", reader.WarnNoChunks).Warnings; len(w) > 0 && !strings.Contains(w[0].Message, "folder") {
				t.Errorf("the warning is %v", w)
			}
		})
	})
}
