package kernel

import (
	"encoding/binary"
	"math"
)

// Float is the types that [Arithmetic] and [Compare] take. They compute in float64.
type Float interface{ float32 | float64 }

// An Operation is what [Arithmetic] or [Compare] computes from a and b.
type Operation int

// The operations, in the order that the assembly knows. Those of one operand take a.
const (
	Add Operation = iota
	Subtract
	Multiply
	Divide
	Sqrt
	Hypot
	Abs
	Floor
	Ceil

	Less // this and the rest are for Compare
	LessOrEqual
	Equal
	Differs
)

// Arithmetic sets dst[i] to op of a[i] and b[i], and bit i of finite to whether
// that is a finite number. An operand of length 1 serves every row. dst must not
// overlap an operand. It writes (len(dst)+7)/8 bytes, with the spare bits zero.
func Arithmetic[A, B Float](op Operation, dst []float64, finite []byte, a []A, b []B) {
	finite = finite[:(len(dst)+7)/8]
	aStep, bStep := min(len(a)-1, 1), min(len(b)-1, 1)
	for at := arithmeticPrefix(op, dst, finite, a, b, len(dst)); at < len(dst); at += 8 {
		var bits byte
		for i := at; i < min(at+8, len(dst)); i++ {
			x, y := float64(a[i*aStep]), float64(b[i*bStep])
			switch op {
			case Add:
				x += y
			case Subtract:
				x -= y
			case Multiply:
				x *= y
			case Divide:
				x /= y
			case Sqrt:
				x = math.Sqrt(x)
			case Hypot:
				x = hypot(x, y)
			case Abs:
				x = math.Abs(x)
			case Floor:
				x = math.Floor(x)
			default:
				x = math.Ceil(x)
			}
			dst[i] = x
			bits |= bit(math.Abs(x) <= math.MaxFloat64) << (i & 7)
		}
		finite[at/8] = bits
	}
}

// Compare sets bit i of dst to op of a[i] and b[i], for n rows. It is false if one of them
// is NaN. The operands and dst are otherwise as the operands and finite of [Arithmetic].
func Compare[A, B Float](op Operation, dst []byte, a []A, b []B, n int) {
	dst = dst[:(n+7)/8]
	aStep, bStep := min(len(a)-1, 1), min(len(b)-1, 1)
	less, equal, greater := bit(op != Equal), bit(op == LessOrEqual || op == Equal), bit(op == Differs)
	for at := arithmeticPrefix(op, nil, dst, a, b, n); at < n; at += 8 {
		var bits byte
		for i := at; i < min(at+8, n); i++ {
			x, y := float64(a[i*aStep]), float64(b[i*bStep])
			bits |= (bit(x < y)&less | bit(x == y)&equal | bit(x > y)&greater) << (i & 7)
		}
		dst[at/8] = bits
	}
}

// Blend sets dst[i] to a[i] if bit i of bits is set, and otherwise to b[i]. An operand of length 1 serves every row.
func Blend(dst []uint64, bits []byte, a, b []uint64) {
	aStep, bStep := min(len(a)-1, 1), min(len(b)-1, 1)
	for i := blendPrefix(dst, bits, a, b); i < len(dst); i++ {
		y := b[i*bStep]
		dst[i] = y ^ (a[i*aStep]^y)&-uint64(bits[i>>3]>>(i&7)&1)
	}
}

// leastSquare is the least sum of squares that has lost nothing to underflow.
const leastSquare = 0x1p-900

// hypot scales its operands, by a power of two, only where their squares leave the range of float64.
func hypot(x, y float64) float64 {
	var scale float64
	sum := float64(x*x) + float64(y*y) // the conversions forbid a fused multiply-add
	switch {
	case sum > math.MaxFloat64:
		scale = 0x1p600
	case sum < leastSquare:
		scale = 0x1p-600
	default:
		return math.Sqrt(sum)
	}
	x, y = x/scale, y/scale
	return math.Sqrt(float64(x*x)+float64(y*y)) * scale
}

// spreadBits has, for each byte, a word with one of its bits in each byte.
var spreadBits = func() (table [256]uint64) {
	for b := range table {
		for j := range 8 {
			table[b] |= uint64(b>>j&1) << (8 * j)
		}
	}
	return table
}()

// ExpandBits sets each dst[i] to bit i of bits.
func ExpandBits(dst, bits []byte) {
	for at := expandPrefix(dst, bits); at < len(dst); at += 8 {
		if word := spreadBits[bits[at/8]]; at+8 <= len(dst) {
			binary.LittleEndian.PutUint64(dst[at:], word)
		} else {
			for j := range dst[at:] {
				dst[at+j] = byte(word >> (8 * j))
			}
		}
	}
}
