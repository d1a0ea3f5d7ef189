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

#include "libsframe-coro/native/plain.h"

/* From a walk's first frame, passes and lists the recorded ones, if they are there still. */
struct replayed sfc_replay(struct position *position, struct stack_range stack,
                           struct pc_list *list);

/* Brings the first frame's registers to where the replay ended, if the recording can. */
bool sfc_replay_registers(struct replayed replayed, struct saved_registers *saved);

void sfc_replay_forget_all(void);

#endif
