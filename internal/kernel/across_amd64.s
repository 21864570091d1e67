//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// STEP loads a register from src with LOAD, combines it with dst through OP, and stores it there.
// If a minimum or maximum is a tie, the value in dst stays, as it does in Go.
#define STEP(LOAD, OP, from, to, Y) LOAD from(SI), Y; OP to(DI), Y, Y; VMOVUPD Y, to(DI)

// NEXT moves on by 16 elements.
#define NEXT(from, to) ADDQ $from, SI; ADDQ $to, DI; SUBQ $16, CX

// These step through the lines of the walk at AX.
#define FIRST_LINE MOVQ walk_dst(AX), R8; MOVQ walk_src(AX), R9; MOVQ walk_lines(AX), DX
#define START_LINE MOVQ R8, DI; MOVQ R9, SI; MOVQ walk_n(AX), CX
#define NEXT_LINE ADDQ walk_dstStride(AX), R8; ADDQ walk_srcStride(AX), R9; DECQ DX

// func addFloat32Across(w *walk)
TEXT ·addFloat32Across(SB), NOSPLIT, $0-8
	MOVQ w+0(FP), AX
	FIRST_LINE

line:
	START_LINE

loop:
	STEP(VCVTPS2PD, VADDPD, 0, 0, Y0)
	STEP(VCVTPS2PD, VADDPD, 16, 32, Y1)
	STEP(VCVTPS2PD, VADDPD, 32, 64, Y2)
	STEP(VCVTPS2PD, VADDPD, 48, 96, Y3)
	NEXT(64, 128)
	JNZ loop
	NEXT_LINE
	JNZ line
	VZEROUPPER
	RET

// func addFloat64Across(w *walk)
TEXT ·addFloat64Across(SB), NOSPLIT, $0-8
	MOVQ w+0(FP), AX
	FIRST_LINE

line:
	START_LINE

loop:
	STEP(VMOVUPD, VADDPD, 0, 0, Y0)
	STEP(VMOVUPD, VADDPD, 32, 32, Y1)
	STEP(VMOVUPD, VADDPD, 64, 64, Y2)
	STEP(VMOVUPD, VADDPD, 96, 96, Y3)
	NEXT(128, 128)
	JNZ loop
	NEXT_LINE
	JNZ line
	VZEROUPPER
	RET

// func addUint8Across(w *walk)
TEXT ·addUint8Across(SB), NOSPLIT, $0-8
	MOVQ w+0(FP), AX
	FIRST_LINE

line:
	START_LINE

loop:
	STEP(VPMOVZXBQ, VPADDQ, 0, 0, Y0)
	STEP(VPMOVZXBQ, VPADDQ, 4, 32, Y1)
	STEP(VPMOVZXBQ, VPADDQ, 8, 64, Y2)
	STEP(VPMOVZXBQ, VPADDQ, 12, 96, Y3)
	NEXT(16, 128)
	JNZ loop
	NEXT_LINE
	JNZ line
	VZEROUPPER
	RET

// func minFloat32Across(w *walk)
TEXT ·minFloat32Across(SB), NOSPLIT, $0-8
	MOVQ w+0(FP), AX
	FIRST_LINE

line:
	START_LINE

loop:
	STEP(VMOVUPS, VMINPS, 0, 0, Y0)
	STEP(VMOVUPS, VMINPS, 32, 32, Y1)
	NEXT(64, 64)
	JNZ loop
	NEXT_LINE
	JNZ line
	VZEROUPPER
	RET

// func minFloat64Across(w *walk)
TEXT ·minFloat64Across(SB), NOSPLIT, $0-8
	MOVQ w+0(FP), AX
	FIRST_LINE

line:
	START_LINE

loop:
	STEP(VMOVUPD, VMINPD, 0, 0, Y0)
	STEP(VMOVUPD, VMINPD, 32, 32, Y1)
	STEP(VMOVUPD, VMINPD, 64, 64, Y2)
	STEP(VMOVUPD, VMINPD, 96, 96, Y3)
	NEXT(128, 128)
	JNZ loop
	NEXT_LINE
	JNZ line
	VZEROUPPER
	RET

// func maxFloat32Across(w *walk)
TEXT ·maxFloat32Across(SB), NOSPLIT, $0-8
	MOVQ w+0(FP), AX
	FIRST_LINE

line:
	START_LINE

loop:
	STEP(VMOVUPS, VMAXPS, 0, 0, Y0)
	STEP(VMOVUPS, VMAXPS, 32, 32, Y1)
	NEXT(64, 64)
	JNZ loop
	NEXT_LINE
	JNZ line
	VZEROUPPER
	RET

// func maxFloat64Across(w *walk)
TEXT ·maxFloat64Across(SB), NOSPLIT, $0-8
	MOVQ w+0(FP), AX
	FIRST_LINE

line:
	START_LINE

loop:
	STEP(VMOVUPD, VMAXPD, 0, 0, Y0)
	STEP(VMOVUPD, VMAXPD, 32, 32, Y1)
	STEP(VMOVUPD, VMAXPD, 64, 64, Y2)
	STEP(VMOVUPD, VMAXPD, 96, 96, Y3)
	NEXT(128, 128)
	JNZ loop
	NEXT_LINE
	JNZ line
	VZEROUPPER
	RET

// WEIGH adds four products to P, and their weights to W.
#define WEIGH(at, P, W) VMOVUPD at(DI), Y8; VMULPD at(SI), Y8, Y9; VADDPD Y9, P, P; VADDPD Y8, W, W

// func weightedLanes(acc *[2]lanes, v, w *float64, n int)
TEXT ·weightedLanes(SB), NOSPLIT, $0-32
	MOVQ acc+0(FP), AX
	MOVQ v+8(FP), SI
	MOVQ w+16(FP), DI
	MOVQ n+24(FP), CX
	VMOVUPD 0(AX), Y0
	VMOVUPD 32(AX), Y1
	VMOVUPD 64(AX), Y2
	VMOVUPD 96(AX), Y3
	VMOVUPD 128(AX), Y4
	VMOVUPD 160(AX), Y5
	VMOVUPD 192(AX), Y6
	VMOVUPD 224(AX), Y7

loop:
	WEIGH(0, Y0, Y4)
	WEIGH(32, Y1, Y5)
	WEIGH(64, Y2, Y6)
	WEIGH(96, Y3, Y7)
	NEXT(128, 128)
	JNZ loop
	VMOVUPD Y0, 0(AX)
	VMOVUPD Y1, 32(AX)
	VMOVUPD Y2, 64(AX)
	VMOVUPD Y3, 96(AX)
	VMOVUPD Y4, 128(AX)
	VMOVUPD Y5, 160(AX)
	VMOVUPD Y6, 192(AX)
	VMOVUPD Y7, 224(AX)
	VZEROUPPER
	RET
