package cf

import (
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/zarrq/zarrq/internal/exact"
	"github.com/zarrq/zarrq/internal/jsonx"
	"github.com/zarrq/zarrq/internal/kernel"
	"github.com/zarrq/zarrq/internal/pool"
	"github.com/zarrq/zarrq/internal/vec"
	"github.com/zarrq/zarrq/zarr"
)

const (
	fillAttribute = "_FillValue"
	// maxMissing bounds the work per cell, which is a comparison with each missing value.
	maxMissing = 1024
)

// missing holds the stored values that are null, NaN aside, sorted and distinct.
type missing struct {
	cells []byte // of the layout Decoder.number, aligned
	texts []string
}

// A collector gathers missing values. Each is held as a string: a text, or the bytes of a cell.
type collector struct {
	stored, number   vec.Kind
	binary, bfloat16 bool
	values           []string
}

func (d *Decoder) readMissing(v Variable) error {
	c := collector{stored: d.Stored, number: d.number, binary: v.Type.Kind == zarr.Bytes, bfloat16: v.BFloat16}
	if d.ticks != nil && d.Stored == vec.Int64 && d.number == vec.Int64 {
		c.addNumber(exact.Int(math.MinInt64)) // NaT, which xarray also writes into CF times
	}
	if !v.Raw {
		for _, name := range [...]string{fillAttribute, "missing_value"} {
			if value, ok := d.attrs.get(name); ok && !c.add(name, value) {
				return badAttribute(name, value, "a value of type "+v.Type.String())
			}
			d.used = append(d.used, name)
		}
	}
	if v.Fill != nil && !v.Raw {
		fill := collector{stored: d.Stored, number: d.number}
		if err := fill.addCell(v.Fill); err != nil {
			return err
		}
		for _, value := range fill.values {
			if masks, isZero := d.fillMasks(value, v.IsCoordinate); masks {
				d.HidesZeros = d.HidesZeros || isZero && !slices.Contains(c.values, value)
				c.values = append(c.values, value)
			}
		}
	}
	slices.Sort(c.values)
	c.values = slices.Compact(c.values)
	switch {
	case len(c.values) > maxMissing:
		return fmt.Errorf("attributes name %d missing values; the limit is %d", len(c.values), maxMissing)
	case d.number == vec.Text:
		d.missing.texts = c.values
	case len(c.values) > 0:
		cells := strings.Join(c.values, "")
		d.missing.cells = pool.Bytes(make([]uint64, (len(cells)+7)/8))[:len(cells)]
		copy(d.missing.cells, cells)
	}
	return nil
}

// fillMasks reports whether a value of [Variable.Fill] makes cells missing, and whether it is zero.
func (d *Decoder) fillMasks(value string, isCoordinate bool) (masks, isZero bool) {
	isText := d.number == vec.Text
	isZero = strings.Trim(value, "\x00") == "" || isText && value == "0"
	return !isZero || !isText && !isCoordinate, isZero
}

// add takes in the value of an attribute, and reports whether it could be read.
func (c *collector) add(name string, value any) bool {
	list, isList := value.([]any)
	switch {
	case value == nil:
		return true
	case isList && len(list) == 2 && name == fillAttribute && (c.number == vec.Complex64 || c.number == vec.Complex128):
		re, okRe := c.parse(list[0])
		im, okIm := c.parse(list[1])
		c.addComplex(re.Float64(), im.Float64())
		return okRe && okIm
	case isList:
		for _, item := range list {
			itemName := name
			if _, nested := item.([]any); nested {
				itemName = fillAttribute // in a list of lists, a complex number is spelled as there
			}
			if !c.add(itemName, item) {
				return false
			}
		}
		return true
	case c.number == vec.Text:
		return c.addText(name, value)
	}
	if n, ok := c.parse(value); ok {
		c.addNumber(n)
		return true
	}
	text, ok := value.(string)
	if !strings.ContainsAny(text, "0123456789=") {
		return ok // a word such as "none" equals no number
	}
	for item := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune("[];", r) || unicode.IsSpace(r) }) {
		// A comma without a space after it may be a decimal comma.
		n, ok := parseNumber(strings.TrimSuffix(item, ","))
		if !ok {
			return false
		}
		c.addNumber(n)
	}
	return true
}

// parse reads one number in any of its spellings.
func (c *collector) parse(value any) (exact.Number, bool) {
	if n, ok := asNumber(value); ok {
		return n, true
	}
	if truth, ok := asBool(value); ok {
		if truth {
			return exact.Int(1), true
		}
		return exact.Int(0), true
	}
	if _, ok := value.(json.Number); ok {
		return exact.Float(math.NaN()), true // beyond float64, so it masks nothing
	}
	text, _ := value.(string)
	cell, err := base64.StdEncoding.DecodeString(text)
	if digits, ok := strings.CutPrefix(text, "0x"); ok && !isInteger(c.stored) {
		cell, err = hex.DecodeString(digits) // the bits of a float, as in a v3 fill_value
		slices.Reverse(cell)
	} else if !strings.HasSuffix(text, "=") {
		return exact.Number{}, false
	}
	if err != nil || len(cell) != 8 && (len(cell) != c.stored.Width() || isInteger(c.stored) || c.stored == vec.Bool) || len(cell) > 8 {
		return exact.Number{}, false
	}
	x := floatOf(cell)
	// On integers, any other float is more likely the bytes of an int64.
	return exact.Float(x), !isInteger(c.stored) || x == math.Trunc(x) || math.Float64bits(x)<<13 == 0
}

// floatOf reads a float of 2, 4 or 8 bytes.
func floatOf(cell []byte) float64 {
	switch len(cell) {
	case 2:
		var x [1]float32
		kernel.HalfToFloat(x[:], []uint16{binary.LittleEndian.Uint16(cell)})
		return float64(x[0])
	case 4:
		return float64(math.Float32frombits(binary.LittleEndian.Uint32(cell)))
	}
	return math.Float64frombits(binary.LittleEndian.Uint64(cell))
}

func (c *collector) addText(name string, value any) bool {
	switch v := value.(type) {
	case string:
		// xarray writes the _FillValue of bytes in base64, and NumPy's S reaches us as text.
		decoded, err := base64.StdEncoding.DecodeString(v)
		if err == nil && name == fillAttribute {
			if c.binary {
				c.values = append(c.values, string(decoded))
				return true
			}
			if text := strings.TrimRight(string(decoded), "\x00"); isPlainText(text) {
				c.values = append(c.values, text)
			}
		}
		if !c.binary {
			v = strings.TrimRight(v, "\x00")
		}
		c.values = append(c.values, v)
	case map[string]any:
		return false
	default:
		if n, ok := exact.Of(v); !ok || !n.IsNaN() {
			c.values = append(c.values, jsonx.Text(v))
		}
	}
	return true
}

func isPlainText(s string) bool {
	return !strings.ContainsFunc(s, func(r rune) bool { return r == utf8.RuneError || unicode.IsControl(r) })
}

// addCell takes in a stored cell.
func (c *collector) addCell(cell []byte) error {
	switch width := c.stored.Width(); {
	case c.stored != vec.Text && len(cell) != width:
		return fmt.Errorf("fill value has %d bytes, not %d", len(cell), width)
	case c.stored == vec.Complex64 || c.stored == vec.Complex128:
		c.addComplex(floatOf(cell[:width/2]), floatOf(cell[width/2:]))
	case c.number == vec.Float32 || c.number == vec.Float64:
		c.addNumber(exact.Float(floatOf(cell)))
	default:
		c.values = append(c.values, string(cell))
	}
	return nil
}

// addNumber takes in n, unless no cell can hold it.
func (c *collector) addNumber(n exact.Number) {
	switch width := c.stored.Width(); c.number {
	case vec.Complex64, vec.Complex128:
		c.addComplex(n.Float64(), 0)
	case vec.Float32, vec.Float64:
		for _, x := range [...]float64{n.Float64(), inFull(n.Float64())} {
			if c.bfloat16 {
				x = roundToBFloat16(x)
			}
			if cell, ok := floatCell(x, width); ok {
				c.values = append(c.values, cell)
			}
		}
	default:
		// Under _Unsigned, writers give the value as it is stored or as it is meant: the bits are the same.
		var bits uint64
		var ok bool
		if v, isInt := exact.As[int64](n); isInt && (!isUnsigned(c.stored) || !isUnsigned(c.number)) {
			bits, ok = uint64(v), v>>(8*width-1) == v>>63
		}
		if v, isUint := exact.As[uint64](n); isUint && (isUnsigned(c.stored) || isUnsigned(c.number)) {
			bits, ok = v, v>>(8*width) == 0
		}
		if ok {
			c.values = append(c.values, string(binary.LittleEndian.AppendUint64(nil, bits)[:width]))
		}
	}
}

// inFull returns the customary missing value that x is the first six digits of,
// or else x. netCDF-C writes no more digits into metadata, but all into cells.
func inFull(x float64) float64 {
	switch math.Abs(x) {
	case 9.96921e36:
		return math.Copysign(0x1.ep122, x) // netCDF's default, for floats of both sizes
	case 3.40282e38, float64(float32(3.40282e38)):
		return math.Copysign(math.MaxFloat32, x)
	case 1.79769e308:
		return math.Copysign(math.MaxFloat64, x)
	}
	return x
}

func (c *collector) addComplex(re, im float64) {
	first, okRe := floatCell(re, c.stored.Width()/2)
	second, okIm := floatCell(im, c.stored.Width()/2)
	if okRe && okIm {
		c.values = append(c.values, first+second)
	}
}

// roundToBits rounds x to so many significant bits, and to a multiple of two to the power of least.
func roundToBits(x float64, bits, least int) float64 {
	_, exponent := math.Frexp(x)
	quantum := math.Ldexp(1, max(exponent-bits, least))
	return math.RoundToEven(x/quantum) * quantum
}

// roundToBFloat16 returns NaN where rounding would leave nothing. What overflows a bfloat16 then also overflows a float32.
func roundToBFloat16(x float64) float64 {
	if rounded := roundToBits(x, 8, -133); rounded != 0 || x == 0 {
		return rounded
	}
	return math.NaN()
}

// floatCell rounds x to a float of that width, and returns it as it is once
// loaded. It fails for NaN, and where rounding would overflow or leave nothing.
func floatCell(x float64, width int) (cell string, ok bool) {
	rounded := x
	switch width {
	case 2:
		if rounded = roundToBits(x, 11, -24); math.Abs(rounded) > 65504 {
			rounded *= math.Inf(1)
		}
	case 4:
		rounded = float64(float32(x))
	}
	if math.IsNaN(x) || isFinite(rounded) != isFinite(x) || (rounded == 0) != (x == 0) {
		return "", false
	}
	if rounded == 0 {
		rounded = 0 // one spelling for both zeros
	}
	if width == 8 {
		return string(pool.Bytes([]float64{rounded})), true
	}
	return string(pool.Bytes([]float32{float32(rounded)})), true
}
