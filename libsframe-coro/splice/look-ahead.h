/* SPDX-License-Identifier: MIT */
/* What the native walk is going to meet. Each function walks a copy of it. */
#ifndef SPLICE_LOOK_AHEAD_H
#define SPLICE_LOOK_AHEAD_H

#include "libsframe-coro/splice/walk.h"

/* Sets walk->upcoming. */
void sfc_look_for_coroutine(struct walk *walk);

/* Whether a native frame has this return address. */
bool sfc_look_for_return_address(struct walk *walk, uint64_t pc);

/* The task of the next anchor, unless a coroutine comes first. */
struct chain sfc_look_for_anchor(struct walk *walk);

#endif
