package pageindex

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
)

// Rows that are recoded fill their pages, so a short page shows that the next was carried over.
func TestAMergeCarriesOverPagesThatOverlapNothing(t *testing.T) {
	for _, c := range []struct {
		name     string
		second   []int64
		outdated string
		want     []uint32
	}{
		{"after the first", count[int64](100, 12), "", []uint32{4, 4, 4, 4, 4, 1, 4, 4}},
		{"one value many times", slices.Repeat([]int64{6}, 12), "", []uint32{4, 4, 3, 4, 4, 1, 4, 4, 1}},
		{"within one page", []int64{5}, "", []uint32{4, 4, 1, 4, 4, 1}},
		{"an outdated row", nil, "p2", []uint32{4, 3, 4, 4, 1}},
	} {
		dir := build(t, Spec{Kind: Values, PageSize: 4}, int64s(count[int64](0, 5)...), int64s(count[int64](6, 11)...), int64s(5))
		w := testWriter(t, dir)
		check(t, w.Update(t.Context(), "a", must(fill(t.Context(), w, Spec{Kind: Values}, 10, int64s(c.second...))), nil, MergeNewest(0)))
		none := must(w.NewSegment(Spec{Kind: Values, Type: arrow.PrimitiveTypes.Int64}))
		check(t, w.Update(t.Context(), "a", none, func(p Part) bool { return string(p.Key) == c.outdated }, MergeAll()))
		check(t, w.Commit(t.Context()))
		if got := load(t, Dir(dir)).segments[0].pages.rows; !slices.Equal(got, c.want) {
			t.Errorf("%s: pages of %v rows, want %v", c.name, got, c.want)
		}
	}
}

func TestMergeAfterMergeKeepsEveryRowAndFewShortPages(t *testing.T) {
	const pageSize = 150
	ctx, rng, w := t.Context(), rand.New(rand.NewPCG(11, 12)), testWriter(t, t.TempDir())
	parts := map[string][]int64{}
	for step := range 40 {
		number, values := rng.IntN(30), count[int64](500*step, rng.IntN(700))
		values = append(values, rng.Int64N(20_000))
		parts[fmt.Sprint("p", number)] = values
		merge := []Merge{MergeAll(), MergeNewest(0), MergeNewest(1)}[rng.IntN(3)]
		check(t, w.Update(ctx, "a", must(fill(ctx, w, Spec{Kind: Values, PageSize: pageSize}, number, int64s(values...))), nil, merge))
		check(t, w.Commit(ctx))
		x := load(t, Dir(w.dir))
		for _, s := range x.segments {
			for i, rows := range s.pages.rows[1:] {
				if max(rows, s.pages.rows[i]) < pageSize {
					t.Fatalf("step %d: pages of %v rows", step, s.pages.rows)
				}
			}
		}
		lo := rng.Int64N(500 * int64(step+1))
		m := must(x.Search(ctx, Or(Between(Bound{}, Bound{lo, true}), Between(Bound{Value: lo + 99}, Bound{})), 1<<20))
		for p := range x.Parts {
			var want []uint32
			for id, v := range parts[string(p.Key)] {
				if v < lo || v >= lo+99 {
					want = append(want, uint32(id))
				}
			}
			if got, _ := m.Rows(p); !slices.Equal(got, want) {
				t.Fatalf("step %d: %d rows of %s, want %d", step, len(got), p.Key, len(want))
			}
		}
	}
}

func TestAMergeCarriesNoDamageOver(t *testing.T) {
	dir := build(t, Spec{Kind: Values, PageSize: 4}, int64s(count[int64](0, 16)...))
	w, f := testWriter(t, dir), load(t, Dir(dir)).segments[0].pages
	data := must(os.ReadFile(w.path(f.name)))
	data[f.ends[2]-1] ^= 1
	check(t, os.WriteFile(w.path(f.name), data, 0o666))
	if err := w.Update(t.Context(), "a", must(fill(t.Context(), w, Spec{Kind: Values}, 1, int64s(99))), nil, MergeAll()); !errors.Is(err, ErrDamaged) {
		t.Errorf("got %v", err)
	}
}
