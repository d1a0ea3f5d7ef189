/* SPDX-License-Identifier: MIT */
/* What a walk has found, in the terms of policy.h. It too reads no memory and needs no library. */
#ifndef SPLICE_EVENTS_H
#define SPLICE_EVENTS_H

#include "libsframe-coro/formats/coro-format.h"
#include "libsframe-coro/splice/policy.h"

#include <sframe-coro.h>

/* A coroutine on the native stack. */
struct activation {
    uint64_t resume;
    uint64_t frame; /* 0 unless it is known, and still this coroutine's */
    uint8_t phase;
    bool may_run; /* its phase is NONE only for lack of its frame */
};

/* Takes the frame that the table points to, if its resume pointer bears that out. */
static inline void activation_offer_frame(struct activation *activation, uint64_t frame,
                                          uint64_t resume)
{
    if (resume == activation->resume || (resume == 0 && activation->phase == CORO_PHASE_FINISHING))
        activation->frame = frame;
    if (resume == 0 && activation->phase == CORO_PHASE_RUNNING_IF_EVEN)
        activation->phase = CORO_PHASE_NONE;
}

/* Code that GCC shares between running and destroying a coroutine is told apart by the index. */
static inline void activation_settle_phase(struct activation *activation, bool has_index,
                                           uint64_t index)
{
    activation->phase = has_index && index % 2 == 0 ? CORO_PHASE_RUNNING : CORO_PHASE_NONE;
    activation->may_run = !has_index;
}

static inline enum splice_event_kind event_of_phase(enum coro_phase phase)
{
    if (phase == CORO_PHASE_RUNNING)
        return EVENT_RUNNING;
    return phase == CORO_PHASE_SUSPENDING ? EVENT_SUSPENDING : EVENT_FINISHING;
}

static inline enum splice_event_kind event_of_splice_end(enum sframe_coro_end end, bool is_joined)
{
    if (is_joined)
        return EVENT_SPLICE_JOINED;
    return end == SFRAME_CORO_END_COMPLETE ? EVENT_SPLICE_COMPLETE : EVENT_SPLICE_CUT;
}

/* Beyond a coroutine that has finished, a frame in await_suspend is left from an old await. */
static inline bool phase_may_await_inner(enum coro_phase phase, bool is_past_finish)
{
    return phase == CORO_PHASE_RUNNING || phase == CORO_PHASE_RUNNING_IF_EVEN ||
           (phase == CORO_PHASE_SUSPENDING && !is_past_finish);
}

#endif
