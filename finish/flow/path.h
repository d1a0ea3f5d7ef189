/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Runs code symbolically, one path at a time, into the functions that it calls, and records what it
 * does. Unlike the dataflow it remembers all memory, so it can tell where a value came from even at
 * -O0. It finds what may happen, not what must.
 */
#ifndef FINISH_FLOW_PATH_H
#define FINISH_FLOW_PATH_H

#include "finish/flow/meeting.h"
#include "finish/model.h"

struct explorer {
    struct world *world;
    /* Whose frame TERM_FRAME is. If NULL, that is some object, and what is returned is passed on.
     */
    const struct coroutine *coroutine;
    /*
     * Until it suspends or finishes, a coroutine enters only functions that have no branch, and the
     * calls at these places. With no index to show when it suspends, it enters all.
     */
    const place_list *entered_calls;
    bool ends_at_suspension;
    long steps_for_outermost;
    long steps_for_call;
    long steps_left;   /* in all the functions that it enters */
    bool is_cut_short; /* a call has run out of steps */
    /* If not NULL, it sees each instruction once that has run. */
    void (*observe)(void *context, const struct path *path, const struct instruction *instruction,
                    const struct effects *effects);
    void *context;
    struct history history;
    uint32_t next_site;
};

/* At the entry of a function whose first argument is TERM_FRAME. */
void path_enter(struct explorer *explorer, struct path *path, uint64_t address, uint32_t stage);

/*
 * Knowing nothing: each register is the opaque value of its number. The frame is whatever gets the
 * coroutine's resume pointer, and until then no call is entered.
 */
void path_enter_ramp(struct explorer *explorer, struct path *path, uint64_t address);

/* Follows paths that start in one function, the last first, until they leave it. Frees them. */
void explore(struct explorer *explorer, struct path **starts, size_t count);
void explore_from(struct explorer *explorer, const struct path *start);

#endif
