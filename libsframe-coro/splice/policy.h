/* SPDX-License-Identifier: MIT */
/*
 * Which native frames are shown, and where awaiters go, as a function of a state and an event.
 * It reads no memory, has no loop and needs no library, so any walker can compile it.
 *
 * A running coroutine's awaiters follow it directly. They come from its own frame or, failing that,
 * from its anchor. An anchor under which no coroutine was seen has its awaiters before it.
 *
 * The hard case is a coroutine that has suspended and is still on the stack, in await_suspend. It
 * may have been resumed since, and have moved on. Its frame may show that, or its PC may allow it.
 * Otherwise only what lies inside it on the stack can tell.
 */
#ifndef SPLICE_POLICY_H
#define SPLICE_POLICY_H

#include <stdbool.h>
#include <stdint.h>

/* What the walk has passed since the last anchor, or since its start. */
enum splice_inside {
    INSIDE_NOTHING,
    INSIDE_HAND_OVER, /* only what is left of coroutines that have passed control on */
    INSIDE_RUNNING,   /* coroutines, of which the innermost runs and none has finished */
    INSIDE_SUSPENDED, /* coroutines, any of which may have passed control on unseen */
};

enum splice_outcome {
    OUTCOME_CUT,      /* or there has been no splice */
    OUTCOME_COMPLETE, /* at a task that nothing awaits */
    OUTCOME_JOINED,   /* before an awaiter that is the next coroutine on the stack */
};

/* A walk starts with all zero. */
struct splice_state {
    uint8_t inside;       /* enum splice_inside */
    uint8_t last_outcome; /* enum splice_outcome */
    bool has_task;        /* the next anchor's task has had its awaiters shown */
};

enum splice_event_kind {
    /* A native frame. One that is an anchor and a coroutine is both events, in this order. */
    EVENT_ANCHOR,
    EVENT_INTERRUPTED_ANCHOR, /* its task may be about to start, or have stopped */
    EVENT_HAND_OVER,
    EVENT_RUNNING,
    EVENT_SUSPENDING,
    EVENT_FINISHING,
    /* The end of a splice. */
    EVENT_SPLICE_CUT,
    EVENT_SPLICE_COMPLETE,
    EVENT_SPLICE_JOINED,
};

/* What is known of a coroutine on the stack. */
enum splice_fact {
    FACT_HAS_FRAME = 1,
    FACT_HAS_LINK = 2,
    FACT_IS_SHOWN = 4,
    FACT_AWAITER_IS_SHOWN = 8,
    FACT_MAY_BE_SHOWN = 16, /* too many have been shown to remember them all */
    /* It has been resumed or replaced since it suspended, or nothing can show that it has not. */
    FACT_HAS_MOVED_ON = 32,
};

struct splice_event {
    uint8_t kind;  /* enum splice_event_kind */
    uint8_t facts; /* enum splice_fact */
};

enum splice_action {
    ACTION_CONTINUE,
    ACTION_HIDE,
    /* Show the coroutine, and then: */
    ACTION_SPLICE,
    ACTION_SPLICE_BY_ANCHOR, /* from the task of the next anchor */
    ACTION_DISTRUST_LINK,    /* no awaiter */
    /* Splice before the anchor, and then give the event again: */
    ACTION_SPLICE_TASK,
    ACTION_SPLICE_NODES, /* a task that is a coroutine would have been seen if it ran */
};

struct splice_decision {
    struct splice_state state;
    uint8_t action; /* enum splice_action */
};

static inline bool splice_has_coroutine(struct splice_state state)
{
    return state.inside == INSIDE_RUNNING || state.inside == INSIDE_SUSPENDED;
}

/*
 * The one rule for a suspended frame's link: it holds if the coroutine cannot have been resumed
 * since. That is so if it has resumed nobody; if what it resumed leads back to it; or if that still
 * runs and has no awaiter, as a task has not until the coroutine that starts it stores itself.
 */
static inline bool splice_trusts_suspended(struct splice_state state)
{
    return state.inside == INSIDE_NOTHING || state.last_outcome == OUTCOME_JOINED ||
           (state.inside == INSIDE_RUNNING && state.last_outcome == OUTCOME_COMPLETE);
}

/* Whether the frame is left from an earlier stretch of its coroutine. */
static inline bool splice_is_left_over(struct splice_state state, struct splice_event event)
{
    bool has_frame = (event.facts & FACT_HAS_FRAME) && !(event.facts & FACT_HAS_MOVED_ON);

    if (event.kind == EVENT_SUSPENDING && has_frame && state.last_outcome == OUTCOME_JOINED)
        return false;
    /* Whatever the phase: the table takes code for running wherever it cannot rule that out. */
    if (event.facts & FACT_IS_SHOWN)
        return true;
    if (event.kind == EVENT_RUNNING)
        return false;
    /* It has resumed its own awaiter, and must not pass for that one's parent. */
    if (event.facts & FACT_AWAITER_IS_SHOWN)
        return true;
    return splice_has_coroutine(state) &&
           (event.kind == EVENT_FINISHING || !has_frame || (event.facts & FACT_MAY_BE_SHOWN));
}

static inline struct splice_decision splice_at_coroutine(struct splice_state state,
                                                         struct splice_event event)
{
    struct splice_decision next = {state, ACTION_SPLICE};

    if (splice_is_left_over(state, event)) {
        if (event.kind == EVENT_FINISHING)
            next.state.inside = splice_has_coroutine(state) ? INSIDE_SUSPENDED : INSIDE_HAND_OVER;
        /* If any frame was starting the task that has no awaiter, this was the one. */
        if (event.kind != EVENT_RUNNING && state.last_outcome == OUTCOME_COMPLETE)
            next.state.last_outcome = OUTCOME_CUT;
        next.action = ACTION_HIDE;
        return next;
    }
    if (!splice_has_coroutine(state))
        next.state.inside = event.kind == EVENT_RUNNING ? INSIDE_RUNNING : INSIDE_SUSPENDED;
    if (event.kind != EVENT_RUNNING &&
        ((event.facts & FACT_HAS_MOVED_ON) || !splice_trusts_suspended(state)))
        next.action = ACTION_DISTRUST_LINK;
    else if (event.facts & FACT_HAS_LINK)
        next.state.has_task = true;
    else if (!state.has_task)
        next.action = ACTION_SPLICE_BY_ANCHOR;
    return next;
}

static inline struct splice_decision splice_at_anchor(struct splice_state state,
                                                      struct splice_event event)
{
    struct splice_decision next = {state, ACTION_CONTINUE};

    if (event.kind == EVENT_ANCHOR && !splice_has_coroutine(state) && !state.has_task) {
        next.state.has_task = true;
        next.action = state.inside == INSIDE_NOTHING ? ACTION_SPLICE_TASK : ACTION_SPLICE_NODES;
    } else {
        next.state.inside = INSIDE_NOTHING;
        next.state.has_task = false;
    }
    return next;
}

static inline __attribute__((always_inline)) struct splice_decision
splice_decide(struct splice_state state, struct splice_event event)
{
    struct splice_decision next = {state, ACTION_CONTINUE};

    switch (event.kind) {
    case EVENT_ANCHOR:
    case EVENT_INTERRUPTED_ANCHOR:
        return splice_at_anchor(state, event);
    case EVENT_HAND_OVER:
        if (state.inside == INSIDE_NOTHING)
            next.state.inside = INSIDE_HAND_OVER;
        next.action = ACTION_HIDE;
        return next;
    case EVENT_SPLICE_CUT:
        next.state.last_outcome = OUTCOME_CUT;
        return next;
    case EVENT_SPLICE_COMPLETE:
        next.state.last_outcome = OUTCOME_COMPLETE;
        return next;
    case EVENT_SPLICE_JOINED:
        next.state.last_outcome = OUTCOME_JOINED;
        return next;
    default:
        return splice_at_coroutine(state, event);
    }
}

#endif
