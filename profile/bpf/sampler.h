/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The BPF sampler: the kernel walks the stacks, and nothing is stopped, signalled or preloaded. */
#ifndef PROFILE_BPF_SAMPLER_H
#define PROFILE_BPF_SAMPLER_H

#include "profile/bpf/target.h"
#include "profile/recording.h"
#include "support/diagnostic.h"

/* It samples from now on. NULL if it cannot; the problem is then a whole clause about BPF. */
struct kernel_sampler *kernel_sampler_new(struct recording *recording, struct kernel_target target,
                                          struct problem *problem);

/* Readable when samples should not wait for the next kernel_sampler_drain. */
int kernel_sampler_descriptor(const struct kernel_sampler *sampler);

/* Moves the waiting samples into the recording. */
void kernel_sampler_drain(struct kernel_sampler *sampler);

/* Loads the tables of a process's files before a sample needs them. */
void kernel_sampler_prepare_for(struct kernel_sampler *sampler, pid_t process);

/* Stops, completes the recording, and leaves nothing in the kernel. */
void kernel_sampler_finish(struct kernel_sampler *sampler);

#endif
