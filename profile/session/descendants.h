/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Finds the processes of a command that preloading has not reached, such as static programs and
 * those with a cleared environment, and samples them with ptrace.
 */
#ifndef PROFILE_SESSION_DESCENDANTS_H
#define PROFILE_SESSION_DESCENDANTS_H

#include "profile/signal/collector.h"

struct descendants {
    struct recording *recording;
    const struct collector *collector; /* NULL if nothing is preloaded */
    pid_t root;
    VECTOR(struct descendant) known; /* by process ID */
    bool needs_ticks;                /* one of them is sampled with ptrace */
};

/* Goes through the root and all its descendants, and chooses those to sample. */
void descendants_survey(struct descendants *descendants);
void descendants_tick(struct descendants *descendants);
void descendants_free(struct descendants *descendants);

#endif
