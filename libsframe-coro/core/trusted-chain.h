/* SPDX-License-Identifier: MIT */
/*
 * The fast path for trusted links: a run of coroutines whose link is one load, by two cached words
 * each. It stops before anything else, the end of the chain too, and leaves that to chain.c.
 */
#ifndef CORE_TRUSTED_CHAIN_H
#define CORE_TRUSTED_CHAIN_H

#include "libsframe-coro/core/chain.h"
#include "libsframe-coro/core/plain.h"
#include "libsframe-coro/core/shown.h"

/* Caches a coroutine of space->module, and one of its points, if they are simple enough. */
void sfc_trusted_chain_add(struct space *space, const struct coro_coroutine *coroutine,
                           const struct coro_point *point);

/* Lists awaiters and adds them to `shown`. Stops before the coroutine at `stop`. */
void sfc_trusted_chain_run(struct chain *chain, struct space *space, uint64_t stop,
                           struct shown *shown, struct pc_list *list);

#endif
