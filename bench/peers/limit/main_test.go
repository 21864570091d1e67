package main

import (
	"reflect"
	"testing"

	"github.com/zarrq/zarrq/zarr"
)

func TestRequestsNameTheCellsOfTheBox(t *testing.T) {
	got := requests(box{{2, 5}, {1, 6}}, []int64{5, 6}, []int64{2, 4})
	want := []zarr.ChunkRequest{
		{Index: []int64{1, 0}, Cells: []zarr.Run{{Start: 1, Len: 3}, {Start: 5, Len: 3}}},
		{Index: []int64{1, 1}},
		{Index: []int64{2, 0}, Cells: []zarr.Run{{Start: 1, Len: 3}}},
		{Index: []int64{2, 1}},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
