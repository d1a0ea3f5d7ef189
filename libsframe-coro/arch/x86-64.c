/* SPDX-License-Identifier: MIT */
/* x86-64, after its System V psABI and the kernel's struct sigcontext. */
#include "libsframe-coro/arch/arch.h"

#include <elf.h>
#include <sframe-coro.h>

#include "libsframe-coro/formats/x86-64-registers.h"

#define CONTEXT_WORD(number) (40 + 8 * (number))

const struct arch sfc_arch_x86_64 = {
    .machine = EM_X86_64,
    .word_size = 8,
    .sp_register = RSP,
    .fp_register = RBP,
    .register_count = X86_64_REGISTER_COUNT,
    .saved_count = 5,
    .saved = {RBX, R12, R13, R14, R15},

    .methods = SFRAME_CORO_METHOD_SFRAME | SFRAME_CORO_METHOD_JIT | SFRAME_CORO_METHOD_EH_FRAME |
               SFRAME_CORO_METHOD_FRAME_POINTER,
    .frame_record_is_at_top = true,
    .frame_pointer_rule.cfa = {RULE_REGISTER, RBP, .offset = 16},
    .frame_pointer_rule.return_address = {RULE_AT_CFA, .offset = -8},
    .frame_pointer_rule.frame_pointer = {RULE_AT_CFA, .offset = -16},
    .entry_rule.cfa = {RULE_REGISTER, RSP, .offset = 8},
    .entry_rule.return_address = {RULE_AT_CFA, .offset = -8},
    .decode = sfc_decode_x86_64,
    .pushed_by_plt = sfc_pushed_by_plt_x86_64,

    /* mov $__NR_rt_sigreturn, %rax; syscall */
    .sigreturn_size = 9,
    .sigreturn = {0x48, 0xc7, 0xc0, 0x0f, 0x00, 0x00, 0x00, 0x0f, 0x05},
    .context_pc = CONTEXT_WORD(16),
    .context_registers = {[R8] = CONTEXT_WORD(0),
                          [R9] = CONTEXT_WORD(1),
                          [R10] = CONTEXT_WORD(2),
                          [R11] = CONTEXT_WORD(3),
                          [R12] = CONTEXT_WORD(4),
                          [R13] = CONTEXT_WORD(5),
                          [R14] = CONTEXT_WORD(6),
                          [R15] = CONTEXT_WORD(7),
                          [RDI] = CONTEXT_WORD(8),
                          [RSI] = CONTEXT_WORD(9),
                          [RBP] = CONTEXT_WORD(10),
                          [RBX] = CONTEXT_WORD(11),
                          [RDX] = CONTEXT_WORD(12),
                          [RAX] = CONTEXT_WORD(13),
                          [RCX] = CONTEXT_WORD(14),
                          [RSP] = CONTEXT_WORD(15)},

    .dtv_from_thread_pointer = 8,
};

#ifdef __x86_64__
/* `name`(a, b) builds a struct caller, and returns `body`(a, b, &caller). */
__asm__(".macro with_caller name, body\n"
        "    .pushsection .text\n"
        "    .globl \\name\n"
        "    .type \\name, @function\n"
        "    .p2align 4\n"
        "\\name:\n"
        "    .cfi_startproc\n"
        "    endbr64\n"
        "    mov (%rsp), %rax\n"
        "    lea 8(%rsp), %rcx\n"
        "    sub $72, %rsp\n"
        "    .cfi_adjust_cfa_offset 72\n"
        "    mov %rax, 0(%rsp)\n"
        "    mov %rcx, 8(%rsp)\n"
        "    mov %rbp, 16(%rsp)\n"
        "    mov %rbx, 24(%rsp)\n"
        "    mov %r12, 32(%rsp)\n"
        "    mov %r13, 40(%rsp)\n"
        "    mov %r14, 48(%rsp)\n"
        "    mov %r15, 56(%rsp)\n"
        "    mov %rsp, %rdx\n"
        "    call \\body\n"
        "    add $72, %rsp\n"
        "    .cfi_adjust_cfa_offset -72\n"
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
        ".type sfc_guarded_load, @function\n"
        ".p2align 4\n"
        "sfc_guarded_load:\n"
        "    .cfi_startproc\n"
        "    mov (%rdi), %rax\n"
        "    ret\n"
        "sfc_guarded_load_failed:\n"
        "    mov $" TEXT_OF_MACRO(GUARDED_LOAD_FAILED) ", %eax\n"
        "    ret\n"
        "    .cfi_endproc\n"
        ".size sfc_guarded_load, . - sfc_guarded_load\n"
        ".popsection\n");
/* clang-format on */
#endif
