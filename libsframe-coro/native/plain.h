/* SPDX-License-Identifier: MIT */
/*
 * The fast path: a run of ordinary frames on this thread's own stack, by one cached word each.
 *
 * It tracks the stack pointer, the frame pointer and the return address, and nothing else. It stops
 * at the first frame that is not cached or does not look right, and leaves that to native.c.
 */
#ifndef NATIVE_PLAIN_H
#define NATIVE_PLAIN_H

#include "libsframe-coro/native/plain-rule.h"
#include "libsframe-coro/native/position.h"

/* Where PCs go. They may be a caller's array of void pointers. */
struct pc_list {
    loose_word *next;
    loose_word *end;
    bool stops_at_hidden; /* at a frame that only hands over, instead of passing it */
};

static inline struct plain_frame position_frame(const struct position *position)
{
    return (struct plain_frame){position->site, position->sp, position->fp};
}

static inline void position_move(struct position *position, struct plain_frame to, uint32_t depth)
{
    position->site = to.pc;
    position->sp = to.sp;
    position->fp = to.fp;
    position->depth = depth;
}

/*
 * Advances a position that is not exact, listing the frames passed if `list` is not NULL. Returns
 * true if the outermost frame was among them.
 */
bool sfc_plain_run(struct position *position, struct stack_range stack, struct pc_list *list);

#endif
