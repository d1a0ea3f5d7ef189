/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Where a suspended coroutine keeps its arguments and locals. */
#ifndef INSPECT_DEBUGGER_VARIABLES_H
#define INSPECT_DEBUGGER_VARIABLES_H

#include "inspect/program.h"

struct frame_variable {
    const char *name;
    int line; /* of its declaration, which tells it from others of that name */
    uint64_t address;
};

typedef VECTOR(struct frame_variable) variable_list;

/* Those of every scope whose place in the frame is certain. */
variable_list coroutine_variables(struct program *program, uint64_t coroutine);

#endif
