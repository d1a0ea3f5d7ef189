/* SPDX-License-Identifier: MIT */
/* Starts the native walk, drives its steps, and recovers registers when they are asked for. */
#include "libsframe-coro/native/native.h"

#include "libsframe-coro/native/no-table.h"
#include "libsframe-coro/native/step.h"

static void trust_stack(struct space *space, uint64_t sp)
{
    if (space->target || stack_range_holds(space->stack, sp))
        return;
    if (stack_range_holds(sfc_self_stack, sp) || sfc_self_extend_stack(sp))
        space->stack = sfc_self_stack;
}

/* Makes this frame the one whose registers are held, with none known. */
INLINE void forget_registers(struct native *native, struct position at)
{
    native->saved_at = at;
    native->saved.known = 0;
    native->saved.stored = 0;
    native->context = 0;
    native->given = NULL;
}

INLINE void begin(struct native *native, struct position position)
{
    native->at = position;
    native->replayed.depth = 0;
    native->end = SFRAME_CORO_END_NONE;
    forget_registers(native, position);
}

void sfc_native_start_caller(struct native *native, struct space *space,
                             const struct caller *caller)
{
    space->stack = sfc_self_stack;
    begin(native, (struct position){.site = caller->pc, .sp = caller->sp, .fp = caller->fp});
#pragma GCC unroll HOST_SAVED_COUNT
    for (unsigned index = 0; index < HOST_SAVED_COUNT; index++)
        native->saved.value[index] = ((const volatile uint64_t *)caller->saved)[index];
    native->saved.known = UINT32_MAX;
    if (stack_range_holds(space->stack, caller->sp))
        return;
    trust_stack(space, caller->sp);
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
    begin(native,
          (struct position){
              .site = (pc & ~space->signature_mask) + is_exact,
              .sp = given->value[arch->sp_register],
              .fp = is_given(given, arch->fp_register) ? given->value[arch->fp_register] : 0,
              .is_exact = is_exact,
          });
    trust_stack(space, native->at.sp);
    native->given = given;
    for (unsigned index = 0; index < arch->saved_count; index++) {
        native->saved.value[index] = given->value[arch->saved[index]];
        native->saved.known |= is_given(given, arch->saved[index]) << index;
    }
    return true;
}

/* Outside every module, only generated code that nobody has registered makes calls. */
bool sfc_native_check_address(struct native *native, struct space *space)
{
    const struct position *at = &native->at;

    if (at->is_exact || at->depth == 0 ||
        (!sfc_space_module(space, at->site - 1) && sfc_follows_call(space, at->site)))
        return true;
    native->end = SFRAME_CORO_END_BAD_STACK;
    return false;
}

/* The site may gain a rule. */
static enum sframe_coro_end step_any(const struct native *native, struct space *space,
                                     struct position *at, struct site *site)
{
    if ((site->method & FRAME_POINTER_METHODS) && !(site->flags & SITE_SIGRETURN))
        sfc_find_rule_in_code(native, space, at, site);
    return sfc_step(native, space, at, site);
}

/* Brings the held registers one frame further. */
OWN_FRAME static bool step_with_registers(struct native *native, struct space *space)
{
    struct position *at = &native->saved_at;
    struct position callee = *at;
    struct site site;

    sfc_site_find(space, at->site, REQUEST_DETAILED | position_request(at), &site);
    if (!step_plainly(space, at, &site) && step_any(native, space, at, &site))
        return false;
    if (has_popped_frame(space->arch, &callee, &site.rule, at->sp)) {
        site.kept |= site.stored;
        site.stored = 0;
    }
    saved_registers_restore(&native->saved, ARCH_MAX_SAVED, &site,
                            site.flags & SITE_SAVED_FROM_FP ? callee.fp : at->sp);
    if (at->is_exact) {
        native->context = 0;
        native->given = NULL;
    }
    return true;
}

OWN_FRAME static void walk_with_registers(struct native *native, struct space *space)
{
    struct position *at = &native->saved_at;
    uint32_t depth = native->at.depth;

    while (at->depth != depth) {
        if (may_run_plain(space, at) && stack_range_holds(space->stack, at->sp))
            sfc_plain_run_with_registers(at, &native->saved, &space->view,
                                         stack_range_last(space->stack), depth);
        if (at->depth != depth && !step_with_registers(native, space))
            break;
    }
    /* The stack has changed since the first pass. */
    if (at->depth != depth || at->sp != native->at.sp)
        forget_registers(native, native->at);
}

/* Brings the held registers up to the current frame. */
INLINE void catch_up(struct native *native, struct space *space)
{
    if (native->saved_at.depth == native->at.depth)
        return;
    if (native->saved_at.depth == 0 && native->at.depth == native->replayed.depth &&
        sfc_replay_registers(&native->replayed, &native->saved))
        position_move(&native->saved_at, position_frame(&native->at), native->at.depth);
    else
        walk_with_registers(native, space);
}

INLINE void prepare(struct native *native, struct space *space, struct value_rule rule)
{
    if (is_expression(rule) ||
        (is_from_register(rule) && rule.dwarf_register != space->arch->sp_register &&
         rule.dwarf_register != space->arch->fp_register))
        catch_up(native, space);
}

static void hold_context(struct native *native, const struct arch *arch, uint64_t context)
{
    forget_registers(native, native->at);
    native->context = context;
    for (unsigned index = 0; index < arch->saved_count; index++)
        native->saved.value[index] = context + arch->context_registers[arch->saved[index]];
    native->saved.known = UINT32_MAX;
    native->saved.stored = UINT32_MAX;
}

void sfc_native_step_slowly(struct native *native, struct space *space, struct site *site)
{
    uint64_t sp = native->at.sp;

    prepare(native, space, site->rule.cfa);
    prepare(native, space, site->rule.return_address);
    prepare(native, space, site->rule.frame_pointer);
    native->end = step_any(native, space, &native->at, site);
    if (native->end)
        return;
    if (site->flags & SITE_SIGRETURN)
        hold_context(native, space->arch, sp + space->arch->context_from_sp);
    trust_stack(space, native->at.sp);
}

enum run_end sfc_native_learn(struct native *native, struct space *space, struct pc_list *list)
{
    enum run_end outcome = RUN_UNCACHED;

    while (outcome == RUN_UNCACHED &&
           sfc_plain_learn(space, position_frame(&native->at),
                           list ? (size_t)(list->end - list->next) : SIZE_MAX))
        outcome = sfc_plain_run(&native->at, space->stack, list);
    return outcome;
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
    uint64_t base;

    switch (location.kind) {
    case CORO_LOCATION_REGISTER:
    case CORO_LOCATION_AT_REGISTER:
        prepare(native, space, (struct value_rule){RULE_REGISTER, location.dwarf_register, 0, 0});
        /* A table names a scratch register at a call only if nothing further in writes it. */
        if (!sfc_step_register(native, space, &native->at, location.dwarf_register, &base) &&
            !sfc_step_scratch_register(native, space, location.dwarf_register, &base))
            return false;
        break;
    case CORO_LOCATION_CFA:
    case CORO_LOCATION_AT_CFA:
        if (!sfc_native_cfa(native, space, site, &base))
            return false;
        break;
    default:
        return false;
    }
    *value = base + location.offset;
    return location.kind == CORO_LOCATION_REGISTER || location.kind == CORO_LOCATION_CFA ||
           space_read_word(space, *value, value);
}
