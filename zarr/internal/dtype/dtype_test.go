package dtype

import (
	"errors"
	"math"
	"testing"

	"github.com/zarrq/zarrq/internal/jsonx"
	"github.com/zarrq/zarrq/internal/kernel"
)

func TestParse(t *testing.T) {
	for text, want := range map[string]string{
		`">c16"`: ">c16", `">i1"`: "i1", `"=f2"`: "f2", `"|b1"`: "b1", `">U3"`: ">U12", `">S1"`: "S1", `"|O"`: "O0",
		`"<m8[25us]"`: "m8[25us]", `"datetime64[D]"`: "M8[1D]",
		`"<i3"`: "", `"<M8[0s]"`: "", `"<M8[s"`: "", `"<f4[s]"`: "", `"|S-1"`: "", `"<U999999999"`: "", `"<"`: "", `null`: "",
	} {
		v, _ := jsonx.Parse([]byte(text), 2)
		if got, err := ParseNumPy(v); want == "" && !errors.Is(err, errors.ErrUnsupported) || want != "" && got.String() != want {
			t.Errorf("%s: got %v and error %v, want %q", text, got, err, want)
		}
	}
	for text, want := range map[string]string{
		`"r24"`: "V3", `"bytes"`: "O0", `{"name":"numpy.timedelta64","configuration":{"unit":"μs","scale_factor":2}}`: "m8[2us]",
		`"r12"`: "", `"r0"`: "", `"r"`: "", `"bfloat16"`: "bf2", `{"name":"fixed_length_utf32","configuration":{"length_bytes":6}}`: "",
		`{"name":"numpy.datetime64","configuration":{"unit":"generic"}}`: "",
	} {
		v, _ := jsonx.Parse([]byte(text), 2)
		if got, err := ParseV3(v); (want == "") != (err != nil) || want != "" && got.String() != want {
			t.Errorf("%s: got %v and error %v, want %q", text, got, err, want)
		}
	}
}

func TestToHalfRoundsToNearestEven(t *testing.T) {
	value := func(bits uint16) float64 {
		var single [1]float32
		kernel.HalfToFloat(single[:], []uint16{bits})
		return min(float64(single[0]), 65536) // where the first number past the largest would be
	}
	for bits := range uint16(0x7c00) {
		middle := (value(bits) + value(bits+1)) / 2
		for f, want := range map[float64]uint16{
			-value(bits): bits | 0x8000, math.Nextafter(middle, 0): bits, middle: bits + bits&1, math.Nextafter(middle, 1e9): bits + 1,
		} {
			if got := ToHalf(f); got != want {
				t.Fatalf("%v: got %#x, want %#x", f, got, want)
			}
		}
	}
}
