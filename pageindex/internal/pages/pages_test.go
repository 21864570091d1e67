package pages

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// randomRows draws keys of any width, with or without ties, skew and outliers. Refs ascend.
func randomRows(rng *rand.Rand, n int) []Row[uint64] {
	rows := make([]Row[uint64], n)
	base, shift, skew, step := rng.Uint64(), rng.IntN(65), 1+rng.IntN(2)*rng.IntN(64), 1+rng.Uint64N(2)*rng.Uint64N(1<<33)
	var ref uint64
	for i := range rows {
		ref += 1 + rng.Uint64N(step)
		rows[i] = Row[uint64]{base + rng.Uint64()>>shift>>rng.IntN(skew), ref}
	}
	return rows
}

func asText(rows []Row[uint64]) []Row[string] {
	texts := make([]Row[string], len(rows))
	for i, r := range rows {
		texts[i] = Row[string]{strings.TrimRight(fmt.Sprintf("%016x", r.Key), "0123"), r.Ref}
	}
	return texts
}

func sorted[K Key](rows []Row[K]) []Row[K] {
	return slices.SortedFunc(slices.Values(rows), func(a, b Row[K]) int { return cmp.Or(cmp.Compare(a.Key, b.Key), cmp.Compare(a.Ref, b.Ref)) })
}

// forRandomRows tries rows of both forms and of many sizes.
func forRandomRows(t *testing.T, codes func(*testing.T, *rand.Rand, []Row[uint64]), texts func(*testing.T, *rand.Rand, []Row[string])) {
	rng := rand.New(rand.NewPCG(1, 2))
	for i := range 400 {
		rows := randomRows(rng, 1+rng.IntN(2<<rng.IntN(14)))
		if i%4 == 0 {
			texts(t, rng, asText(rows))
		} else {
			codes(t, rng, rows)
		}
	}
}

func TestSort(t *testing.T) { forRandomRows(t, testSort[uint64], testSort[string]) }

func testSort[K Key](t *testing.T, _ *rand.Rand, rows []Row[K]) {
	want := sorted(rows)
	for range 2 { // the second time they are in order
		if new(Sorter[K]).Sort(rows); !slices.Equal(rows, want) {
			t.Fatalf("%d rows are not sorted stably", len(rows))
		}
	}
}

func TestRoundTrip(t *testing.T) { forRandomRows(t, testRoundTrip[uint64], testRoundTrip[string]) }

func testRoundTrip[K Key](t *testing.T, rng *rand.Rand, rows []Row[K]) {
	var c Codec[K]
	null := rng.IntN(5) == 0
	if null {
		for i := range rows {
			rows[i] = Row[K]{Ref: rows[i].Ref}
		}
	}
	rows = sorted(rows)
	page, got := c.Encode(nil, rows, null), make([]Row[K], len(rows))
	if err := c.Decode(got, page, null, math.MaxInt32); err != nil || !slices.Equal(got, rows) {
		t.Fatalf("%d rows do not come back: %v", len(rows), err)
	}
	if c.Decode(got, page[:rng.IntN(len(page))], null, math.MaxInt32) == nil || c.Decode(got, page, !null, math.MaxInt32) == nil || c.Decode(got, page, null, 0) == nil {
		t.Fatal("a page passes that is short, of the wrong kind, or of unknown parts")
	}
}

func TestPackEveryWidth(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	for width := range 65 {
		for _, n := range []int{1, 2, 3, 7, group, 2*group + 5} {
			numbers, got := make([]uint64, n), make([]uint64, n)
			for i := range numbers[1:] {
				numbers[i] = rng.Uint64() >> (64 - width)
			}
			numbers[0] = math.MaxUint64 >> (64 - width)
			if rest, ok := unpack(got, append(pack(nil, numbers), 9)); !ok || len(rest) != 1 || !slices.Equal(got, numbers) {
				t.Fatalf("%d numbers of %d bits do not come back", n, width)
			}
		}
	}
}

func TestRegularPagesAreSmall(t *testing.T) {
	rows := make([]Row[uint64], 4096)
	for i := range rows {
		rows[i] = Row[uint64]{Key: uint64(1e12 + 3600*i), Ref: 5<<32 | uint64(i)}
	}
	if n := len(new(Codec[uint64]).Encode(nil, rows, false)); n > 400 {
		t.Errorf("%d bytes", n)
	}
}

func TestMerge(t *testing.T) { forRandomRows(t, testMerge[uint64], testMerge[string]) }

func testMerge[K Key](t *testing.T, rng *rand.Rand, rows []Row[K]) {
	rows = sorted(rows)
	lists, stay := make([][]Row[K], 1+rng.IntN(9)), 1<<rng.IntN(8)
	at := 0
	for _, r := range rows {
		if rng.IntN(stay) == 0 {
			at = rng.IntN(1 + rng.IntN(len(lists)))
		}
		lists[at] = append(lists[at], r)
	}
	var sources, again []Source[K]
	for _, list := range lists {
		size := 1 + rng.IntN(4<<rng.IntN(12))
		sources, again = append(sources, Blocks(list, size)), append(again, Blocks(list, size))
	}
	into := func(all *[]Row[K]) Sink[K] {
		return Sink[K]{Rows: func(rows []Row[K]) error { *all = append(*all, rows...); return nil }}
	}
	var got, beside []Row[K]
	err := errors.Join(Merge(sources, into(&got)), MergeBeside(t.Context(), again, into(&beside)))
	if err != nil || !slices.Equal(got, beside) || !slices.IsSortedFunc(got, func(a, b Row[K]) int { return cmp.Compare(a.Key, b.Key) }) || !slices.Equal(sorted(got), rows) {
		t.Fatalf("%d rows in %d sources give %d, or are out of order: %v", len(rows), len(lists), len(got), err)
	}
}

func TestMergePassesOnBlocksThatDoNotOverlap(t *testing.T) {
	rows := make([]Row[uint64], 8000)
	for i := range rows {
		rows[i].Key = uint64(i / 1500) // ties span sources
	}
	var sources []Source[uint64]
	for list := range slices.Chunk(rows, 1000) {
		sources = append(sources, Blocks(list, 500))
	}
	next := 0
	err := Merge(sources, Sink[uint64]{Rows: func(got []Row[uint64]) error {
		if len(got) != 500 || &got[0] != &rows[next] {
			return fmt.Errorf("%d rows at %d were copied or split", len(got), next)
		}
		next += len(got)
		return nil
	}})
	if err != nil || next != len(rows) {
		t.Fatal(next, err)
	}
}

func TestAMergeEndsOnAnErrorFromEitherSide(t *testing.T) {
	failure, block := errors.New("failure"), make([]Row[uint64], 5000)
	endless := []Source[uint64]{{Next: func() ([]Row[uint64], error) { return block, nil }}}
	if err := MergeBeside(t.Context(), endless, Sink[uint64]{Rows: func([]Row[uint64]) error { return failure }}); !errors.Is(err, failure) {
		t.Errorf("got %v", err)
	}
	failing := []Source[uint64]{{Next: func() ([]Row[uint64], error) { return nil, failure }}}
	if err := MergeBeside(t.Context(), failing, Sink[uint64]{}); !errors.Is(err, failure) {
		t.Errorf("got %v", err)
	}
}

func TestSharedPrefixesCannotExpandWithoutBound(t *testing.T) {
	rows, long := make([]Row[string], 3), strings.Repeat("x", MaxText)
	for i := range rows {
		rows[i].Key = long[:len(long)-2+i]
	}
	var c Codec[string]
	if err := c.Decode(rows, c.Encode(nil, rows, false), false, 1); !errors.Is(err, ErrPage) {
		t.Errorf("got %v", err)
	}
}

func FuzzDecode(f *testing.F) {
	rng := rand.New(rand.NewPCG(5, 6))
	for _, n := range []uint16{1, 2, 9, 40, 130} {
		rows := randomRows(rng, int(n))
		f.Add(new(Codec[uint64]).Encode(nil, sorted(rows), false), n-1, false)
		f.Add(new(Codec[uint64]).Encode(nil, rows, true), n-1, true)
		f.Add(new(Codec[string]).Encode(nil, sorted(asText(rows)), false), n-1, false)
	}
	f.Fuzz(func(t *testing.T, page []byte, n uint16, null bool) {
		fuzzDecode[uint64](t, page, int(n%1024)+1, null)
		fuzzDecode[string](t, page, int(n%1024)+1, null)
	})
}

// What decodes must be in order, and survive a round trip.
func fuzzDecode[K Key](t *testing.T, page []byte, n int, null bool) {
	var c Codec[K]
	rows, again := make([]Row[K], n), make([]Row[K], n)
	copied := (&Codec[K]{Numbers: []uint32{3, 1, Gone}}).Copy(page, n, null)
	if c.Decode(rows, page, null, math.MaxInt32) != nil {
		return
	}
	if copied != nil && c.Decode(again, copied, null, 4) != nil {
		t.Fatal("the copy of a sound page does not decode")
	}
	if !slices.IsSortedFunc(rows, func(a, b Row[K]) int { return cmp.Compare(a.Key, b.Key) }) {
		t.Fatal("the keys do not ascend")
	}
	if err := c.Decode(again, c.Encode(nil, rows, null), null, math.MaxInt32); err != nil || !slices.Equal(rows, again) {
		t.Fatal("no round trip:", err)
	}
}

func TestCopy(t *testing.T) { forRandomRows(t, testCopy[uint64], testCopy[string]) }

func testCopy[K Key](t *testing.T, rng *rand.Rand, rows []Row[K]) {
	c, stay, part := Codec[K]{Numbers: make([]uint32, 300)}, 1<<rng.IntN(10), uint64(0)
	for i := range c.Numbers {
		c.Numbers[i] = rng.Uint32N(1 << 31)
	}
	rows = sorted(rows)
	want, got := make([]Row[K], len(rows)), make([]Row[K], len(rows))
	for i := range rows {
		if rng.IntN(stay) == 0 {
			part = rng.Uint64N(300)
		}
		id := rows[i].Ref & math.MaxUint32
		rows[i].Ref, want[i] = part<<32|id, Row[K]{rows[i].Key, uint64(c.Numbers[part])<<32 | id}
	}
	page := c.Encode(nil, rows, false)
	if err := new(Codec[K]).Decode(got, c.Copy(page, len(rows), false), false, math.MaxInt32); err != nil || !slices.Equal(got, want) {
		t.Fatalf("a copy of %d rows is wrong: %v", len(rows), err)
	}
	if err := c.Decode(got, page, false, 300); err != nil || !slices.Equal(got, want) {
		t.Fatalf("%d rows are not renumbered: %v", len(rows), err)
	}
	if c.Numbers[part] = Gone; c.Copy(page, len(rows), false) != nil {
		t.Fatal("a part that is gone was copied")
	}
}
