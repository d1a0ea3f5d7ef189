/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Samples parked fibers. Whether a saved context is stale depends on the others, so they are
 * searched for all together: now and then in all of memory, and often in an excerpt of it.
 */
#ifndef PROFILE_WAIT_PARKED_FIBERS_H
#define PROFILE_WAIT_PARKED_FIBERS_H

#include "profile/wait/target.h"

/* Zero it, and set `target`. */
struct fiber_watch {
    struct wait_target *target;
    struct interned checked_files;
    bool may_have_fibers;
    bool has_had_fibers;
    struct excerpt excerpt;
    stack_charges last;   /* the latest sample */
    uint64_t surveyed_ns; /* these two are 0 at first */
    uint64_t sampled_ns;
};

void fiber_watch_survey(struct fiber_watch *watch);
void fiber_watch_sample(struct fiber_watch *watch);

/* Takes the latest sample to have lasted until now, and starts afresh. */
void fiber_watch_settle(struct fiber_watch *watch);

#endif
