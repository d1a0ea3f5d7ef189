/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * How a program tells the oracle who awaits whom. A mark is one nop, and a record of the registers
 * that hold its operands there. It adds no call, store or barrier, so the code around it is
 * optimised as usual, and the finisher can learn nothing from it.
 */
#ifndef ORACLE_ORACLE_H
#define ORACLE_ORACLE_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum oracle_event {
    ORACLE_CREATED,       /* (frame): whatever was known of this address is past */
    ORACLE_AWAITS,        /* (frame, child): until the frame next runs, it awaits the child */
    ORACLE_SUSPENDS,      /* (frame, line): it stops running; line 0 is not a co_await's */
    ORACLE_HANDS_OVER,    /* (frame, line): likewise, and it resumes what await_suspend returns */
    ORACLE_DOES_NOT_WAIT, /* (frame): await_suspend returns false after all */
    ORACLE_FREES_ITSELF,  /* (): the innermost coroutine is done, and has no final suspend */
    ORACLE_WORKS,         /* (): this code is no part of any await_suspend */
    ORACLE_FORKS, /* (flag): a copy of the process goes first, with this bool set, and exits */
    /* For a library that has no marks: whichever was resumed before a new coroutine awaits it. */
    ORACLE_CREATORS_AWAIT,
};

struct oracle_mark {
    int32_t distance; /* from this record to its nop */
    uint32_t event;
    char operands[24]; /* as the assembler got them */
};

#define ORACLE_MARK(event, frame, operand)                                                         \
    __asm__ volatile("990: nop\n"                                                                  \
                     ".pushsection oracle_marks, \"a?\"\n"                                         \
                     ".balign 4\n"                                                                 \
                     "991: .long 990b - ., %c0\n"                                                  \
                     ".asciz \"%1 %2\"\n"                                                          \
                     ".org 991b + 32\n"                                                            \
                     ".popsection" ::"n"(event),                                                   \
                     "nr"((uintptr_t)(frame)), "nr"((uintptr_t)(operand)))

/* Runs the body one instruction at a time, and prints the findings. */
void oracle_examine(void (*body)(void), const struct oracle_mark *marks,
                    const struct oracle_mark *marks_end);

/* Defines main. The program must be position-independent. */
#define ORACLE_MAIN(body)                                                                          \
    extern "C" const oracle_mark __start_oracle_marks[], __stop_oracle_marks[];                    \
    int main()                                                                                     \
    {                                                                                              \
        oracle_examine(body, __start_oracle_marks, __stop_oracle_marks);                           \
    }

#ifdef __cplusplus
}
#endif

#endif
