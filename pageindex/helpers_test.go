package pageindex

import (
	"context"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/decimal"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/apache/arrow-go/v18/arrow/decimal256"
	"github.com/apache/arrow-go/v18/arrow/float16"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"go.uber.org/goleak"
)

func TestMain(m *testing.M) {
	if dir := os.Getenv(holdLockEnv); dir != "" {
		holdLock(dir)
	}
	goleak.VerifyTestMain(m)
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A ladder is some values of one type in ascending order. Tests reason about
// their ranks, and so need no comparison of the package's.
type ladder struct {
	typ    arrow.DataType
	values []any
	nan    any // for floats
}

const null = -1 // the rank of a null

func steps[T any](dt arrow.DataType, values ...T) ladder {
	l := ladder{typ: dt}
	for _, v := range values {
		l.values = append(l.values, v)
	}
	return l
}

func signedSteps[T ~int8 | ~int16 | ~int32 | ~int64](dt arrow.DataType, greatest T) ladder {
	return steps(dt, -greatest-1, -greatest, -100, -2, -1, 0, 1, 2, 3, 100, greatest-1, greatest)
}

func unsignedSteps[T ~uint8 | ~uint16 | ~uint32 | ~uint64](dt arrow.DataType, greatest T) ladder {
	return steps(dt, 0, 1, 2, 100, greatest/2, greatest/2+1, greatest-1, greatest)
}

func floatSteps[T float32 | float64](dt arrow.DataType, tiny, huge T) ladder {
	l := steps(dt, T(math.Inf(-1)), -huge, -1.5, -tiny, 0, tiny, 0.1, 1, 2, huge, T(math.Inf(1)))
	l.nan = T(math.Copysign(math.NaN(), -1))
	return l
}

func ladders() []ladder {
	p, f, b := arrow.PrimitiveTypes, arrow.FixedWidthTypes, arrow.BinaryTypes
	texts := []string{"", "\x00", "a", "a\x00", "ab", "abcdefghijkl", "abcdefghijklm", "abcdefghijklmn" + strings.Repeat("x", 300), "b", "é"}
	var binaries [][]byte
	for _, s := range append(texts, "\xff", "\xff\xff") {
		binaries = append(binaries, []byte(s))
	}
	half := ladder{typ: f.Float16, nan: float16.FromBits(0xfe01)}
	for _, bits := range []uint16{0xfc00, 0xfbff, 0xbc00, 0x8001, 0, 1, 2, 0x400, 0x3c00, 0x7bff, 0x7c00} {
		half.values = append(half.values, float16.FromBits(bits))
	}
	wide, wider := ladder{typ: &arrow.Decimal128Type{Precision: 38, Scale: 2}}, ladder{typ: &arrow.Decimal256Type{Precision: 76, Scale: -3}}
	for _, s := range []string{"-1e37", "-18446744073709551616", "-256", "-1", "0", "1", "255", "256", "18446744073709551616", "1e37"} {
		r, _ := new(big.Rat).SetString(s)
		wide.values = append(wide.values, decimal128.FromBigInt(r.Num()))
		wider.values = append(wider.values, decimal256.FromBigInt(new(big.Int).Lsh(r.Num(), 100)))
	}
	return []ladder{
		signedSteps[int64](p.Int64, math.MaxInt64), steps(b.String, texts...),
		floatSteps[float32](p.Float32, math.SmallestNonzeroFloat32, math.MaxFloat32),
		floatSteps[float64](p.Float64, math.SmallestNonzeroFloat64, math.MaxFloat64), half,
		signedSteps[int8](p.Int8, math.MaxInt8), signedSteps[int16](p.Int16, math.MaxInt16), signedSteps[int32](p.Int32, math.MaxInt32),
		unsignedSteps[uint8](p.Uint8, math.MaxUint8), unsignedSteps[uint16](p.Uint16, math.MaxUint16),
		unsignedSteps[uint32](p.Uint32, math.MaxUint32), unsignedSteps[uint64](p.Uint64, math.MaxUint64),
		signedSteps[arrow.Date32](f.Date32, math.MaxInt32), signedSteps[arrow.Date64](f.Date64, math.MaxInt64),
		signedSteps[arrow.Time32](f.Time32s, math.MaxInt32), signedSteps[arrow.Time32](f.Time32ms, math.MaxInt32),
		signedSteps[arrow.Time64](f.Time64ns, math.MaxInt64), signedSteps[arrow.MonthInterval](f.MonthInterval, math.MaxInt32),
		signedSteps[arrow.Timestamp](&arrow.TimestampType{Unit: arrow.Microsecond}, math.MaxInt64),
		signedSteps[arrow.Timestamp](f.Timestamp_s, math.MaxInt64),
		signedSteps[arrow.Duration](f.Duration_ms, math.MaxInt64), signedSteps[arrow.Duration](f.Duration_s, math.MaxInt64),
		signedSteps[decimal.Decimal32](&arrow.Decimal32Type{Precision: 9, Scale: 1}, 999_999_998),
		signedSteps[decimal.Decimal64](&arrow.Decimal64Type{Precision: 18, Scale: 4}, 1e17), wide, wider,
		steps(f.Boolean, false, true), steps(b.LargeString, texts...), steps(b.StringView, texts...),
		steps(b.Binary, binaries...), steps(b.LargeBinary, binaries...), steps(b.BinaryView, binaries...),
		steps(&arrow.FixedSizeBinaryType{ByteWidth: 3}, []byte{0, 0, 0}, []byte{0, 0, 1}, []byte{0, 1, 0}, []byte{0x80, 0, 0}, []byte{0xff, 0xff, 0xff}),
	}
}

// array returns the values of these ranks, at an offset within their buffers. With nan, every other null is a NaN.
func (l ladder) array(ranks []int, nan bool) arrow.Array {
	b := array.NewBuilder(memory.DefaultAllocator, l.typ)
	add := reflect.ValueOf(b).MethodByName("Append")
	const offset = 3
	for i, rank := range append(make([]int, offset), ranks...) {
		switch {
		case rank != null:
			add.Call([]reflect.Value{reflect.ValueOf(l.values[rank])})
		case nan && l.nan != nil && i%2 == 0:
			add.Call([]reflect.Value{reflect.ValueOf(l.nan)})
		default:
			b.AppendNull()
		}
	}
	return array.NewSlice(b.NewArray(), offset, int64(offset+len(ranks)))
}

// ranks draws a few rows, often alike and sometimes null.
func (l ladder) ranks(rng *rand.Rand) []int {
	ranks := make([]int, rng.IntN(4)*rng.IntN(8))
	lo := rng.IntN(len(l.values))
	spread, nulls := 1+rng.IntN(len(l.values)-lo), []float64{0, 0, 0.3, 1}[rng.IntN(4)]
	for i := range ranks {
		if ranks[i] = lo + rng.IntN(spread); rng.Float64() < nulls {
			ranks[i] = null
		}
	}
	return ranks
}

// query draws a query, and says which ranks it matches.
func (l ladder) query(rng *rand.Rand) (Query, map[int]bool) {
	var terms []Query
	match := map[int]bool{}
	for range 1 + rng.IntN(3) {
		switch a, b := rng.IntN(len(l.values)), rng.IntN(len(l.values)); rng.IntN(6) {
		case 0:
			terms, match[null] = append(terms, IsNull()), true
		case 1:
			terms, match[a] = append(terms, Equal(l.values[a])), true
		case 2:
			terms, match[a], match[b] = append(terms, In(l.values[a], l.nan, l.values[b], l.values[a])), true, true
		default:
			lo, hi := Bound{l.values[a], rng.IntN(2) == 0}, Bound{l.values[b], rng.IntN(2) == 0}
			if rng.IntN(4) == 0 {
				lo.Value, a = nil, -1
			}
			if rng.IntN(4) == 0 {
				hi.Value, b = nil, len(l.values)
			}
			for rank := range l.values {
				if (rank > a || rank == a && !lo.Open) && (rank < b || rank == b && !hi.Open) {
					match[rank] = true
				}
			}
			terms = append(terms, Between(lo, hi))
		}
	}
	return Or(terms...), match
}

// quickDisk spares tests that are not about durability the wait for it.
type quickDisk struct{ osDisk }

type quickFile struct{ file }

func (d quickDisk) Create(path string) (file, error) {
	f, err := d.osDisk.Create(path)
	return quickFile{f}, err
}

func (quickDisk) SyncDir(string) error { return nil }
func (quickFile) Sync() error          { return nil }

func withDisk(d disk) Option { return func(o *options) { o.disk = d } }

func testWriter(t testing.TB, dir string, opts ...Option) *Writer {
	t.Helper()
	w, err := NewWriter(t.Context(), dir, append([]Option{withDisk(quickDisk{})}, opts...)...)
	check(t, err)
	t.Cleanup(func() { check(t, w.Close()) })
	return w
}

func int64s(values ...int64) arrow.Array { return arrayOf(arrow.PrimitiveTypes.Int64, values) }

func count[T int64 | uint32](from, n int) []T {
	values := make([]T, n)
	for i := range values {
		values[i] = T(from + i)
	}
	return values
}

// fill returns a builder with the parts "p<first>", "p<first+1>" and so on, whose ids count from 0.
func fill(ctx context.Context, w *Writer, spec Spec, first int, parts ...arrow.Array) (*Builder, error) {
	spec.Type = parts[0].DataType()
	b, err := w.NewSegment(spec)
	for i, values := range parts {
		if err == nil {
			err = b.Add(ctx, fmt.Appendf(nil, "p%d", first+i), 7, values, count[uint32](0, values.Len()))
		}
	}
	return b, err
}

// build commits the index "a" of these parts to a new folder.
func build(t testing.TB, spec Spec, parts ...arrow.Array) string {
	t.Helper()
	dir := t.TempDir()
	w := testWriter(t, dir)
	check(t, w.Replace(t.Context(), "a", must(fill(t.Context(), w, spec, 0, parts...))))
	check(t, w.Commit(t.Context()))
	check(t, w.Close())
	return dir
}

func load(t testing.TB, files Files, opts ...Option) *Index {
	t.Helper()
	c, err := Open(t.Context(), files, opts...)
	check(t, err)
	x, err := c.Index(t.Context(), "a")
	check(t, err)
	return x
}

// describe prints the parts that match: their ids if known, else their verdicts.
func describe(ctx context.Context, x *Index, q Query) (string, error) {
	m, err := x.Search(ctx, q, math.MaxInt64)
	if err != nil {
		return "", err
	}
	var items []string
	for p := range x.Parts {
		if ids, exact := m.Rows(p); exact && len(ids) > 0 {
			items = append(items, fmt.Sprintf("%s:%v", p.Key, ids))
		} else if v := m.Verdict(p); v != None {
			items = append(items, fmt.Sprintf("%s:%v", p.Key, v))
		}
	}
	slices.Sort(items)
	return strings.Join(items, " "), nil
}

// ask opens the index "a" and describes the answer to q.
func ask(ctx context.Context, files Files, q Query) (string, error) {
	c, err := Open(ctx, files)
	if err != nil {
		return "", err
	}
	x, err := c.Index(ctx, "a")
	if err != nil {
		return "", err
	}
	return describe(ctx, x, q)
}

// memFiles is a folder in memory.
type memFiles map[string][]byte

func snapshot(t testing.TB, dir string) memFiles {
	files := memFiles{}
	check(t, filepath.WalkDir(dir, func(path string, e os.DirEntry, err error) error {
		if err == nil && !e.IsDir() && e.Name() != lockFile {
			files[filepath.ToSlash(must(filepath.Rel(dir, path)))] = must(os.ReadFile(path))
		}
		return err
	}))
	return files
}

func (f memFiles) ReadRange(_ context.Context, name string, offset, length int64) ([]byte, error) {
	data, ok := f[name]
	if !ok {
		return nil, os.ErrNotExist
	}
	data = data[min(offset, int64(len(data))):]
	return data[:min(length, int64(len(data)))], nil
}

// countedFiles counts reads, and calls before ahead of each.
type countedFiles struct {
	Files
	before          func(name string)
	mu              sync.Mutex
	requests, bytes int
}

func (f *countedFiles) ReadRange(ctx context.Context, name string, offset, length int64) ([]byte, error) {
	if f.before != nil {
		f.before(name)
	}
	data, err := f.Files.ReadRange(ctx, name, offset, length)
	f.mu.Lock()
	defer f.mu.Unlock()
	f.requests, f.bytes = f.requests+1, f.bytes+len(data)
	return data, err
}

// cost returns what do reads.
func (f *countedFiles) cost(do func()) (requests, bytes int) {
	f.requests, f.bytes = 0, 0
	do()
	return f.requests, f.bytes
}
