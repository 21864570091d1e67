//go:build !purego

#include "textflag.h"

// STEP loads a register from src with LOAD, combines it with dst through OP, and stores it there.
// If a minimum or maximum is a tie, the value in dst stays, as it does in Go.
#define STEP(LOAD, OP, from, to, Y) LOAD from(SI), Y; OP to(DI), Y, Y; VMOVUPD Y, to(DI)

// NEXT moves on by 16 elements.
#define NEXT(from, to) ADDQ $from, SI; ADDQ $to, DI; SUBQ $16, CX

// func addFloat32Across(dst, src unsafe.Pointer, n int)
TEXT ·addFloat32Across(SB), NOSPLIT, $0-24
	MOVQ dst+0(FP), DI
	MOVQ src+8(FP), SI
	MOVQ n+16(FP), CX

loop:
	STEP(VCVTPS2PD, VADDPD, 0, 0, Y0)
	STEP(VCVTPS2PD, VADDPD, 16, 32, Y1)
	STEP(VCVTPS2PD, VADDPD, 32, 64, Y2)
	STEP(VCVTPS2PD, VADDPD, 48, 96, Y3)
	NEXT(64, 128)
	JNZ loop
	VZEROUPPER
	RET

// func addFloat64Across(dst, src unsafe.Pointer, n int)
TEXT ·addFloat64Across(SB), NOSPLIT, $0-24
	MOVQ dst+0(FP), DI
	MOVQ src+8(FP), SI
	MOVQ n+16(FP), CX

loop:
	STEP(VMOVUPD, VADDPD, 0, 0, Y0)
	STEP(VMOVUPD, VADDPD, 32, 32, Y1)
	STEP(VMOVUPD, VADDPD, 64, 64, Y2)
	STEP(VMOVUPD, VADDPD, 96, 96, Y3)
	NEXT(128, 128)
	JNZ loop
	VZEROUPPER
	RET

// func addUint8Across(dst, src unsafe.Pointer, n int)
TEXT ·addUint8Across(SB), NOSPLIT, $0-24
	MOVQ dst+0(FP), DI
	MOVQ src+8(FP), SI
	MOVQ n+16(FP), CX

loop:
	STEP(VPMOVZXBQ, VPADDQ, 0, 0, Y0)
	STEP(VPMOVZXBQ, VPADDQ, 4, 32, Y1)
	STEP(VPMOVZXBQ, VPADDQ, 8, 64, Y2)
	STEP(VPMOVZXBQ, VPADDQ, 12, 96, Y3)
	NEXT(16, 128)
	JNZ loop
	VZEROUPPER
	RET

// func minFloat32Across(dst, src unsafe.Pointer, n int)
TEXT ·minFloat32Across(SB), NOSPLIT, $0-24
	MOVQ dst+0(FP), DI
	MOVQ src+8(FP), SI
	MOVQ n+16(FP), CX

loop:
	STEP(VMOVUPS, VMINPS, 0, 0, Y0)
	STEP(VMOVUPS, VMINPS, 32, 32, Y1)
	NEXT(64, 64)
	JNZ loop
	VZEROUPPER
	RET

// func minFloat64Across(dst, src unsafe.Pointer, n int)
TEXT ·minFloat64Across(SB), NOSPLIT, $0-24
	MOVQ dst+0(FP), DI
	MOVQ src+8(FP), SI
	MOVQ n+16(FP), CX

loop:
	STEP(VMOVUPD, VMINPD, 0, 0, Y0)
	STEP(VMOVUPD, VMINPD, 32, 32, Y1)
	STEP(VMOVUPD, VMINPD, 64, 64, Y2)
	STEP(VMOVUPD, VMINPD, 96, 96, Y3)
	NEXT(128, 128)
	JNZ loop
	VZEROUPPER
	RET

// func maxFloat32Across(dst, src unsafe.Pointer, n int)
TEXT ·maxFloat32Across(SB), NOSPLIT, $0-24
	MOVQ dst+0(FP), DI
	MOVQ src+8(FP), SI
	MOVQ n+16(FP), CX

loop:
	STEP(VMOVUPS, VMAXPS, 0, 0, Y0)
	STEP(VMOVUPS, VMAXPS, 32, 32, Y1)
	NEXT(64, 64)
	JNZ loop
	VZEROUPPER
	RET

// func maxFloat64Across(dst, src unsafe.Pointer, n int)
TEXT ·maxFloat64Across(SB), NOSPLIT, $0-24
	MOVQ dst+0(FP), DI
	MOVQ src+8(FP), SI
	MOVQ n+16(FP), CX

loop:
	STEP(VMOVUPD, VMAXPD, 0, 0, Y0)
	STEP(VMOVUPD, VMAXPD, 32, 32, Y1)
	STEP(VMOVUPD, VMAXPD, 64, 64, Y2)
	STEP(VMOVUPD, VMAXPD, 96, 96, Y3)
	NEXT(128, 128)
	JNZ loop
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
