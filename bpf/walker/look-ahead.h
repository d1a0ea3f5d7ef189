/* SPDX-License-Identifier: MIT */
/* What the second pass is going to meet, as the reader's splice/look-ahead.c finds it. */
#ifndef BPF_WALKER_LOOK_AHEAD_H
#define BPF_WALKER_LOOK_AHEAD_H

#include "bpf/walker/anchor.h"

enum {
    SFC_INLINED_MAX = 64,
};

SFC_INLINE const struct sfc_native *sfc_native_ahead(struct sfc_walk *walk, uint32_t distance)
{
    return sfc_native_at(walk, walk->next_native + distance);
}

/* Reads the low byte of a frame's suspend index. */
SFC_INLINE bool sfc_read_index_byte(struct sfc_walk *walk, uint64_t resume, uint64_t frame)
{
    const struct coro_coroutine *coroutine = sfc_coroutine(walk, resume);

    return frame != 0 && coroutine && sfc_read(walk, frame + coroutine->index_offset, 1);
}

/* Whether the frame's suspend index shows that it no longer waits where this call suspended it. */
SFC_GLOBAL bool sfc_look_at_index(struct sfc_walk *walk, const struct sfc_native *native)
{
    return walk && native && (native->state_flags & CORO_STATE_HAS_INDEX) &&
           sfc_read_index_byte(walk, native->resume, native->frame) &&
           walk->word != native->index_byte;
}

static long sfc_seek_coroutine(uint32_t distance, const struct sfc_loop *loop)
{
    struct sfc_upcoming *upcoming = &loop->walk->upcoming;
    const struct sfc_native *native = sfc_native_ahead(loop->walk, distance);

    if (!native)
        return SFC_STOP;

    uint8_t phase = native->phase;

    if ((native->state_flags & CORO_STATE_INLINED_CALL) && phase != CORO_PHASE_HANDING_OVER &&
        upcoming->inlined_call == 0)
        upcoming->inlined_call = native->site;
    if (phase_may_await_inner(phase, upcoming->is_past_finish) &&
        !sfc_look_at_index(loop->walk, native)) {
        upcoming->site = native->site;
        upcoming->frame = native->frame;
        return SFC_STOP;
    }
    upcoming->is_past_finish |= phase == CORO_PHASE_FINISHING;
    return SFC_GO_ON;
}

SFC_INLINE void sfc_look_for_coroutine(struct sfc_walk *walk)
{
    struct sfc_loop loop = {.walk = walk};

    walk->upcoming = (struct sfc_upcoming){.is_known = true};
    bpf_loop(SFC_NATIVES_MAX, sfc_seek_coroutine, &loop, 0);
}

static long sfc_seek_return_address(uint32_t distance, const struct sfc_loop *loop)
{
    struct sfc_walk *walk = loop->walk;
    const struct sfc_native *native = sfc_native_ahead(walk, distance);

    walk->work++;
    if (native && native->site != walk->chain.pc)
        return SFC_GO_ON;
    if (native)
        walk->found_native = walk->next_native + distance;
    return SFC_STOP;
}

/* Whether a native frame has the return address of the node that was last visited. */
SFC_GLOBAL bool sfc_look_for_return_address(struct sfc_walk *walk)
{
    struct sfc_loop loop = {.walk = walk};

    if (!walk || !sfc_select_code(walk, walk->chain.pc - 1))
        return false;

    const struct sfc_site *site = sfc_element(&sfc_cells, sfc_find_site(walk, walk->chain.pc - 1));

    /* Recursion repeats a coroutine's addresses, so only the next one is taken for the same. */
    if (site && site->phase != CORO_PHASE_NONE)
        return walk->chain.pc == walk->upcoming.site;
    walk->found_native = SFC_NATIVES_MAX;
    bpf_loop(SFC_NATIVES_MAX, sfc_seek_return_address, &loop, 0);
    return walk->found_native != SFC_NATIVES_MAX;
}

static long sfc_seek_anchor(uint32_t distance, const struct sfc_loop *loop)
{
    struct sfc_walk *walk = loop->walk;
    const struct sfc_native *native = sfc_native_ahead(walk, distance);

    if (!native)
        return SFC_STOP;
    if (native->flags & SFC_ANCHOR) {
        walk->found_native = walk->next_native + distance;
        return SFC_STOP;
    }
    return native->phase == CORO_PHASE_NONE || native->phase == CORO_PHASE_HANDING_OVER ? SFC_GO_ON
                                                                                        : SFC_STOP;
}

/* Sets walk->found_native to the next anchor; or beyond all, if a coroutine comes first. */
SFC_INLINE void sfc_look_for_anchor(struct sfc_walk *walk)
{
    struct sfc_loop loop = {.walk = walk};

    walk->found_native = SFC_NATIVES_MAX;
    bpf_loop(SFC_NATIVES_MAX, sfc_seek_anchor, &loop, 0);
}

/* Whether this frame's coroutine makes the upcoming call, from its ramp or an inlined copy. */
SFC_GLOBAL bool sfc_makes_call(struct sfc_walk *walk, uint64_t frame)
{
    if (!walk || frame == 0 || !sfc_select(walk, walk->upcoming.inlined_call - 1) ||
        !sfc_read_word(walk, frame))
        return false;

    uint64_t resume = walk->word - sfc_coro_base(walk);
    uint64_t pc = walk->upcoming.inlined_call - sfc_coro_base(walk);
    int last = sfc_find_address(walk, SFC_INLINED_CALLS, walk->upcoming.inlined_call);

    for (int back = 0; back < CORO_MAX_NESTED_COPIES; back++) {
        const struct coro_inlined_call *call =
            SFC_ENTRY(walk, SFC_INLINED_CALLS, struct coro_inlined_call, last - back);

        if (!call || call->pc != pc)
            break;
        if (call->resume == resume)
            return true;
    }
    return false;
}

/*
 * Whether the frame at the upcoming inlined call stands for the awaiter that was last visited, and
 * for the rest of its chain up to any coroutine whose body that frame is.
 */
SFC_GLOBAL bool sfc_look_for_inlined(struct sfc_walk *walk)
{
    if (!walk || !sfc_makes_call(walk, walk->chain.coroutine))
        return false;

    const struct sfc_upcoming *upcoming = &walk->upcoming;
    struct sfc_chain *ahead = &walk->ahead;

    *ahead = walk->chain;
    for (int count = 0; count < SFC_INLINED_MAX; count++) {
        if (ahead->end)
            return ahead->end == SFRAME_CORO_END_COMPLETE;
        if (!sfc_hop(walk, ahead))
            continue;
        if (upcoming->site == upcoming->inlined_call && ahead->coroutine == upcoming->frame) {
            walk->chain.is_joined = true;
            return true;
        }
        if (!sfc_makes_call(walk, ahead->coroutine))
            break;
    }
    return false;
}

#endif
