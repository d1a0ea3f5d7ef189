/* SPDX-License-Identifier: MIT */
/* Walks by cached words, one module's view after another. */
#include "libsframe-coro/native/plain.h"

#include "libsframe-coro/native/replay.h"

/* Walks while the frames are in one view. Returns true if it passed the outermost. */
INLINE bool run_in_view(struct position *position, const struct cache_view view, uint64_t last,
                        struct pc_list *list, bool has_list)
{
    struct plain_frame at = position_frame(position);
    loose_word *next = has_list ? list->next : NULL;
    loose_word *end = has_list ? list->end : NULL;
    uint64_t signature_mask = host_signature_mask();
    uint32_t depth = position->depth;
    bool is_over = false;

    while ((!has_list || next < end) && cache_view_holds(&view, at.pc)) {
        uint64_t pc = at.pc;
        uint64_t word;

        if (__builtin_expect(cache_find(&view, pc, CACHE_FRAME, &word), true)) {
            if (!plain_step(&at, word, last, signature_mask))
                break;
            if (has_list)
                *next++ = pc;
            depth++;
            continue;
        }
        /* Or the compiler shares work with the look-ups below, and the one above waits for it. */
        __asm__("" : "+r"(pc));
        is_over = cache_find(&view, pc, CACHE_LAST_FRAME, &word);
        if (is_over && has_list)
            *next++ = pc;
        if (is_over || (has_list && list->stops_at_hidden) ||
            !cache_find(&view, pc, CACHE_HIDDEN_FRAME, &word) ||
            !plain_step(&at, word, last, signature_mask))
            break;
        depth++;
    }
    position_move(position, at, depth);
    if (has_list)
        list->next = next;
    return is_over;
}

INLINE bool run(struct position *position, uint64_t last, struct pc_list *list, bool has_list)
{
    for (;;) {
        struct cache_view view;

        if (run_in_view(position, CACHE_PERMANENT_VIEW, last, list, has_list))
            return true;
        if ((has_list && list->next == list->end) || !sfc_self_cache_view(position->site, &view) ||
            cache_view_is_permanent(&view))
            return false;

        uint32_t depth = position->depth;

        if (run_in_view(position, view, last, list, has_list))
            return true;
        if (position->depth == depth)
            return false;
    }
}

bool sfc_plain_run(struct position *position, struct stack_range stack, struct pc_list *list)
{
    uint64_t last = stack.high - WORD_SIZE;

    if (!stack_range_holds(stack, position->sp))
        return false;
    if (!list)
        return run(position, last, NULL, false);
    if (position->depth == 0)
        sfc_replay(position, last, list);
    return run(position, last, list, true);
}
