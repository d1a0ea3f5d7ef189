/* SPDX-License-Identifier: MIT */
/* Makes each thread ready for our signals, with an alternate stack that the program never sees. */
#ifndef HOOKS_SIGNALS_THREADS_H
#define HOOKS_SIGNALS_THREADS_H

#include <signal.h>
#include <stdbool.h>

/*
 * Prepares the calling thread now, and each later one before it runs the program's code. Each then
 * calls `on_start`, which may be null. Returns 0 or an error number.
 */
int sfc_watch_threads(void (*on_start)(void));

/*
 * Each library that has the stand-ins defines this, to begin its work if the environment asks. It
 * is called before each new thread, since another library's constructor may start one before ours.
 */
void sfc_start_from_environment(void);

/* For the stand-ins. */
bool sfc_threads_are_watched(void);
void sfc_prepare_thread(void);

/* Whether this is the alternate stack that we gave the calling thread. */
bool sfc_is_our_signal_stack(const stack_t *stack);

/* Gives the calling thread our alternate stack, if threads are watched and it has none. */
void sfc_supply_signal_stack(void);

#endif
