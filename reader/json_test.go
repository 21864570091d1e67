package reader_test

import (
	"encoding/json"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/zarrq/zarrq/reader"
)

func TestColumnsMarshalWithNulls(t *testing.T) {
	nan, inf := math.NaN(), math.Inf(1)
	for want, values := range map[string]any{
		`[null,0.1,"NaN"]`:                 []float32{float32(nan), 0.1, float32(nan)},
		`[null,"Infinity","-Infinity"]`:    []float64{nan, inf, -inf},
		`[null,18446744073709551615]`:      []uint64{0, math.MaxUint64},
		`[null,7]`:                         []uint8{0, 7},
		`[null,"a",""]`:                    []string{"", "a", ""},
		`[null,"AQ=="]`:                    [][]byte{nil, {1}},
		`[null,{"re":1,"im":"Infinity"}]`:  []complex128{0, complex(1, inf)},
		`[null,1000000000]`:                []time.Duration{0, time.Second},
		`[null,"12000-01-02T03:04:05.5Z"]`: []time.Time{{}, time.Date(12000, 1, 2, 3, 4, 5, 5e8, time.UTC)},
		`[]`:                               []bool{},

		"[null" + strings.Repeat(",1", 8191) + "]": slices.Repeat([]int8{1}, 8192),
	} {
		got, err := json.Marshal(reader.Table{Columns: []*reader.Column{{Values: values, Missing: []bool{true}}}})
		if err != nil || !strings.Contains(string(got), `"Values":`+want+`,"Missing":[true]`) {
			t.Errorf("got %.200s, %v; want the values %.200s", got, err, want)
		}
	}
}

func TestGridMarshalsEveryField(t *testing.T) {
	axis := &reader.Column{Name: "x", Values: []int64{5, 6}}
	grid := reader.Grid{Column: reader.Column{Name: "v", Values: []float64{1.5, math.NaN()}, Missing: []bool{false, true}}, Shape: []int{2}, Axes: []*reader.Column{axis}}
	const want = `{"Name":"v","Attrs":null,"Values":[1.5,null],"Missing":[false,true],"Shape":[2],` +
		`"Axes":[{"Name":"x","Attrs":null,"Values":[5,6],"Missing":null}],"Stats":{"rows":0,`
	for _, value := range []any{grid, &grid} {
		got, err := json.Marshal(value)
		if err != nil || !strings.HasPrefix(string(got), want) {
			t.Errorf("got %s, %v", got, err)
		}
		for _, field := range reflect.VisibleFields(reflect.TypeOf(grid)) {
			if !field.Anonymous && field.IsExported() && !strings.Contains(string(got), `"`+field.Name+`":`) {
				t.Errorf("%s is not in %s", field.Name, got)
			}
		}
	}
}
