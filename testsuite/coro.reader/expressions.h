/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Frames whose CFI is a DWARF expression, in x86-64 assembly. agree.c includes this. */

/* Each calls its argument, in a frame whose CFA is rsp + 16. The expression goes a long way round.
 */
#define FRAME_WITH_CFA(name, ...)                                                                  \
    void name(void (*)(void));                                                                     \
    __asm__(".pushsection .text\n" #name ":\n"                                                     \
            ".cfi_startproc\n"                                                                     \
            "pushq $0x110\n"                                                                       \
            ".set length, 0\n"                                                                     \
            ".irp byte, " #__VA_ARGS__ "\n.set length, length + 1\n.endr\n"                        \
            ".cfi_escape 0x0f, length, " #__VA_ARGS__ "\n"                                         \
            "call *%rdi\n"                                                                         \
            "popq %rax\n"                                                                          \
            ".cfi_def_cfa 7, 8\n"                                                                  \
            "ret\n"                                                                                \
            ".cfi_endproc\n"                                                                       \
            ".popsection")

/* rsp + (-100 / 7 + 30), then + 17 % 5 - 2 */
FRAME_WITH_CFA(by_division, 0x77, 0, 0x09, 0x9c, 0x37, 0x1b, 0x4e, 0x22, 0x22, 0x41, 0x35, 0x1d,
               0x22, 0x32, 0x1c);
/* rsp + (abs(-64 >> 3) << 2 >> 1), with the -64 in two bytes */
FRAME_WITH_CFA(by_shifts, 0x92, 7, 0, 0x0b, 0xc0, 0xff, 0x33, 0x26, 0x19, 0x32, 0x24, 0x31, 0x25,
               0x22);
/* rsp + ((-~23 | 3) ^ 10) & 30), with the 23 as a LEB128 number */
FRAME_WITH_CFA(by_bits, 0x77, 0, 0x10, 23, 0x20, 0x1f, 0x33, 0x21, 0x3a, 0x27, 0x4e, 0x1a, 0x22);
/* rsp + 16, of which six ones come from comparisons of -1 with 1, and of 1 with itself */
FRAME_WITH_CFA(by_comparisons, 0x77, 10, 0x11, 0x7f, 0x31, 0x2d, 0x22, 0x31, 0x11, 0x7f, 0x2b, 0x22,
               0x31, 0x31, 0x2c, 0x22, 0x31, 0x31, 0x2a, 0x22, 0x31, 0x31, 0x29, 0x22, 0x31, 0x30,
               0x2e, 0x22, 0x31, 0x31, 0x2d, 0x22);
/* 1 rsp 20 rot, over, pick 3, minus, plus, swap, drop, swap, drop, plus_uconst 35 */
FRAME_WITH_CFA(by_shuffling, 0x31, 0x77, 0, 0x44, 0x17, 0x14, 0x15, 3, 0x1c, 0x22, 0x16, 0x13, 0x16,
               0x13, 0x23, 35);
/* Adds 4 to rsp in a loop that counts down from 4, then skips an addition. */
FRAME_WITH_CFA(by_a_loop, 0x77, 0, 0x34, 0x16, 0x23, 4, 0x16, 0x31, 0x1c, 0x12, 0x28, 0xf6, 0xff,
               0x13, 0x2f, 2, 0, 0x23, 8, 0x96);
/* rsp + the low byte of what was pushed */
FRAME_WITH_CFA(by_a_byte, 0x77, 0, 0x12, 0x94, 1, 0x22);

/* None of these has a value. */
FRAME_WITH_CFA(by_zero, 0x77, 0, 0x30, 0x1b);
FRAME_WITH_CFA(for_ever, 0x2f, 0xfd, 0xff);
FRAME_WITH_CFA(ever_deeper, 0x30, 0x2f, 0xfc, 0xff);
FRAME_WITH_CFA(from_nothing, 0x13, 0x13, 0x22);
FRAME_WITH_CFA(from_null, 0x30, 0x06);
FRAME_WITH_CFA(from_outside, 0x2f, 0x00, 0x70);
FRAME_WITH_CFA(by_an_unknown_operation, 0x77, 0, 0x40, 0xe7);

/*
 * As OpenSSL multiplies big numbers: the caller's stack pointer is kept beyond an array whose
 * length is in a register. The return address and the frame pointer have expressions too.
 */
void beyond_an_array(void (*)(void), long length);
__asm__(".pushsection .text\n"
        "beyond_an_array:\n"
        ".cfi_startproc\n"
        "movq %rsp, %rax\n"
        ".cfi_def_cfa 0, 8\n"
        "pushq %rbx\n"
        ".cfi_offset 3, -16\n"
        "pushq %rbp\n"
        ".cfi_escape 0x10, 6, 2, 0x48, 0x1c\n"        /* rbp is at CFA - 24 */
        ".cfi_escape 0x16, 16, 3, 0x38, 0x1c, 0x06\n" /* the return address is *(CFA - 8) */
        "xorl %ebp, %ebp\n"
        "movq %rsi, %rbx\n"
        "negq %rsi\n"
        "leaq -16(%rsp, %rsi, 8), %rsp\n"
        "andq $-64, %rsp\n"
        "movq %rax, 8(%rsp, %rbx, 8)\n"
        ".cfi_escape 0x0f, 10, 0x77, 8, 0x73, 0, 0x38, 0x1e, 0x22, 0x06, 0x23, 8\n"
        "call *%rdi\n"
        "movq 8(%rsp, %rbx, 8), %rax\n"
        ".cfi_def_cfa 0, 8\n"
        "movq -8(%rax), %rbx\n"
        "movq -16(%rax), %rbp\n"
        "movq %rax, %rsp\n"
        "ret\n"
        ".cfi_endproc\n"
        ".popsection");

/* The outer array is found only if the inner frame gives back the register. */
NOINLINE static void inner_array(void)
{
    beyond_an_array(compare, 3);
    KEEP_FRAME();
}

static void expressions(void)
{
    void (*const frames[])(void (*)(void)) = {by_division,  by_shifts, by_bits,  by_comparisons,
                                              by_shuffling, by_a_loop, by_a_byte};

    for (size_t index = 0; index < COUNT_OF(frames); index++)
        frames[index](compare);
    for (long length = 1; length < 100; length += 33)
        beyond_an_array(inner_array, length);
}

NOINLINE static void check_trace_is_cut(void)
{
    void *pcs[ROOM];

    CHECK_EQUAL(sframe_coro_backtrace(pcs, ROOM), 2);
}

static void bad_expressions(void)
{
    void (*const frames[])(void (*)(void)) = {by_zero,
                                              for_ever,
                                              ever_deeper,
                                              from_nothing,
                                              from_null,
                                              from_outside,
                                              by_an_unknown_operation};

    for (size_t index = 0; index < COUNT_OF(frames); index++)
        frames[index](check_trace_is_cut);
}
