//go:build ignore

// This program writes avx2_amd64.s and neon_arm64.s. Each routine there is a jump on
// its first argument to one loop per type; assembly.go gives their contracts.
package main

import (
	"bytes"
	"fmt"
	"log"
	"os"
	"strings"
)

// A number is a cell type, in the order of the kind constants.
type number struct {
	name   string
	size   int
	widen  string // loads four values from {m} into Y{r} as float64
	minMax string // the instruction, with {op} for MIN or MAX
}

var numbers = []number{
	{"int8", 1, "VPMOVSXBD {m}, X{r}; VCVTDQ2PD X{r}, Y{r}", "VP{op}SB"},
	{"int16", 2, "VPMOVSXWD {m}, X{r}; VCVTDQ2PD X{r}, Y{r}", "VP{op}SW"},
	{"int32", 4, "VCVTDQ2PD {m}, Y{r}", "VP{op}SD"},
	{"int64", 8, "", "compare"},
	{"uint8", 1, "VPMOVZXBD {m}, X{r}; VCVTDQ2PD X{r}, Y{r}", "VP{op}UB"},
	{"uint16", 2, "VPMOVZXWD {m}, X{r}; VCVTDQ2PD X{r}, Y{r}", "VP{op}UW"},
	// There is no unsigned conversion, so the value becomes the low bits of 2^52.
	{"uint32", 4, "VPMOVZXDQ {m}, Y{r}; VPOR two52<>(SB), Y{r}, Y{r}; VSUBPD two52<>(SB), Y{r}, Y{r}", "VP{op}UD"},
	{"uint64", 8, "", ""},
	{"float32", 4, "VCVTPS2PD {m}, Y{r}", "V{op}PS"},
	{"float64", 8, "VMOVUPD {m}, Y{r}", "V{op}PD"},
}

var suffix = map[int]string{1: "B", 2: "W", 4: "D", 8: "Q"}

var out bytes.Buffer

// emit writes instructions, which are parted by semicolons.
func emit(format string, args ...any) {
	for line := range strings.SplitSeq(fmt.Sprintf(format, args...), "; ") {
		fmt.Fprintf(&out, "\t%s\n", line)
	}
}

func label(name string) { fmt.Fprintf(&out, "\n%s:\n", name) }

// text starts a routine and loads its arguments, given as "name:register".
func text(name string, args ...string) {
	fmt.Fprintf(&out, "\nTEXT ·%s(SB), NOSPLIT, $0-%d\n", name, 8*len(args))
	for i, arg := range args {
		name, register, _ := strings.Cut(arg, ":")
		op := "MOVQ"
		if register[0] == 'Y' {
			op = "VBROADCASTSD"
		}
		emit("%s %s+%d(FP), %s", op, name, 8*i, register)
	}
}

// table writes a constant of n values of the given size.
func table(name string, size, n int, value func(i int) uint64) {
	out.WriteString("\n")
	for i := 0; i < n; i += 8 / size {
		var word uint64
		for j := range 8 / size {
			word |= value(i+j) << (8 * size * j)
		}
		fmt.Fprintf(&out, "DATA %s<>+%d(SB)/8, $%#016x\n", name, i*size, word)
	}
	fmt.Fprintf(&out, "GLOBL %s<>(SB), RODATA|NOPTR, $%d\n", name, n*size)
}

// loop repeats body, which takes step of the CX elements at SI, each of size bytes.
func loop(name string, step, size int, body func()) {
	label(name + "Loop")
	body()
	emit("ADDQ $%d, SI; SUBQ $%d, CX; JA %sLoop; JMP done", step*size, step, name)
}

func finish(last func()) {
	label("done")
	if last != nil {
		last()
	}
	emit("VZEROUPPER; RET")
}

// eachNumber jumps on the kind in AX to the code that body writes for it.
func eachNumber(takes func(number) bool, body func(number)) {
	for k, t := range numbers {
		if takes(t) {
			emit("CMPQ AX, $%d; JEQ %s", k, t.name)
		}
	}
	emit("UNDEF")
	for _, t := range numbers {
		if takes(t) {
			label(t.name)
			body(t)
		}
	}
}

func widens(t number) bool { return t.widen != "" }

// load widens the jth four values at SI into register r.
func (t number) load(j, r int) {
	emit("%s", strings.NewReplacer("{m}", fmt.Sprintf("%d(SI)", 4*j*t.size), "{r}", fmt.Sprint(r)).Replace(t.widen))
}

// maskedLoops writes one loop for a nil bitmap in DX, and one that steps through it.
func maskedLoops(t number, step int, body func(masked bool)) {
	emit("TESTQ DX, DX; JNZ %sMaskedLoop", t.name)
	loop(t.name, step, t.size, func() { body(false) })
	loop(t.name+"Masked", step, t.size, func() {
		body(true)
		emit("ADDQ $%d, DX", step/8)
	})
}

// expand makes Y13 the lane mask of the jth vector, from the bitmap at DX broadcast in Y12.
func expand(size, j int) {
	from := "Y12"
	switch size {
	case 1:
		emit("VPSHUFB spread<>(SB), Y12, Y13")
		from = "Y13"
	case 2:
		emit("VPBROADCASTW %d(DX), Y13", 2*j)
		from, j = "Y13", 0
	}
	bits := fmt.Sprintf("bits%s<>+%d(SB)", suffix[size], 32*j)
	emit("VPAND %s, %s, Y13; VPCMPEQ%s %s, Y13, Y13", bits, from, suffix[size], bits)
}

func sums(name string, deviations bool) {
	args, registers := []string{"k:AX", "acc:DI", "v:SI", "valid:DX", "n:CX"}, 4
	if deviations {
		args, registers = append(args, "mean:Y9"), 8
	}
	text(name, args...)
	for j := range registers {
		emit("VMOVUPD %d(DI), Y%d", 32*j, j)
	}
	eachNumber(widens, func(t number) {
		maskedLoops(t, 16, func(masked bool) {
			if masked {
				emit("VPBROADCASTW (DX), Y12")
			}
			for j := range 4 {
				t.load(j, 8)
				if deviations {
					emit("VSUBPD Y9, Y8, Y8")
				}
				if masked {
					expand(8, j)
					emit("VANDPD Y13, Y8, Y8")
				}
				emit("VADDPD Y8, Y%d, Y%[1]d", j)
				if deviations {
					emit("VMULPD Y8, Y8, Y8; VADDPD Y8, Y%d, Y%[1]d", 4+j)
				}
			}
		})
	})
	finish(func() {
		for j := range registers {
			emit("VMOVUPD Y%d, %d(DI)", j, 32*j)
		}
	})
}

func minMax() {
	text("minMaxVector", "k:AX", "acc:DI", "v:SI", "valid:DX", "n:CX")
	for j := range 4 {
		emit("VMOVDQU %d(DI), Y%d", 32*j, j)
	}
	emit("VMOVDQA Y0, Y9")
	eachNumber(func(t number) bool { return t.minMax != "" }, func(t number) {
		maskedLoops(t, 32, func(masked bool) {
			if masked && t.size != 2 {
				emit("VPBROADCASTD (DX), Y12")
			}
			for j := range t.size {
				emit("VMOVDQU %d(SI), Y8", 32*j)
				if masked { // a row that is left out becomes one that was already seen
					expand(t.size, j)
					emit("VPBLENDVB Y13, Y8, Y9, Y8")
				}
				lo, hi := j%2, 2+j%2
				if t.minMax == "compare" {
					emit("VPCMPGTQ Y8, Y%d, Y10; VPBLENDVB Y10, Y8, Y%[1]d, Y%[1]d", lo)
					emit("VPCMPGTQ Y%d, Y8, Y11; VPBLENDVB Y11, Y8, Y%[1]d, Y%[1]d", hi)
					continue
				}
				// With the operands in this order, a NaN leaves the accumulator as it is.
				emit("%s Y%d, Y8, Y%[2]d", strings.Replace(t.minMax, "{op}", "MIN", 1), lo)
				emit("%s Y%d, Y8, Y%[2]d", strings.Replace(t.minMax, "{op}", "MAX", 1), hi)
			}
		})
	})
	finish(func() {
		for j := range 4 {
			emit("VMOVDQU Y%d, %d(DI)", j, 32*j)
		}
	})
}

func widen(name string, unpack bool) {
	args := []string{"k:AX", "dst:DI", "src:SI", "n:CX"}
	if unpack {
		args = append(args, "scale:Y8", "offset:Y9")
	}
	text(name, args...)
	eachNumber(widens, func(t number) {
		loop(t.name, 16, t.size, func() {
			for j := range 4 {
				t.load(j, 0)
				if unpack {
					emit("VMULPD Y8, Y0, Y0; VADDPD Y9, Y0, Y0")
				}
				emit("VMOVUPD Y0, %d(DI)", 32*j)
			}
			emit("ADDQ $128, DI")
		})
	})
	finish(nil)
}

func tests() {
	type test struct {
		name    string
		size    int
		compare string // of register {r} with a in Y8 and b in Y9
	}
	var all []test // in the order of the test constants
	for _, size := range []int{1, 2, 4, 8} {
		s := suffix[size]
		all = append(all, test{"range" + s, size, "VPSUB" + s + " Y8, {r}, {r}; VPCMPGT" + s + " Y9, {r}, {r}"})
	}
	for i, s := range []string{"PS", "PD"} {
		all = append(all,
			test{"range" + s, 4 << i, "VCMP" + s + " $0x1d, Y8, {r}, Y10; VCMP" + s + " $0x12, Y9, {r}, {r}; VPAND Y10, {r}, {r}"},
			test{"differs" + s, 4 << i, "VCMP" + s + " $0x0c, Y8, {r}, {r}"})
	}
	text("testVector", "op:AX", "dst:DI", "v:SI", "n:CX", "a:R8", "b:R9")
	emit("VMOVQ R8, X8; VMOVQ R9, X9; VMOVDQU packed<>(SB), Y11")
	for op, t := range all {
		emit("CMPQ AX, $%d; JEQ %s", op, t.name)
	}
	emit("UNDEF")
	for op, t := range all {
		label(t.name)
		emit("VPBROADCAST%s X8, Y8; VPBROADCAST%[1]s X9, Y9", suffix[t.size])
		loop(t.name, 32, t.size, func() {
			for j := range t.size {
				emit("VMOVDQU %d(SI), Y%d; %s", 32*j, j, strings.ReplaceAll(t.compare, "{r}", fmt.Sprint("Y", j)))
			}
			// Narrow the 32 results to bytes, in order.
			if t.size == 8 {
				for j := range 4 {
					emit("VPACKSSDW Y%d, Y%d, Y%d; VPERMQ $0xd8, Y%[3]d, Y%[3]d", 2*j+1, 2*j, j)
				}
			}
			if t.size >= 4 {
				emit("VPACKSSDW Y1, Y0, Y0; VPACKSSDW Y3, Y2, Y2; VPACKSSWB Y2, Y0, Y0; VPERMD Y0, Y11, Y0")
			} else if t.size == 2 {
				emit("VPACKSSWB Y1, Y0, Y0; VPERMQ $0xd8, Y0, Y0")
			}
			emit("VPMOVMSKB Y0, AX")
			if op < 4 { // integers were tested for lying outside
				emit("NOTL AX")
			}
			emit("MOVL AX, (DI); ADDQ $4, DI")
		})
	}
	finish(nil)
}

// zip interleaves the bytes of Y0 to Y(size-1), stores them at DI and moves DI on.
func zip(size int) {
	// Each round pairs the first half of the registers with the second, and so
	// rotates the bits of a byte's place by one. The results alternate between two banks.
	from, to := 0, 8
	for n := 1; n < size; n *= 2 {
		for j := range size / 2 {
			a, b := from+j, from+j+size/2
			emit("VPUNPCKLBW Y%d, Y%d, Y%d; VPUNPCKHBW Y%[1]d, Y%[2]d, Y%[4]d", b, a, to+2*j, to+2*j+1)
		}
		from, to = to, from
	}
	// That was done within each 128-bit half: all the low halves come first.
	for half, selector := range []int{0x20, 0x31} {
		for j := 0; j < size; j += 2 {
			emit("VPERM2I128 $%#x, Y%d, Y%d, Y%d; VMOVDQU Y%[4]d, %d(DI)", selector, from+j+1, from+j, to, 16*(half*size+j))
		}
	}
	emit("ADDQ $%d, DI", 32*size)
}

var rows = []string{"AX", "BX", "DX", "R8", "R9", "R10", "R11", "R12"}

func loadRows(n int) {
	for j, row := range rows[:n] {
		emit("VMOVDQU (%s)(SI*1), Y%d", row, j)
	}
}

func interleave() {
	text("interleaveVector", "size:AX", "dst:DI", "planes:R13", "first:SI", "n:CX")
	emit("CMPQ AX, $4; JEQ size4; JA size8")
	for _, size := range []int{2, 4, 8} {
		name := fmt.Sprint("size", size)
		label(name)
		for j, row := range rows[:size] {
			emit("MOVQ %d(R13), %s", 24*j, row)
		}
		loop(name, 32, 1, func() {
			loadRows(size)
			zip(size)
		})
	}
	finish(nil)
}

func transpose() {
	text("transposeVector", "dst:DI", "src:AX", "row:R13", "n:CX")
	for j, row := range rows[1:] {
		emit("LEAQ (%s)(R13*1), %s", rows[j], row)
	}
	emit("XORL SI, SI")
	loop("column", 32, 1, func() {
		loadRows(8)
		// Transpose the 8x8 bits of every column, which lie in the same byte of the eight registers.
		for d := 1; d < 8; d *= 2 {
			emit("VMOVDQU low%d<>(SB), Y9", d)
			for a := range 8 {
				if a&d == 0 {
					emit("VPSRLQ $%d, Y%d, Y8; VPXOR Y%d, Y8, Y8; VPAND Y9, Y8, Y8; VPXOR Y8, Y%[3]d, Y%[3]d", d, a, a+d)
					emit("VPSLLQ $%d, Y8, Y8; VPXOR Y8, Y%d, Y%[2]d", d, a)
				}
			}
		}
		zip(8)
	})
	finish(nil)
}

func swap() {
	text("swapVector", "b:SI", "n:CX", "size:AX")
	// Reversing a group of 2^k bytes flips the low k bits of each place.
	emit("DECQ AX; VMOVQ AX, X1; VPBROADCASTB X1, Y1; VPXOR places<>(SB), Y1, Y1")
	loop("swap", 32, 1, func() { emit("VMOVDQU (SI), Y0; VPSHUFB Y1, Y0, Y0; VMOVDQU Y0, (SI)") })
	finish(nil)
}

func avx2() {
	table("two52", 8, 4, func(int) uint64 { return 0x433 << 52 })
	table("packed", 4, 8, func(i int) uint64 { return uint64(i/2 + i%2*4) })
	table("places", 1, 32, func(i int) uint64 { return uint64(i % 16) })
	table("spread", 1, 32, func(i int) uint64 { return uint64(i / 8) })
	for _, size := range []int{1, 2, 4, 8} {
		table("bits"+suffix[size], size, 32, func(i int) uint64 { return 1 << (i % (8 * size)) })
	}
	for i, mask := range []uint64{0x55, 0x33, 0x0f} {
		table(fmt.Sprint("low", 1<<i), 1, 32, func(int) uint64 { return mask })
	}
	tests()
	sums("sumVector", false)
	sums("deviationsVector", true)
	minMax()
	widen("widenVector", false)
	widen("unpackVector", true)
	interleave()
	transpose()
	swap()
}

func main() {
	for name, write := range map[string]func(){"avx2_amd64.s": avx2, "neon_arm64.s": neon} {
		out.Reset()
		out.WriteString("// Code generated by generate.go. DO NOT EDIT.\n\n//go:build !purego\n\n#include \"textflag.h\"\n")
		write()
		if err := os.WriteFile(name, out.Bytes(), 0o644); err != nil {
			log.Fatal(err)
		}
	}
}
