/*
 * Three coroutines written by hand, described by directives alone. A frame is: resume function,
 * destroy function, awaiter, suspend index. Each label that starts with `at_` is a trace's entry.
 */
#include <sframe-coro-annotate.h>

    .set AWAITER, 16
    .set INDEX, 24

    .macro begin name
    .section .text.\name, "ax", @progbits
    .type \name, @function
\name:
    .cfi_startproc
    .endm

    .macro end name
    .cfi_endproc
    .size \name, . - \name
    .endm

/* Awaits `middle` at its second resume point. It stays on the stack, but has handed over. */
begin top
    .cfi_coroutine_frame
    .cfi_coroutine_link none
    .cfi_coroutine_index INDEX, 2
    push %rax
    .cfi_adjust_cfa_offset 8
    .cfi_coroutine_resume_point 1
    movw $2, INDEX(%rdi)
    .cfi_coroutine_resume_point 2
at_top:
    lea middle_frame(%rip), %rdi
    .cfi_coroutine_hand_over
    call *(%rdi)
    pop %rax
    .cfi_adjust_cfa_offset -8
    ret
end top

/* Reaches its awaiter through a box, and has one resume point, at its very end. */
begin middle
    .cfi_coroutine_frame
    .cfi_coroutine_link AWAITER
    .cfi_coroutine_link_through 8, -4
    lea leaf_frame(%rip), %rdi
    jmp *(%rdi)
    .cfi_coroutine_resume_point
at_middle:
end middle

/* Hides its frame from inference, and calls probe() with it in a register, then on the stack. */
begin leaf
    .cfi_coroutine_frame
    .cfi_coroutine_link AWAITER
    push %rbx
    .cfi_adjust_cfa_offset 8
    .cfi_offset %rbx, -16
    lea leaf_frame(%rip), %rbx
    .cfi_coroutine_frame %rbx
    call probe@PLT
at_leaf_register:
    sub $16, %rsp
    .cfi_adjust_cfa_offset 16
    mov %rbx, 8(%rsp)
    .cfi_coroutine_frame %rsp, 8
    xor %ebx, %ebx
    call probe@PLT
at_leaf_stack:
    .cfi_coroutine_frame none
    call probe@PLT
at_leaf_lost:
    add $16, %rsp
    .cfi_adjust_cfa_offset -16
    pop %rbx
    .cfi_adjust_cfa_offset -8
    ret
end leaf

begin unused
    .cfi_coroutine_frame
    ret
end unused

    .globl main
begin main
    .cfi_coroutine_anchor
    push %rax
    .cfi_adjust_cfa_offset 8
    lea top_frame(%rip), %rdi
    call *(%rdi)
at_main:
    xor %eax, %eax
    pop %rcx
    .cfi_adjust_cfa_offset -8
    ret
end main

    .data
    .balign 16
top_frame:
    .quad top, top, 0, 0
middle_frame:
    .quad middle, middle, box, 0
leaf_frame:
    .quad leaf, leaf, middle_frame, 0
box:
    .quad 0, top_frame + 4

    .section .note.GNU-stack, "", @progbits
