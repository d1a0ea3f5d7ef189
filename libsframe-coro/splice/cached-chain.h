/* SPDX-License-Identifier: MIT */
/*
 * The fast path for awaiters: coroutines whose link is one load, by two cached words each. It stops
 * before anything else, and leaves that to chain.c.
 */
#ifndef SPLICE_CACHED_CHAIN_H
#define SPLICE_CACHED_CHAIN_H

#include "libsframe-coro/native/plain.h"
#include "libsframe-coro/splice/chain.h"
#include "libsframe-coro/splice/shown.h"

/* Caches a coroutine of space->module, and a point unless that is NULL, if they are simple. */
void sfc_cached_chain_add(struct space *space, const struct coro_coroutine *coroutine,
                          const struct coro_point *point);

/* Notes where a frame of std::noop_coroutine is, so that chains end there without a read. */
void sfc_cached_chain_add_noop(struct space *space, uint64_t frame);

/* Starts a chain at the awaiter of this coroutine. Returns false if the cache cannot say. */
bool sfc_cached_chain_leave(struct chain *chain, struct space *space, uint64_t resume,
                            uint64_t frame);

/* Reads the low byte of a frame's suspend index, by the cache or else by the tables. */
bool sfc_cached_chain_index_byte(struct space *space, uint64_t resume, uint64_t frame,
                                 uint64_t *byte);

/* Lists awaiters for as long as shown_admit takes them. */
void sfc_cached_chain_run(struct chain *chain, struct space *space, uint64_t upcoming,
                          struct shown *shown, struct pc_list *list);

/*
 * Lists the awaiters of a coroutine that is alone on the stack, and returns their chain's end. NONE
 * says that they were not all cached, or did not fit, as those of a cycle cannot.
 */
enum sframe_coro_end sfc_cached_chain_list_all(struct space *space, uint64_t resume, uint64_t frame,
                                               struct pc_list *list);

#endif
