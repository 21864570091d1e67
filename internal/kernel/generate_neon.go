//go:build ignore

package main

// This file writes neon_arm64.s. In every routine R0 is the kind, R1 the output, R2 the input,
// R3 the bitmap and R4 the count. Operands are in Go's order, with the result last.

import (
	"fmt"
	"math/bits"
	"strings"
)

var arrangement = map[int]string{1: "B16", 2: "H8", 4: "S4", 8: "D2"}

func (t number) isFloat() bool    { return t.name[0] == 'f' }
func (t number) isUnsigned() bool { return t.name[0] == 'u' }

// opcodes has the instructions that Go's assembler lacks, for lanes of the least size and 128 bits.
var opcodes = map[string]uint32{
	"CMGE": 0x4e203c00, "CMGT": 0x4e203400, "SMIN": 0x4e206c00, "SMAX": 0x4e206400, "UMIN": 0x6e206c00, "UMAX": 0x6e206400,
	"FADD": 0x4e20d400, "FSUB": 0x4ea0d400, "FMUL": 0x6e20dc00, "FCMGE": 0x6e20e400, "FCMGT": 0x6ea0e400,
}

// binary sets register d to "n op m", in lanes of size bytes.
func binary(op string, size, m, n, d int) {
	width := bits.TrailingZeros(uint(size))
	if op[0] == 'F' {
		width -= 2
	}
	emit("WORD $%#08x // %s V%d.%s, V%d.%[4]s, V%[6]d.%[4]s", opcodes[op]|uint32(width<<22|m<<16|n<<5|d), op, m, arrangement[size], n, d)
}

// vector is binary for an instruction that Go's assembler has.
func vector(op string, size, m, n, d int) {
	emit("%s V%d.%s, V%d.%[3]s, V%[5]d.%[3]s", op, m, arrangement[size], n, d)
}

func unary(op string, opcode uint32, n, d int) {
	emit("WORD $%#08x // %s V%d, V%d", opcode|uint32(n<<5|d), op, n, d)
}

// move loads or stores n registers at an address, and moves that on.
func move(op, address string, first, n int) {
	for ; n > 0; first, n = first+4, n-4 {
		var list []string
		for r := range min(n, 4) {
			list = append(list, fmt.Sprintf("V%d.B16", first+r))
		}
		if op == "VLD1" {
			emit("VLD1.P %d(%s), [%s]", 16*len(list), address, strings.Join(list, ", "))
		} else {
			emit("VST1.P [%s], %d(%s)", strings.Join(list, ", "), 16*len(list), address)
		}
	}
}

// routine starts one, and loads its arguments, given as "name:register". A float fills both lanes of its register.
func routine(name string, args ...string) {
	fmt.Fprintf(&out, "\nTEXT ·%s(SB), NOSPLIT, $0-%d\n", name, 8*len(args))
	for i, arg := range args {
		name, register, _ := strings.Cut(arg, ":")
		if register[0] == 'V' {
			emit("MOVD %s+%d(FP), R5; VDUP R5, %s.D2", name, 8*i, register)
		} else {
			emit("MOVD %s+%d(FP), %s", name, 8*i, register)
		}
	}
}

// repeat repeats body, which takes step of the R4 elements, and then goes on at the label done.
func repeat(name string, step int, body func()) {
	label(name + "Loop")
	body()
	emit("SUBS $%d, R4; BGT %sLoop; B done", step, name)
}

// jump goes by the number in R0 to the code that body writes for each of names that is not empty.
func jump(names []string, body func(i int)) {
	for i, name := range names {
		if name != "" {
			emit("CMP $%d, R0; BEQ %s", i, name)
		}
	}
	emit("UNDEF")
	for i, name := range names {
		if name != "" {
			label(name)
			body(i)
		}
	}
	label("done")
}

func byNumber(takes func(number) bool, body func(number)) {
	names := make([]string, len(numbers))
	for i, t := range numbers {
		if takes(t) {
			names[i] = t.name
		}
	}
	jump(names, func(i int) { body(numbers[i]) })
}

// load64 loads 16 values into V16 to V23, with 64 bits each.
func (t number) load64() {
	move("VLD1", "R2", 16, t.size)
	for size := t.size; size < 8; size *= 2 {
		op, opcode := "SXTL", uint32(0x0f00a400|size<<19)
		if t.isFloat() {
			op, opcode = "FCVTL", 0x0e617800
		} else if t.isUnsigned() {
			op, opcode = "UXTL", opcode|1<<29
		}
		for j := size - 1; j >= 0; j-- { // from the last, so that none is overwritten before its turn
			unary(op+"2", opcode|1<<30, 16+j, 16+2*j+1)
			unary(op, opcode, 16+j, 16+2*j)
		}
	}
}

// loadFloats is load64 with a conversion to float64.
func (t number) loadFloats() {
	t.load64()
	for r := 16; r < 24 && !t.isFloat(); r++ {
		unary("SCVTF", 0x4e61d800, r, r)
	}
}

// laneBits sets V27 to a bit for each lane: 1, 2, 4 and so on, for eight lanes at most.
func laneBits(size int) {
	var halves [2]uint64
	for i := range 16 / size {
		halves[i*size/8] |= 1 << (i % 8) << (i * size % 8 * 8)
	}
	emit("VMOVQ $%#x, $%#x, V27", halves[0], halves[1])
}

// withAndWithoutBitmap writes two loops of 16 values, in lanes of size bytes. Where there is
// a bitmap, each call of mask makes V26 the mask of the next register, and otherwise mask is nil.
func withAndWithoutBitmap(t number, size int, body func(mask func())) {
	emit("CBNZ R3, %sMasked", t.name)
	repeat(t.name, 16, func() { body(nil) })
	label(t.name + "Masked")
	if laneBits(size); size == 1 {
		emit("VMOVQ $0, $0x0101010101010101, V28")
	}
	repeat(t.name+"Masked", 16, func() {
		if emit("MOVHU.P 2(R3), R5; VDUP R5, V25.%s", arrangement[max(size, 2)]); size == 1 {
			emit("VTBL V28.B16, [V25.B16], V25.B16")
		}
		first := true
		body(func() {
			if !first {
				emit("VUSHR $%d, V25.%s, V25.%[2]s", 16/size, arrangement[size])
			}
			first = false
			vector("VCMTST", size, 27, 25, 26)
		})
	})
}

// accumulate loads so many registers from R1, and stores them there after body.
func accumulate(registers int, body func()) {
	emit("MOVD R1, R6")
	move("VLD1", "R6", 0, registers)
	body()
	move("VST1", "R1", 0, registers)
	emit("RET")
}

func neonSums(name string, deviations bool) {
	args, registers := []string{"k:R0", "acc:R1", "v:R2", "valid:R3", "n:R4"}, 8
	if deviations {
		args, registers = append(args, "mean:V24"), 16
	}
	routine(name, args...)
	accumulate(registers, func() {
		byNumber(widens, func(t number) {
			withAndWithoutBitmap(t, 8, func(mask func()) {
				t.loadFloats()
				for j := range 8 {
					x := 16 + j
					if deviations {
						binary("FSUB", 8, 24, x, x)
					}
					if mask != nil {
						mask()
						vector("VAND", 1, 26, x, x)
					}
					if binary("FADD", 8, x, j, j); deviations {
						binary("FMUL", 8, x, x, x)
						binary("FADD", 8, x, 8+j, 8+j)
					}
				}
			})
		})
	})
}

// extreme lowers or raises register acc to x. Floats go by a comparison, since even FMINNM lets a signalling NaN through.
func (t number) extreme(op string, x, acc int) {
	compare := "FCMGT"
	switch {
	case t.isFloat():
	case t.size == 8:
		compare = "CMGT"
	case t.isUnsigned():
		binary("U"+op, t.size, x, acc, acc)
		return
	default:
		binary("S"+op, t.size, x, acc, acc)
		return
	}
	if op == "MIN" {
		binary(compare, t.size, x, acc, 29)
	} else {
		binary(compare, t.size, acc, x, 29)
	}
	vector("VBIT", 1, 29, x, acc)
}

func neonMinMax() {
	routine("minMaxVector", "k:R0", "acc:R1", "v:R2", "valid:R3", "n:R4")
	accumulate(8, func() {
		emit("VMOV V0.B16, V24.B16")
		byNumber(func(t number) bool { return t.minMax != "" }, func(t number) {
			withAndWithoutBitmap(t, t.size, func(mask func()) {
				move("VLD1", "R2", 16, t.size)
				for j := range t.size {
					if mask != nil { // a row that is left out becomes one that was already seen
						mask()
						vector("VBIF", 1, 26, 24, 16+j)
					}
					t.extreme("MIN", 16+j, j%4)
					t.extreme("MAX", 16+j, 4+j%4)
				}
			})
		})
	})
}

func neonWiden(name string, unpack bool) {
	args := []string{"k:R0", "dst:R1", "src:R2", "n:R4"}
	if unpack {
		args = append(args, "scale:V24", "offset:V25")
	}
	routine(name, args...)
	byNumber(widens, func(t number) {
		repeat(t.name, 16, func() {
			t.loadFloats()
			for x := 16; x < 24 && unpack; x++ {
				binary("FMUL", 8, 24, x, x)
				binary("FADD", 8, 25, x, x)
			}
			move("VST1", "R1", 16, 8)
		})
	})
	emit("RET")
}

func neonTests() {
	routine("testVector", "op:R0", "dst:R1", "v:R2", "n:R4", "a:R6", "b:R7")
	laneBits(1)
	names := []string{"range8", "range16", "range32", "range64", "rangeFloat32", "differsFloat32", "rangeFloat64", "differsFloat64"}
	jump(names, func(op int) {
		const a, b, other = 24, 25, 26
		size := []int{1, 2, 4, 8, 4, 4, 8, 8}[op]
		emit("VDUP R6, V%d.%s; VDUP R7, V%d.%[2]s", a, arrangement[size], b)
		repeat(names[op], 32, func() {
			move("VLD1", "R2", 0, 2*size)
			for x := range 2 * size {
				switch {
				case op < 4:
					vector("VSUB", size, a, x, x)
					binary("CMGE", size, x, b, x)
				case op%2 == 0:
					binary("FCMGE", size, a, x, other)
					binary("FCMGE", size, x, b, x)
					vector("VAND", 1, other, x, x)
				default:
					binary("FCMGT", size, x, a, other)
					binary("FCMGT", size, b, x, x)
					vector("VORR", 1, other, x, x)
				}
			}
			// Narrow the 32 results to bytes, give each its bit, and add up each eight.
			for n := size; n > 1; n /= 2 {
				for j := range n {
					vector("VUZP1", 1, 2*j+1, 2*j, j)
				}
			}
			vector("VAND", 1, 27, 0, 0)
			vector("VAND", 1, 27, 1, 1)
			for _, m := range []int{1, 0, 0} {
				vector("VADDP", 1, m, 0, 0)
			}
			emit("FMOVS.P F0, 4(R1)")
		})
	})
	emit("RET")
}

// loadPlanes loads V0 and on from the addresses in R6 and on.
func loadPlanes(n int) {
	for j := range n {
		move("VLD1", fmt.Sprint("R", 6+j), j, 1)
	}
}

// neonZip is zip, which stores at R1.
func neonZip(size int) {
	from, to := 0, 8
	for n := 1; n < size; n *= 2 {
		for j := range size / 2 {
			vector("VZIP1", 1, from+j+size/2, from+j, to+2*j)
			vector("VZIP2", 1, from+j+size/2, from+j, to+2*j+1)
		}
		from, to = to, from
	}
	move("VST1", "R1", from, size)
}

func neonInterleave() {
	routine("interleaveVector", "size:R0", "dst:R1", "planes:R2", "first:R3", "n:R4")
	names := []string{2: "size2", 4: "size4", 8: "size8"}
	jump(names, func(size int) {
		for j := range size {
			emit("MOVD %d(R2), R%d; ADD R3, R%[2]d", 24*j, 6+j)
		}
		repeat(names[size], 16, func() {
			loadPlanes(size)
			neonZip(size)
		})
	})
	emit("RET")
}

func neonTranspose() {
	routine("transposeVector", "dst:R1", "src:R6", "row:R3", "n:R4")
	for j := range 7 {
		emit("ADD R3, R%d, R%d", 6+j, 7+j)
	}
	emit("VMOVI $0x55, V25.B16; VMOVI $0x33, V26.B16; VMOVI $0x0f, V28.B16")
	repeat("column", 16, func() {
		loadPlanes(8)
		for d := 1; d < 8; d *= 2 {
			for a := range 8 {
				if a&d == 0 {
					emit("VUSHR $%d, V%d.B16, V16.B16; VSHL $%[1]d, V%[3]d.B16, V17.B16", d, a, a+d)
					vector("VBIT", 1, 24+d, 16, a+d)
					vector("VBIF", 1, 24+d, 17, a)
				}
			}
		}
		neonZip(8)
	})
	label("done")
	emit("RET")
}

func neonSwap() {
	routine("swapVector", "b:R1", "n:R4", "size:R0")
	emit("MOVD R1, R2")
	names := []string{2: "size2", 4: "size4", 8: "size8"}
	jump(names, func(size int) {
		repeat(names[size], 32, func() {
			move("VLD1", "R2", 0, 2)
			emit("VREV%d V0.B16, V0.B16; VREV%[1]d V1.B16, V1.B16", 8*size)
			move("VST1", "R1", 0, 2)
		})
	})
	emit("RET")
}

// neonAcross writes the loops over a walk. For each 16 elements, load fills
// V16 and on from R2, and combine updates each of so many registers of dst with one of those.
func neonAcross(name string, registers int, load func(), combine func(x, acc int)) {
	routine(name, "w:R0")
	emit("MOVD walk_dst(R0), R6; MOVD walk_src(R0), R7; MOVD walk_lines(R0), R8; MOVD walk_dstStride(R0), R9; MOVD walk_srcStride(R0), R10")
	label("line")
	emit("MOVD R6, R1; MOVD R6, R3; MOVD R7, R2; MOVD walk_n(R0), R4")
	repeat("cell", 16, func() {
		load()
		move("VLD1", "R3", 0, registers)
		for j := range registers {
			combine(16+j, j)
		}
		move("VST1", "R1", 0, registers)
	})
	label("done")
	emit("ADD R9, R6; ADD R10, R7; SUBS $1, R8; BGT line; RET")
}

func neonWeighted() {
	routine("weightedLanes", "acc:R1", "v:R2", "w:R3", "n:R4")
	accumulate(16, func() {
		repeat("row", 16, func() {
			move("VLD1", "R2", 16, 8)
			move("VLD1", "R3", 24, 8)
			for j := range 8 {
				binary("FMUL", 8, 24+j, 16+j, 16+j)
				binary("FADD", 8, 16+j, j, j)
				binary("FADD", 8, 24+j, 8+j, 8+j)
			}
		})
		label("done")
	})
}

func neon() {
	out.WriteString("#include \"go_asm.h\"\n")
	neonTests()
	neonSums("sumVector", false)
	neonSums("deviationsVector", true)
	neonMinMax()
	neonWiden("widenVector", false)
	neonWiden("unpackVector", true)
	neonInterleave()
	neonTranspose()
	neonSwap()
	for _, t := range numbers {
		name := strings.ToUpper(t.name[:1]) + t.name[1:] + "Across"
		if t.name == "uint8" {
			neonAcross("add"+name, 8, t.load64, func(x, acc int) { vector("VADD", 8, x, acc, acc) })
		} else if t.isFloat() {
			neonAcross("add"+name, 8, t.load64, func(x, acc int) { binary("FADD", 8, x, acc, acc) })
			for _, op := range []string{"MIN", "MAX"} {
				neonAcross(strings.ToLower(op)+name, t.size, func() { move("VLD1", "R2", 16, t.size) }, func(x, acc int) { t.extreme(op, x, acc) })
			}
		}
	}
	neonWeighted()
}
