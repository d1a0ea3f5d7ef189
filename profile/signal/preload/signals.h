/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Shares the tick signal with a program that knows nothing of the sampler. */
#ifndef PROFILE_SIGNAL_PRELOAD_SIGNALS_H
#define PROFILE_SIGNAL_PRELOAD_SIGNALS_H

#include <signal.h>
#include <ucontext.h>

/* From now on ticks go to `on_tick`, and other uses of the signal to the program's own action. */
void signals_claim(void (*on_tick)(const siginfo_t *signal, const ucontext_t *context));

/* Lets ticks reach the calling thread, which may be new, or the only one of a new process. */
void signals_admit_ticks(void);

/* Keeps them from a thread that is ending. */
void signals_block_ticks(void);

#endif
