/* SPDX-License-Identifier: MIT */
/* AArch64, after AAPCS64 and the kernel's struct rt_sigframe. */
#include "libsframe-coro/arch/arch.h"

#include <elf.h>
#include <sframe-coro.h>

enum {
    FP = DWARF_AARCH64_FP,
    LR = DWARF_AARCH64_RA,
    SP = DWARF_AARCH64_SP,
    REGISTERS
};

#define CONTEXT_WORD(number) (184 + 8 * (number))
#define CONTEXT_4_WORDS(first)                                                                     \
    CONTEXT_WORD(first), CONTEXT_WORD((first) + 1), CONTEXT_WORD((first) + 2),                     \
        CONTEXT_WORD((first) + 3)

const struct arch sfc_arch_aarch64 = {
    .machine = EM_AARCH64,
    .word_size = 8,
    .sp_register = SP,
    .fp_register = FP,
    .register_count = REGISTERS,
    .saved_count = 10,
    .saved = {19, 20, 21, 22, 23, 24, 25, 26, 27, 28},

    .methods = SFRAME_CORO_METHOD_SFRAME | SFRAME_CORO_METHOD_JIT | SFRAME_CORO_METHOD_EH_FRAME |
               SFRAME_CORO_METHOD_FRAME_POINTER,
    .signs_return_addresses = true,
    .frame_pointer_rule.cfa = {RULE_REGISTER, FP, .offset = 16},
    .frame_pointer_rule.return_address = {RULE_AT_CFA, .offset = -8},
    .frame_pointer_rule.frame_pointer = {RULE_AT_CFA, .offset = -16},
    .entry_rule.cfa = {RULE_REGISTER, SP},
    .entry_rule.return_address = {RULE_REGISTER, LR},
    .decode = sfc_decode_aarch64,
    .pushed_by_plt = sfc_pushed_by_plt_aarch64,

    /* mov x8, #__NR_rt_sigreturn; svc #0 */
    .sigreturn_size = 8,
    .sigreturn = {0x68, 0x11, 0x80, 0xd2, 0x01, 0x00, 0x00, 0xd4},
    .sigreturn_may_be_outside_modules = true, /* under qemu-user */
    .context_from_sp = 128,                   /* past the siginfo_t */
    .context_pc = CONTEXT_WORD(32),
    .context_registers = {CONTEXT_4_WORDS(0), CONTEXT_4_WORDS(4), CONTEXT_4_WORDS(8),
                          CONTEXT_4_WORDS(12), CONTEXT_4_WORDS(16), CONTEXT_4_WORDS(20),
                          CONTEXT_4_WORDS(24), CONTEXT_4_WORDS(28)},

    .dtv_from_thread_pointer = 0,
};

#ifdef __aarch64__
/* `name`(a, b) builds a struct caller, and returns `body`(a, b, &caller). */
__asm__(".macro with_caller name, body\n"
        "    .pushsection .text\n"
        "    .globl \\name\n"
        "    .type \\name, %function\n"
        "    .p2align 4\n"
        "\\name:\n"
        "    .cfi_startproc\n"
        "    hint 34\n" /* BTI C */
        "    mov x3, x30\n"
        "    mov x4, sp\n"
        "    hint 25\n" /* PACIASP */
        "    .cfi_negate_ra_state\n"
        "    stp x29, x30, [sp, -128]!\n"
        "    .cfi_def_cfa_offset 128\n"
        "    .cfi_offset x29, -128\n"
        "    .cfi_offset x30, -120\n"
        "    stp x3, x4, [sp, 16]\n"
        "    stp x29, x19, [sp, 32]\n"
        "    stp x20, x21, [sp, 48]\n"
        "    stp x22, x23, [sp, 64]\n"
        "    stp x24, x25, [sp, 80]\n"
        "    stp x26, x27, [sp, 96]\n"
        "    str x28, [sp, 112]\n"
        "    mov x29, sp\n"
        "    add x2, sp, 16\n"
        "    bl \\body\n"
        "    ldp x29, x30, [sp], 128\n"
        "    .cfi_def_cfa_offset 0\n"
        "    .cfi_restore x29\n"
        "    .cfi_restore x30\n"
        "    hint 29\n" /* AUTIASP */
        "    .cfi_negate_ra_state\n"
        "    ret\n"
        "    .cfi_endproc\n"
        "    .size \\name, . - \\name\n"
        "    .popsection\n"
        ".endm\n"
        "with_caller sframe_coro_backtrace, sfc_backtrace_from\n"
        "with_caller sframe_coro_start, sfc_start_from\n");

/* clang-format off */
__asm__(".pushsection .text\n"
        ".globl sfc_guarded_load, sfc_guarded_load_failed\n"
        ".hidden sfc_guarded_load, sfc_guarded_load_failed\n"
        ".type sfc_guarded_load, %function\n"
        ".p2align 4\n"
        "sfc_guarded_load:\n"
        "    .cfi_startproc\n"
        "    ldr x0, [x0]\n"
        "    ret\n"
        "sfc_guarded_load_failed:\n"
        "    mov x0, " TEXT_OF_MACRO(GUARDED_LOAD_FAILED) "\n"
        "    ret\n"
        "    .cfi_endproc\n"
        ".size sfc_guarded_load, . - sfc_guarded_load\n"
        ".popsection\n");
/* clang-format on */
#endif
