/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Runs code symbolically, one path at a time, into the small functions that it calls. Unlike the
 * dataflow it remembers all memory, so it can tell where a value came from even at -O0.
 */
#ifndef FINISH_FLOW_PATH_H
#define FINISH_FLOW_PATH_H

#include "finish/flow/state.h"

enum {
    MAX_CALL_DEPTH = 8
};

struct path {
    uint64_t address;
    unsigned depth;
    uint64_t returns[MAX_CALL_DEPTH];
    unsigned outer_steps; /* taken in the function where it began */
    unsigned forks;
    bool is_marked; /* for the observer's own use */
    struct state state;
};

struct explorer {
    struct world *world;
    uint32_t next_site;
    unsigned steps_left;
    bool is_incomplete;         /* some path was given up */
    bool enters_only_if_marked; /* until then, a path passes over the functions that it calls */

    /* Each returns false to end the path. The second may be NULL. */
    bool (*observe)(struct explorer *explorer, struct path *path,
                    const struct instruction *instruction, const struct effects *effects);
    bool (*observe_opaque_call)(struct explorer *explorer, struct path *path);
    void *context;
};

/* Follows every path from here, until it leaves the function or an observer ends it. */
void explore(struct explorer *explorer, struct path *path);

#endif
