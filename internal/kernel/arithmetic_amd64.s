//go:build !purego

#include "textflag.h"

// LOAD takes sixteen values as float64, from float64s with VMOVUPD or from float32s with VCVTPS2PD.
#define LOAD(op, size, from, r0, r1, r2, r3) \
	op (0*size)(from), r0 \
	op (4*size)(from), r1 \
	op (8*size)(from), r2 \
	op (12*size)(from), r3

// The first operand is in Y0 to Y3, where the result goes too. The second is in Y4 to Y7, and is kept.
#define BINARY(op) \
	op Y4, Y0, Y0 \
	op Y5, Y1, Y1 \
	op Y6, Y2, Y2 \
	op Y7, Y3, Y3

#define UNARY(op, with) \
	op with, Y0, Y0 \
	op with, Y1, Y1 \
	op with, Y2, Y2 \
	op with, Y3, Y3

// COMPARE takes the opposite of a comparison, which leaves a NaN where that fails, and otherwise zero.
#define COMPARE(opposite) \
	VCMPPD opposite, Y4, Y0, Y0 \
	VCMPPD opposite, Y5, Y1, Y1 \
	VCMPPD opposite, Y6, Y2, Y2 \
	VCMPPD opposite, Y7, Y3, Y3

// HYPOT sets lanes of Y10 where the sum of squares is infinite (Y12), or is
// below Y13 although the operands are not both zero (Y11).
#define HYPOT(x, y) \
	VORPD   y, x, Y8           \
	VMULPD  x, x, x            \
	VMULPD  y, y, Y9           \
	VADDPD  Y9, x, x           \
	VCMPPD  $0x04, Y11, Y8, Y8 \
	VCMPPD  $0x11, Y13, x, Y9  \
	VANDPD  Y9, Y8, Y8         \
	VCMPPD  $0x00, Y12, x, Y9  \
	VSQRTPD x, x               \
	VORPD   Y9, Y8, Y8         \
	VORPD   Y8, Y10, Y10

// One loop serves every operation and type. Its branches go the same way in each round, so they cost little.
TEXT ·arithmeticAVX2(SB), NOSPLIT, $0-73
	MOVQ         op+0(FP), R10
	MOVQ         dst+8(FP), DI
	MOVQ         finite+16(FP), BX
	MOVQ         a+24(FP), SI
	MOVQ         aStep+32(FP), R8
	MOVQ         b+40(FP), DX
	MOVQ         bStep+48(FP), R9
	MOVQ         n+56(FP), CX
	VBROADCASTSD least+64(FP), Y13
	MOVQ         $0x7ff00000, AX
	VMOVQ        AX, X14
	VPBROADCASTD X14, Y14
	VPSLLQ       $32, Y14, Y12
	VPXOR        Y11, Y11, Y11
	VPXOR        Y10, Y10, Y10
	TESTQ        R9, R9
	JZ           bWide

loop:
	CMPQ R9, $64
	JB   aLoad
	JA   bWide
	LOAD(VCVTPS2PD, 4, DX, Y4, Y5, Y6, Y7)
	JMP  aLoad

bWide:
	LOAD(VMOVUPD, 8, DX, Y4, Y5, Y6, Y7)

aLoad:
	CMPQ R8, $64
	JNE  aWide
	LOAD(VCVTPS2PD, 4, SI, Y0, Y1, Y2, Y3)

compute:
	CMPQ R10, $1
	JA   other
	JB   add
	BINARY(VSUBPD)

store:
	VMOVUPD Y0, (DI)
	VMOVUPD Y1, 32(DI)
	VMOVUPD Y2, 64(DI)
	VMOVUPD Y3, 96(DI)
	ADDQ    $128, DI

	// The upper halves of the results hold their exponents. Compare those, and narrow the answers to bits in order.
bits:
	VSHUFPS      $0xdd, Y1, Y0, Y0
	VSHUFPS      $0xdd, Y3, Y2, Y2
	VPAND        Y14, Y0, Y0
	VPAND        Y14, Y2, Y2
	VPCMPGTD     Y0, Y14, Y0
	VPCMPGTD     Y2, Y14, Y2
	VPACKSSDW    Y2, Y0, Y0
	VEXTRACTI128 $1, Y0, X1
	VPUNPCKHDQ   X1, X0, X2
	VPUNPCKLDQ   X1, X0, X0
	VPACKSSWB    X2, X0, X0
	VPMOVMSKB    X0, AX
	MOVW         AX, (BX)
	ADDQ         $2, BX
	ADDQ         R8, SI
	ADDQ         R9, DX
	SUBQ         $16, CX
	JA           loop
	VPTEST       Y10, Y10
	SETNE        spoiled+72(FP)
	VZEROUPPER
	RET

aWide:
	LOAD(VMOVUPD, 8, SI, Y0, Y1, Y2, Y3)
	JMP compute

add:
	BINARY(VADDPD)
	JMP store

other:
	CMPQ R10, $3
	JEQ  divide
	JA   function
	BINARY(VMULPD)
	JMP  store

divide:
	BINARY(VDIVPD)
	JMP store

function:
	CMPQ R10, $9
	JAE  comparison
	CMPQ R10, $5
	JB   sqrt
	JEQ  hypot
	CMPQ R10, $7
	JB   abs
	JEQ  floor
	UNARY(VROUNDPD, $10)
	JMP  store

floor:
	UNARY(VROUNDPD, $9)
	JMP store

abs:
	VPCMPEQQ Y8, Y8, Y8
	VPSRLQ   $1, Y8, Y8
	UNARY(VANDPD, Y8)
	JMP      store

sqrt:
	VSQRTPD Y0, Y0
	VSQRTPD Y1, Y1
	VSQRTPD Y2, Y2
	VSQRTPD Y3, Y3
	JMP     store

hypot:
	HYPOT(Y0, Y4)
	HYPOT(Y1, Y5)
	HYPOT(Y2, Y6)
	HYPOT(Y3, Y7)
	JMP store

comparison:
	JEQ  less
	CMPQ R10, $11
	JB   lessOrEqual
	JEQ  equal
	COMPARE($0x08)
	JMP  bits

less:
	COMPARE($0x15)
	JMP bits

lessOrEqual:
	COMPARE($0x16)
	JMP bits

equal:
	COMPARE($0x04)
	JMP bits

// Byte i of a vector takes byte i/8 of a bitmap.
DATA sourceByte<>+0(SB)/8, $0x0000000000000000
DATA sourceByte<>+8(SB)/8, $0x0101010101010101
DATA sourceByte<>+16(SB)/8, $0x0202020202020202
DATA sourceByte<>+24(SB)/8, $0x0303030303030303
GLOBL sourceByte<>(SB), RODATA|NOPTR, $32

TEXT ·expandAVX2(SB), NOSPLIT, $0-24
	MOVQ         dst+0(FP), DI
	MOVQ         bits+8(FP), SI
	MOVQ         n+16(FP), CX
	VMOVDQU      sourceByte<>(SB), Y1
	MOVQ         $0x8040201008040201, AX
	VMOVQ        AX, X2
	VPBROADCASTQ X2, Y2
	VPBROADCASTB X2, Y3

loop:
	VPBROADCASTD (SI), Y0
	VPSHUFB      Y1, Y0, Y0
	VPAND        Y2, Y0, Y0
	VPMINUB      Y3, Y0, Y0
	VMOVDQU      Y0, (DI)
	ADDQ         $4, SI
	ADDQ         $32, DI
	SUBQ         $32, CX
	JA           loop
	VZEROUPPER
	RET

// These shifts bring bit i of a byte to the sign of lane i.
DATA toSign<>+0(SB)/8, $63
DATA toSign<>+8(SB)/8, $62
DATA toSign<>+16(SB)/8, $61
DATA toSign<>+24(SB)/8, $60
GLOBL toSign<>(SB), RODATA|NOPTR, $32

#define BLEND(offset) \
	VPSLLVQ   Y4, Y0, Y1               \
	VMOVUPD   offset(DX), Y2           \
	VBLENDVPD Y1, offset(SI), Y2, Y2   \
	VMOVUPD   Y2, offset(DI)           \
	VPSRLQ    $4, Y0, Y0

TEXT ·blendAVX2(SB), NOSPLIT, $0-56
	MOVQ    dst+0(FP), DI
	MOVQ    bits+8(FP), BX
	MOVQ    a+16(FP), SI
	MOVQ    aStep+24(FP), R8
	MOVQ    b+32(FP), DX
	MOVQ    bStep+40(FP), R9
	MOVQ    n+48(FP), CX
	VMOVDQU toSign<>(SB), Y4

loop:
	VPBROADCASTW (BX), Y0
	BLEND(0)
	BLEND(32)
	BLEND(64)
	BLEND(96)
	ADDQ         $2, BX
	ADDQ         $128, DI
	ADDQ         R8, SI
	ADDQ         R9, DX
	SUBQ         $16, CX
	JA           loop
	VZEROUPPER
	RET
