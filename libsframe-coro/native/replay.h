/* SPDX-License-Identifier: MIT */
/*
 * A shortcut for a stack that is traced again and again, as an allocation profiler does.
 *
 * A walk is slow because each load waits for the one before. But which words it reads depends only
 * on where it starts and on what those words hold. So the words of an earlier walk from the same
 * PC and stack pointer can be compared all at once, and if none has changed, neither has the walk.
 */
#ifndef NATIVE_REPLAY_H
#define NATIVE_REPLAY_H

#include "libsframe-coro/native/plain-rule.h"

/* Passes and lists the recorded frames, if they are there still. `last` is as for plain_step. */
void sfc_replay(struct position *position, uint64_t last, struct pc_list *list);

void sfc_replay_forget_all(void);

#endif
