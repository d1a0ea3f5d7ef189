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
    bool may_run;      /* its phase is NONE only for lack of its frame */
    bool has_moved_on; /* see FACT_HAS_MOVED_ON */
};

/*
 * Takes the frame that the table points to, if its resume pointer bears that out. Here and below,
 * `flags` are those of a native frame's coro_state.
 */
static inline void activation_offer_frame(struct activation *activation, unsigned flags,
                                          uint64_t frame, uint64_t resume)
{
    if (resume == activation->resume || (resume == 0 && activation->phase == CORO_PHASE_FINISHING))
        activation->frame = frame;
    if (resume == activation->resume && (flags & CORO_STATE_HAS_FINISHED))
        activation->has_moved_on = true;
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

/* Whether a native frame in await_suspend may have resumed some coroutine. */
static inline bool may_have_resumed(unsigned flags, bool callee_is_before_resume)
{
    return (flags & CORO_STATE_AFTER_RESUME) ||
           ((flags & CORO_STATE_CALL_MAY_RESUME) && !callee_is_before_resume);
}

/* What the frame's caller passes to that. */
static inline bool is_before_resume(unsigned flags, bool callee_is_before_resume)
{
    return (flags & CORO_STATE_BEFORE_RESUME) && !may_have_resumed(flags, callee_is_before_resume);
}

/* Whether there is only the PC to go by: a coroutine further in would tell more. */
static inline bool is_first_coroutine(struct splice_state state, uint32_t shown_count)
{
    return shown_count == 0 && state.inside == INSIDE_NOTHING &&
           state.last_outcome != OUTCOME_JOINED;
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
