/* SPDX-License-Identifier: MIT */
/* What the hooks, which write a trace, share with `symbolize` and `stack`, which print one. */
#ifndef HOOKS_MARKUP_WORDING_H
#define HOOKS_MARKUP_WORDING_H

#include <sframe-coro.h>

/* doc/run.md describes these. */
#define SYMBOLIZER_VARIABLE "SFRAME_CORO_SYMBOLIZER"
#define DEBUG_DIRECTORIES_VARIABLE "SFRAME_CORO_DEBUG_DIRS"
#define REPORT_VARIABLE "SFRAME_CORO_REPORT"

/* The path of the module that the kernel provides. */
#define VDSO_NAME "[vdso]"

/* What may follow a frame, in this order. The third and the last are in raw traces only. */
#define MARK_COROUTINE " [coroutine]"
#define MARK_AWAITER " [awaiter]"
#define MARK_IN_CALL " [in a call]" /* an awaiter that is no coroutine, so inlined calls count */
#define MARK_ANCHOR " [anchor]"
#define MARK_NO_LINE " [no line]"

/* Each is followed by a reason and a closing parenthesis. */
#define SPLICE_LOSS "    (awaiters may be missing: "
#define TRACE_LOSS "    (the trace ends early: "

static inline const char *loss_reason(uint32_t end)
{
    static const char *const reasons[] = {
        [SFRAME_CORO_END_LIMIT] = "there are too many frames",
        [SFRAME_CORO_END_BAD_ARGUMENT] = "the registers could not be read",
        [SFRAME_CORO_END_UNREADABLE] = "memory could not be read",
        [SFRAME_CORO_END_NO_RULE] = "this code has no unwind information",
        [SFRAME_CORO_END_BAD_STACK] = "the stack is damaged",
        [SFRAME_CORO_END_BAD_TABLE] = "a table is damaged; run sframe-coro verify",
        [SFRAME_CORO_END_NO_FRAME] =
            "the running coroutine's address is not known at this instruction",
        [SFRAME_CORO_END_NO_LINK] =
            "it is not known where this coroutine keeps its awaiter; run sframe-coro verify",
        [SFRAME_CORO_END_UNKNOWN_TARGET] =
            "its awaiter is of an unknown kind, or in code linked without the flag",
        [SFRAME_CORO_END_FINISHED] = "its awaiter has finished or been destroyed",
        [SFRAME_CORO_END_CYCLE] = "its awaiters form a loop",
        [SFRAME_CORO_END_STALE_LINK] = "it has suspended, and may have been resumed since",
    };

    if (end < sizeof reasons / sizeof *reasons && reasons[end])
        return reasons[end];
    return sframe_coro_end_name(end);
}

/* A handler returns to the first byte of the signal trampoline, which no call precedes. */
static inline bool is_signal_trampoline(const struct sframe_coro_frame *frame,
                                        const struct sframe_coro_frame *next)
{
    return frame->kind == SFRAME_CORO_KIND_NATIVE && next->kind != SFRAME_CORO_KIND_AWAITER &&
           (next->marks & SFRAME_CORO_MARK_EXACT_PC);
}

#endif
