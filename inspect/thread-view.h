/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Lets the reader see one thread of a program. */
#ifndef INSPECT_THREAD_VIEW_H
#define INSPECT_THREAD_VIEW_H

#include "inspect/program.h"

/* It points into itself, so it must not move. */
struct thread_view {
    struct sframe_coro_options options; /* for sframe_coro_start_registers and the like */
    struct sframe_coro_target target;
    struct program *program;
    uint64_t thread_pointer; /* or 0 */
};

void thread_view_init(struct thread_view *view, struct program *program, uint64_t thread_pointer);

#endif
