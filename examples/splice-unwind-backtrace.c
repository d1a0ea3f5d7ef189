/* SPDX-License-Identifier: MIT */
/* Adds awaiters to a trace that _Unwind_Backtrace takes. */
#include <inttypes.h>
#include <sframe-coro.h>
#include <stdio.h>
#include <unwind.h>

/* DWARF numbers. _Unwind_GetGR may crash if asked for a register that is not callee-saved. */
#ifdef __x86_64__
enum {
    SP_REGISTER = 7
};
static const int callee_saved[] = {3, 6, 12, 13, 14, 15};
#else
enum {
    SP_REGISTER = 31
};
static const int callee_saved[] = {19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29};
#endif

static _Unwind_Reason_Code print_frames(struct _Unwind_Context *context, void *cursor)
{
    struct sframe_coro_registers registers = {.size = sizeof registers};
    struct sframe_coro_frame frame = {.size = sizeof frame};
    int is_exact;

    registers.pc = _Unwind_GetIPInfo(context, &is_exact);
    if (registers.pc == 0)
        return _URC_END_OF_STACK;
    registers.marks = is_exact ? SFRAME_CORO_MARK_EXACT_PC : 0;
    /* Here that is the callee's CFA, which is this frame's stack pointer. */
    registers.value[SP_REGISTER] = _Unwind_GetCFA(context);
    registers.known = 1U << SP_REGISTER;
    for (size_t index = 0; index < sizeof callee_saved / sizeof callee_saved[0]; index++) {
        registers.value[callee_saved[index]] = _Unwind_GetGR(context, callee_saved[index]);
        registers.known |= 1U << callee_saved[index];
    }
    sframe_coro_splice(cursor, &registers);
    while (sframe_coro_next(cursor, &frame))
        printf("%#" PRIx64 " %s\n", frame.pc, sframe_coro_kind_name(frame.kind));
    return _URC_NO_REASON;
}

void print_trace(void)
{
    struct sframe_coro_cursor cursor;

    sframe_coro_start_splice(&cursor, NULL);
    _Unwind_Backtrace(print_frames, &cursor);
}
