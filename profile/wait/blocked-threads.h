/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * A task waits in a blocking call too, and its frame then tells only of its last co_await. The
 * kernel gives the PC and the stack pointer of a thread that sleeps, with no need to stop it.
 */
#ifndef PROFILE_WAIT_BLOCKED_THREADS_H
#define PROFILE_WAIT_BLOCKED_THREADS_H

#include "profile/wait/target.h"

/* Zero it, and set `target`. */
struct thread_watch {
    struct wait_target *target;
    size_t next;
    uint64_t round_ns; /* when this round began */
    uint64_t weight_ns;
    stack_charges last; /* of the latest round */
};

/* Samples one thread, and returns false once the round is over. */
bool watch_blocked_threads(struct thread_watch *watch);

/* Takes the latest round to have lasted until now, and starts afresh. */
void thread_watch_settle(struct thread_watch *watch);

#endif
