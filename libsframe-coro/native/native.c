/* SPDX-License-Identifier: MIT */
/* Starts the native walk, drives its steps, and recovers registers when they are asked for. */
#include "libsframe-coro/native/native.h"

#include "libsframe-coro/native/step.h"

static void trust_stack(struct space *space, uint64_t sp)
{
    if (!space->target && !stack_range_holds(space->stack, sp) && sfc_self_extend_stack(sp))
        space->stack = sfc_self_stack;
}

/* Makes the current frame the one whose registers are held, with none known. */
static void forget_registers(struct native *native)
{
    native->saved_at = native->at;
    native->saved_known = 0;
    native->saved_stored = 0;
    native->context = 0;
    native->given = NULL;
}

static void begin(struct native *native, struct space *space, struct position position)
{
    native->at = position;
    native->end = SFRAME_CORO_END_NONE;
    forget_registers(native);
    trust_stack(space, position.sp);
}

void sfc_native_start_caller(struct native *native, struct space *space,
                             const struct caller *caller)
{
    begin(native, space, (struct position){.site = caller->pc, .sp = caller->sp, .fp = caller->fp});
    for (unsigned index = 0; index < HOST_ARCH.saved_count; index++)
        native->saved[index] = caller->saved[index];
    native->saved_known = UINT16_MAX;
    if (!stack_range_holds(space->stack, caller->sp)) {
        /* A fiber's or a signal's stack. The page that is in use cannot go away. */
        space->stack.low = caller->sp - caller->sp % SMALLEST_PAGE;
        space->stack.high = space->stack.low + SMALLEST_PAGE;
    }
}

bool sfc_native_start_given(struct native *native, struct space *space, uint64_t pc, bool is_exact,
                            const struct given_registers *given)
{
    const struct arch *arch = space->arch;

    if (!is_given(given, arch->sp_register))
        return false;
    begin(native, space,
          (struct position){
              .site = (pc & ~space->signature_mask) + is_exact,
              .sp = given->value[arch->sp_register],
              .fp = is_given(given, arch->fp_register) ? given->value[arch->fp_register] : 0,
              .is_exact = is_exact,
          });
    native->given = given;
    for (unsigned index = 0; index < arch->saved_count; index++) {
        native->saved[index] = given->value[arch->saved[index]];
        native->saved_known |= is_given(given, arch->saved[index]) << index;
    }
    return true;
}

static bool may_run_plain(const struct space *space, const struct position *at)
{
    return !at->is_exact && !at->sp_is_estimate &&
           (space->methods & TABLE_METHODS) == TABLE_METHODS;
}

static void restore_saved(struct native *native, const struct arch *arch, const struct site *site,
                          uint64_t base)
{
    for (unsigned index = 0; index < arch->saved_count; index++) {
        uint16_t bit = 1U << index;

        if (site->saved[index] == SAVED_UNKNOWN) {
            native->saved_known &= ~bit;
        } else if (site->saved[index] != SAVED_SAME && base != 0) {
            native->saved[index] = base + site->saved[index] * sizeof(uint64_t);
            native->saved_known |= bit;
            native->saved_stored |= bit;
        }
    }
    native->context = 0;
    native->given = NULL;
}

/* The first pass has usually left a word for the frame, which is quicker to apply than its rule. */
static bool step_by_word(const struct space *space, struct position *at)
{
    struct plain_frame frame = position_frame(at);
    uint64_t word;

    if (!may_run_plain(space, at) || !stack_range_holds(space->stack, at->sp) ||
        !cache_view_holds(&space->view, at->site) ||
        !cache_find(&space->view, at->site, CACHE_FRAME, &word) ||
        !plain_step(&frame, word, space->stack.high - WORD_SIZE, space->signature_mask))
        return false;
    position_move(at, frame, at->depth + 1);
    return true;
}

/* Brings the held registers up to the current frame. */
OWN_FRAME static void catch_up(struct native *native, struct space *space)
{
    struct position *at = &native->saved_at;

    while (at->depth != native->at.depth) {
        struct site site;
        struct position callee = *at;

        sfc_site_find(space, at->site, true, &site);
        if (!step_by_word(space, at) && sfc_step(native, space, at, &site))
            break;

        uint64_t base = site.flags & SITE_SAVED_FROM_FP ? callee.fp : at->sp;

        if (has_popped_frame(space->arch, &callee, &site.rule, at->sp))
            base = 0;
        restore_saved(native, space->arch, &site, base);
    }
    /* The stack has changed since the first pass. */
    if (at->depth != native->at.depth || at->sp != native->at.sp)
        forget_registers(native);
}

INLINE void prepare(struct native *native, struct space *space, struct value_rule rule)
{
    if (is_from_register(rule) && rule.dwarf_register != space->arch->sp_register &&
        rule.dwarf_register != space->arch->fp_register)
        catch_up(native, space);
}

static void hold_context(struct native *native, const struct arch *arch, uint64_t context)
{
    forget_registers(native);
    native->context = context;
    for (unsigned index = 0; index < arch->saved_count; index++)
        native->saved[index] = context + arch->context_registers[arch->saved[index]];
    native->saved_known = UINT16_MAX;
    native->saved_stored = UINT16_MAX;
}

void sfc_native_step(struct native *native, struct space *space, const struct site *site)
{
    uint64_t sp = native->at.sp;

    prepare(native, space, site->rule.cfa);
    prepare(native, space, site->rule.return_address);
    prepare(native, space, site->rule.frame_pointer);
    native->end = sfc_step(native, space, &native->at, site);
    if (native->end)
        return;
    if (site->flags & SITE_SIGRETURN)
        hold_context(native, space->arch, sp + space->arch->context_from_sp);
    trust_stack(space, native->at.sp);
}

void sfc_native_run_plain(struct native *native, struct space *space, struct pc_list *list)
{
    struct position *at = &native->at;

    if (native->end || !may_run_plain(space, at))
        return;
    while (!sfc_plain_run(at, space->stack, list)) {
        size_t wanted = list ? (size_t)(list->end - list->next) : SIZE_MAX;

        if (wanted == 0 || !stack_range_holds(space->stack, at->sp) ||
            sfc_site_is_recorded(at->site) ||
            !sfc_plain_learn(space, position_frame(at), space->stack.high - WORD_SIZE, wanted))
            return;
    }
    native->end = SFRAME_CORO_END_COMPLETE;
}

bool sfc_native_cfa(struct native *native, struct space *space, const struct site *site,
                    uint64_t *cfa)
{
    if (!(site->method & ~FRAME_POINTER_METHODS))
        return false;
    prepare(native, space, site->rule.cfa);
    return sfc_step_cfa(native, space, &site->rule, cfa);
}

bool sfc_native_locate(struct native *native, struct space *space, const struct site *site,
                       struct coro_location location, uint64_t *value)
{
    static const uint8_t rule_kinds[] = {
        [CORO_LOCATION_UNKNOWN] = RULE_UNKNOWN,         [CORO_LOCATION_REGISTER] = RULE_REGISTER,
        [CORO_LOCATION_AT_REGISTER] = RULE_AT_REGISTER, [CORO_LOCATION_CFA] = RULE_CFA,
        [CORO_LOCATION_AT_CFA] = RULE_AT_CFA,
    };
    uint64_t cfa = 0;

    if (location.kind >= sizeof rule_kinds)
        return false;

    struct value_rule rule =
        value_rule_of(rule_kinds[location.kind], location.dwarf_register, location.offset);

    if (is_from_cfa(rule) && !sfc_native_cfa(native, space, site, &cfa))
        return false;
    prepare(native, space, rule);
    return sfc_step_value(native, space, rule, cfa, value);
}
