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

/*
 * As sfc_plain_run, by a recording as far as there is one. From a walk's first frame, it notes
 * that recording in `replayed`.
 */
enum run_end sfc_replay_run(struct position *position, const struct stack_range *stack,
                            struct pc_list *list, struct replayed *replayed);

/* Brings the first frame's registers to where the replay ended, if the recording can. */
bool sfc_replay_registers(const struct replayed *replayed, struct saved_registers *saved);

/* A running coroutine on a stack whose other frames are all ordinary. */
struct lone_coroutine {
    uint64_t frame;
    uint64_t resume; /* what that has to start with */
    /* For the frames beyond it. */
    struct recording *recording;
    uint64_t lock_count;
    uint64_t pc;
};

/* Whether the recording for a walk's first frame is of such a stack. */
bool sfc_replay_expects_coroutine(const struct position *first);

/*
 * If so, these two list the frames up to the
 * coroutine and with it, and then the rest. They leave the walk where it is, and return false if
 * the stack has changed or the list is too short.
 */
bool sfc_replay_to_coroutine(const struct native *native, const struct stack_range *stack,
                             struct pc_list *list, struct lone_coroutine *lone);
bool sfc_replay_beyond_coroutine(const struct native *native, const struct stack_range *stack,
                                 struct pc_list *list, const struct lone_coroutine *lone);

void sfc_replay_forget_all(void);

#endif
