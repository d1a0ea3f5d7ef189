/* SPDX-License-Identifier: MIT */
/* The logical stack: the native walk, with each running coroutine's awaiters spliced in. */
#ifndef SPLICE_WALK_H
#define SPLICE_WALK_H

#include "libsframe-coro/splice/look-ahead.h"
#include "libsframe-coro/splice/policy.h"
#include "libsframe-coro/splice/shown.h"

/* One frame of the result: struct sframe_coro_frame, in less room. */
struct entry {
    uint64_t pc;
    uint64_t sp;
    uint64_t coroutine;
    uint8_t kind;
    uint8_t marks;
    uint8_t method;
    uint8_t methods_available;
};

struct walk {
    struct space space;
    struct native native;
    struct chain chain;
    struct shown shown;
    struct anchors_passed anchors;
    struct look_ahead ahead;
    struct splice_state state;
    bool splices;
    bool is_splicing; /* the chain's end has not been noted yet */
    /* The caller supplies native frames, and the one at `native` is not among them yet. */
    bool is_fed;
    bool awaits_feed;
    bool was_fed_before_resume; /* is_before_resume, for the last such frame */
    uint8_t splice_end;         /* as sframe_coro_splice_end gives it */
};

/* Everything but walk->native, which is left at its end. False if the options make no sense. */
bool sfc_walk_open(struct walk *walk, const struct sframe_coro_options *options);

static inline bool end_is_loss(uint32_t end)
{
    return end > SFRAME_CORO_END_JOINED;
}

static inline bool walk_is_over(const struct walk *walk)
{
    return !walk->is_splicing && (walk->native.end || walk->awaits_feed);
}

/* The next frame, if there is one. */
bool sfc_walk_next(struct walk *walk, struct entry *entry);

/* The same, if it is an ordinary frame whose cached word says all. */
INLINE bool walk_next_quickly(struct walk *walk, struct entry *entry)
{
    struct position *at = &walk->native.at;
    struct plain_frame caller = position_frame(at);
    const struct space *space = &walk->space;
    struct fact fact;

    if (walk->is_splicing || walk->is_fed || walk->native.end || !may_run_plain(space, at) ||
        !stack_range_holds(space->stack, caller.sp) ||
        !cache_find(&CACHE_PERMANENT_VIEW, caller.pc, CACHE_CALL, &fact))
        return false;

    const struct site *shape = fact_shape(fact);

    *entry = (struct entry){.pc = caller.pc,
                            .sp = caller.sp,
                            .method = shape->method,
                            .methods_available = shape->methods_available};
    if ((~shape->flags & (SITE_QUICK | SITE_DETAILED)) != 0 ||
        !plain_step(&caller, shape, fact.low, stack_range_last(space->stack),
                    host_signature_mask()) ||
        caller.pc == 0)
        return false;
    position_move(at, caller, at->depth + 1);
    return true;
}

/* The next frame, if it continues the splice that is under way. */
bool sfc_walk_next_awaiter(struct walk *walk, struct entry *entry);

/* Lists frames until the list is full, by the fast paths where it can. `marks` may be NULL. */
void sfc_walk_collect(struct walk *walk, struct pc_list *list, uint8_t *marks);

/* Splices walk->chain in next. */
static inline void walk_start_splice(struct walk *walk)
{
    walk->is_splicing = true;
    walk->ahead.upcoming.is_known = false;
}

#endif
