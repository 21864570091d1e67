// Package dtype reads the data types and fill values of Zarr metadata, and
// turns stored text into UTF-8.
package dtype

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/zarrq/zarrq/internal/jsonx"
)

// A Kind is NumPy's letter for a family of types.
type Kind byte

// The kinds of stored cell.
const (
	Bool      Kind = 'b'
	Int       Kind = 'i'
	Uint      Kind = 'u'
	Float     Kind = 'f'
	Complex   Kind = 'c'
	DateTime  Kind = 'M'
	TimeDelta Kind = 'm'
	Chars     Kind = 'S' // bytes of text, padded with NUL
	Runes     Kind = 'U' // UTF-32, padded with NUL
	Raw       Kind = 'V'
	Record    Kind = 'R'
	VarText   Kind = 'T'
	VarBytes  Kind = 'O' // also an object whose codec is not yet known
)

// A Type describes stored cells.
type Type struct {
	Kind   Kind
	Size   int // 0 if the length varies
	Big    bool
	Unit   string // of DateTime and TimeDelta
	Scale  int64
	Brain  bool    // a Float of 2 bytes is a bfloat16
	Layout *Layout // of a Record
}

// Word returns the length of the pieces of a cell that have a byte order. Those of a record are its fields'.
func (t Type) Word() int {
	switch t.Kind {
	case Complex:
		return t.Size / 2
	case Runes:
		return 4
	case Chars, Raw, Record, VarText, VarBytes:
		return 1
	default:
		return t.Size
	}
}

// Variable reports whether cells differ in length.
func (t Type) Variable() bool { return t.Kind == VarText || t.Kind == VarBytes }

// Numeric reports whether cells are numbers, bools or times.
func (t Type) Numeric() bool { return strings.IndexByte("biufcMm", byte(t.Kind)) >= 0 }

// String spells t much as NumPy does, with the size in bytes.
func (t Type) String() string {
	s := string(rune(t.Kind)) + strconv.Itoa(t.Size)
	if t.Brain {
		s = "b" + s
	}
	if t.Big {
		s = ">" + s
	}
	if t.Unit != "" {
		s += "[" + strconv.FormatInt(t.Scale, 10) + t.Unit + "]"
	}
	return s
}

// Name returns what Zarr v3 calls t.
func (t Type) Name() string {
	switch {
	case t.Brain:
		return "bfloat16"
	case t.Numeric() && t.Kind != Bool && t.Unit == "":
		return kindNames[t.Kind] + strconv.Itoa(8*t.Size)
	}
	return kindNames[t.Kind]
}

var kindNames = map[Kind]string{
	Bool: "bool", Int: "int", Uint: "uint", Float: "float", Complex: "complex", DateTime: "numpy.datetime64", TimeDelta: "numpy.timedelta64",
	Chars: "null_terminated_bytes", Runes: "fixed_length_utf32", Raw: "raw_bytes", Record: "struct", VarText: "string", VarBytes: "bytes",
}

var named = map[string]Type{
	"bool": {Kind: Bool, Size: 1},
	"int8": {Kind: Int, Size: 1}, "int16": {Kind: Int, Size: 2}, "int32": {Kind: Int, Size: 4}, "int64": {Kind: Int, Size: 8},
	"uint8": {Kind: Uint, Size: 1}, "uint16": {Kind: Uint, Size: 2}, "uint32": {Kind: Uint, Size: 4}, "uint64": {Kind: Uint, Size: 8},
	"float16": {Kind: Float, Size: 2}, "float32": {Kind: Float, Size: 4}, "float64": {Kind: Float, Size: 8},
	"complex64": {Kind: Complex, Size: 8}, "complex128": {Kind: Complex, Size: 16},
	"complex_float32": {Kind: Complex, Size: 8}, "complex_float64": {Kind: Complex, Size: 16},
	"bfloat16": {Kind: Float, Size: 2, Brain: true},
	"string":   {Kind: VarText}, "variable_length_utf8": {Kind: VarText},
	"bytes": {Kind: VarBytes}, "variable_length_bytes": {Kind: VarBytes},
}

var units = []string{"Y", "M", "W", "D", "h", "m", "s", "ms", "us", "ns", "ps", "fs", "as"}

func unsupported(v any) error {
	return fmt.Errorf("data type %s: %w", jsonx.Show(v), errors.ErrUnsupported)
}

// ParseNumPy reads a type as Zarr v2 and numcodecs write it: "<f4", "|S12",
// "<M8[10ms]", "float32" or a list of fields.
func ParseNumPy(v any) (Type, error) {
	if fields := jsonx.List(v); fields != nil {
		return parseRecord(fields, (*Layout).parseNumPy)
	}
	s := jsonx.String(v)
	if t, ok := named[s]; ok {
		return t, nil
	}
	big := strings.HasPrefix(s, ">") || strings.HasPrefix(s, "!")
	if s != "" && strings.IndexByte("<>|=!", s[0]) >= 0 {
		s = s[1:]
	}
	s, step, _ := strings.Cut(s, "[")
	switch s {
	case "":
		return Type{}, unsupported(v)
	case "O", "O8":
		return Type{Kind: VarBytes}, nil
	case "?":
		s = "b1"
	case "datetime64":
		s = "M8"
	case "timedelta64":
		s = "m8"
	}
	size, err := strconv.ParseInt(s[1:], 10, 32)
	if s == "U" || s == "S" {
		err = nil // no width: only a variable-length codec can store these
	}
	t := Type{Kind: Kind(s[0]), Size: int(size)}
	ok := err == nil && size >= 0 && step == ""
	switch t.Kind {
	case Bool:
		ok = ok && size == 1
	case Int, Uint:
		ok = ok && (size == 1 || size == 2 || size == 4 || size == 8)
	case Float:
		ok = ok && (size == 2 || size == 4 || size == 8)
	case Complex:
		ok = ok && (size == 8 || size == 16)
	case DateTime, TimeDelta:
		step, closed := strings.CutSuffix(step, "]")
		unit := strings.TrimLeft(step, "0123456789")
		var scale any
		if unit != step {
			scale = step[:len(step)-len(unit)]
		}
		ok = size == 8 && closed && t.setStep(unit, scale)
	case Runes:
		ok, t.Size = ok && size <= math.MaxInt32/4, 4*t.Size
	case Chars, Raw:
	default:
		ok = false
	}
	if !ok {
		return Type{}, unsupported(v)
	}
	t.Big = big && t.Word() > 1
	return t, nil
}

func (t *Type) setStep(unit string, scale any) bool {
	if unit == "\u03bcs" || unit == "\u00b5s" {
		unit = "us"
	}
	t.Unit, t.Scale = unit, 1
	if scale != nil {
		t.Scale, _ = jsonx.Int(scale)
	}
	return slices.Contains(units, unit) && t.Scale >= 1 && t.Scale <= math.MaxInt32
}

// ParseV3 reads a data_type of Zarr v3. The byte order is left to the codecs.
func ParseV3(v any) (Type, error) {
	name, config := jsonx.Extension(v)
	if t, ok := named[name]; ok {
		return t, nil
	}
	if isStruct(name) {
		return parseRecord(jsonx.List(config["fields"]), (*Layout).parseV3)
	}
	length, _ := jsonx.Int(config["length_bytes"])
	var t Type
	switch name {
	case "numpy.datetime64", "numpy.timedelta64":
		t = Type{Kind: DateTime, Size: 8}
		if name == "numpy.timedelta64" {
			t.Kind = TimeDelta
		}
		if !t.setStep(jsonx.String(config["unit"]), config["scale_factor"]) {
			return Type{}, fmt.Errorf("data type %q with %s: %w", name, jsonx.Show(config), errors.ErrUnsupported)
		}
		return t, nil
	case "fixed_length_utf32", "numpy.fixed_length_utf32":
		t.Kind = Runes
	case "null_terminated_bytes", "numpy.fixed_length_ascii":
		t.Kind = Chars
	case "raw_bytes":
		t.Kind = Raw
	case "":
		return Type{}, unsupported(v)
	default:
		bits, err := strconv.ParseUint(name[1:], 10, 31)
		if name[0] != 'r' || err != nil || bits%8 != 0 {
			return Type{}, unsupported(name)
		}
		t.Kind, length = Raw, int64(bits/8)
	}
	if length <= 0 || length > math.MaxInt32 || length%int64(t.Word()) != 0 {
		return Type{}, fmt.Errorf("data type %q cannot have a length of %d bytes", name, length)
	}
	t.Size = int(length)
	return t, nil
}
