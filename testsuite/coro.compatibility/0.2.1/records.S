/* One record of every kind. Nothing here is run. */
#include <sframe-coro-annotate.h>

    .text
    .type linked, @function
linked:
    .cfi_startproc
    .cfi_coroutine_frame
    .cfi_coroutine_link 16
    .cfi_coroutine_link_through 8, -4
    .cfi_coroutine_index 24, 2
    mov %rdi, %r10
    .cfi_coroutine_frame %r10
    mov %r10, -8(%rsp)
    .cfi_coroutine_frame %rsp, -8
    nop
    .cfi_coroutine_resume_point 3
    .cfi_coroutine_hand_over
    call *(%rsi)
    .cfi_coroutine_frame none
    ret
    .cfi_endproc
    .size linked, . - linked

    .type outermost, @function
outermost:
    .cfi_startproc
    .cfi_coroutine_frame
    .cfi_coroutine_link none
    ret
    .cfi_endproc
    .size outermost, . - outermost

    .type loop, @function
loop:
    .cfi_startproc
    .cfi_coroutine_anchor
    ret
    .cfi_endproc
    .size loop, . - loop

    .section .note.GNU-stack, "", @progbits
