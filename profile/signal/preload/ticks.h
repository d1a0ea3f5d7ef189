/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Signals that follow one thread's CPU time, and the time that each of them stands for. */
#ifndef PROFILE_SIGNAL_PRELOAD_TICKS_H
#define PROFILE_SIGNAL_PRELOAD_TICKS_H

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <ucontext.h>

#include "profile/sample.h"

/*
 * Ignored by default and never queued, so a tick that arrives after exec, or piles up behind a
 * mask, cannot kill the program as a real-time signal would.
 */
#define TICK_SIGNAL SIGURG

struct ticks {
    uint64_t period_ns;
    uint64_t charged_ns;     /* the thread's CPU time that samples have accounted for */
    uint64_t last_signal_ns; /* its CPU time at the task clock's last signal */
    uint32_t passed;         /* ticks of the task clock that were let go by since the last sample */
    void *task_clock;        /* the mapping that keeps the perf event alive, or NULL */
    int timer;               /* the kernel's ID */
    bool has_timer;
};

/* All are async-signal-safe, and act on the calling thread. */
void ticks_start(struct ticks *ticks, uint64_t period_ns);
void ticks_stop(struct ticks *ticks);
enum tick_source ticks_source(const struct ticks *ticks);

/* False for a TICK_SIGNAL that is meant for the program. */
bool is_tick(const siginfo_t *signal);

/* The periods that a sample at this tick stands for. With 0, none is due. */
uint32_t ticks_charge(struct ticks *ticks, const siginfo_t *signal, const ucontext_t *context);

/* Lets a tick go by. A later sample then stands for it. */
void ticks_pass(struct ticks *ticks, const siginfo_t *signal);

#endif
