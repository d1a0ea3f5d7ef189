/* SPDX-License-Identifier: MIT */
/* Keeps a sampler's walks to a share of the program's time, however deep its stacks are. */
#ifndef PROFILE_SHARE_H
#define PROFILE_SHARE_H

#include <stdint.h>

/* Walks take at most one part in so many. */
enum {
    WALK_SHARE = 10
};

/*
 * The least time from the start of a walk to the start of the next. One slow walk may only have
 * been preempted, so it takes two in a row to lower the rate.
 */
static inline uint64_t walk_interval_ns(uint64_t *last_cost_ns, uint64_t cost_ns)
{
    uint64_t believed_ns = cost_ns < *last_cost_ns ? cost_ns : *last_cost_ns;

    *last_cost_ns = cost_ns;
    return WALK_SHARE * believed_ns;
}

#endif
