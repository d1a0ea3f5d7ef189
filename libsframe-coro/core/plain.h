/* SPDX-License-Identifier: MIT */
/*
 * The fast path: a run of ordinary frames on this thread's own stack, by one cached word each.
 *
 * It tracks the stack pointer, the frame pointer and the return address, and nothing else. It stops
 * at the first frame that is not cached or does not look right, and leaves that to native.c.
 */
#ifndef CORE_PLAIN_H
#define CORE_PLAIN_H

#include "libsframe-coro/core/position.h"
#include "libsframe-coro/core/site.h"

enum {
    PLAIN_METHODS = SFRAME_CORO_METHOD_SFRAME | SFRAME_CORO_METHOD_EH_FRAME
};

/* Where PCs go. They may be a caller's array of void pointers. */
struct pc_list {
    loose_word *next;
    loose_word *end;
    bool shows_hidden; /* stop at a frame that only hands over, instead of passing it */
};

/* Caches the site if it is an ordinary frame. Returns whether it newly did. */
bool sfc_plain_add(const struct cache_view *view, uint64_t address, const struct site *site);

/*
 * Advances a position that is not exact, listing the frames passed if `list` is not NULL. Returns
 * true if the outermost frame was among them.
 */
bool sfc_plain_run(struct position *position, struct stack_range stack, struct pc_list *list);

#endif
