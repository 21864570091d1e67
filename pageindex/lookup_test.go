package pageindex

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"sort"
	"strings"
	"testing"
	"time"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/apache/arrow-go/v18/arrow/float16"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/zarrq/zarrq/pageindex/internal/keys"
)

func lookupBatch(lo, hi arrow.Array, nulls []uint32) arrow.RecordBatch {
	if nulls == nil {
		nulls = make([]uint32, lo.Len())
	}
	u32 := arrow.PrimitiveTypes.Uint32
	columns := []arrow.Array{lo, hi, arrayOf(u32, nulls), arrayOf(u32, count[uint32](0, lo.Len()))}
	var fields []arrow.Field
	for i, c := range columns {
		fields = append(fields, arrow.Field{Name: lookupColumns[i], Type: c.DataType(), Nullable: true})
	}
	return array.NewRecordBatch(arrow.NewSchema(fields, nil), columns, int64(lo.Len()))
}

func fromJSON(dt arrow.DataType, text string) arrow.Array {
	a, _, err := array.FromJSON(memory.DefaultAllocator, dt, strings.NewReader(text))
	return must(a, err)
}

// Where the values are all the integers, the best verdict that bounds allow can be had by trying each.
func TestVerdictsAreTheBestThatBoundsAllow(t *testing.T) {
	l := steps(arrow.PrimitiveTypes.Int64, count[int64](0, 24)...)
	rng := rand.New(rand.NewPCG(1, 1))
	for round := range 600 {
		n := rng.IntN(30)
		lo, hi, nulls := make([]int, n), make([]int, n), make([]uint32, n)
		for i := range lo {
			lo[i], nulls[i] = rng.IntN(25)-1, uint32(rng.IntN(4)/3)
		}
		slices.Sort(lo)
		for i := range hi {
			if hi[i] = min(23, lo[i]+rng.IntN(3)*rng.IntN(6)); lo[i] == null {
				hi[i] = null
			} else if round%3 == 0 && i+1 < n {
				hi[i] = min(hi[i], lo[i+1]) // no overlap, but ties across pages
			} else if round%3 == 1 && i > 0 {
				hi[i] = max(hi[i], hi[i-1]) // overlap, in order
			}
		}
		lookup := must(NewLookup(lookupBatch(l.array(lo, false), l.array(hi, false), nulls)))
		for range 10 {
			q, match := l.query(rng)
			var want []Hit
			for i := range lo {
				possible := map[bool]bool{match[null]: nulls[i] > 0}
				for rank := max(0, lo[i]); rank <= hi[i]; rank++ {
					possible[match[rank]] = true
				}
				if possible[true] && possible[false] {
					want = append(want, Hit{uint32(i), Some})
				} else if possible[true] {
					want = append(want, Hit{uint32(i), All})
				}
			}
			if got := must(lookup.Search(nil, q)); !slices.Equal(got, want) {
				t.Fatalf("%+v on %v to %v with nulls %v:\n got %v\nwant %v", q, lo, hi, nulls, got, want)
			}
		}
	}
}

func TestALookupGoesToBytesAndBackInPlace(t *testing.T) {
	for _, l := range ladders() {
		last := len(l.values) - 1
		batch := lookupBatch(l.array([]int{null, 0, last}, false), l.array([]int{null, last, last}, false), []uint32{4, 0, 0})
		file := must(must(NewLookup(batch)).MarshalBinary())
		lookup := must(ParseLookup(file))
		theirs := must(must(ipc.NewMappedFileReader(file)).RecordBatchAt(0))
		if !array.RecordEqual(lookup.Batch(), batch) || !array.RecordEqual(theirs, batch) {
			t.Errorf("%s: got %v, and arrow-go %v; want %v", l.typ, lookup.Batch(), theirs, batch)
		}
		at := uintptr(unsafe.Pointer(&lookup.Batch().Column(0).Data().Buffers()[1].Bytes()[0]))
		if at-uintptr(unsafe.Pointer(&file[0])) >= uintptr(len(file)) {
			t.Errorf("%s: the keys were copied", l.typ)
		}
		odd := append([]byte{0}, file...)[1:]
		if got := must(must(ParseLookup(odd)).Search(nil, Equal(l.values[last]))); !slices.Equal(got, []Hit{{1, Some}, {2, All}}) {
			t.Errorf("%s: unaligned bytes give %v", l.typ, got)
		}
	}
}

func TestBadBatchesAreRefused(t *testing.T) {
	f64 := func(text string) arrow.Array { return fromJSON(arrow.PrimitiveTypes.Float64, text) }
	lists := fromJSON(arrow.ListOf(arrow.PrimitiveTypes.Int8), "[[1]]")
	for want, batch := range map[string]arrow.RecordBatch{
		"ascend by min":   lookupBatch(f64("[2, 1]"), f64("[3, 3]"), nil),
		"above its max":   lookupBatch(f64("[2]"), f64("[1]"), nil),
		"NaN":             lookupBatch(f64(`["NaN"]`), f64("[1]"), nil),
		"must come first": lookupBatch(f64("[1, null]"), f64("[1, null]"), nil),
		"both null":       lookupBatch(f64("[null, 1]"), f64("[0, 1]"), nil),
		"not max of type": lookupBatch(f64("[1]"), int64s(1), nil),
		"cannot index":    lookupBatch(lists, lists, nil),
		"no batch":        nil,
	} {
		if _, err := NewLookup(batch); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	file := must(must(NewLookup(lookupBatch(int64s(1), int64s(1), nil))).MarshalBinary())
	if _, err := ParseLookup(file[:len(file)-1]); !errors.Is(err, ErrDamaged) {
		t.Errorf("a short file: %v", err)
	}
	newer := strings.ReplaceAll(string(file), "\x01\x00\x00\x001\x00", "\x01\x00\x00\x002\x00")
	if _, err := ParseLookup([]byte(newer)); !errors.Is(err, ErrVersion) {
		t.Errorf("a newer file: %v", err)
	}
}

func TestGoValuesCompareByValue(t *testing.T) {
	p, f := arrow.PrimitiveTypes, arrow.FixedWidthTypes
	above := func(v any) Query { return Between(Bound{v, true}, Bound{}) }
	upTo := func(v any) Query { return Between(Bound{}, Bound{Value: v}) }
	money, huge := &arrow.Decimal128Type{Precision: 10, Scale: 2}, new(big.Int).Lsh(big.NewInt(1), 2000)
	noon := time.Date(1969, 12, 31, 12, 0, 0, 0, time.UTC)
	type label string
	for i, c := range []struct {
		typ    arrow.DataType
		values string
		q      Query
		want   string // the values' places, or an error
	}{
		{p.Int8, "[-128, 2, 3, 127]", upTo(300), "0123"},
		{p.Int8, "[-128, 2, 3, 127]", above(-129), "0123"},
		{p.Int8, "[-128, 2, 3, 127]", In(128, -129, 383, 2.5), ""},
		{p.Int8, "[-128, 2, 3, 127]", above(2.5), "23"},
		{p.Int8, "[-128, -3, -2, 127]", upTo(-2.5), "01"},
		{p.Int8, "[-128, 127]", Between(Bound{math.Inf(-1), true}, Bound{math.Inf(1), true}), "01"},
		{p.Int8, "[-128, 127]", Or(above(math.NaN()), upTo(math.NaN()), Equal(nil), Query{}), ""},
		{p.Int64, "[9007199254740992, 9007199254740993]", above(float64(1 << 53)), "1"},
		{p.Int64, "[9223372036854775807]", Or(Equal(uint64(1<<63)), Equal(float64(1<<63))), ""},
		{p.Uint64, "[0, 18446744073709551615]", above(-1), "01"},
		{p.Uint64, "[0, 18446744073709551615]", upTo(huge), "01"},
		{p.Float64, "[9007199254740992, 9007199254740994]", upTo(int64(1<<53 + 1)), "0"},
		{p.Float64, `[1e308, "+Inf"]`, above(huge), "1"},
		{p.Float64, "[-0.0, 0.0]", Equal(0), "01"},
		{p.Float64, "[-0.0, 0.0]", Between(Bound{}, Bound{0.0, true}), ""},
		{p.Float64, "[0.0]", Equal(math.Copysign(0, -1)), "0"},
		{p.Float32, "[0.1]", above(0.1), "0"},
		{p.Float32, "[0.1]", Equal(float32(0.1)), "0"},
		{p.Float32, `["-Inf", 0, 3e38, "+Inf"]`, Between(Bound{Value: -1e308}, Bound{Value: 1e308}), "12"},
		{p.Float32, "[0, 1]", above(1e-300), "1"},
		{f.Float16, "[0, 1, 2]", Or(Equal(float16.New(2)), upTo(0.9999)), "02"},
		{money, `["-0.10", "0.10", "12.50"]`, In(0.1, "12.5", "12.501"), "12"},
		{money, `["-0.10", "0.10", "12.50"]`, upTo(big.NewRat(-1, 11)), "0"},
		{money, `["-0.10", "0.10", "12.00"]`, In(decimal128.FromI64(-10), 12), "02"},
		{money, `["-0.10"]`, Between(Bound{Value: math.Inf(-1)}, Bound{Value: huge}), "0"},
		{f.Date32, "[-1, 0]", above(noon), "1"},
		{f.Timestamp_s, "[-43200, 0]", In(noon, time.Unix(0, 1)), "0"},
		{f.Timestamp_ns, "[0]", above(time.Date(1, 1, 1, 0, 0, 0, 0, time.UTC)), "0"},
		{f.Duration_ms, "[1000, 1001]", Equal(time.Second), "0"},
		{arrow.BinaryTypes.String, `["a", "ab", "abc", "ac"]`, Prefix("ab"), "12"},
		{arrow.BinaryTypes.String, `["", "a"]`, Prefix(""), "01"},
		{arrow.BinaryTypes.String, `["a", "b"]`, In(label("a"), []byte("b")), "01"},
		{arrow.BinaryTypes.Binary, `["YQ==", "Yf8=", "Yf//", "Yg==", "//8="]`, Or(Prefix("a\xff"), Prefix("\xff")), "124"},
		{&arrow.FixedSizeBinaryType{ByteWidth: 2}, `["YWI=", "YmI="]`, Or(Prefix("b"), Equal("abc")), "1"},
		{p.Int8, "[1]", Equal("1"), "error"},
		{p.Int8, "[1]", Prefix("1"), "error"},
		{p.Int8, "[1]", Equal((*big.Int)(nil)), "error"},
		{p.Int64, "[1]", Equal(time.Second), "error"},
		{f.Duration_s, "[1]", upTo(noon), "error"},
		{f.Boolean, "[true]", Equal(1), "error"},
		{arrow.BinaryTypes.String, `["1"]`, Equal(1), "error"},
	} {
		values := fromJSON(c.typ, c.values)
		hits, err := must(NewLookup(lookupBatch(values, values, nil))).Search(nil, c.q)
		got := ""
		for _, h := range hits {
			got += fmt.Sprint(h.Page)
		}
		if errors.Is(err, ErrType) {
			got = "error"
		}
		if got != c.want {
			t.Errorf("case %d, %s %s: %q (%v), want %q", i, c.typ, c.values, got, err, c.want)
		}
	}
}

// countingColumn counts the rows that a search compares.
type countingColumn struct {
	keys.Column
	n *int
}

func (c countingColumn) Bisect(from, to int, cut keys.Cut) int {
	return from + sort.Search(to-from, func(i int) bool { *c.n++; return !cut.Above(c.Key(from + i)) })
}

func (c countingColumn) Skip(from, to int, cut keys.Cut, below bool) int {
	end := c.Column.Skip(from, to, cut, below)
	*c.n += min(end+1, to) - from
	return end
}

func TestComparisonsAndAllocations(t *testing.T) {
	const pages, log = 1 << 16, 17
	lo := count[int64](0, pages)
	ties := make([]int64, pages)
	for i := range ties {
		ties[i] = int64(i / 10_000)
	}
	overlapping := slices.Clone(lo)
	overlapping[5] = pages
	var list []any
	for i := range 30 {
		list = append(list, i*2000)
	}
	for _, c := range []struct {
		name       string
		lo, hi     []int64
		q          Query
		hits, most int
	}{
		{"equal", lo, lo, Equal(40_000), 1, log + 6},
		{"range", lo, lo, Between(Bound{Value: 100}, Bound{Value: 50_099}), 50_000, 2*log + 6},
		{"ties", ties, ties, Equal(3), 10_000, 2*log + 6},
		{"list", lo, lo, In(list...), 30, 30 * (log + 6)},
		{"list in one sweep", lo, overlapping, In(list...), 31, pages + 30*(log+6)},
		{"null", lo, overlapping, IsNull(), 0, 0},
	} {
		l := must(NewLookup(lookupBatch(int64s(c.lo...), int64s(c.hi...), nil)))
		hits := must(l.Search(nil, c.q))
		if n := testing.AllocsPerRun(50, func() { must(l.Search(hits[:0], c.q)) }); n > 0 {
			t.Errorf("%s: %v allocations", c.name, n)
		}
		n := 0
		l.min, l.max = countingColumn{l.min, &n}, countingColumn{l.max, &n}
		if must(l.Search(nil, c.q)); len(hits) != c.hits || n > c.most {
			t.Errorf("%s: %d hits by %d comparisons, want %d by at most %d", c.name, len(hits), n, c.hits, c.most)
		}
	}
}

func TestLoadingAndSearchingAllocateNothingPerPage(t *testing.T) {
	for _, l := range ladders() {
		var load, search [2]float64
		for i, pages := range []int{10, 1000} {
			ranks := make([]int, pages)
			ranks[0] = 1
			file := must(must(NewLookup(lookupBatch(l.array(make([]int, pages), false), l.array(ranks, false), nil))).MarshalBinary())
			lookup, q, hits := must(ParseLookup(file)), Equal(l.values[1]), make([]Hit, 1)
			load[i] = testing.AllocsPerRun(10, func() { must(ParseLookup(file)) })
			search[i] = testing.AllocsPerRun(10, func() { must(lookup.Search(hits[:0], q)) })
		}
		if load[1] > load[0]+50 || search[1] > search[0]+50 {
			t.Errorf("%s: %v allocations to load and %v to search", l.typ, load, search)
		}
	}
}

func TestKindText(t *testing.T) {
	var k Kind
	if err := k.UnmarshalText([]byte("Values")); err != nil || string(must(k.MarshalText())) != "values" {
		t.Errorf("got %v, %v", k, err)
	}
	if _, err := ParseKind("btree"); err == nil || !strings.Contains(err.Error(), "chunks, values, tiles") {
		t.Errorf("got %v", err)
	}
}
