package runs

import (
	"math/rand/v2"
	"slices"
	"testing"
)

const cells = 200

// A model says of each cell whether it is selected.
type model [cells]bool

func randomModel(rng *rand.Rand) (m model) {
	on, change := rng.IntN(2) == 0, []int{2, 5, 70, 1000}[rng.IntN(4)]
	for i := range m {
		on = on != (rng.IntN(change) == 0)
		m[i] = on
	}
	return m
}

// where returns the only right list of runs for the cells that pass.
func where(pass func(cell int) bool) (sel []Run) {
	for i := range cells {
		switch {
		case !pass(i):
		case i > 0 && pass(i-1):
			sel[len(sel)-1].Len++
		default:
			sel = append(sel, Run{Start: i, Len: 1})
		}
	}
	return sel
}

func (m model) runs() []Run { return where(func(i int) bool { return m[i] }) }

// row returns how many selected cells come before cell.
func (m model) row(cell int) (n int) {
	for _, on := range m[:cell] {
		if on {
			n++
		}
	}
	return n
}

func TestOperationsAgreeWithAModel(t *testing.T) {
	for seed := range uint64(500) {
		rng := rand.New(rand.NewPCG(seed, 0))
		a, b := randomModel(rng), randomModel(rng)
		// What is in dst already touches cell 0, and must not be joined with the result.
		before := []Run{{Start: -3, Len: 3}}
		check := func(name string, got []Run, pass func(int) bool) {
			t.Helper()
			if want := append(slices.Clone(before), where(pass)...); !slices.Equal(got, want) {
				t.Fatalf("seed %d: %s is %v, want %v", seed, name, got, want)
			}
		}
		dst := func() []Run { return slices.Clone(before) }
		check("Union", Union(dst(), a.runs(), b.runs()), func(i int) bool { return a[i] || b[i] })
		check("Intersect", Intersect(dst(), a.runs(), b.runs()), func(i int) bool { return a[i] && b[i] })
		check("Subtract", Subtract(dst(), a.runs(), b.runs()), func(i int) bool { return a[i] && !b[i] })

		lo := rng.IntN(cells)
		hi := lo + 1 + rng.IntN(cells-lo)
		check("Clip", Clip(dst(), a.runs(), lo, hi, -lo), func(i int) bool { return i+lo < hi && a[i+lo] })
		check("Head", Head(dst(), a.runs(), lo), func(i int) bool { return a[i] && a.row(i) < lo })

		bitmap := make([]byte, BitmapSize(cells))
		for i, on := range b {
			if on {
				bitmap[i/8] |= 1 << (i % 8)
			}
		}
		check("Refine", Refine(dst(), a.runs(), bitmap), func(i int) bool { return a[i] && b[a.row(i)] })

		at, step := rng.IntN(cells), rng.IntN(7)-3
		picked := func(i int) bool {
			place := at + (i-lo)*step
			return i >= lo && i < hi && place >= 0 && place < cells && b[place]
		}
		var ids []uint32
		for i, on := range b {
			if on {
				ids = append(ids, uint32(i))
			}
		}
		byRuns, byIDs := Start(dst()), Start(dst())
		byRuns.Pick(lo, hi-lo, at, step, b.runs())
		byIDs.PickIDs(lo, hi-lo, at, step, ids)
		check("Pick", byRuns.All(), picked)
		check("PickIDs", byIDs.All(), picked)

		if n := Count(a.runs()); n != a.row(cells) {
			t.Fatalf("seed %d: Count is %d, want %d", seed, n, a.row(cells))
		}
	}
}

func TestLocateTiesRowsToThoseOfALargerSelection(t *testing.T) {
	for seed := range uint64(500) {
		rng := rand.New(rand.NewPCG(seed, 1))
		a, b := randomModel(rng), randomModel(rng)
		outside := where(func(i int) bool { return b[i] && !a[i] })
		if _, within := Locate(nil, a.runs(), b.runs()); within != (outside == nil) {
			t.Fatalf("seed %d: within is %t, and the cells outside are %v", seed, within, outside)
		}
		var got, want []int
		segs, within := Locate(nil, a.runs(), where(func(i int) bool { return a[i] && b[i] }))
		for _, seg := range segs {
			within = within && seg.Row == len(got)
			for i := range seg.Len {
				got = append(got, seg.At+i*seg.Step)
			}
		}
		for i := range cells {
			if a[i] && b[i] {
				want = append(want, a.row(i))
			}
		}
		if !within || !slices.Equal(got, want) {
			t.Fatalf("seed %d: the segments %v give the rows %v, want %v", seed, segs, got, want)
		}
	}
}
