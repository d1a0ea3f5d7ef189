/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Finds a parameter in a coroutine's frame where the debug information of its body does not say. */
#ifndef FINISH_DESCRIBE_PARAMETERS_H
#define FINISH_DESCRIBE_PARAMETERS_H

#include "finish/coroutine-frame.h"

/* A function, or an inlined copy of one in `host`. */
struct function_copy {
    Dwarf_Die copy;
    Dwarf_Die host;
};

/* A ramp makes a coroutine's frame. Listing them reads all DWARF, so it waits until needed. */
struct inlined_ramps {
    bool is_listed;
    VECTOR(struct function_copy) copies;
};

/*
 * Adds a slot for each word of the parameter that the code shows in the frame. Returns whether the
 * slots may go stale: a body that changes the parameter, as a move does, need not write it back.
 */
bool parameter_add_slots(const struct image *image, struct inlined_ramps *ramps,
                         const struct coroutine *coroutine, Dwarf_Die body, const char *name,
                         struct frame_variable *variable);

#endif
