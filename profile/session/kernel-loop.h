/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The recorder's main loop beside the BPF sampler. Each function finishes the sampler. */
#ifndef PROFILE_SESSION_KERNEL_LOOP_H
#define PROFILE_SESSION_KERNEL_LOOP_H

#include "profile/bpf/sampler.h"
#include "profile/session/launch.h"

/* Records until the command ends, or until `end_ns`, when it is left running. */
void sample_command_in_kernel(struct recording *recording, struct kernel_sampler *sampler,
                              struct launch *launch, uint64_t end_ns);

/* Records until the user interrupts, `end_ns`, or the end of the process, unless that is 0. */
void sample_in_kernel(struct recording *recording, struct kernel_sampler *sampler, pid_t process,
                      uint64_t end_ns);

#endif
