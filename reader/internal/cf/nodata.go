package cf

import (
	"bytes"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/zarrq/zarrq/internal/kernel"
	"github.com/zarrq/zarrq/internal/pool"
	"github.com/zarrq/zarrq/internal/vec"
)

// Nodata is a fill value that looks like a mark for missing data, and that a decoder does not mask.
type Nodata struct {
	// Text is the stored number, for a message.
	Text string
	cell []byte
}

// Nodata returns nil unless fill, one stored cell, is such a value: -9999 and
// its kin, an extreme of the type, or 1e20 and beyond. A raw decoder has none.
func (d *Decoder) Nodata(fill []byte) *Nodata {
	isFloat := d.number == vec.Float32 || d.number == vec.Float64
	c := collector{stored: d.Stored, number: d.number}
	if d.raw || !isFloat && !isInteger(d.number) || c.addCell(fill) != nil || len(c.values) == 0 {
		return nil
	}
	for masked := range slices.Chunk(d.missing.cells, d.number.Width()) {
		if string(masked) == c.values[0] {
			return nil
		}
	}
	text, extreme := describeInteger(fill, isUnsigned(d.number))
	if isFloat {
		text, extreme = describeFloat(fill)
	}
	if d.bfloat16 { // it has too few digits for the nines to show
		extreme = extreme || slices.ContainsFunc([]float64{-999, -9999, -99999, 9999, 99999}, func(x float64) bool { return roundToBFloat16(x) == floatOf(fill) })
	}
	if !extreme && !isNines(text) {
		return nil
	}
	n := &Nodata{Text: text, cell: pool.Bytes(make([]uint64, 1))[:len(fill)]} // aligned
	copy(n.cell, fill)
	return n
}

// describeInteger spells a cell, and reports whether it is an extreme of its type or netCDF's default beside one.
func describeInteger(cell []byte, unsigned bool) (text string, extreme bool) {
	var word [1]uint64
	copy(pool.Bytes(word[:]), cell)
	spare := 64 - 8*len(cell)
	if x, most := word[0], uint64(math.MaxUint64)>>spare; unsigned {
		return strconv.FormatUint(x, 10), x == most || spare == 0 && x == most-1
	}
	x, most := int64(word[0]<<spare)>>spare, int64(math.MaxInt64)>>spare
	return strconv.FormatInt(x, 10), x == most || x <= -most || spare == 0 && x == 1-most
}

// describeFloat also takes the extremes of integers, which stay when such data is converted.
func describeFloat(cell []byte) (text string, extreme bool) {
	x := floatOf(cell)
	size := math.Abs(x)
	extreme = size >= 1e20 || len(cell) == 2 && size == 65504 ||
		slices.Contains([]float64{1<<15 - 1, 1<<31 - 1, 1 << 31, 1 << 63}, size) || x == -1<<15 || x == 1<<16-1
	return strconv.FormatFloat(x, 'g', -1, max(32, 8*len(cell))), extreme
}

// isNines reports whether a number is like -99, 9999, -999.9 or -9.99e8.
func isNines(text string) bool {
	x, _ := strconv.ParseFloat(text, 64)
	digits, _, _ := strings.Cut(text, "e")
	return strings.Trim(digits, "-9.") == "" && (x <= -99 || x >= 999)
}

// In reports whether stored values, before [Decoder.Load], hold the fill value.
func (n *Nodata) In(stored *vec.Vector) bool {
	switch len(n.cell) {
	case 1:
		return bytes.Contains(values[byte](stored), n.cell)
	case 2:
		return holds[int16](stored, n.cell)
	case 4:
		return holds[int32](stored, n.cell)
	}
	return holds[int64](stored, n.cell)
}

func holds[T kernel.Integer](v *vec.Vector, cell []byte) bool {
	var others [512]byte
	for part := range slices.Chunk(values[T](v), 8*len(others)) {
		if kernel.Present(others[:], part, pool.As[T](cell)) > 0 {
			return true
		}
	}
	return false
}
