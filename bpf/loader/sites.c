/* SPDX-License-Identifier: MIT */
#include "bpf/loader/sites.h"

static const struct sfc_place nowhere = {.base = SFC_NOWHERE};

static struct sfc_place place_of_rule(struct value_rule rule)
{
    struct sfc_place place = {
        .base = rule.dwarf_register < SFC_CFA ? rule.dwarf_register : SFC_NOWHERE,
        .is_loaded = rule.kind != RULE_REGISTER && rule.kind != RULE_CFA,
        .addend = rule.addend,
        .offset = rule.offset,
    };

    switch (rule.kind) {
    case RULE_CFA:
    case RULE_AT_CFA:
        place.base = SFC_CFA;
        return place;
    case RULE_REGISTER:
    case RULE_AT_REGISTER:
    case RULE_AT_REGISTER_PLUS:
        return place;
    default:
        return nowhere;
    }
}

static struct sfc_place place_of_location(struct coro_location location)
{
    static const enum rule_kind kinds[] = {
        [CORO_LOCATION_UNKNOWN] = RULE_UNKNOWN,         [CORO_LOCATION_REGISTER] = RULE_REGISTER,
        [CORO_LOCATION_AT_REGISTER] = RULE_AT_REGISTER, [CORO_LOCATION_CFA] = RULE_CFA,
        [CORO_LOCATION_AT_CFA] = RULE_AT_CFA,
    };

    if (location.kind >= sizeof kinds / sizeof *kinds)
        return nowhere;
    return place_of_rule(
        (struct value_rule){kinds[location.kind], location.dwarf_register, 0, location.offset});
}

/* The trampoline's rule finds its return address where a ucontext_t has the PC. */
static bool is_sigreturn(const struct frame_rule *rule)
{
    const struct arch *arch = &sfc_arch_x86_64;

    return (rule->flags & RULE_SIGNAL_FRAME) &&
           value_rule_equal(rule->return_address,
                            value_rule_of(RULE_AT_REGISTER, arch->sp_register, arch->context_pc));
}

struct sfc_site sfc_site_with_rule(const struct site *decoded)
{
    const struct arch *arch = &sfc_arch_x86_64;
    const struct frame_rule *rule = &decoded->rule;

    if (!frame_rule_is_usable(rule))
        return (struct sfc_site){0};

    struct sfc_site site = {
        .cfa = place_of_rule(rule->cfa),
        .return_address = place_of_rule(rule->return_address),
        .frame_pointer = place_of_rule(rule->frame_pointer),
        .kept = rule->frame_pointer.kind == RULE_SAME ? 1U << SFC_FP : 0,
        .flags = SFC_HAS_RULE | (rule->flags & RULE_OUTERMOST ? SFC_OUTERMOST : 0) |
                 (rule->flags & RULE_SIGNAL_FRAME ? SFC_SIGNAL_FRAME : 0) |
                 (is_sigreturn(rule) ? SFC_SIGRETURN : 0) |
                 (decoded->flags & SITE_SAVED_FROM_FP ? SFC_SAVED_FROM_FP : 0),
    };

    for (unsigned index = 0; index < SFC_SAVED_COUNT; index++) {
        site.kept |= (decoded->kept >> index & 1) << arch->saved[index];
        site.stored |= (decoded->stored >> index & 1) << arch->saved[index];
        site.saved[index] = decoded->saved[index];
    }
    return site;
}

bool sfc_site_add_state(struct sfc_site *site, const struct coro_table *table, uint64_t address)
{
    const struct coro_range *range;
    const struct coro_state *state = sfc_coro_find_state(table, address, &range);

    if (!state)
        return false;

    const struct coro_coroutine *coroutine = coro_table_coroutine(table, range->coroutine);
    const struct coro_anchor *anchor = coro_table_anchor(table, state->anchor);

    site->flags |= state->anchor != CORO_NO_ANCHOR ? SFC_ANCHOR : 0;
    site->state_flags = state->flags;
    site->index_byte = state->frame.index_byte;
    site->phase = state->phase <= CORO_PHASE_RUNNING_IF_EVEN ? state->phase : CORO_PHASE_NONE;
    site->coroutine_frame = coroutine ? place_of_location(state->frame) : nowhere;
    site->resume = coroutine ? coroutine->resume : 0;
    site->anchor = state->anchor;
    site->anchor_origin = anchor && anchor->origin == CORO_ORIGIN_LOCATION
                              ? place_of_location(anchor->location)
                              : nowhere;
    return true;
}
