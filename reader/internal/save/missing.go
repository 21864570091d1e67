package save

import (
	"encoding/binary"
	"math"
	"math/big"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/bitutil"

	"github.com/zarrq/zarrq/internal/kernel"
	"github.com/zarrq/zarrq/internal/vec"
	"github.com/zarrq/zarrq/zarr"
)

func hasNaN(kind vec.Kind) bool {
	return dataKinds[kind] == zarr.Float || dataKinds[kind] == zarr.Complex
}

func zeroOf(kind vec.Kind) vec.Vector {
	v := vec.New(vec.Heap, kind, 1)
	clear(v.Data)
	return v
}

// integerOf returns one integer of a kind, with the low bits of x.
func integerOf(kind vec.Kind, x uint64) vec.Vector {
	v := zeroOf(kind)
	copy(v.Data, binary.LittleEndian.AppendUint64(nil, x))
	return v
}

// keptFill returns the _FillValue that raw integers have kept, or an empty vector if their kind holds none such.
// A second mark would not do for them: under _Unsigned, xarray heeds only this one.
func keptFill(attrs map[string]any, kind vec.Kind) vec.Vector {
	n, ok := attrs[fillName].(*big.Int)
	switch bits := 8 * kind.Width(); {
	case ok && dataKinds[kind] == zarr.Uint && n.IsUint64() && n.BitLen() <= bits:
		return integerOf(kind, n.Uint64())
	case ok && dataKinds[kind] == zarr.Int && n.IsInt64() && n.Int64()>>(bits-1) == n.Int64()>>63:
		return integerOf(kind, uint64(n.Int64()))
	}
	return vec.Vector{}
}

// knownFill returns the value for the missing cells of v, or an empty vector if that depends on the other cells.
func knownFill(v Variable, attrs map[string]any) vec.Vector {
	fill, kept := zeroOf(v.kind()), keptFill(attrs, v.kind())
	switch id := v.Type.ID(); {
	case kept.Len > 0 && !v.Complete:
		return kept
	case fill.Kind == vec.Float32 || fill.Kind == vec.Complex64:
		kernel.Fill(vec.Values[float32](&fill), float32(math.NaN()))
	case fill.Kind == vec.Float64 || fill.Kind == vec.Complex128:
		kernel.Fill(vec.Values[float64](&fill), math.NaN())
	case id == arrow.TIMESTAMP || id == arrow.DURATION:
		vec.Values[int64](&fill)[0] = math.MinInt64 // NumPy's NaT
	case !v.Complete:
		return v.Unused
	}
	return fill
}

// seenValues records which of the values that could mark a missing cell occur.
//
// For integers these are the 65,536 nearest to one end of the range: the least if they have a sign, else the greatest.
// For text they are the empty text, and textMark with any number of underscores after it.
type seenValues struct {
	taken   [candidates / 8]byte
	empty   bool
	longest int // of the texts that start with textMark
}

const (
	candidates = 1 << 16
	textMark   = "<missing>"
)

// candidateOf says where the candidates of a kind lie: number i is end ^ i<<shift.
// Those of 64 bits lie far apart, and far from any value, as xarray rounds to float64 before it compares.
func candidateOf(kind vec.Kind) (end uint64, shift int) {
	bits := 8 * kind.Width()
	if end = 1 << (bits - 1); dataKinds[kind] == zarr.Uint {
		end |= end - 1
	}
	if bits == 64 {
		shift = 16
	}
	return end, shift
}

func (s *seenValues) add(v *vec.Vector) {
	switch v.Kind.Width() {
	case 0:
		for i, text := range v.Text {
			if strings.HasPrefix(text, textMark) {
				s.longest = max(s.longest, len(text))
			}
			s.empty = s.empty || text == "" && !v.IsNull(i)
		}
	case 1:
		addIntegers[uint8](s, v)
	case 2:
		addIntegers[uint16](s, v)
	case 4:
		addIntegers[uint32](s, v)
	default:
		addIntegers[uint64](s, v)
	}
}

func addIntegers[T uint8 | uint16 | uint32 | uint64](s *seenValues, v *vec.Vector) {
	end, shift := candidateOf(v.Kind)
	half := uint64(1) << shift / 2
	for i, x := range vec.Values[T](v) {
		if away := uint64(x) ^ end; away < candidates<<shift-half && !v.IsNull(i) {
			bitutil.SetBit(s.taken[:], int((away+half)>>shift))
		}
	}
}

// wider has, for each kind that has one, a kind that holds its values and has a lesser one too.
var wider = map[vec.Kind]vec.Kind{
	vec.Bool: vec.Int8, vec.Int8: vec.Int16, vec.Uint8: vec.Int16, vec.Int16: vec.Int32, vec.Uint16: vec.Int32, vec.Int32: vec.Int64, vec.Uint32: vec.Int64,
}

// unused returns one value that has not been seen, of this kind or else a wider one, or an empty vector if there is none.
func (s *seenValues) unused(kind vec.Kind) vec.Vector {
	if kind == vec.Text {
		v := zeroOf(kind)
		if s.empty {
			v.Text[0] = textMark + strings.Repeat("_", max(s.longest+1-len(textMark), 0))
		}
		return v
	}
	end, shift := candidateOf(kind)
	for i := 0; kind != vec.Bool && i < 1<<min(8*kind.Width(), 16); i++ {
		if !bitutil.BitIsSet(s.taken[:], i) {
			return integerOf(kind, end^uint64(i)<<shift)
		}
	}
	if kind, ok := wider[kind]; ok {
		least, _ := candidateOf(kind)
		return integerOf(kind, least)
	}
	return vec.Vector{}
}

// widen turns v into the wider kind.
func widen(v *vec.Vector) {
	switch v.Kind {
	case vec.Bool:
		v.Kind = vec.Int8
	case vec.Int8:
		convert[int16, int8](v)
	case vec.Uint8:
		convert[int16, uint8](v)
	case vec.Int16:
		convert[int32, int16](v)
	case vec.Uint16:
		convert[int32, uint16](v)
	case vec.Int32:
		convert[int64, int32](v)
	default:
		convert[int64, uint32](v)
	}
}

func convert[To, From kernel.Number](v *vec.Vector) {
	out := vec.New(v.Mem, wider[v.Kind], v.Len)
	kernel.Convert(vec.Values[To](&out), vec.Values[From](v))
	v.Replace(out)
}

// fillNulls gives each null of v the one value of fill.
func fillNulls(v, fill *vec.Vector) {
	// end returns the end of the run of nulls, or of values, that starts at row.
	end := func(row int, nulls bool, same byte) int {
		for row < v.Len && v.IsNull(row) == nulls {
			if v.Valid[row/8] == same {
				row |= 7
			}
			row++
		}
		return min(row, v.Len)
	}
	for from := end(0, false, 0xff); from < v.Len; {
		to := end(from, true, 0)
		vec.Gather(v, fill, []vec.Segment{{Row: from, Len: to - from}})
		from = end(to, false, 0xff)
	}
}
