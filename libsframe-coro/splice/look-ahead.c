/* SPDX-License-Identifier: MIT */
/* Looks further out on the native stack, no further than the next coroutine where it can. */
#include "libsframe-coro/splice/look-ahead.h"

#include "libsframe-coro/splice/cached-chain.h"
#include "libsframe-coro/splice/events.h"

enum {
    RETURN_ADDRESS_BATCH = 8,
    MAX_INLINED = 64,
};

static struct native *copy_native(struct look_ahead *look, const struct native *from)
{
    look->native = *from;
    return &look->native;
}

/* Moves to the next frame that is not plainly ordinary, and finds its site. */
static bool reach_site(struct native *ahead, struct space *space, struct site *site)
{
    native_run_plain(ahead, space, NULL);
    return !ahead->end && native_find_site(ahead, space, 0, site);
}

bool sfc_look_at_index(struct space *space, const struct site *site, uint64_t address,
                       uint64_t frame)
{
    uint64_t byte = 0;

    return (site_state_flags(site) & CORO_STATE_HAS_INDEX) && frame != 0 &&
           sfc_cached_chain_index_byte(space, site_resume(space, address), frame, &byte) &&
           byte != site->frame.index_byte;
}

bool sfc_look_back_for_resume(struct look_ahead *look, const struct native *from,
                              struct space *space, bool earlier_answer)
{
    struct native *again = copy_native(look, from);
    struct site *site = &look->site;
    bool answer = earlier_answer;

    again->at = again->saved_at;
    while (again->at.depth < from->at.depth) {
        if (again->end || !native_find_site(again, space, 0, site))
            return false;
        answer = is_before_resume(site_state_flags(site), answer);
        native_step(again, space, site);
    }
    return answer;
}

void sfc_look_for_coroutine(struct look_ahead *look, const struct native *from, struct space *space)
{
    struct native *ahead = copy_native(look, from);
    struct site *site = &look->site;
    bool is_past_finish = false;

    look->upcoming = (struct upcoming){.is_known = true};
    while (reach_site(ahead, space, site)) {
        uint8_t phase = site->phase;

        if ((site->flags & SITE_INLINED_CALL) && phase != CORO_PHASE_HANDING_OVER &&
            look->upcoming.inlined_call == 0)
            look->upcoming.inlined_call = ahead->at.site;
        if (phase_may_await_inner(phase, is_past_finish)) {
            uint64_t frame;

            if (!sfc_native_locate(ahead, space, site, site->frame, &frame))
                frame = 0;
            if (!sfc_look_at_index(space, site, ahead->at.site, frame)) {
                look->upcoming.site = ahead->at.site;
                look->upcoming.frame = frame;
                return;
            }
        }
        is_past_finish |= phase == CORO_PHASE_FINISHING;
        native_step(ahead, space, site);
    }
}

bool sfc_look_for_return_address(struct look_ahead *look, const struct native *from,
                                 struct space *space, uint64_t pc)
{
    struct native *ahead = copy_native(look, from);
    struct site *site = &look->site;

    /* Recursion repeats a coroutine's addresses, so only the next one is taken for the same. */
    sfc_site_find(space, pc, 0, site);
    if (site->phase != CORO_PHASE_NONE)
        return pc == look->upcoming.site;
    while (!ahead->end) {
        uint64_t passed[RETURN_ADDRESS_BATCH];
        struct pc_list list = {.next = passed, .end = passed + RETURN_ADDRESS_BATCH};

        native_run_plain(ahead, space, &list);
        while (list.next > passed) {
            if (*--list.next == pc)
                return true;
        }
        if (ahead->at.site == pc)
            return true;
        if (!ahead->end && native_find_site(ahead, space, 0, site))
            native_step(ahead, space, site);
    }
    return false;
}

static bool makes_call(struct space *space, uint64_t frame, uint64_t call)
{
    uint64_t resume;

    if (frame == 0 || !chain_read_word(space, frame, &resume))
        return false;

    const struct module *module = sfc_space_module(space, call - 1);

    return module && module->coro.header &&
           sfc_coro_is_inlined_call(&module->coro, call - module->bias, resume - module->bias);
}

bool sfc_look_for_inlined(const struct upcoming *upcoming, struct space *space, uint64_t awaiter,
                          struct chain *rest)
{
    struct chain ahead = *rest;
    struct awaiter next = {.coroutine = awaiter};

    for (unsigned count = 0; count < MAX_INLINED; count++) {
        if (!makes_call(space, next.coroutine, upcoming->inlined_call))
            return false;
        if (!sfc_chain_next(&ahead, space, &next))
            return ahead.end == SFRAME_CORO_END_COMPLETE;
        if (upcoming->site == upcoming->inlined_call && next.coroutine == upcoming->frame) {
            rest->is_joined = true;
            return true;
        }
    }
    return false;
}

struct chain sfc_look_for_anchor(struct look_ahead *look, const struct native *from,
                                 struct space *space, const struct anchors_passed *passed)
{
    struct native *ahead = copy_native(look, from);
    struct site *site = &look->site;

    while (reach_site(ahead, space, site)) {
        if (site->flags & SITE_ANCHOR)
            return sfc_anchor_find_task(space, ahead, site, passed);
        if (site->phase != CORO_PHASE_NONE && site->phase != CORO_PHASE_HANDING_OVER)
            break;
        native_step(ahead, space, site);
    }
    return chain_ended(SFRAME_CORO_END_NO_FRAME);
}
