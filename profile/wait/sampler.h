/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The sampler of waiting tasks. It only reads the process's memory, and never stops it. */
#ifndef PROFILE_WAIT_SAMPLER_H
#define PROFILE_WAIT_SAMPLER_H

#include "profile/wait/tally.h"

/* NULL if the process is gone or may not be read. */
struct wait_sampler *wait_sampler_new(struct tally *tally, pid_t process, struct problem *problem);

/*
 * Does what is due, in about a millisecond. So many `sharers` divide the recorder's allowance of
 * CPU time. Returns when more will be due, on the monotonic clock; or 0 once the process has ended.
 */
uint64_t wait_sampler_run(struct wait_sampler *sampler, size_t sharers);

/* Whether the process has anything that could wait. */
bool wait_sampler_is_busy(const struct wait_sampler *sampler);

/* Accounts for the time up to `end_ns`, and frees the sampler. */
void wait_sampler_finish(struct wait_sampler *sampler, uint64_t end_ns);

#endif
