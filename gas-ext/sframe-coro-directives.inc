/* SPDX-License-Identifier: MIT */
/*
 * The .cfi_coroutine_* directives, as macros for stock gas and for clang's assembler. The as shim
 * reads this file before the user's, and sframe-coro-annotate.h includes it in a .S file.
 */
.ifndef .Lsframe_coro_directives
.set .Lsframe_coro_directives, 1

/* The target's e_machine, if whoever includes this knows it. */
.ifndef .Lsframe_coro_machine
.set .Lsframe_coro_machine, 0
.endif

/*
 * Leaves one record, about the address here. The record's section is tied to the code's in both
 * directions, so that every linker keeps or discards the two together. `back` keeps the tie inside
 * the code where a directive may end its section. CFI for a scratch register (r11, x11) changes
 * nothing, even to --gsframe, but is an error outside a function.
 */
.macro .sframe_coro_record kind, operand=0, value=0, back=0
    .cfi_same_value 11
.Lsframe_coro_here\@:
    .pushsection .sframe_coro_records, "ao?", @progbits, .Lsframe_coro_here\@
    .balign 4
.Lsframe_coro_record\@:
    .long .Lsframe_coro_here\@ - .
    .byte 1, \kind, 0, 0
    .long \operand, \value
    .popsection
    .reloc .Lsframe_coro_here\@ - \back, BFD_RELOC_NONE, .Lsframe_coro_record\@
.endm

/* Sets .Lsframe_coro_register to the place of `wanted` among `names`, counted from `first`. */
.macro .sframe_coro_find_register wanted, first, names:vararg
    .set .Lsframe_coro_number, \first
    .irp name, \names
        .ifc \wanted,\name
            .set .Lsframe_coro_register, .Lsframe_coro_number
        .endif
        .ifc \wanted,%\name
            .set .Lsframe_coro_register, .Lsframe_coro_number
        .endif
        .set .Lsframe_coro_number, .Lsframe_coro_number + 1
    .endr
.endm

/* Sets .Lsframe_coro_register to the DWARF number of a general register, or to -1. */
.macro .sframe_coro_register reg
    .set .Lsframe_coro_register, -1
    .sframe_coro_find_register \reg, 0, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
    .if .Lsframe_coro_machine != 183
        .sframe_coro_find_register \reg, 0, rax, rdx, rcx, rbx, rsi, rdi, rbp, rsp
        .sframe_coro_find_register \reg, 0, RAX, RDX, RCX, RBX, RSI, RDI, RBP, RSP
        .sframe_coro_find_register \reg, 8, r8, r9, r10, r11, r12, r13, r14, r15
        .sframe_coro_find_register \reg, 8, R8, R9, R10, R11, R12, R13, R14, R15
    .endif
    .if .Lsframe_coro_machine != 62
        .sframe_coro_find_register \reg, 16, 16, 17, 18, 19, 20, 21, 22, 23
        .sframe_coro_find_register \reg, 24, 24, 25, 26, 27, 28, 29, 30, 31
        .sframe_coro_find_register \reg, 0, x0, x1, x2, x3, x4, x5, x6, x7, x8, x9, x10
        .sframe_coro_find_register \reg, 0, X0, X1, X2, X3, X4, X5, X6, X7, X8, X9, X10
        .sframe_coro_find_register \reg, 11, x11, x12, x13, x14, x15, x16, x17, x18, x19, x20
        .sframe_coro_find_register \reg, 11, X11, X12, X13, X14, X15, X16, X17, X18, X19, X20
        .sframe_coro_find_register \reg, 21, x21, x22, x23, x24, x25, x26, x27, x28, x29, x30
        .sframe_coro_find_register \reg, 21, X21, X22, X23, X24, X25, X26, X27, X28, X29, X30
        .sframe_coro_find_register \reg, 29, fp, lr, sp
        .sframe_coro_find_register \reg, 29, FP, LR, SP
    .endif
.endm

/* Operands must be constants that fit a record. */
.macro .sframe_coro_check directive, number
    .if (\number) < -0x80000000 || (\number) > 0x7fffffff
        .error "\directive: \number does not fit in 32 bits"
    .endif
.endm

.macro .cfi_coroutine_frame reg, offset
    .ifb \reg
        .sframe_coro_record 1
        .exitm
    .endif
    .ifc \reg,none
        .sframe_coro_record 4
        .exitm
    .endif
    .sframe_coro_register \reg
    .if .Lsframe_coro_register < 0
        .error ".cfi_coroutine_frame: bad register \reg; give a 64-bit general register"
        .exitm
    .endif
    .ifb \offset
        .sframe_coro_record 2, .Lsframe_coro_register
    .else
        .sframe_coro_check .cfi_coroutine_frame, \offset
        .sframe_coro_record 3, .Lsframe_coro_register, \offset
    .endif
.endm

.macro .cfi_coroutine_anchor
    .sframe_coro_record 5
.endm

.macro .cfi_coroutine_link offset:req, adjustment=0
    .ifc \offset,none
        .sframe_coro_record 9
    .else
        .sframe_coro_check .cfi_coroutine_link, \offset
        .sframe_coro_check .cfi_coroutine_link, \adjustment
        .sframe_coro_record 7, \offset, \adjustment
    .endif
.endm

.macro .cfi_coroutine_link_through offset:req, adjustment=0
    .sframe_coro_check .cfi_coroutine_link_through, \offset
    .sframe_coro_check .cfi_coroutine_link_through, \adjustment
    .sframe_coro_record 8, \offset, \adjustment
.endm

.macro .cfi_coroutine_index offset:req, size:req
    .sframe_coro_check .cfi_coroutine_index, \offset
    .if (\offset) < 0 || ((\size) != 1 && (\size) != 2 && (\size) != 4)
        .error ".cfi_coroutine_index: give an offset in the frame, and a size of 1, 2 or 4"
    .endif
    .sframe_coro_record 10, \size, \offset
.endm

.macro .cfi_coroutine_resume_point index=0
    .if (\index) < 0 || (\index) > 0x7fffffff
        .error ".cfi_coroutine_resume_point: the index must be from 0 to 0x7fffffff"
    .endif
    .sframe_coro_record 11, 0, \index, 1
.endm

.macro .cfi_coroutine_hand_over
    .sframe_coro_record 12
.endm

.endif
