/* SPDX-License-Identifier: MIT */
/*
 * The walk over native frames.
 *
 * Callee-saved registers matter only at a coroutine, so steps do not track them. They are known for
 * some earlier frame, and when one is asked for, the steps since then are taken again in detail.
 */
#ifndef NATIVE_NATIVE_H
#define NATIVE_NATIVE_H

#include "libsframe-coro/native/replay.h"

void sfc_native_start_caller(struct native *native, struct space *space,
                             const struct caller *caller);

/* `given` must outlive the walk. Returns false if it lacks the stack pointer. */
bool sfc_native_start_given(struct native *native, struct space *space, uint64_t pc, bool is_exact,
                            const struct given_registers *given);

/* Ends the walk unless the current frame's return address can be code. */
bool sfc_native_check_address(struct native *native, struct space *space);

/* Finds the current frame's site. Returns false, and ends the walk, if that is no frame at all. */
static inline bool native_find_site(struct native *native, struct space *space, unsigned request,
                                    struct site *site)
{
    const struct position *at = &native->at;

    if (!space->target && !at->is_exact &&
        site_find_cached(space, &CACHE_PERMANENT_VIEW, at->site, request, site))
        return true;
    sfc_site_find(space, at->site, request | position_request(at), site);
    return (site->flags & (SITE_IN_CODE | SITE_SIGRETURN)) ||
           sfc_native_check_address(native, space);
}

/* These take the site of the current frame. A step may change one that has no table. */
void sfc_native_step_slowly(struct native *native, struct space *space, struct site *site);
bool sfc_native_cfa(struct native *native, struct space *space, const struct site *site,
                    uint64_t *cfa);
bool sfc_native_locate(struct native *native, struct space *space, const struct site *site,
                       struct coro_location location, uint64_t *value);

static inline bool may_run_plain(const struct space *space, const struct position *at)
{
    return !at->is_exact && !at->sp_is_estimate &&
           (space->methods & TABLE_METHODS) == TABLE_METHODS;
}

INLINE bool step_plainly(const struct space *space, struct position *at, const struct site *site)
{
    struct plain_frame frame = position_frame(at);

    if (!(site->flags & SITE_PLAIN) || at->sp_is_estimate ||
        !stack_range_holds(space->stack, at->sp) ||
        !plain_step(&frame, site, site_distance(site), stack_range_last(space->stack),
                    host_signature_mask()) ||
        frame.pc == 0)
        return false;
    position_move(at, frame, at->depth + 1);
    at->is_exact = false;
    return true;
}

INLINE void native_step(struct native *native, struct space *space, struct site *site)
{
    if (!step_plainly(space, &native->at, site))
        sfc_native_step_slowly(native, space, site);
}

/* Goes on with a run that has met a frame which is not cached, for as long as it can cache them. */
enum run_end sfc_native_learn(struct native *native, struct space *space, struct pc_list *list);

/* Passes what frames the fast path can, listing them if `list` is not NULL. */
INLINE void native_run_plain(struct native *native, struct space *space, struct pc_list *list)
{
    if (native->end || !may_run_plain(space, &native->at))
        return;

    enum run_end outcome = sfc_replay_run(&native->at, &space->stack, list, &native->replayed);

    if (outcome == RUN_UNCACHED)
        outcome = sfc_native_learn(native, space, list);
    if (outcome == RUN_OUTERMOST)
        native->end = SFRAME_CORO_END_COMPLETE;
}

/* Whether the fast path shows that every frame from here on is ordinary. */
static inline bool native_rest_is_ordinary(const struct native *native, const struct space *space)
{
    struct position at = {
        .site = native->at.site, .sp = native->at.sp, .fp = native->at.fp, .depth = 1};

    return native->end || (may_run_plain(space, &native->at) &&
                           sfc_replay_run(&at, &space->stack, NULL, NULL) == RUN_OUTERMOST);
}

#endif
