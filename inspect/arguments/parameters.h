/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Lists a coroutine's parameters, and where its frame has each. */
#ifndef INSPECT_ARGUMENTS_PARAMETERS_H
#define INSPECT_ARGUMENTS_PARAMETERS_H

#include "binary/frame-layout.h"
#include "inspect/program.h"
#include "support/interned.h"

struct parameter {
    const char *name;
    Dwarf_Die die;
    struct frame_variable variable; /* it has no slots if it was optimised away */
};

struct parameters {
    struct types *types; /* NULL if the coroutine has no debug information */
    VECTOR(struct parameter) list;
    bool is_of_template;
};

struct parameter_finder {
    struct program *program;
    struct interned coroutines; /* by resume function */
    struct interned ramps;      /* by file */
};

struct parameter_finder parameter_finder_open(struct program *program);
void parameter_finder_close(struct parameter_finder *finder);

/* Never NULL, and lives as long as the finder. */
const struct parameters *find_parameters(struct parameter_finder *finder, uint64_t resume);

#endif
