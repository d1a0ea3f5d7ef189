/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Stands in for the BPF sampler in a build without it. With no sampler, the rest is never called.
 */
#include "profile/bpf/sampler.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

struct kernel_sampler *kernel_sampler_new(struct recording *recording, struct kernel_target target,
                                          struct problem *problem)
{
    fail(problem, "this " PACKAGE_NAME " was built without BPF, which needs x86-64, clang, "
                  "bpftool and libbpf");
    return NULL;
}

int kernel_sampler_descriptor(const struct kernel_sampler *sampler)
{
    abort();
}

void kernel_sampler_drain(struct kernel_sampler *sampler)
{
    abort();
}

void kernel_sampler_prepare_for(struct kernel_sampler *sampler, pid_t process)
{
    abort();
}

void kernel_sampler_finish(struct kernel_sampler *sampler)
{
    abort();
}
