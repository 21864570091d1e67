package cf

import (
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/zarrq/zarrq/internal/pool"
	"github.com/zarrq/zarrq/internal/vec"
	"github.com/zarrq/zarrq/zarr"
)

// A sample is stored values with their type.
type sample struct {
	dtype zarr.DataType
	data  []byte
	text  []string
}

func of[T any](values ...T) sample {
	t := reflect.TypeFor[T]()
	kind := map[byte]zarr.Kind{'b': zarr.Bool, 'i': zarr.Int, 'u': zarr.Uint, 'f': zarr.Float, 'c': zarr.Complex}[t.Name()[0]]
	return sample{dtype: zarr.DataType{Kind: kind, Size: int(t.Size())}, data: pool.Bytes(values)}
}

func halves(bits ...uint16) sample {
	return sample{dtype: zarr.DataType{Kind: zarr.Float, Size: 2}, data: pool.Bytes(bits)}
}

func texts(kind zarr.Kind, values ...string) sample {
	return sample{dtype: zarr.DataType{Kind: kind}, text: values}
}

func numpy(kind zarr.Kind, scale int64, unit string, values ...int64) sample {
	return sample{dtype: zarr.DataType{Kind: kind, Size: 8, Unit: unit, Scale: scale}, data: pool.Bytes(values)}
}

// attrs reads the members of a JSON object.
func attrs(members string) map[string]any {
	d := json.NewDecoder(strings.NewReader("{" + members + "}"))
	d.UseNumber()
	var m map[string]any
	if err := d.Decode(&m); err != nil {
		panic(err)
	}
	return m
}

func (s sample) vector(mem memory.Allocator, d *Decoder) vec.Vector {
	v := vec.New(mem, d.Stored, len(s.text)+len(s.data)/max(s.dtype.Size, 1))
	copy(v.Data, s.data)
	copy(v.Text, s.text)
	return v
}

// decode takes s through every step, and returns "type: values" or "error: message".
func decode(t testing.TB, s sample, variable Variable) string {
	t.Helper()
	variable.Type = s.dtype
	d, err := NewDecoder(variable)
	if err != nil {
		return "error: " + err.Error()
	}
	mem := memory.NewCheckedAllocator(pool.Allocator{})
	defer mem.AssertSize(t, 0)
	v := s.vector(mem, d)
	defer v.Release()
	if err := d.Load(&v); err != nil {
		return "error: " + err.Error()
	}
	loaded := v.Kind
	d.Unpack(&v)
	if loaded != d.Loaded || v.Kind != d.Key {
		t.Errorf("kinds are %d and %d, but the decoder says %d and %d", loaded, v.Kind, d.Loaded, d.Key)
	}
	if err := d.Present(&v); err != nil {
		return "error: " + err.Error()
	}
	out := fmt.Sprint(d.Type, ":")
	for i := range v.Len {
		out += " " + show(d, &v, i)
	}
	if d.Undecoded != "" {
		out += "; " + d.Undecoded
	}
	if v.Valid != nil && !strings.Contains(out, " null") {
		t.Errorf("%s: a bitmap with no null in it was kept", out)
	}
	return out
}

func show(d *Decoder, v *vec.Vector, i int) string {
	switch {
	case v.IsNull(i):
		return "null"
	case v.Kind == vec.Text:
		return v.Text[i]
	case d.IsTime:
		clock := d.Clock
		clock.Calendar = 0
		return clock.Format(values[int64](v)[i])
	}
	zeros := [...]any{false, int8(0), int16(0), int32(0), int64(0), uint8(0), uint16(0), uint32(0), uint64(0), nil, float32(0), 0.0, complex64(0), 0i}
	cell := reflect.ValueOf(&v.Data[i*v.Kind.Width()]).UnsafePointer()
	return fmt.Sprint(reflect.NewAt(reflect.TypeOf(zeros[v.Kind]), cell).Elem())
}

// A decoding is stored values, their attributes, and what they decode to. Of a message, a part is enough.
type decoding struct {
	stored      sample
	attrs, want string
}

func checkDecodings(t *testing.T, base Variable, cases []decoding) {
	t.Helper()
	for _, c := range cases {
		base.Attrs = attrs(c.attrs)
		got := decode(t, c.stored, base)
		start, part, loose := strings.Cut(c.want, "...")
		if got != c.want && (!loose || !strings.HasPrefix(got, start) || !strings.Contains(got, part)) {
			t.Errorf("%v {%s}\n got %s\nwant %s", c.stored.dtype, c.attrs, got, c.want)
		}
	}
}

var nan, inf = math.NaN(), math.Inf(1)

const complex64Type = "struct<re: float32 nullable, im: float32 nullable>"

func TestMissingValues(t *testing.T) {
	checkDecodings(t, Variable{}, []decoding{
		{of(1, nan, -nan, inf), ``, "float64: 1 null null +Inf"},
		{of[float32](), `"_FillValue": 1`, "float32:"},
		{of[float32](100, 1), `"_FillValue": "AAAAAAAAWUA="`, "float32: null 1"},
		{of[float32](100, 1), `"_FillValue": "AADIQg=="`, "float32: null 1"},
		{of[float32](100, 1), `"_FillValue": "0x42c80000"`, "float32: null 1"},
		{of[float32](100, 1), `"_FillValue": "AAAAAAAA+H8="`, "float32: 100 1"},
		{of[float32](1e20, 1), `"missing_value": 1e20`, "float32: null 1"},
		{of[float32](1e20, 1), `"missing_value": " 1.e+20f"`, "float32: null 1"},
		{of[float32](math.MaxFloat32), `"_FillValue": 3.4028235e38`, "float32: null"},
		{of(float32(inf), 0), `"missing_value": [1e40, 1e-60, 1e999]`, "float32: +Inf 0"},
		{of(-inf, inf, 0), `"_FillValue": "-Infinity", "missing_value": "NaN"`, "float64: null +Inf 0"},
		{of(0, math.Copysign(0, -1)), `"_FillValue": -0.0`, "float64: null null"},
		{halves(0x2e66, 0x3c00, 0x7e00, 0x0001, 0x7c00), `"missing_value": [0.1, 6e-8, 1e20]`, "float32: null 1 null null +Inf"},
		{of[int16](-1, -2, 3, 4), `"_FillValue": [4], "missing_value": [-1, -2.0]`, "int16: null null 3 null"},
		{of[int16](-999, -888, 3), `"missing_value": "-999, -888"`, "int16: null null 3"},
		{of[int16](100, 0), `"_FillValue": "AAAAAAAAWUA=", "missing_value": "AAAAAAAA+H8="`, "int16: null 0"},
		{of[int8](-1, 1, 2, 0, 44), `"missing_value": [255, 1.5, 300, "NaN", "none", "", null, 1e20]`, "int8: -1 1 2 0 44"},
		{of[uint8](255, 0), `"missing_value": [-1, 256]`, "uint8: 255 0"},
		{of[int64](1<<53, 1<<53+1), `"_FillValue": 9007199254740993.0`, "int64: 9007199254740992 null"},
		{of[int64](math.MinInt64, math.MaxInt64), `"_FillValue": 9223372036854775808`, "int64: -9223372036854775808 9223372036854775807"},
		{of[uint64](math.MaxUint64, math.MaxUint64-1), `"_FillValue": 18446744073709551614`, "uint64: 18446744073709551615 null"},
		{of[int32](5, 500), `"valid_range": [0, 10], "valid_max": 10`, "int32: 5 500"},
		{of(true, false), `"_FillValue": false`, "bool: true null"},
		{of(true, false), `"_FillValue": "True", "missing_value": -1`, "bool: null false"},
		{of(complex64(complex(inf, nan)), 100+100i, 100), `"_FillValue": ["AAAAAAAAWUA=", 100]`, complex64Type + ": null null (100+0i)"},
		{of[complex64](1+2i, 1, 2, 3+4i), `"missing_value": [1, 2, [3, 4]]`, complex64Type + ": (1+2i) null null null"},
		{texts(zarr.String, "NA", "", "x", "-9"), `"_FillValue": "NA", "missing_value": [-9, ""]`, "utf8: null null x null"},
		{texts(zarr.String, "NA", "x"), `"_FillValue": "TkE="`, "utf8: null x"},
		{texts(zarr.Bytes, "\xff", "/w=="), `"_FillValue": "/w=="`, "binary: null /w=="},
		{of(1.0), `"_FillValue": "-999,5"`, `error: attribute _FillValue is "-999,5", not a value of type float64`},
		{of(1.0), `"_FillValue": "AAA="`, "error: attribute _FillValue..."},
		{of[int64](1), `"_FillValue": "8dj///////8="`, "error: attribute _FillValue..."},
		{of(1.0), `"missing_value": {"a": 1}`, "error: attribute missing_value..."},
	})
}

func TestUnsignedAndPacked(t *testing.T) {
	checkDecodings(t, Variable{}, []decoding{
		{of[int8](-1, -2), `"_Unsigned": "true", "_FillValue": -1`, "uint8: null 254"},
		{of[int8](-1, -2), `"_Unsigned": true, "_FillValue": 255`, "uint8: null 254"},
		{of[uint16](65535, 65534), `"_Unsigned": ["False"], "_FillValue": -1`, "int16: null -2"},
		{of[uint16](65535, 65534), `"_Unsigned": "false", "_FillValue": 65535`, "int16: null -2"},
		{of[int64](-1), `"_Unsigned": "true"`, "uint64: 18446744073709551615"},
		{of[int32](-1), `"_Unsigned": "false"`, "int32: -1"},
		{of(-1.0), `"_Unsigned": "true"`, "float64: -1"},
		{of[int8](1), `"_Unsigned": "maybe"`, "error: attribute _Unsigned..."},
		{of[int16](-1, -2), `"_FillValue": -1, "_Unsigned": "true", "scale_factor": 0.5`, "float64: null 32767"},
		{of[int16](1), `"scale_factor": 1, "add_offset": 16777216`, "float64: 1.6777217e+07"},
		{of[int32](10), `"scale_factor": "0.1", "add_offset": [-1]`, "float64: 0"}, // a fused sum gives 5.6e-17
		{of(2, nan), `"add_offset": 1`, "float64: 3 null"},
		{halves(0x3c00), `"scale_factor": 3`, "float64: 3"},
		{of[uint32](), `"scale_factor": 3`, "float64:"},
		{of[int8](1), `"scale_factor": null`, "int8: 1"},
		{of[int8](1), `"scale_factor": "abc"`, `error: attribute scale_factor is "abc", not one finite number`},
		{of[int8](1), `"scale_factor": [1, 2]`, "error: attribute scale_factor..."},
		{of[int8](1), `"add_offset": "NaN"`, "error: attribute add_offset..."},
		{of[complex64](1), `"scale_factor": 2`, "error: ...complex64"},
		{of[int8](0, 1, -1, 5), `"dtype": "bool", "_FillValue": 5`, "bool: false true true null"},
	})
}

func TestMissingValuesCutToSixDigits(t *testing.T) {
	const netCDF = 9.969209968386869e36
	checkDecodings(t, Variable{}, []decoding{
		{of(netCDF, 9.96921e36, 9.9692e36), `"_FillValue": 9.96921e+36`, "float64: null null 9.9692e+36"},
		{of[float32](-math.MaxFloat32, -3.40282e38, math.MaxFloat32), `"missing_value": -3.40282e+38`, "float32: null null 3.4028235e+38"},
		{of(math.MaxFloat64, 1), `"_FillValue": 1.79769e+308`, "float64: null 1"},
		{of(1.2345678, 1.23457), `"_FillValue": 1.23457`, "float64: 1.2345678 null"},
	})
	checkDecodings(t, Variable{Fill: pool.Bytes([]float32{-3.40282e38})}, []decoding{
		{of[float32](-math.MaxFloat32, -3.40282e38, 1), ``, "float32: null null 1"},
	})
}

func TestRaw(t *testing.T) {
	checkDecodings(t, Variable{Raw: true}, []decoding{
		{of(nan, 1), `"_FillValue": 1, "scale_factor": "abc", "units": "days since 2000-01-01"`, "float64: NaN 1"},
		{of[int8](-1), `"_Unsigned": "true", "dtype": "bool"`, "int8: -1"},
		{halves(0x7e00, 1), ``, "float32: NaN 5.9604645e-08"},
		{of(complex64(complex(nan, 0))), ``, complex64Type + ": (NaN+0i)"},
		{numpy(zarr.DateTime, 1, "D", 1, math.MinInt64), `"_FillValue": 1`, "timestamp[s]: 1970-01-02T00:00:00 null"},
	})
}

func TestFillValue(t *testing.T) {
	for _, c := range []struct {
		decoding
		hides bool
	}{
		{decoding{of[int32](0, 1), ``, "int32: null 1"}, true},
		{decoding{of[int32](0, 1), `"missing_value": 0`, "int32: null 1"}, false},
		{decoding{of[int8](-1, 0), `"_Unsigned": "true"`, "uint8: null 0"}, false},
		{decoding{halves(0x8000, 0, 0x3c00), ``, "float32: null null 1"}, true},
		{decoding{of(nan, 0), ``, "float64: null 0"}, false},
		{decoding{of[complex64](0, 1i), ``, complex64Type + ": null (0+1i)"}, true},
	} {
		v := Variable{Type: c.stored.dtype, Attrs: attrs(c.attrs), Fill: c.stored.data[:c.stored.dtype.Size]}
		checkDecodings(t, v, []decoding{c.decoding})
		if got := mustDecoder(t, v).HidesZeros; got != c.hides {
			t.Errorf("%s: HidesZeros is %t", c.want, got)
		}
	}
}

func mustDecoder(t testing.TB, v Variable) *Decoder {
	t.Helper()
	d, err := NewDecoder(v)
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func TestLoadKeepsEarlierNulls(t *testing.T) {
	s := of[int16](1, 2, 3)
	d := mustDecoder(t, Variable{Type: s.dtype, Attrs: attrs(`"_FillValue": 3`)})
	v := s.vector(memory.DefaultAllocator, d)
	v.SetNull(0)
	if err := d.Load(&v); err != nil || v.Valid[0]&7 != 0b010 {
		t.Errorf("validity %b: %v", v.Valid, err)
	}
}

// arena hands out slices of one buffer, so that any allocation seen is the decoder's own.
type arena struct {
	pool.Allocator
	free []byte
}

func (a *arena) Allocate(n int) []byte {
	b := a.free[:n:n]
	a.free = a.free[(n+63)&^63:]
	return b
}

func (*arena) Free([]byte) {}

func TestDecodingAllocatesOnlyThroughTheVector(t *testing.T) {
	mem := &arena{free: pool.Get(1 << 16)}
	for _, c := range []decoding{
		{stored: of(1, nan), attrs: `"_FillValue": 1`},
		{stored: halves(1, 2)},
		{stored: of[int16](1, 2), attrs: `"_FillValue": 1, "scale_factor": 2`},
		{stored: of[int32](1, 200), attrs: `"units": "days since 2000-01-01", "calendar": "noleap"`},
		{stored: of[float32](1.1, 2), attrs: `"units": "days since 2000-01-01"`},
	} {
		d := mustDecoder(t, Variable{Type: c.stored.dtype, Attrs: attrs(c.attrs)})
		n := testing.AllocsPerRun(5, func() {
			v := c.stored.vector(mem, d)
			err := d.Load(&v)
			d.Unpack(&v)
			if err != nil || d.Present(&v) != nil {
				t.Fatal("decoding failed")
			}
		})
		if n != 0 {
			t.Errorf("%v {%s}: %v allocations", c.stored.dtype, c.attrs, n)
		}
	}
}

func TestSignatureFollowsMeaning(t *testing.T) {
	int16s := of[int16]().dtype
	variables := []Variable{
		{Type: of[int32]().dtype}, {Type: of(0.0).dtype}, {Type: of(0.0).dtype, Raw: true}, {Type: int16s, Fill: []byte{9, 0}},
		{Type: int16s, Owner: attrs(`"units": "days since 1999-01-01"`)},
		{Type: numpy(zarr.DateTime, 1, "D").dtype}, {Type: numpy(zarr.DateTime, 1, "M").dtype}, {Type: numpy(zarr.DateTime, 1, "Y").dtype},
		{Type: numpy(zarr.DateTime, 1, "ps").dtype}, {Type: numpy(zarr.DateTime, 1, "ns").dtype}, {Type: numpy(zarr.TimeDelta, 1, "ns").dtype},
	}
	for _, members := range []string{
		``, `"_FillValue": 1`, `"_FillValue": 2`, `"_Unsigned": "true"`, `"scale_factor": 1`, `"scale_factor": 1.0000000000000002`, `"add_offset": 1`,
		`"units": "days since 1970-01-01"`, `"units": "hours since 1970-01-01"`, `"units": "days since 1970-01-02"`,
		`"units": "days since 1970-01-01", "calendar": "noleap"`, `"units": "days", "dtype": "timedelta64[us]"`,
		`"units": "days since 1970-01-01", "calendar": "tai"`, `"units": "days since 1970-01-01", "calendar": "utc"`,
	} {
		variables = append(variables, Variable{Type: int16s, Attrs: attrs(members)})
	}
	seen := map[string]Variable{}
	for _, v := range variables {
		signature := mustDecoder(t, v).Signature()
		if other, ok := seen[signature]; ok {
			t.Errorf("%v and %v share %s", v, other, signature)
		}
		seen[signature] = v
	}
	a := mustDecoder(t, Variable{Type: int16s, Attrs: attrs(`"missing_value": [1, 2], "units": "days since 2000-01-01"`)})
	b := mustDecoder(t, Variable{Type: int16s, Attrs: attrs(`"missing_value": "2", "_FillValue": 1, "units": "d since 2000-1-1", "note": 1`)})
	if a.Signature() != b.Signature() {
		t.Errorf("the same meaning gives %s and %s", a.Signature(), b.Signature())
	}
}

func TestMetadata(t *testing.T) {
	packed := attrs(`"units": ["K"], "scale_factor": 2, "_FillValue": 1, "_ARRAY_DIMENSIONS": ["x"], "ARROW:extension:name": "x"`)
	packed["range"] = []any{nan, -inf, json.Number("1.50"), map[string]any{"a": "b"}}
	for _, c := range []struct {
		v    Variable
		want string
	}{
		{Variable{Attrs: packed}, `range=[NaN,-Infinity,1.50,{"a":"b"}] units=K`},
		{Variable{Attrs: attrs(`"scale_factor": 2, "_FillValue": 1`), Raw: true}, "_FillValue=1 scale_factor=2"},
		{Variable{Attrs: attrs(`"units": "days since 2000-1-1", "axis": "T"`)}, "axis=T calendar=standard"},
		{Variable{Owner: attrs(`"units": "days since 2000-1-1", "calendar": "365_day", "axis": "T"`)}, "calendar=noleap"},
		{Variable{Owner: attrs(`"units": "degrees_east"`)}, "units=degrees_east"},
		{Variable{Attrs: attrs(`"units": "months since 2000-1-1"`)}, "units=months since 2000-1-1"},
	} {
		c.v.Type = of[int16]().dtype
		keys, values := mustDecoder(t, c.v).Metadata()
		pairs := slices.Clone(keys)
		for i := range pairs {
			pairs[i] += "=" + values[i]
		}
		if got := strings.Join(pairs, " "); got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}
