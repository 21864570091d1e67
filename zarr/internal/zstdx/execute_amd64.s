//go:build !purego

#include "go_asm.h"

#define LLSTATE R8
#define OFSTATE R9
#define MLSTATE R10
#define RECENT0 R11
#define RECENT1 R12
#define RECENT2 R13
#define OUT     DI
#define LIT     SI
#define WINDOW  R14
#define BITS    R15
#define HELD    BP
#define N       CX
#define T       AX
#define ML      BX
#define LL      DX

// Every register is taken, so the tables are copied to the frame, after these variables.
#define COUNT   0(SP)
#define BASE    8(SP)
#define OUTEND  16(SP)
#define LITEND  24(SP)
#define INSTART 32(SP)
#define UNREAD  40(SP)
#define LLTABLE 64
#define OFTABLE (64+table__size)
#define MLTABLE (64+2*table__size)

// The stream is read backwards. REFILL moves WINDOW down until HELD has at least 56 unread BITS.
#define REFILL \
	MOVL BITS, N                 \
	SHRL $3, N                   \
	LEAQ -7(WINDOW)(N*1), WINDOW \
	ORL  $56, BITS               \
	CMPQ WINDOW, INSTART         \
	JB   short                   \
	MOVQ (WINDOW), HELD

// VALUE reads the length or offset that a state stands for.
#define VALUE(t, state, v) \
	MOVBLZX (t+const_extraBitsAt)(SP)(state*8), N \
	SUBL    N, BITS                             \
	SHRXQ   BITS, HELD, v                       \
	BZHIL   N, v, v                             \
	ADDL    (t+const_baseAt)(SP)(state*8), v

// STEP moves a state on.
#define STEP(t, state) \
	MOVBLZX (t+const_stateBitsAt)(SP)(state*8), N \
	MOVWLZX (t+const_nextAt)(SP)(state*8), state  \
	SUBL    N, BITS                             \
	SHRXQ   BITS, HELD, T                       \
	BZHIL   N, T, T                             \
	ADDL    T, state

// STEPS moves all states on. The last sequence takes no steps, so what was unread before them is kept.
#define STEPS \
	MOVQ BITS, UNREAD      \
	STEP(LLTABLE, LLSTATE) \
	STEP(MLTABLE, MLSTATE) \
	STEP(OFTABLE, OFSTATE)

// LITERALS copies the first 16 literals. It leaves T where the match goes, and LIT and OUT after the sequence.
#define LITERALS \
	VMOVDQU (LIT), X0      \
	VMOVDQU X0, (OUT)      \
	ADDQ    LL, LIT        \
	LEAQ    (OUT)(LL*1), T \
	LEAQ    (T)(ML*1), OUT \
	CMPQ    LIT, LITEND    \
	JA      short          \
	CMPQ    OUT, OUTEND    \
	JA      short

// MATCH points HELD at the match, and copies its first 16 bytes unless it overlaps itself.
#define MATCH \
	MOVQ    T, HELD       \
	SUBQ    RECENT0, HELD \
	CMPQ    HELD, BASE    \
	JLT     short         \
	CMPL    RECENT0, ML   \
	JB      overlapping   \
	VMOVDQU (HELD), X0    \
	VMOVDQU X0, (T)

// func executeAVX2(r *run, t *[3]table, o *overlaps, dst, literals, stream []byte) bool
TEXT ·executeAVX2(SB), 0, $12448-97
	MOVQ t+8(FP), SI
	XORL CX, CX

tables:
	VMOVDQU (SI)(CX*1), Y0
	VMOVDQU Y0, LLTABLE(SP)(CX*1)
	ADDL    $32, CX
	CMPL    CX, $(3*table__size)
	JB      tables

	MOVQ r+0(FP), T
	MOVQ (run_recent+0)(T), RECENT0
	MOVQ (run_recent+8)(T), RECENT1
	MOVQ (run_recent+16)(T), RECENT2
	MOVQ (run_states+0)(T), LLSTATE
	MOVQ (run_states+8)(T), OFSTATE
	MOVQ (run_states+16)(T), MLSTATE
	MOVQ run_count(T), N
	MOVQ N, COUNT
	MOVQ dst_base+24(FP), OUT
	MOVQ OUT, BASE
	MOVQ dst_len+32(FP), N
	ADDQ OUT, N
	MOVQ N, OUTEND
	ADDQ run_out(T), OUT
	MOVQ literals_base+48(FP), LIT
	MOVQ literals_len+56(FP), N
	ADDQ LIT, N
	MOVQ N, LITEND
	MOVQ stream_base+72(FP), WINDOW
	LEAQ -8(WINDOW), N
	MOVQ N, INSTART
	ADDQ run_window(T), WINDOW
	MOVQ run_bits(T), BITS

	PCALIGN $64

sequence:
	REFILL
	VALUE(OFTABLE, OFSTATE, T)

	// Values up to 3 pick a recent offset, one further on if there are no literals.
	MOVL    (LLTABLE+const_baseAt)(SP)(LLSTATE*8), LL
	MOVL    T, N
	CMPL    LL, $1
	ADCL    $0, N
	LEAL    -1(RECENT0), ML
	SUBL    $3, T
	CMOVLLS ML, T
	CMPL    N, $3
	CMOVLEQ RECENT2, T
	CMOVLCC RECENT1, RECENT2
	CMPL    N, $2
	CMOVLEQ RECENT1, T
	CMOVLCC RECENT0, RECENT1
	CMOVLCC T, RECENT0

	// Short lengths have no extra bits, and fit one register each. The longest offset leaves enough bits for the steps.
	MOVL (MLTABLE+const_baseAt)(SP)(MLSTATE*8), ML
	CMPL ML, $16
	JA   long
	CMPL LL, $16
	JAE  long
	STEPS
	LITERALS
	MATCH

next:
	DECQ COUNT
	JNZ  sequence

	MOVQ r+0(FP), T
	MOVQ RECENT0, (run_recent+0)(T)
	MOVQ RECENT1, (run_recent+8)(T)
	MOVQ RECENT2, (run_recent+16)(T)
	SUBQ BASE, OUT
	MOVQ OUT, run_out(T)
	SUBQ literals_base+48(FP), LIT
	MOVQ LIT, run_literals(T)
	SUBQ stream_base+72(FP), WINDOW
	MOVQ WINDOW, run_window(T)
	MOVQ UNREAD, N
	MOVQ N, run_bits(T)
	MOVB $1, ret+96(FP)
	VZEROUPPER
	RET

long:
	VALUE(MLTABLE, MLSTATE, ML)
	VALUE(LLTABLE, LLSTATE, LL)
	CMPL BITS, $26
	JLT  refill

steps:
	STEPS
	LITERALS
	CMPL LL, $16
	JA   longLiterals

match:
	MATCH
	CMPL ML, $16
	JA   longMatch
	JMP  next

refill:
	TESTL BITS, BITS
	JMI   short
	REFILL
	JMP   steps

longLiterals:
	NEGQ LL

moreLiterals:
	VMOVDQU 16(LIT)(LL*1), Y0
	VMOVDQU Y0, 16(T)(LL*1)
	ADDQ    $32, LL
	CMPQ    LL, $-16
	JLT     moreLiterals
	JMP     match

longMatch:
	VMOVDQU 16(HELD), Y0
	VMOVDQU Y0, 16(T)
	ADDQ    $32, HELD
	ADDQ    $32, T
	SUBL    $32, ML
	CMPL    ML, $16
	JGT     longMatch
	JMP     next

overlapping:
	CMPL           RECENT0, $16
	JA             by16
	TESTL          RECENT0, RECENT0
	JZ             short
	MOVQ           o+16(FP), LL
	MOVBLZX        overlaps_stride(LL)(RECENT0*1), ML
	IMUL3L         $32, RECENT0, N
	VBROADCASTI128 (HELD), Y0
	VPSHUFB        overlaps_repeat(LL)(N*1), Y0, Y0

pattern:
	VMOVDQU Y0, (T)
	ADDQ    ML, T
	CMPQ    T, OUT
	JB      pattern
	JMP     next

by16:
	VMOVDQU (HELD), X0
	VMOVDQU X0, (T)
	ADDQ    $16, HELD
	ADDQ    $16, T
	CMPQ    T, OUT
	JB      by16
	JMP     next

short:
	MOVB $0, ret+96(FP)
	VZEROUPPER
	RET
