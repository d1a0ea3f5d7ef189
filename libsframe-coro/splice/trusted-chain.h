/* SPDX-License-Identifier: MIT */
/*
 * The fast path for trusted links: a run of coroutines whose link is one load. It stops before
 * anything else, the end of the chain too, and leaves that to chain.c.
 */
#ifndef SPLICE_TRUSTED_CHAIN_H
#define SPLICE_TRUSTED_CHAIN_H

#include "libsframe-coro/native/plain.h"
#include "libsframe-coro/splice/chain.h"
#include "libsframe-coro/splice/shown.h"

/* Caches a coroutine of space->module, if it is simple enough. */
void sfc_trusted_chain_add(struct space *space, const struct coro_coroutine *coroutine);

/* Lists awaiters and adds them to `shown`. Stops before the coroutine at `stop`. */
void sfc_trusted_chain_run(struct chain *chain, uint64_t stop, struct shown *shown,
                           struct pc_list *list);

#endif
