/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The perf clocks whose ticks run the BPF program. They end with this process, however it ends. */
#ifndef PROFILE_BPF_CLOCKS_H
#define PROFILE_BPF_CLOCKS_H

#include "profile/bpf/target.h"
#include "support/diagnostic.h"
#include "support/vector.h"

struct clocks {
    int program;
    uint64_t period_ns;
    VECTOR(int) events;
};

bool clocks_open(struct clocks *clocks, struct kernel_target target, struct problem *problem);

/* The time for which they have run. For a command or a process, that is its CPU time. */
uint64_t clocks_elapsed_ns(const struct clocks *clocks);

void clocks_close(struct clocks *clocks);

#endif
