//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// START takes the pass at AX and the rows at SI, each 1<<shift bytes long. It leaves in
// bytes the first row in CX, the end in DX, the mask in R8, and the partners of the rows at DI.
#define START(shift) \
	MOVQ pass_set(AX), CX      \
	MOVQ pass_end(AX), DX      \
	MOVQ pass_mask(AX), R8     \
	MOVQ pass_distance(AX), DI \
	SHLQ $shift, CX            \
	SHLQ $shift, DX            \
	SHLQ $shift, R8            \
	SHLQ $shift, DI            \
	ADDQ SI, DI                \
	MOVQ R8, R9                \
	XORQ CX, R9

// NEXT moves to the next row that has the same bit of the mask, by letting a carry pass through that bit.
#define NEXT(size) ORQ R8, CX; ADDQ $size, CX; ORQ R8, CX; XORQ R9, CX; CMPQ CX, DX

#define ORDER(MIN, MAX, at) \
	VMOVUPS at(SI)(CX*1), Y0 \
	VMOVUPS at(DI)(CX*1), Y1 \
	MIN     Y0, Y1, Y2       \
	MAX     Y0, Y1, Y3       \
	VMOVUPS Y2, at(SI)(CX*1) \
	VMOVUPS Y3, at(DI)(CX*1)

// func exchangeFloat32(rows unsafe.Pointer, p *pass)
TEXT ·exchangeFloat32(SB), NOSPLIT, $0-16
	MOVQ rows+0(FP), SI
	MOVQ p+8(FP), AX
	START(6)

loop:
	ORDER(VMINPS, VMAXPS, 0)
	ORDER(VMINPS, VMAXPS, 32)
	NEXT(64)
	JLT loop
	VZEROUPPER
	RET

// func exchangeFloat64(rows unsafe.Pointer, p *pass)
TEXT ·exchangeFloat64(SB), NOSPLIT, $0-16
	MOVQ rows+0(FP), SI
	MOVQ p+8(FP), AX
	START(7)

loop:
	ORDER(VMINPD, VMAXPD, 0)
	ORDER(VMINPD, VMAXPD, 32)
	ORDER(VMINPD, VMAXPD, 64)
	ORDER(VMINPD, VMAXPD, 96)
	NEXT(128)
	JLT loop
	VZEROUPPER
	RET
