/* SPDX-License-Identifier: MIT */
/* Packs an ordinary frame's rule into a word, and walks by such words. */
#include "libsframe-coro/core/plain.h"

/*
 * The fact. Its low 16 bits are the distance from the base register to the return address, so that
 * nothing but an addition stands between one load and the next. The other distances are in words.
 */
enum {
    WORD = sizeof(uint64_t),
    TO_CFA_SHIFT = 16, /* from the return address up to the CFA */
    TO_CFA_MASK = 0x7f,
    TO_FP_SHIFT = 23, /* from it down to the saved frame pointer; 0 if there is none */
    TO_FP_MASK = 0x7,
    BASE_IS_FP = 1 << 26,
};

static bool fits_in_words(int64_t distance, int64_t mask)
{
    return distance > 0 && distance % WORD == 0 && distance / WORD <= mask;
}

static bool pack(const struct frame_rule *rule, uint32_t *fact)
{
    bool base_is_fp = rule->cfa.dwarf_register == HOST_ARCH.fp_register;
    int64_t to_cfa = -(int64_t)rule->return_address.offset;
    int64_t to_return_address = rule->cfa.offset - to_cfa;
    int64_t to_fp = 0;

    if (rule->cfa.kind != RULE_REGISTER || rule->return_address.kind != RULE_AT_CFA ||
        (!base_is_fp && rule->cfa.dwarf_register != HOST_ARCH.sp_register) ||
        !fits_in_words(to_cfa, TO_CFA_MASK) || to_return_address != (uint16_t)to_return_address)
        return false;
    if (rule->frame_pointer.kind != RULE_SAME) {
        to_fp = -to_cfa - rule->frame_pointer.offset;
        if (rule->frame_pointer.kind != RULE_AT_CFA || !fits_in_words(to_fp, TO_FP_MASK) ||
            to_fp > to_return_address)
            return false;
    }
    *fact = to_return_address | to_cfa / WORD << TO_CFA_SHIFT | to_fp / WORD << TO_FP_SHIFT |
            (base_is_fp ? BASE_IS_FP : 0);
    return true;
}

bool sfc_plain_add(const struct cache_view *view, uint64_t address, const struct site *site)
{
    enum cache_kind kind = CACHE_FRAME;
    uint32_t fact = 0;
    uint64_t word;

    if (!(site->method & PLAIN_METHODS) || (site->rule.flags & RULE_SIGNAL_FRAME) ||
        site_is_anchor(site))
        return false;
    if (site->state.phase == CORO_PHASE_HANDING_OVER)
        kind = CACHE_HIDDEN_FRAME;
    else if (site->state.phase != CORO_PHASE_NONE)
        return false;
    if (site->rule.flags & RULE_OUTERMOST)
        kind = CACHE_LAST_FRAME;
    else if (!pack(&site->rule, &fact))
        return false;
    if (cache_find(view, address, kind, &word))
        return false;
    sfc_cache_add(view, address, kind, fact);
    return true;
}

struct registers {
    uint64_t pc;
    uint64_t sp;
    uint64_t fp;
};

/* The stack pointer must be in the trusted range, whose last word is at `last`. */
static inline bool step(struct registers *at, uint64_t word, uint64_t last, uint64_t signature_mask)
{
    uint64_t base = at->sp;

    if (__builtin_expect(word & BASE_IS_FP, false)) {
        if (at->fp < at->sp || at->fp > last)
            return false;
        base = at->fp;
    }

    uint64_t slot = base + (uint16_t)word;

    if (__builtin_expect(slot > last, false))
        return false;

    uint64_t pc = load_word(base + (uint16_t)word) & ~signature_mask;
    uint64_t to_fp = word >> TO_FP_SHIFT & TO_FP_MASK;
    uint64_t fp = load_word(slot - to_fp * WORD);

    if (__builtin_expect(pc == 0, false))
        return false;
    /* Whether a function saves it cannot be predicted: keep the load out of any branch. */
    __asm__("" : "+r"(fp));
    at->fp = to_fp != 0 ? fp : at->fp;
    at->pc = pc;
    at->sp = slot + (word >> TO_CFA_SHIFT & TO_CFA_MASK) * WORD;
    return true;
}

/* Walks while the frames are in one view. Returns true if it passed the outermost. */
static inline __attribute__((always_inline)) bool run_in_view(struct position *position,
                                                              const struct cache_view view,
                                                              uint64_t last, struct pc_list *list)
{
    struct registers at = {position->site, position->sp, position->fp};
    loose_word *next = list ? list->next : NULL;
    loose_word *end = list ? list->end : NULL;
    uint64_t signature_mask = host_signature_mask();
    uint32_t depth = position->depth;
    bool is_over = false;

    while ((!list || next < end) && cache_view_holds(&view, at.pc)) {
        uint64_t pc = at.pc;
        uint64_t word;

        if (__builtin_expect(cache_find(&view, pc, CACHE_FRAME, &word), true)) {
            if (!step(&at, word, last, signature_mask))
                break;
            if (list)
                *next++ = pc;
        } else if (cache_find(&view, pc, CACHE_LAST_FRAME, &word)) {
            if (list)
                *next++ = pc;
            is_over = true;
            break;
        } else if (!cache_find(&view, pc, CACHE_HIDDEN_FRAME, &word) ||
                   (list && list->shows_hidden) || !step(&at, word, last, signature_mask)) {
            break;
        }
        depth++;
    }
    position->site = at.pc;
    position->sp = at.sp;
    position->fp = at.fp;
    position->depth = depth;
    if (list)
        list->next = next;
    return is_over;
}

static inline __attribute__((always_inline)) bool run(struct position *position, uint64_t last,
                                                      struct pc_list *list)
{
    for (;;) {
        struct cache_view view;

        if (run_in_view(position, CACHE_PERMANENT_VIEW, last, list))
            return true;
        if (!sfc_self_cache_view(position->site, &view) || view.label_offset == 0)
            return false;

        uint32_t depth = position->depth;

        if (run_in_view(position, view, last, list))
            return true;
        if (position->depth == depth)
            return false;
    }
}

bool sfc_plain_run(struct position *position, struct stack_range stack, struct pc_list *list)
{
    if (!stack_range_holds(stack, position->sp))
        return false;
    if (list)
        return run(position, stack.high - WORD, list);
    return run(position, stack.high - WORD, NULL);
}
