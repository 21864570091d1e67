package catalog_test

import (
	"errors"
	"testing"

	"github.com/zarrq/zarrq/internal/memstore"
	"github.com/zarrq/zarrq/internal/zarrtest"
	"github.com/zarrq/zarrq/reader"
	"github.com/zarrq/zarrq/zarr"
)

// retype gives a stored array another data type of the same size.
func retype(store *memstore.Store, format int, name string, v2, v3, fill any) {
	if format == 2 {
		edit(store, name+"/.zarray", attrs{"dtype": v2, "fill_value": fill})
	} else {
		edit(store, name+"/zarr.json", attrs{"data_type": v3, "fill_value": fill})
	}
}

func asCharacters(store *memstore.Store, format int, name string) {
	retype(store, format, name, "|S1", attrs{"name": "null_terminated_bytes", "configuration": attrs{"length_bytes": 1}}, "")
}

func TestCharactersAreJoined(t *testing.T) {
	eachFormat(t, func(t *testing.T, format int) {
		for _, chunks := range [][]int64{{3, 5}, {2, 2}, {1, 8}} {
			city := array{Name: "city", Dims: names("id n"), Shape: []int64{3, 5}, Chunks: chunks, Values: []byte("Oslo\x00K\xc3\xb6lnRio\x00\x00"), OmitFill: true}
			if city.Format = format; format == 3 {
				city.Shards = []int64{2 * chunks[0], chunks[1]}
			}
			store := storeOf(t, format, city, array{Name: "t", Dims: names("id"), Values: []int8{4, 9, 28}})
			asCharacters(store, format, "city")
			index := indexed(t, store, "city")
			eachWay(t, store, func(ds *reader.Dataset) {
				want(t, ds, "id, city, t", "city > 'L'", "0 Oslo 4; 2 Rio 28")
				want(t, ds, "min(city), count(city)", "", "Köln 3")
			}, index)
			want(t, open(t, store, reader.WithRaw()), "count(city)", "", "15")
			want(t, open(t, store, reader.WithGroup("city")), "value", "", "Oslo; Köln; Rio")

			city.Values.([]byte)[13] = 's' // in the second chunk of a row, if it has several
			zarrtest.WriteChunk(t, store, city, []int64{2 / chunks[0], 3 / chunks[1]})
			want(t, open(t, store, index), "t", "city = 'Rios'", "28", reader.WarnIndexStale)

			zarrtest.Write(t, store, array{Name: "weight", Format: format, Dims: names("n"), Values: make([]int8, 5)})
			want(t, open(t, store), "count(city)", "", "15")
			want(t, open(t, store, reader.WithGroup("city")), "count(value)", "", "15")
		}
	})
}

func TestJoinedCharactersAsACoordinateInAnEncoding(t *testing.T) {
	store := storeOf(t, 2,
		array{Name: "id", Dims: names("id n"), Shape: []int64{2, 2}, Values: []byte("5\x80\x9c\x00"), Attrs: attrs{"_Encoding": "cp1252"}},
		array{Name: "g/t", Dims: names("id"), Values: []int8{4, 9}})
	asCharacters(store, 2, "id")
	want(t, open(t, store, reader.WithGroup("g")), "", "id != ''", "5€ 4; œ 9")
	edit(store, "id/.zattrs", attrs{"_Encoding": "klingon"})
	wantError(t, open(t, store), "id", errors.ErrUnsupported, "klingon")
}

func TestTooManyCharactersAreRefused(t *testing.T) {
	store := storeOf(t, 2, array{Name: "a", Dims: names("x n"), Shape: []int64{1, 1 << 40}, Chunks: []int64{1, 4}, Type: "uint8"})
	asCharacters(store, 2, "a")
	wantError(t, open(t, store), "a", zarr.ErrTooLarge, "WithRaw")
}

func TestEachFieldOfARecordIsAColumn(t *testing.T) {
	store := storeOf(t, 2, array{Name: "a.b", Dims: names("x"), Chunks: []int64{1}, Values: []uint32{0x0500_0001, 0x0600_0000}})
	retype(store, 2, "a.b", [][]any{{"id", "<u2"}, {"odd", "|u1", []int{1}}, {"in", [][]string{{"n", "|i1"}}}}, nil, "AAAAAA==")
	index := indexed(t, store, "a.b.id a.b.in.n")
	eachWay(t, store, func(ds *reader.Dataset) {
		want(t, ds, `x, "a.b.id"`, `"a.b.in.n" = 6`, "1 0")
		if table := want(t, ds, `max("a.b.id"), max("a.b.in.n")`, "", "1 6"); table.Stats.ChunksRead != 0 {
			t.Errorf("the indexes left %d chunks to read", table.Stats.ChunksRead)
		}
		wantError(t, ds, `"a.b.odd"`, errors.ErrUnsupported, "odd")
		wantError(t, ds, `"a.b"`, reader.ErrQuery, `"a.b.id"`)
	}, index)
	ds := open(t, store, index, reader.WithGroup("a.b"))
	want(t, ds, `"value.in.n"`, "", "5; 6")
	if info := must(ds.IndexInfo(t.Context())); len(info.Columns) != 2 || info.Columns[0].Name != "value.id" || info.Columns[0].StaleChunks != 0 {
		t.Errorf("from the array's own path the indexes are %+v", info.Columns)
	}
	zarrtest.Write(t, store, array{Name: "a.b.id", Format: 2, Dims: names("x"), Values: []int8{7, 8}})
	want(t, open(t, store), `"a.b.id"`, "", "7; 8")
}

func annData(t *testing.T, format int) (*memstore.Store, func(name string, values any, chunk int64)) {
	store := memstore.New()
	kinds := map[string]string{"type": "categorical", "dose": "categorical", "dose/categories": "nullable-integer", "n": "nullable-integer"}
	put := func(name string, values any, chunk int64) {
		length := map[string]int64{"type/categories": 2, "dose/categories/values": 2, "dose/categories/mask": 2, "__categories/old": 2}[name]
		if length == 0 {
			length = 5
		}
		a := array{Name: name, Format: format, Shape: []int64{length}, Chunks: []int64{chunk}, Values: values, OmitFill: true}
		if name == "old" {
			a.Attrs = attrs{"categories": "__categories/old"}
		}
		zarrtest.Write(t, store, a)
		for group, kind := range kinds {
			if store.Bytes(group+"/.zgroup") != nil || store.Bytes(group+"/zarr.json") != nil {
				setGroupAttrs(store, format, group, attrs{"encoding-type": kind})
			}
		}
	}
	put("type/codes", []int8{0, 0, 1, -1, 1}, 2)
	put("type/categories", []string{"B", "T"}, 1)
	put("dose/codes", []int16{1, 0, -1, 1, 1}, 5)
	put("dose/categories/values", []int64{50, 100}, 2)
	put("dose/categories/mask", []bool{false, false}, 2)
	put("n/values", []int32{7, 0, 1, 2, 3}, 2)
	put("n/mask", []bool{false, false, false, true, false}, 3)
	put("old", []int8{1, -1, 0, 0, 0}, 5)
	put("__categories/old", []string{"no", "yes"}, 2)
	return store, put
}

func TestAnnDataColumns(t *testing.T) {
	eachFormat(t, func(t *testing.T, format int) {
		store, _ := annData(t, format)
		for _, index := range []reader.Option{nil, indexed(t, store, "type n dose old")} {
			eachWay(t, store, func(ds *reader.Dataset) {
				want(t, ds, "type, dose, n, old", "", "B 100 7 yes; B 50 0 null; T null 1 no; null 100 null no; T 100 3 no")
				want(t, ds, "type, sum(n), count(n)", "", "B 7 2; T 4 2; null null 0")
				want(t, ds, "dose", "n IS NULL OR type = 'T'", "null; 100; 100")
				want(t, ds, "count(n), min(old)", "", "4 no")
			}, index)
		}
		want(t, open(t, store, reader.WithGroup("old")), "max(value)", "", "yes")
	})
}

func TestAnIndexOfAnAnnDataColumnFollowsAllItsArrays(t *testing.T) {
	store, put := annData(t, 3)
	index := indexed(t, store, "type n")
	put("type/categories", []string{"T", "B"}, 1)
	want(t, open(t, store, index, reader.WithTrustedIndex()), "dim_0", "type = 'T'", "0; 1", reader.WarnIndexStale)
	zarrtest.WriteChunk(t, store, array{Name: "n/mask", Shape: []int64{5}, Chunks: []int64{3}, Values: []bool{true, false, false, true, false}}, []int64{0})
	ds := open(t, store, index)
	want(t, ds, "max(n)", "", "3", reader.WarnIndexStale)
	must(ds.UpdateIndex(t.Context(), reader.UpdateOptions{}))
	want(t, ds, "max(n), min(type)", "", "3 B")
}

func TestDamagedAnnDataColumns(t *testing.T) {
	store, put := annData(t, 2)
	put("type/codes", []int8{0, 2, 0, 0, 0}, 5)
	put("n/mask", []int8{0, 1, 0, 0, 0}, 5)
	store.Delete("__categories/old/.zarray")
	ds := open(t, store)
	wantError(t, ds, "type", nil, "code 2")
	wantError(t, ds, "n", nil, "mask")
	wantError(t, ds, "old", nil, "__categories/old")
	want(t, ds, "sum(dose)", "", "350")
}
