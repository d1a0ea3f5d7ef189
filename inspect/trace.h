/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Walks a program's stacks with the reader. */
#ifndef INSPECT_TRACE_H
#define INSPECT_TRACE_H

#include "inspect/program.h"

/* Lets the reader see one thread of a program. It points into itself, so it must not move. */
struct thread_view {
    struct sframe_coro_options options; /* for sframe_coro_start_registers and the like */
    struct sframe_coro_target target;
    struct program *program;
    uint64_t thread_pointer; /* or 0 */
};

void thread_view_init(struct thread_view *view, struct program *program, uint64_t thread_pointer);

struct trace {
    VECTOR(struct sframe_coro_frame) frames;
    enum sframe_coro_end end;
    bool is_on_fiber; /* its last frame is where a fiber starts */
};

/* Each replaces the frames of `trace`, which starts zeroed. */
void trace_registers(struct trace *trace, const struct thread_view *view,
                     const struct sframe_coro_registers *registers);
void trace_task(struct trace *trace, const struct thread_view *view, uint64_t coroutine);

/* The address to look up for a frame's function and line. */
uint64_t frame_lookup_address(const struct sframe_coro_frame *frame);

/* The calls that a frame stands for, innermost first: at least one, though it may say nothing. */
struct source_place frame_place(const struct program *program,
                                const struct sframe_coro_frame *frame);

#endif
