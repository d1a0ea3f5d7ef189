/* SPDX-License-Identifier: MIT */
/* Packs the rules of ordinary frames into the cache. */
#include "libsframe-coro/native/plain-rule.h"

#include "libsframe-coro/formats/sframe-section.h"

static bool fits_in_words(int64_t distance, int64_t mask)
{
    return distance > 0 && distance % WORD_SIZE == 0 && distance / WORD_SIZE <= mask;
}

static inline bool pack(const struct frame_rule *rule, uint32_t *fact)
{
    bool base_is_fp = rule->cfa.dwarf_register == HOST_ARCH.fp_register;
    int64_t to_cfa = -(int64_t)rule->return_address.offset;
    int64_t to_return_address = rule->cfa.offset - to_cfa;
    int64_t to_fp = 0;

    if (rule->cfa.kind != RULE_REGISTER || rule->return_address.kind != RULE_AT_CFA ||
        (!base_is_fp && rule->cfa.dwarf_register != HOST_ARCH.sp_register) ||
        (rule->flags & RULE_SIGNAL_FRAME) || !fits_in_words(to_cfa, PLAIN_TO_CFA_MASK) ||
        to_return_address != (uint16_t)to_return_address)
        return false;
    if (rule->frame_pointer.kind != RULE_SAME) {
        to_fp = -to_cfa - rule->frame_pointer.offset;
        if (rule->frame_pointer.kind != RULE_AT_CFA || !fits_in_words(to_fp, PLAIN_TO_FP_MASK) ||
            to_fp > to_return_address)
            return false;
    }
    *fact = to_return_address | to_cfa / WORD_SIZE << PLAIN_TO_CFA_SHIFT |
            to_fp / WORD_SIZE << PLAIN_TO_FP_SHIFT | (base_is_fp ? PLAIN_BASE_IS_FP : 0);
    return true;
}

bool sfc_plain_add(const struct cache_view *view, uint64_t address, const struct site *site)
{
    enum cache_kind kind = CACHE_FRAME;
    uint32_t fact = 0;

    if (!(site->method & TABLE_METHODS) || site_is_anchor(site))
        return false;
    if (site->state.phase == CORO_PHASE_HANDING_OVER)
        kind = CACHE_HIDDEN_FRAME;
    else if (site->state.phase != CORO_PHASE_NONE)
        return false;
    if (site->rule.flags & RULE_OUTERMOST)
        kind = CACHE_LAST_FRAME;
    else if (!pack(&site->rule, &fact))
        return false;
    return cache_add(view, address, kind, fact);
}

bool sfc_plain_learn(struct space *space, struct plain_frame at, uint64_t last, size_t count)
{
    const struct module *module = sfc_space_module(space, at.pc - 1);
    struct sframe_section section;
    size_t learned = 0;

    if (!module || module->sframe.size == 0 ||
        sfc_sframe_open(&section, module_bytes(module, module->sframe)) != FORMAT_OK ||
        section.machine != HOST_ARCH.machine || !space_select_view(space, at.pc))
        return false;

    const struct coro_table *coro = &module->coro;
    bool has_states = coro->header && coro_table_count(coro, CORO_PART_RANGES) > 0;

    while (learned < count && module_holds_code(module, at.pc - 1)) {
        uint64_t address = at.pc - 1 - module->bias;
        struct frame_rule rule;
        uint32_t fact;

        __builtin_prefetch((const void *)&sfc_cache[(uint16_t)at.pc], 1);
        if ((has_states && sfc_coro_find_state(coro, address, NULL)) ||
            sfc_sframe_find_rule(&section, address, &rule) != FORMAT_OK || !pack(&rule, &fact) ||
            !cache_add(&space->view, at.pc, CACHE_FRAME, fact))
            break;
        learned++;
        if (!plain_step(&at, fact, last, space->signature_mask))
            break;
    }
    return learned > 0;
}
