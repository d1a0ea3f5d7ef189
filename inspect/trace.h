/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Walks a program's stacks with the reader. */
#ifndef INSPECT_TRACE_H
#define INSPECT_TRACE_H

#include "inspect/thread-view.h"

struct trace {
    VECTOR(struct sframe_coro_frame) frames;
    enum sframe_coro_end end;
    bool is_on_fiber; /* its last frame is where a fiber starts */
};

/* Each replaces the frames of `trace`, which starts zeroed. */
void trace_registers(struct trace *trace, const struct thread_view *view,
                     const struct sframe_coro_registers *registers);
void trace_task(struct trace *trace, const struct thread_view *view, uint64_t coroutine);

/* It ends with SFRAME_CORO_END_LIMIT once it has `limit` frames. */
void trace_task_within(struct trace *trace, const struct thread_view *view, uint64_t coroutine,
                       size_t limit);

#endif
