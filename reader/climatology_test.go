package reader_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/zarrq/zarrq/reader"
)

// Keys on descending and unsorted axes, in every order, with groups that have no rows and rows that have no value.
func TestGroupsByCellEqualAPlainLoop(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 6))
	days, ys, xs := []int32{700, 3, 40, 400, 370, 45}, []int32{9, 6, 3}, mapped(rng.Perm(21), func(x int) int32 { return int32(x / 2 * 2) })
	shape := []int64{6, 3, 21}
	var floats []float64
	var ints []int8
	var cells []map[string]float64
	for _, day := range days {
		date := time.Date(2000, 1, 1+int(day), 0, 0, 0, 0, time.UTC)
		for _, y := range ys {
			for pos, x := range xs {
				f, i := oneOf(rng, math.NaN(), rng.NormFloat64(), -1, 7, 1e3), int8(rng.IntN(256))
				floats, ints = append(floats, f), append(ints, i)
				cells = append(cells, map[string]float64{
					"year(t)": float64(date.Year()), "month(t)": float64(date.Month()), "y": float64(y), "x": float64(x), "index(x)": float64(pos), "f": f, "i": float64(i),
				})
			}
		}
	}
	tr := trial{T: t, ds: open(t, storeOf(t,
		withAttrs(line("t", "t", days), attrs{"units": "days since 2000-01-01"}), line("y", "y", ys), line("x", "x", xs),
		array{Name: "f", Dims: []string{"t", "y", "x"}, Shape: shape, Chunks: []int64{4, 2, 12}, Values: floats},
		array{Name: "i", Dims: []string{"t", "y", "x"}, Shape: shape, Chunks: []int64{4, 2, 12}, Values: ints},
	), reader.WithBatchRows(50))}

	for _, keyList := range []string{
		"y index(x)", "index(x) y", "month(t) y index(x)", "y x", "x index(x) month(t) year(t)", "year(t) y month(t) index(x)",
	} {
		for _, fnList := range []string{"mean", "max", "max min count sum mean std"} {
			for where, passes := range map[string]func(map[string]float64) bool{
				"":        func(map[string]float64) bool { return true },
				"i > 100": func(c map[string]float64) bool { return c["i"] > 100 },
			} {
				keys := strings.Fields(keyList)
				keysOf := func(c map[string]float64) []float64 { return mapped(keys, func(k string) float64 { return c[k] }) }
				groups := map[string][]map[string]float64{}
				for _, c := range cells {
					if id := fmt.Sprint(keysOf(c)); passes(c) {
						groups[id] = append(groups[id], c)
					}
				}
				q := query(strings.Join(keys, ","), where)
				var want [][]float64
				for _, group := range groups {
					row := keysOf(group[0])
					for _, fn := range strings.Fields(fnList) {
						for _, name := range []string{"f", "i"} {
							row = append(row, reduce(fn, mapped(group, func(c map[string]float64) float64 { return c[name] })))
							if want == nil {
								q.Select = append(q.Select, fn+"("+name+")")
							}
						}
					}
					want = append(want, row)
				}
				slices.SortFunc(want, slices.Compare)
				tr.compare(q, tr.run(q), want)

				if !strings.HasPrefix(fnList, "max") {
					continue
				}
				slices.SortStableFunc(want, func(a, b []float64) int { return nullsLast(-a[len(keys)], -b[len(keys)]) })
				for _, limit := range []int{3, len(want) - 1} {
					q.OrderBy, q.Limit = "max(f) desc", int64(limit)
					tr.compare(q, tr.run(q), want[:limit])
				}
			}
		}
	}
}
