/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The ptrace sampler: it needs nothing in the process, and stops its running threads. */
#ifndef PROFILE_PTRACE_SAMPLER_H
#define PROFILE_PTRACE_SAMPLER_H

#include <sys/types.h>

#include "profile/recording.h"
#include "support/diagnostic.h"

/* NULL if the process is gone or may not be traced. */
struct ptrace_sampler *ptrace_sampler_new(struct recording *recording, pid_t process,
                                          struct problem *problem);
void ptrace_sampler_free(struct ptrace_sampler *sampler);

/* Takes a sample of each thread that is running. False if it is not allowed to. */
bool ptrace_sampler_tick(struct ptrace_sampler *sampler, struct problem *problem);

/* Catches up with new threads. False once the process has ended. */
bool ptrace_sampler_refresh(struct ptrace_sampler *sampler);

#endif
