//go:build !purego

#include "textflag.h"

// FINISH stores the eight results in Y0 and Y1, and a bit for each that is finite, and moves on.
// The upper halves of the results hold their exponents, which Y14 masks.
#define FINISH(loop) \
	VMOVUPD   Y0, (DI)          \
	VMOVUPD   Y1, 32(DI)        \
	VSHUFPS   $0xdd, Y1, Y0, Y0 \
	VPERMQ    $0xd8, Y0, Y0     \
	VPAND     Y14, Y0, Y0       \
	VPCMPGTD  Y0, Y14, Y0       \
	VMOVMSKPS Y0, AX            \
	MOVB      AX, (BX)          \
	INCQ      BX                \
	ADDQ      $64, DI           \
	ADDQ      R8, SI            \
	ADDQ      R9, DX            \
	SUBQ      $8, CX            \
	JA        loop              \
	JMP       done

#define BINARY(op) \
	VMOVUPD (SI), Y0       \
	VMOVUPD 32(SI), Y1     \
	op      (DX), Y0, Y0   \
	op      32(DX), Y1, Y1

// HYPOT takes the four values at an offset. It sets lanes of Y10 where the sum of squares is
// infinite (Y12), or is below Y13 although the operands are not both zero (Y11).
#define HYPOT(offset, result) \
	VMOVUPD offset(SI), Y2          \
	VMOVUPD offset(DX), Y3          \
	VORPD   Y3, Y2, Y4              \
	VMULPD  Y2, Y2, Y2              \
	VMULPD  Y3, Y3, Y3              \
	VADDPD  Y3, Y2, Y2              \
	VSQRTPD Y2, result              \
	VCMPPD  $0x04, Y11, Y4, Y4      \
	VCMPPD  $0x11, Y13, Y2, Y3      \
	VANDPD  Y4, Y3, Y3              \
	VCMPPD  $0x00, Y12, Y2, Y2      \
	VORPD   Y3, Y2, Y2              \
	VORPD   Y2, Y10, Y10

TEXT ·arithmeticAVX2(SB), NOSPLIT, $0-73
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
	MOVQ         op+0(FP), AX
	CMPQ         AX, $1
	JB           add
	JEQ          subtract
	CMPQ         AX, $3
	JB           multiply
	JEQ          divide
	CMPQ         AX, $4
	JEQ          sqrt

hypot:
	HYPOT(0, Y0)
	HYPOT(32, Y1)
	FINISH(hypot)

add:
	BINARY(VADDPD)
	FINISH(add)

subtract:
	BINARY(VSUBPD)
	FINISH(subtract)

multiply:
	BINARY(VMULPD)
	FINISH(multiply)

divide:
	BINARY(VDIVPD)
	FINISH(divide)

sqrt:
	VSQRTPD (SI), Y0
	VSQRTPD 32(SI), Y1
	FINISH(sqrt)

done:
	VPTEST Y10, Y10
	SETNE  spoiled+72(FP)
	VZEROUPPER
	RET

// Byte i of a vector takes byte i/8 of the bitmap.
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
