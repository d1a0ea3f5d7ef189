/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "inspect/trace.h"

/* Beyond any real stack or chain; it bounds the memory that a damaged one can take. */
enum {
    MAX_FRAMES = 1 << 20
};

static void mark_signal_trampolines(struct trace *trace)
{
    struct sframe_coro_frame *frames = trace->frames.items;

    for (size_t i = 1; i < trace->frames.count; i++) {
        if (is_signal_trampoline(&frames[i - 1], &frames[i]))
            frames[i - 1].marks |= SFRAME_CORO_MARK_EXACT_PC;
    }
}

static void take_frames(struct trace *trace, struct sframe_coro_cursor *cursor, size_t limit)
{
    struct sframe_coro_frame frame = {.size = sizeof frame};

    trace->frames.count = 0;
    trace->is_on_fiber = false;
    while (trace->frames.count < limit && sframe_coro_next(cursor, &frame))
        VECTOR_PUSH(&trace->frames, frame);
    trace->end =
        trace->frames.count < limit ? sframe_coro_trace_end(cursor) : SFRAME_CORO_END_LIMIT;
}

void trace_registers(struct trace *trace, const struct thread_view *view,
                     const struct sframe_coro_registers *registers)
{
    struct sframe_coro_cursor cursor;

    sframe_coro_start_registers(&cursor, &view->options, registers);
    take_frames(trace, &cursor, MAX_FRAMES);
    mark_signal_trampolines(trace);
}

void trace_task(struct trace *trace, const struct thread_view *view, uint64_t coroutine)
{
    trace_task_within(trace, view, coroutine, MAX_FRAMES);
}

void trace_task_within(struct trace *trace, const struct thread_view *view, uint64_t coroutine,
                       size_t limit)
{
    struct sframe_coro_cursor cursor;

    sframe_coro_start_task(&cursor, &view->options, coroutine);
    take_frames(trace, &cursor, limit);
}
