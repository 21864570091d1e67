package cf

import (
	"math"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/zarrq/zarrq/zarr"
)

func TestNodata(t *testing.T) {
	for _, c := range []decoding{
		{of[int16](-9999), ``, "-9999"}, {of[int16](-32768), ``, "-32768"}, {of[int16](-32767), ``, "-32767"},
		{of[int8](-99), ``, "-99"}, {of[uint8](255), ``, "255"}, {of[int8](-1), `"_Unsigned": "true"`, "255"},
		{of[uint64](math.MaxUint64 - 1), ``, "18446744073709551614"}, {of[int32](99999), `"_FillValue": 1`, "99999"},
		{of[float32](-999.9), ``, "-999.9"}, {of[float32](1e20), ``, "1e+20"}, {of(-9.99e8), ``, "-9.99e+08"},
		{of(-32768.0), ``, "-32768"}, {halves(0x7bff), ``, "65504"},

		{of[int16](0), ``, ""}, {of[uint8](0), ``, ""}, {of[uint8](99), ``, ""}, {of[int16](-1), ``, ""}, {of[int16](-9090), ``, ""},
		{of(nan), ``, ""}, {of(0.999), ``, ""}, {of(1e19), ``, ""}, {of(true), ``, ""}, {texts(zarr.String), ``, ""},
		{of[int16](-9999), `"missing_value": [1, -9999]`, ""}, {of[float32](1e20), `"_FillValue": 1e20`, ""},
		{numpy(zarr.DateTime, 1, "s", nat), ``, ""},
	} {
		var got string
		if n := mustDecoder(t, Variable{Type: c.stored.dtype, Attrs: attrs(c.attrs)}).Nodata(c.stored.data); n != nil {
			got = n.Text
		}
		if got != c.want {
			t.Errorf("%v %x {%s}: got %q, want %q", c.stored.dtype, c.stored.data, c.attrs, got, c.want)
		}
	}
	if fill := of(1e20); mustDecoder(t, Variable{Type: fill.dtype, Raw: true}).Nodata(fill.data) != nil {
		t.Error("raw values have no nodata")
	}
}

func TestNodataIsFound(t *testing.T) {
	for _, fill := range []sample{of[uint8](255), of[int16](-9999), of[float32](-9999), of(1e20)} {
		d := mustDecoder(t, Variable{Type: fill.dtype})
		v := sample{dtype: fill.dtype, data: make([]byte, 5001*len(fill.data))}.vector(memory.DefaultAllocator, d)
		before := d.Nodata(fill.data).In(&v)
		copy(v.Data[5000*len(fill.data):], fill.data)
		if after := d.Nodata(fill.data).In(&v); before || !after {
			t.Errorf("%v: found in zeros: %t, and in the last cell: %t", fill.dtype, before, after)
		}
		v.Release()
	}
}

func TestFillValueOfTextAndCoordinates(t *testing.T) {
	for _, c := range []struct {
		stored sample
		fill   []byte
		want   string
		masks  bool
	}{
		{texts(zarr.String, "NA", "0"), []byte("NA"), "utf8: null 0", true},
		{texts(zarr.String, "0", "x"), []byte("0"), "utf8: 0 x", false},
		{texts(zarr.String, "", "x"), []byte{}, "utf8:  x", false},
		{texts(zarr.Bytes, "\x00\x00"), []byte{0, 0}, "binary: \x00\x00", false},
		{of[int16](-999, 0), of[int16](-999).data, "int16: null 0", true},
		{of[int16](-999, 0), of[int16](0).data, "int16: -999 0", false},
		{of(0.0), of(math.Copysign(0, -1)).data, "float64: 0", false},
		{of(0.0), of(nan).data, "float64: 0", false},
	} {
		v := Variable{Type: c.stored.dtype, Fill: c.fill, IsCoordinate: c.stored.text == nil}
		checkDecodings(t, v, []decoding{{c.stored, ``, c.want}})
		d, plain := mustDecoder(t, v), mustDecoder(t, Variable{Type: v.Type})
		if changed := d.Signature() != plain.Signature(); changed != c.masks || d.HidesZeros {
			t.Errorf("%s: the signature changed: %t; HidesZeros: %t", c.want, changed, d.HidesZeros)
		}
	}
}
