//go:build !purego

#include "textflag.h"
#include "go_asm.h"

#define IN       SI
#define OUT      DI
#define LENGTH   AX
#define DISTANCE DX
#define FROM     BX
#define BASE     R8  // start of dst
#define INSTOP   R9  // no sequence starts at or past these two
#define OUTSTOP  R10
#define UNTIL    R11 // the general loop keeps going up to this output
#define DEBT     R12 // the input up to which the bare loop must run to make up for its misses
#define NEXTIN   R13 // IN and OUT within a sequence, so that it can be abandoned
#define NEXTOUT  R14
#define TABLES   R15

// EXTEND adds the length bytes at NEXTIN to n.
#define EXTEND(n, again) \
again: \
	CMPQ    NEXTIN, INSTOP \
	JAE     done           \
	MOVBLZX (NEXTIN), FROM \
	INCQ    NEXTIN         \
	ADDQ    FROM, n        \
	CMPL    FROM, $255     \
	JEQ     again

// func decodeAVX2(dst, src []byte, p *Progress, want int, t *tables)
TEXT ·decodeAVX2(SB), NOSPLIT, $16-72
	MOVQ    dst_base+0(FP), BASE
	MOVQ    dst_len+8(FP), AX
	SUBQ    $const_outMargin, AX
	LEAQ    (BASE)(AX*1), CX
	MOVQ    CX, outEnd-8(SP)
	MOVQ    want+56(FP), OUTSTOP
	CMPQ    AX, OUTSTOP
	CMOVQLT AX, OUTSTOP
	ADDQ    BASE, OUTSTOP
	MOVQ    src_base+24(FP), IN
	MOVQ    src_len+32(FP), INSTOP
	LEAQ    -const_inMargin(IN)(INSTOP*1), INSTOP
	MOVQ    p+48(FP), AX
	ADDQ    Progress_in(AX), IN
	MOVQ    Progress_out(AX), OUT
	ADDQ    BASE, OUT
	MOVQ    t+64(FP), TABLES
	XORL    UNTIL, UNTIL
	XORL    DEBT, DEBT
	MOVQ    DEBT, zero-16(SP)

	// The bare loop takes short matches that have no literals and do not overlap.
	// Its input moves by a constant, so the processor runs far ahead.
#define BARE \
	MOVBLZX (IN), LENGTH     \
	MOVWLZX 1(IN), DISTANCE  \
	ADDL    $4, LENGTH       \
	CMPL    LENGTH, $16      \
	JA      miss             \
	CMPL    DISTANCE, LENGTH \
	JB      miss             \
	MOVQ    OUT, FROM        \
	SUBQ    DISTANCE, FROM   \
	JB      done             \
	CMPQ    FROM, BASE       \
	JB      done             \
	VMOVDQU (FROM), X0       \
	VMOVDQU X0, (OUT)        \
	ADDQ    $3, IN           \
	ADDQ    LENGTH, OUT

bare:
	CMPQ IN, INSTOP
	JAE  done
	CMPQ OUT, OUTSTOP
	JAE  done
	BARE
	BARE
	BARE
	BARE
	JMP  bare

miss:
	// A miss costs about what eight bare sequences gain. When several go
	// unpaid the data is of another kind, so stay in the general loop for a while.
	CMPQ    DEBT, IN
	CMOVQCS IN, DEBT
	ADDQ    $(8*3), DEBT
	LEAQ    (8*8*3)(IN), CX
	CMPQ    DEBT, CX
	JB      general
	LEAQ    8192(OUT), UNTIL

	// The general loop has no branch on what varies in the usual sequence: up to 14
	// literals, one length byte or none, up to 32 bytes of match, overlapping or not.
general:
	CMPQ    IN, INSTOP
	JAE     done
	CMPQ    OUT, OUTSTOP
	JAE     done
	MOVBLZX (IN), LENGTH
	MOVL    LENGTH, CX
	SHRL    $4, CX
	ANDL    $15, LENGTH
	CMPL    CX, $15
	JEQ     longLiterals
	VMOVDQU 1(IN), X0
	VMOVDQU X0, (OUT)
	LEAQ    (IN)(CX*1), NEXTIN
	LEAQ    (OUT)(CX*1), NEXTOUT

	// NEXTIN is one short of the distance, which saves a cycle on the way to the next token.
match:
	MOVWLZX 1(NEXTIN), DISTANCE
	MOVBLZX 3(NEXTIN), CX
	CMPL    LENGTH, $15
	CMOVLCS zero-16(SP), CX
	SBBQ    $-4, NEXTIN
	LEAQ    4(LENGTH)(CX*1), LENGTH
	CMPL    LENGTH, $32
	JA      longMatch

// SOURCE checks DISTANCE, points FROM at the match, and leaves the distance less one in CX.
#define SOURCE \
	MOVQ NEXTOUT, FROM     \
	SUBQ BASE, FROM        \
	LEAQ -1(DISTANCE), CX  \
	CMPQ CX, FROM          \
	JAE  done              \
	MOVQ NEXTOUT, FROM     \
	SUBQ DISTANCE, FROM

	SOURCE

	// Leave if 16 < DISTANCE < LENGTH. From here on the sequence cannot fail.
	MOVQ NEXTIN, IN
	LEAQ (NEXTOUT)(LENGTH*1), OUT
	MOVL $16, CX
	SUBL DISTANCE, CX
	NEGL LENGTH
	ADDL DISTANCE, LENGTH
	ANDL LENGTH, CX
	JMI  by16

	// Up to 16, both loads are of one place and the shuffle repeats it. Past 16 they copy.
	MOVL        $17, CX
	CMPL        DISTANCE, CX
	CMOVLCC     CX, DISTANCE
	LEAQ        16(FROM), CX
	CMOVQCS     FROM, CX
	SHLL        $6, DISTANCE
	VMOVDQU     (FROM), X0
	VINSERTI128 $1, (CX), Y0, Y0
	VPSHUFB     tables_repeat(TABLES)(DISTANCE*1), Y0, Y0
	VMOVDQU     Y0, (NEXTOUT)

next:
	CMPQ OUT, UNTIL
	JB   general
	JMP  bare

longMatch:
	CMPL CX, $255
	JNE  measured
	EXTEND(LENGTH, moreMatch)

measured:
	LEAQ (NEXTOUT)(LENGTH*1), CX
	CMPQ CX, outEnd-8(SP)
	JA   done
	SOURCE
	MOVQ NEXTIN, IN
	LEAQ (NEXTOUT)(LENGTH*1), OUT
	CMPL DISTANCE, $16
	JBE  pattern
	CMPL DISTANCE, $64
	JB   by16

by64:
	VMOVDQU (FROM), Y0
	VMOVDQU 32(FROM), Y1
	VMOVDQU Y0, (NEXTOUT)
	VMOVDQU Y1, 32(NEXTOUT)
	ADDQ    $64, FROM
	ADDQ    $64, NEXTOUT
	CMPQ    NEXTOUT, OUT
	JB      by64
	JMP     next

by16:
	VMOVDQU (FROM), X0
	VMOVDQU X0, (NEXTOUT)
	ADDQ    $16, FROM
	ADDQ    $16, NEXTOUT
	CMPQ    NEXTOUT, OUT
	JB      by16
	JMP     next

pattern:
	MOVBLZX        tables_stride(TABLES)(DISTANCE*1), CX
	SHLL           $6, DISTANCE
	VBROADCASTI128 (FROM), Y1
	VPSHUFB        tables_repeat(TABLES)(DISTANCE*1), Y1, Y0
	VPSHUFB        (tables_repeat+32)(TABLES)(DISTANCE*1), Y1, Y1

morePattern:
	VMOVDQU Y0, (NEXTOUT)
	VMOVDQU Y1, 32(NEXTOUT)
	ADDQ    CX, NEXTOUT
	CMPQ    NEXTOUT, OUT
	JB      morePattern
	JMP     next

longLiterals:
	LEAQ 1(IN), NEXTIN
	EXTEND(CX, moreLength)
	MOVQ NEXTIN, FROM
	ADDQ CX, NEXTIN
	CMPQ NEXTIN, INSTOP
	JAE  done
	LEAQ (OUT)(CX*1), NEXTOUT
	CMPQ NEXTOUT, outEnd-8(SP)
	JAE  done
	XORL DISTANCE, DISTANCE

moreLiterals:
	VMOVDQU (FROM)(DISTANCE*1), Y0
	VMOVDQU Y0, (OUT)(DISTANCE*1)
	ADDQ    $32, DISTANCE
	CMPQ    DISTANCE, CX
	JB      moreLiterals
	DECQ    NEXTIN
	JMP     match

done:
	MOVQ p+48(FP), AX
	SUBQ src_base+24(FP), IN
	MOVQ IN, Progress_in(AX)
	SUBQ BASE, OUT
	MOVQ OUT, Progress_out(AX)
	VZEROUPPER
	RET
