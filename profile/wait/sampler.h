/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The sampler of waiting tasks. It only reads the process's memory, and never stops it. */
#ifndef PROFILE_WAIT_SAMPLER_H
#define PROFILE_WAIT_SAMPLER_H

#include "profile/wait/tally.h"

/* NULL if the process is gone or may not be read. */
struct wait_sampler *wait_sampler_new(struct tally *tally, pid_t process, struct problem *problem);

/* The recorder's CPU time, which the samplers of several processes share. */
struct wait_budget {
    size_t sharers;
    uint64_t charged_ns; /* the part that has been accounted for */
};

/*
 * Does what is due, mostly in about a millisecond. Returns when more will be due, on the monotonic
 * clock; or 0 once the process has ended.
 */
uint64_t wait_sampler_run(struct wait_sampler *sampler, struct wait_budget *budget);

/* Whether the process has anything that could wait. */
bool wait_sampler_is_busy(const struct wait_sampler *sampler);

/* Accounts for the time up to `end_ns`, and frees the sampler. */
void wait_sampler_finish(struct wait_sampler *sampler, uint64_t end_ns);

#endif
