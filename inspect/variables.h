/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Where a suspended coroutine keeps its arguments and locals. */
#ifndef INSPECT_VARIABLES_H
#define INSPECT_VARIABLES_H

#include "binary/frame-layout.h"
#include "inspect/program.h"

/* The layout borrows `table`. Fails if `module` is NULL, or has no DWARF for the coroutine. */
bool module_frame_layout(const struct module *module, uint64_t resume, struct coro_table *table,
                         struct frame_layout *frame);

/* Those of every scope whose place in the frame is certain. */
frame_local_list coroutine_variables(struct program *program, uint64_t coroutine);

#endif
