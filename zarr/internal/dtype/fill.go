package dtype

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"

	"github.com/zarrq/zarrq/internal/jsonx"
)

// Fill returns the stored, little-endian form of a fill value. Fixed-length
// text, raw bits and records may come back short, and stand padded with zeros; so null,
// which is zero of any type, gives no bytes for them. If plain is set, the text
// for a Chars type is never taken for base64.
func (t Type) Fill(v any, plain bool) ([]byte, error) {
	if list := jsonx.List(v); len(list) == 1 && (t.Kind != Raw && t.Kind != VarBytes || jsonx.String(list[0]) != "") {
		v = list[0]
	}
	if v == nil {
		if t.Numeric() {
			return make([]byte, t.Size), nil
		}
		return nil, nil
	}
	var (
		cell []byte
		ok   bool
	)
	if b, isBool := v.(bool); isBool && t.Numeric() {
		v = json.Number("0")
		if b {
			v = json.Number("1")
		}
	}
	switch t.Kind {
	case Bool:
		cell, ok = boolFill(v)
	case Int, Uint, DateTime, TimeDelta:
		cell, ok = t.intFill(v)
	case Float:
		cell, ok = floatFill(v, t)
	case Complex:
		cell, ok = complexFill(v, Type{Kind: Float, Size: t.Size / 2})
	case Record:
		cell, ok = t.recordFill(v)
	case Raw, VarBytes:
		cell, ok = bytesFill(v)
		ok = ok && (t.Variable() || len(cell) <= t.Size)
	default:
		cell, ok = t.textFill(v, plain)
	}
	if !ok {
		return nil, fmt.Errorf("the fill value %s is not a value of the data type", jsonx.Show(v))
	}
	return cell, nil
}

func littleEndian(bits uint64, size int) []byte {
	return binary.LittleEndian.AppendUint64(nil, bits)[:size]
}

func boolFill(v any) ([]byte, bool) {
	b, err := strconv.ParseBool(jsonx.String(v))
	if err != nil {
		f, ok := jsonx.Float(v)
		if !ok || math.IsNaN(f) {
			return nil, false
		}
		b = f != 0
	}
	if b {
		return []byte{1}, true
	}
	return []byte{0}, true
}

func (t Type) intFill(v any) ([]byte, bool) {
	if t.Unit != "" && strings.EqualFold(jsonx.String(v), "NaT") {
		return littleEndian(1<<63, 8), true
	}
	n, ok := jsonx.BigInt(v)
	if !ok {
		return nil, false
	}
	bits := 8 * t.Size
	f, _ := jsonx.Float(v)
	// JavaScript rounds the ends of the 64-bit ranges to a float64 beyond them.
	if t.Kind == Uint {
		if bits == 64 && f == 1<<64 && !n.IsUint64() {
			n.SetUint64(math.MaxUint64)
		}
		return littleEndian(n.Uint64(), t.Size), n.Sign() >= 0 && n.BitLen() <= bits
	}
	switch {
	case n.IsInt64():
	case f == 1<<63:
		n = big.NewInt(math.MaxInt64)
	case f == -(1 << 63):
		n = big.NewInt(math.MinInt64)
	default:
		return nil, false
	}
	i := n.Int64()
	return littleEndian(uint64(i), t.Size), i<<(64-bits)>>(64-bits) == i
}

func floatFill(v any, t Type) ([]byte, bool) {
	size := t.Size
	if digits, ok := strings.CutPrefix(jsonx.String(v), "0x"); ok {
		bits, err := strconv.ParseUint(digits, 16, 8*size)
		return littleEndian(bits, size), err == nil
	}
	f, ok := jsonx.Float(v)
	if math.IsNaN(f) {
		f = math.Float64frombits(0x7ff8 << 48) // Go's NaN has a payload
	}
	switch {
	case t.Brain:
		return littleEndian(uint64(ToBrain(f)), 2), ok
	case size == 2:
		return littleEndian(uint64(ToHalf(f)), 2), ok
	case size == 4:
		return littleEndian(uint64(math.Float32bits(float32(f))), 4), ok
	}
	return littleEndian(math.Float64bits(f), 8), ok
}

func complexFill(v any, part Type) ([]byte, bool) {
	parts := jsonx.List(v)
	if parts == nil {
		parts = []any{v, "0"}
	}
	if len(parts) != 2 {
		return nil, false
	}
	re, reOK := floatFill(parts[0], part)
	im, imOK := floatFill(parts[1], part)
	return append(re, im...), reOK && imOK
}

func bytesFill(v any) ([]byte, bool) {
	if s, ok := v.(string); ok {
		cell, err := base64.StdEncoding.DecodeString(s)
		return cell, err == nil
	}
	if n, ok := jsonx.Int(v); ok {
		return nil, n == 0 // the default of zarr-python 2, whatever the type
	}
	ints, ok := jsonx.Ints(v)
	cell := make([]byte, len(ints))
	for i, n := range ints {
		cell[i], ok = byte(n), ok && 0 <= n && n <= math.MaxUint8
	}
	return cell, ok
}

func (t Type) textFill(v any, plain bool) ([]byte, bool) {
	var cell []byte
	switch v := v.(type) {
	case json.Number:
		cell = []byte(v)
	case float64: // as Python prints it
		cell = []byte(strings.ToLower(strings.TrimPrefix(strconv.FormatFloat(v, 'g', -1, 64), "+")))
	case string:
		cell = []byte(v)
		if t.Kind == Chars && !plain {
			if decoded, err := base64.StdEncoding.Strict().DecodeString(v); err == nil {
				cell = decoded
			}
		}
	default:
		return nil, false
	}
	if t.Kind == Runes {
		runes := bytes.Runes(cell)
		cell = nil
		for _, r := range runes {
			cell = binary.LittleEndian.AppendUint32(cell, uint32(r))
		}
	}
	if !t.Variable() && len(cell) > t.Size {
		cell = cell[:t.Size] // as NumPy does
	}
	return cell, true
}

// ToHalf returns the bits of the float16 nearest to f, ties to even.
func ToHalf(f float64) uint16 {
	sign := uint16(math.Float64bits(f)>>48) & 0x8000
	switch f = math.Abs(f); {
	case math.IsNaN(f):
		return sign | 0x7e00
	case f >= 65520:
		return sign | 0x7c00
	case f < 0x1p-14:
		return sign | uint16(math.RoundToEven(f*0x1p24))
	}
	fraction, exponent := math.Frexp(f)
	// A fraction that rounds up to 2048 carries into the exponent.
	return sign | (uint16(exponent+13)<<10 + uint16(math.RoundToEven(fraction*2048)))
}

// ToBrain returns the bits of the bfloat16 nearest to f, ties to even.
func ToBrain(f float64) uint16 {
	if math.IsNaN(f) {
		return uint16(math.Float64bits(f)>>48)&0x8000 | 0x7fc0
	}
	// Going by way of float32 would round twice.
	_, exponent := math.Frexp(f)
	last := max(exponent-8, -133)
	if f = math.Ldexp(math.RoundToEven(math.Ldexp(f, -last)), last); math.Abs(f) > math.MaxFloat32 {
		f = math.Copysign(math.Inf(1), f)
	}
	return uint16(math.Float32bits(float32(f)) >> 16)
}

// FromBrain returns the value of a bfloat16.
func FromBrain(bits uint16) float32 { return math.Float32frombits(uint32(bits) << 16) }
