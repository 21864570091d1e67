package save

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"math/rand/v2"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"golang.org/x/sync/errgroup"

	"github.com/zarrq/zarrq/internal/calendar"
	"github.com/zarrq/zarrq/internal/jsonx"
	"github.com/zarrq/zarrq/internal/pool"
	"github.com/zarrq/zarrq/internal/vec"
	"github.com/zarrq/zarrq/reader/internal/budget"
	"github.com/zarrq/zarrq/reader/internal/cf"
	"github.com/zarrq/zarrq/reader/internal/diag"
	"github.com/zarrq/zarrq/zarr"
)

const limit = 1 << 30

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// run saves a layout with the cells that put gives, and checks that nothing stays reserved.
func run(t testing.TB, l Layout, res Resources, put func(*Saver) error) (path string, err error) {
	t.Helper()
	path, res.Budget = filepath.Join(t.TempDir(), "out.zarr"), budget.New(limit)
	res.Warnings = cmp.Or(res.Warnings, new(diag.Warnings))
	w := must(zarr.Create(t.Context(), path, zarr.CreateOptions{}))
	defer func() { _ = w.Abort() }()
	s, err := New(t.Context(), w, l, res)
	if err != nil {
		return "", err
	}
	if err = put(s); err == nil {
		err = s.Finish()
	}
	if s.Close(); res.Budget.Free() != limit {
		t.Errorf("%d bytes are still reserved", limit-res.Budget.Free())
	}
	if err != nil {
		return "", err
	}
	return path, w.Commit(t.Context())
}

// load returns an array, and its cells as a query decodes them.
func load(t *testing.T, path, name string) (*zarr.Array, vec.Vector) {
	t.Helper()
	a := must(zarr.Open(t.Context(), must(zarr.OpenStore(t.Context(), path)), name)).Array
	d := must(cf.NewDecoder(cf.Variable{Type: a.DataType(), Attrs: a.Attrs()}))
	cells := int64(1)
	for _, n := range a.Shape() {
		cells *= n
	}
	v := vec.New(vec.Heap, d.Stored, int(cells))
	reflect.Copy(reflect.ValueOf(v.Any()), reflect.ValueOf(must(a.Read(t.Context(), nil, nil))))
	if err := d.Load(&v); err != nil {
		t.Fatal(err)
	}
	return a, v
}

func show(v *vec.Vector, i int) string {
	if v.IsNull(i) {
		return "null"
	}
	if v.Kind == vec.Text {
		return fmt.Sprintf("%q", v.Text[i])
	}
	one := v.Slice(vec.Heap, i, 1)
	return strings.NewReplacer("true", "1", "false", "0").Replace(fmt.Sprint(one.Any()))
}

var types = []arrow.DataType{
	arrow.PrimitiveTypes.Float32, arrow.PrimitiveTypes.Uint8, arrow.PrimitiveTypes.Int64, arrow.FixedWidthTypes.Boolean,
	arrow.BinaryTypes.String, arrow.PrimitiveTypes.Float64, arrow.PrimitiveTypes.Int16, &arrow.TimestampType{Unit: arrow.Microsecond},
}

func randomCells(rng *rand.Rand, kind vec.Kind, n int, nulls bool) vec.Vector {
	v := vec.New(vec.Heap, kind, n)
	for i := range v.Data {
		v.Data[i] = byte(rng.Uint32())
	}
	for i := range n {
		switch kind {
		case vec.Text:
			v.Text[i] = strings.Repeat("é", rng.IntN(4))
		case vec.Bool:
			v.Data[i] &= 1
		}
		if nulls && rng.IntN(9) == 0 {
			v.SetNull(i)
		}
	}
	v.MaskNaN()
	return v
}

func TestCellsInAnyOrderReachTheirPlaces(t *testing.T) {
	for seed := range uint64(48) {
		rng := rand.New(rand.NewPCG(seed, 1))
		l, cells := Layout{Chunks: map[string]int64{}}, 1
		v := Variable{Name: "v", Type: types[seed%8]}
		for d := range rng.IntN(4) {
			dim := Dimension{Name: fmt.Sprint("d", d), Len: 1 + rng.Int64N(14)}
			l.Dims, v.Dims, cells = append(l.Dims, dim), append(v.Dims, d), cells*int(dim.Len)
			l.Chunks[dim.Name] = []int64{-1, 2 + rng.Int64N(9)}[rng.IntN(2)]
		}
		gaps := rng.IntN(3) > 0
		v.Sparse = rng.IntN(2) == 0
		l.Variables = []Variable{v}
		want := randomCells(rng, v.kind(), cells, gaps)

		// The cells come in lines along one dimension, and some lines never do.
		step, length := 1, cells
		if along := rng.IntN(len(l.Dims) + 1); along < len(l.Dims) {
			for _, dim := range l.Dims[along+1:] {
				step *= int(dim.Len)
			}
			length = int(l.Dims[along].Len)
		}
		var puts []func(*Saver) error
		for at := range cells {
			if at/step%length != 0 {
				continue
			}
			line, segs := vec.New(vec.Heap, want.Kind, length), []vec.Segment{{Len: length, At: at, Step: step}}
			vec.Gather(&line, &want, segs)
			comes := !gaps || rng.IntN(5) > 0
			for i := 0; !comes && i < length; i++ {
				want.SetNull(at + i*step)
			}
			puts = append(puts, func(s *Saver) (err error) {
				if comes {
					err = s.Put(0, &line, segs)
				}
				if v.Sparse && err == nil {
					err = s.Put(0, nil, segs)
				}
				return err
			})
		}
		rng.Shuffle(len(puts), func(i, j int) { puts[i], puts[j] = puts[j], puts[i] })

		for _, room := range []int64{0, 8 << 10, limit} {
			path := must(run(t, l, Resources{Room: room, TempDir: t.TempDir()}, func(s *Saver) error {
				var all errgroup.Group
				for _, put := range puts {
					all.Go(func() error { return put(s) })
				}
				return all.Wait()
			}))
			a, got := load(t, path, "v")
			for i := range cells {
				if show(&got, i) != show(&want, i) {
					t.Fatalf("seed %d, room %d: cell %d is %s, want %s", seed, room, i, show(&got, i), show(&want, i))
				}
			}
			if want.Valid == nil && (got.Kind != want.Kind || a.Attrs()[fillName] != nil || a.Attrs()[missingName] != nil) {
				t.Errorf("seed %d: nothing is missing, yet it is a %v with %v", seed, a.DataType(), a.Attrs())
			}
		}
	}
}

func vectorOf[T any](kind vec.Kind, values ...T) vec.Vector {
	return vec.Vector{Kind: kind, Len: len(values), Data: pool.Bytes(values), Mem: vec.Heap}
}

func TestEncodings(t *testing.T) {
	everyByte := vec.New(vec.Heap, vec.Uint8, 256)
	for i := range everyByte.Data {
		everyByte.Data[i] = byte(i)
	}
	p, text := arrow.PrimitiveTypes, func(s ...string) vec.Vector { return vec.Vector{Kind: vec.Text, Len: len(s), Text: s} }
	for _, c := range []struct {
		v      Variable
		values vec.Vector // one missing cell follows
		want   string
	}{
		{Variable{Type: p.Uint8}, vectorOf[uint8](vec.Uint8, 255, 0), `uint8 {"_FillValue":254}`},
		{Variable{Type: p.Uint8}, everyByte, `int16 {"_FillValue":-32768}`},
		{Variable{Type: p.Int32}, vectorOf[int32](vec.Int32, math.MinInt32), `int32 {"_FillValue":-2147483647}`},
		{Variable{Type: p.Int64}, vectorOf[int64](vec.Int64, math.MinInt64+1, math.MinInt64+65535), `int64 {"_FillValue":-9223372036854644736}`},
		{Variable{Type: p.Uint64}, vectorOf[uint64](vec.Uint64, 7), `uint64 {"_FillValue":18446744073709551615}`},
		{Variable{Type: p.Int16, Unused: vectorOf[int16](vec.Int16, -9)}, vectorOf[int16](vec.Int16, 1), `int16 {"_FillValue":-9}`},
		{Variable{Type: arrow.FixedWidthTypes.Boolean}, vectorOf(vec.Bool, true, false), `int8 {"_FillValue":-128}`},
		{Variable{Type: arrow.BinaryTypes.String}, text("a"), `string {"missing_value":""}`},
		{Variable{Type: arrow.BinaryTypes.String}, text("", "<missing>"), `string {"missing_value":"\u003cmissing\u003e_"}`},
		{Variable{Type: p.Float32, Attrs: map[string]any{"n": json.Number("1.0")}}, vectorOf[float32](vec.Float32, 1), `float32 {"n":1.0}`},
		{
			Variable{Type: &arrow.TimestampType{Unit: arrow.Microsecond}, Calendar: calendar.Day360}, vectorOf[int64](vec.Int64, 5),
			`int64 {"_FillValue":-9223372036854775808,"calendar":"360_day","units":"microseconds since 1970-01-01"}`,
		},
		{
			Variable{Type: arrow.FixedWidthTypes.Duration_s}, vectorOf[int64](vec.Int64, 5),
			`int64 {"_FillValue":-9223372036854775808,"dtype":"timedelta64[s]","units":"seconds"}`,
		},
		// Raw values keep what marks their own missing cells.
		{Variable{Type: p.Float64, Attrs: map[string]any{fillName: json.Number("100")}}, vectorOf(vec.Float64, 1.0), `float64 {"_FillValue":"AAAAAAAAWUA="}`},
		{Variable{Type: p.Int8, Attrs: map[string]any{fillName: json.Number("9")}}, vectorOf[int8](vec.Int8, 1), `int8 {"_FillValue":9}`},
		{
			Variable{Type: p.Int8, Attrs: map[string]any{fillName: json.Number("-1"), "_Unsigned": "true"}}, vectorOf[int8](vec.Int8, 1),
			`int8 {"_FillValue":-1,"_Unsigned":"true"}`,
		},
		{Variable{Type: p.Uint8, Attrs: map[string]any{fillName: json.Number("255")}}, vectorOf[uint8](vec.Uint8, 1), `uint8 {"_FillValue":255}`},
		{Variable{Type: p.Int8, Attrs: map[string]any{fillName: json.Number("128")}}, vectorOf[int8](vec.Int8, 1), `int8 {"_FillValue":128,"missing_value":-128}`},
		{Variable{Type: p.Uint8, Attrs: map[string]any{fillName: json.Number("-9")}}, vectorOf[uint8](vec.Uint8, 1), `uint8 {"_FillValue":-9,"missing_value":255}`},
	} {
		c.v.Name, c.v.Dims = "v", []int{0}
		l, warnings := Layout{Dims: []Dimension{{Name: "x", Len: int64(c.values.Len + 1), Chunk: 100}}, Variables: []Variable{c.v}}, new(diag.Warnings)
		a, got := load(t, must(run(t, l, Resources{Room: limit, Warnings: warnings}, func(s *Saver) error {
			return s.Put(0, &c.values, []vec.Segment{{Len: c.values.Len, Step: 1}})
		})), "v")
		if stored := fmt.Sprint(a.DataType(), " ", jsonx.Text(a.Attrs())); stored != c.want || !got.IsNull(c.values.Len) {
			t.Errorf("got %s, ending in %s; want %s", stored, show(&got, c.values.Len), c.want)
		}
		for i := range c.values.Len {
			if show(&got, i) != show(&c.values, i) {
				t.Errorf("%s: cell %d is %s, want %s", c.want, i, show(&got, i), show(&c.values, i))
			}
		}
		if warned := len(warnings.All()) > 0; warned != (c.v.Calendar == calendar.Day360) {
			t.Errorf("%s: warnings %v", c.want, warnings.All())
		}
	}
}

func TestChunkLengths(t *testing.T) {
	for _, c := range []struct {
		stored []int64
		given  map[string]int64
		want   string
	}{
		{[]int64{0, 0, 0}, nil, "[1 721 1440]"},
		{[]int64{9000, 10, 10}, nil, "[8760 10 10]"},
		{[]int64{48, 721, 1440}, nil, "[4 721 1440]"},
		{[]int64{1, 721, 1440}, map[string]int64{"time": -1}, "[8760 1 111]"},
		{[]int64{1, 721, 1440}, map[string]int64{"LAT": 16, "lon": 2000}, "[45 16 1440]"},
		{[]int64{0, 0, 0}, map[string]int64{"lat": 0}, "must be positive"},
		{[]int64{0, 0, 0}, map[string]int64{"lat": 1, "Lat": 1}, "twice"},
		{[]int64{0, 0, 0}, map[string]int64{"level": 1}, "dimensions are time, lat, lon"},
	} {
		l := Layout{Chunks: c.given, Dims: []Dimension{{"time", 8760, c.stored[0]}, {"lat", 721, c.stored[1]}, {"lon", 1440, c.stored[2]}}}
		if got, err := l.chunkLengths(); !strings.Contains(fmt.Sprint(got, err), c.want) || err != nil && !errors.Is(err, diag.ErrQuery) {
			t.Errorf("%v with %v: got %v, %v; want %s", c.stored, c.given, got, err, c.want)
		}
	}
}

// putMaps gives a variable of 64 by 64 by 64 float32s, one map at a time, and returns the most that was reserved.
func putMaps(s *Saver) (peak int64, err error) {
	values := vectorOf(vec.Float32, slices.Repeat([]float32{1}, 64*64)...)
	for i := 0; i < 64 && err == nil; i++ {
		err = s.Put(0, &values, []vec.Segment{{Len: values.Len, At: i * values.Len, Step: 1}})
		peak = max(peak, limit-s.res.Budget.Free())
	}
	return peak, err
}

func cube(chunks map[string]int64) Layout {
	return Layout{
		Dims:      []Dimension{{"time", 64, 1}, {"y", 64, 64}, {"x", 64, 64}},
		Variables: []Variable{{Name: "v", Dims: []int{0, 1, 2}, Type: arrow.PrimitiveTypes.Float32}}, Chunks: chunks,
	}
}

func TestOnlyUnfinishedChunksSpill(t *testing.T) {
	const room = 512 << 10
	series, nowhere := map[string]int64{"time": -1, "y": 8, "x": 8}, filepath.Join(t.TempDir(), "missing")
	for _, c := range []struct {
		chunks map[string]int64
		dir    string
		want   error
	}{{nil, nowhere, nil}, {series, t.TempDir(), nil}, {series, nowhere, fs.ErrNotExist}} {
		_, err := run(t, cube(c.chunks), Resources{Room: room, TempDir: c.dir}, func(s *Saver) error {
			peak, err := putMaps(s)
			if peak > room+room/8 {
				t.Errorf("%v: %d bytes were reserved in a room of %d", c.chunks, peak, room)
			}
			return err
		})
		if !errors.Is(err, c.want) {
			t.Errorf("%v in %s: got %v, want %v", c.chunks, c.dir, err, c.want)
		}
	}
}

func TestRefusals(t *testing.T) {
	huge, named, promised := cube(map[string]int64{"time": -1, "y": -1}), cube(nil), cube(nil)
	huge.Dims[0].Len = 5 << 20
	named.Variables[0].Name = "t / 2"
	promised.Variables[0].Type, promised.Variables[0].Complete = arrow.PrimitiveTypes.Int8, true
	for want, l := range map[string]Layout{"smaller chunks": huge, "with AS": named, "have none": promised} {
		if _, err := run(t, l, Resources{}, func(*Saver) error { return nil }); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	_, err := run(t, cube(map[string]int64{"time": -1, "y": 8}), Resources{TempDir: t.TempDir()}, func(s *Saver) error {
		_, err := putMaps(s)
		s.cancel(nil)
		return err
	})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v after a cancellation", err)
	}
}

func TestWithHistory(t *testing.T) {
	for want, old := range map[string]any{`"new"`: nil, `"old\nnew"`: "old\n", `["old","new"]`: []any{"old"}} {
		if got := jsonx.Text(WithHistory(map[string]any{"history": old}, "new")["history"]); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

// BenchmarkMapsToSeries shows that, in the same room, ten times the maps take about ten times as long.
func BenchmarkMapsToSeries(b *testing.B) {
	const side = 500
	values := randomCells(rand.New(rand.NewPCG(1, 1)), vec.Float32, side*side, false)
	for _, maps := range []int64{40, 400} {
		b.Run(fmt.Sprint(maps), func(b *testing.B) {
			l := cube(map[string]int64{"time": -1})
			l.Dims = []Dimension{{"time", maps, 1}, {"y", side, side}, {"x", side, side}}
			b.SetBytes(maps * values.Bytes())
			for b.Loop() {
				must(run(b, l, Resources{Room: 24 << 20, TempDir: b.TempDir()}, func(s *Saver) (err error) {
					for i := 0; i < int(maps) && err == nil; i++ {
						err = s.Put(0, &values, []vec.Segment{{Len: values.Len, At: i * values.Len, Step: 1}})
					}
					return err
				}))
			}
		})
	}
}
