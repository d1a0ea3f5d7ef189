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

/*
 * Advances a position that is not exact, listing the frames passed if `list` is not NULL. Returns
 * true if the outermost frame was among them.
 */
bool sfc_plain_run(struct position *position, struct stack_range stack, struct pc_list *list);

#endif
