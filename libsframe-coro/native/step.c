/* SPDX-License-Identifier: MIT */
/* Applies a site's rule to get from a native frame to its caller, and checks the result. */
#include "libsframe-coro/native/step.h"

#include "libsframe-coro/formats/expression.h"

enum {
    /* A caller lies above its callee, except across this many changes of stack... */
    MAX_STACK_SWITCHES = 32,
    /* ...each of which, unless a signal made it, moves at least this far. */
    MIN_STACK_DISTANCE = 16 * 1024,
    /* With no table to go by, a larger frame is taken for a frame pointer that is none. */
    MAX_GUESSED_FRAME = 1024 * 1024,
};

bool sfc_step_scratch_register(const struct native *native, struct space *space, unsigned number,
                               uint64_t *value)
{
    const struct arch *arch = space->arch;

    if (number >= arch->register_count || number == arch->sp_register ||
        number == arch->fp_register || arch_saved_index(arch, number) >= 0)
        return false;
    if (native->context)
        return space_read_word(space, native->context + arch->context_registers[number], value);
    if (!native->given || !is_given(native->given, number))
        return false;
    *value = native->given->value[number];
    return true;
}

bool sfc_step_register(const struct native *native, struct space *space, const struct position *at,
                       unsigned number, uint64_t *value)
{
    const struct saved_registers *saved = &native->saved;

    if (number == space->arch->sp_register) {
        *value = at->sp;
        return !at->sp_is_estimate;
    }
    if (number == space->arch->fp_register) {
        *value = at->fp;
        return at->fp != 0;
    }
    if (at->depth != native->saved_at.depth)
        return false;

    int index = arch_saved_index(space->arch, number);

    if (index < 0)
        return (at->is_exact || at->depth == 0) &&
               sfc_step_scratch_register(native, space, number, value);
    *value = saved->value[index];
    return (saved->known >> index & 1) &&
           (!(saved->stored >> index & 1) || space_read_word(space, *value, value));
}

struct evaluated_frame {
    struct expression_frame frame; /* first, so that its functions can find the rest */
    const struct native *native;
    struct space *space;
    const struct position *at;
};

static bool read_frame_register(const struct expression_frame *frame, unsigned number,
                                uint64_t *value)
{
    const struct evaluated_frame *own = (const struct evaluated_frame *)frame;

    if (own->space->arch->machine == EM_X86_64 && number == DWARF_X86_64_RA) {
        *value = own->at->site - own->at->is_exact;
        return true;
    }
    return sfc_step_register(own->native, own->space, own->at, number, value);
}

static bool read_frame_memory(const struct expression_frame *frame, uint64_t address, size_t size,
                              uint64_t *value)
{
    return sfc_space_read(((const struct evaluated_frame *)frame)->space, address, size, 0, value);
}

OWN_FRAME static bool evaluate_expression(const struct native *native, struct space *space,
                                          const struct position *at, struct value_rule rule,
                                          uint64_t cfa, uint64_t *value)
{
    const struct module *module = sfc_space_module(space, at->site - 1);
    const struct evaluated_frame own = {
        {read_frame_register, read_frame_memory, cfa}, native, space, at};

    return module &&
           sfc_expression_evaluate(place_bytes(module->eh_frame), rule, &own.frame, value);
}

INLINE enum sframe_coro_end evaluate(const struct native *native, struct space *space,
                                     const struct position *at, struct value_rule rule,
                                     uint64_t cfa, uint64_t *value)
{
    uint64_t base = cfa;

    if (is_expression(rule))
        return evaluate_expression(native, space, at, rule, cfa, value) ? SFRAME_CORO_END_NONE
                                                                        : SFRAME_CORO_END_NO_RULE;
    if (is_from_register(rule) ? !sfc_step_register(native, space, at, rule.dwarf_register, &base)
                               : !is_from_cfa(rule))
        return SFRAME_CORO_END_NO_RULE;
    *value = base + rule.offset;
    if (rule.kind == RULE_REGISTER || rule.kind == RULE_CFA)
        return SFRAME_CORO_END_NONE;
    if (!space_read_word(space, *value, value))
        return SFRAME_CORO_END_UNREADABLE;
    *value += rule.addend;
    return SFRAME_CORO_END_NONE;
}

INLINE enum sframe_coro_end find_cfa(const struct native *native, struct space *space,
                                     const struct position *at, const struct frame_rule *rule,
                                     uint64_t *cfa)
{
    /* Where the stack pointer was lost, the frame record shows where this frame is. */
    if (at->sp_is_estimate && rule->cfa.dwarf_register == space->arch->sp_register &&
        rule->frame_pointer.kind == RULE_AT_CFA) {
        *cfa = at->fp - rule->frame_pointer.offset;
        return SFRAME_CORO_END_NONE;
    }
    return evaluate(native, space, at, rule->cfa, 0, cfa);
}

static enum sframe_coro_end apply_rule(const struct native *native, struct space *space,
                                       const struct position *at, const struct frame_rule *rule,
                                       struct position *caller)
{
    enum sframe_coro_end end = find_cfa(native, space, at, rule, &caller->sp);

    if (!end)
        end = evaluate(native, space, at, rule->return_address, caller->sp, &caller->site);
    if (end)
        return end;
    caller->fp = at->fp;
    if (rule->frame_pointer.kind != RULE_SAME &&
        !has_popped_frame(space->arch, at, rule, caller->sp) &&
        evaluate(native, space, at, rule->frame_pointer, caller->sp, &caller->fp))
        caller->fp = 0;
    caller->is_exact = rule->flags & RULE_SIGNAL_FRAME;
    caller->site = (caller->site & ~space->signature_mask) + caller->is_exact;
    return caller->site == 0 ? SFRAME_CORO_END_COMPLETE : SFRAME_CORO_END_NONE;
}

static bool could_be_frame_pointer(const struct arch *arch, const struct position *at)
{
    return at->fp - at->sp < MAX_GUESSED_FRAME && at->fp % arch->word_size == 0;
}

/* No table vouches for the frame pointer, so what it leads to has to look like a frame. */
OWN_FRAME static enum sframe_coro_end guess_caller(const struct native *native, struct space *space,
                                                   const struct position *at,
                                                   struct position *caller)
{
    const struct arch *arch = space->arch;
    uint64_t instruction;

    if (at->fp == 0 && at->depth > 0 && !(space->methods & ~FRAME_POINTER_METHODS))
        return SFRAME_CORO_END_COMPLETE;
    if (!could_be_frame_pointer(arch, at) ||
        apply_rule(native, space, at, &arch->frame_pointer_rule, caller))
        return SFRAME_CORO_END_NO_RULE;
    caller->sp_is_estimate = !arch->frame_record_is_at_top;
    if (sfc_site_is_code(space, caller->site))
        return SFRAME_CORO_END_NONE;

    /* Generated code that nobody registered. */
    bool is_chained = could_be_frame_pointer(arch, caller) &&
                      !sfc_space_module(space, caller->site) &&
                      caller->site - at->sp > MAX_GUESSED_FRAME &&
                      sfc_space_read(space, caller->site, 1, 0, &instruction);

    return is_chained ? SFRAME_CORO_END_NONE : SFRAME_CORO_END_NO_RULE;
}

static enum sframe_coro_end leave_signal(struct space *space, uint64_t context,
                                         struct position *caller)
{
    const struct arch *arch = space->arch;

    if (!space_read_word(space, context + arch->context_pc, &caller->site) ||
        !space_read_word(space, context + arch->context_registers[arch->sp_register],
                         &caller->sp) ||
        !space_read_word(space, context + arch->context_registers[arch->fp_register], &caller->fp))
        return SFRAME_CORO_END_UNREADABLE;
    caller->site++;
    caller->is_exact = true;
    return SFRAME_CORO_END_NONE;
}

/* Every step makes progress, so every walk ends. */
static bool is_progress(const struct space *space, const struct position *at,
                        struct position *caller)
{
    /* A leaf may have no frame. */
    if (caller->sp > at->sp || (caller->sp == at->sp && at->is_exact && !caller->is_exact))
        return true;

    bool is_other_stack =
        at->sp - caller->sp >= MIN_STACK_DISTANCE &&
        !(stack_range_holds(space->stack, at->sp) && stack_range_holds(space->stack, caller->sp));

    return (caller->is_exact || is_other_stack) && ++caller->stack_switches <= MAX_STACK_SWITCHES;
}

/* A frame that has made a call no longer has its own return address in a register. */
static bool needs_lost_link_register(const struct position *at, const struct frame_rule *rule)
{
    return rule->return_address.kind == RULE_REGISTER && at->depth > 0 && !at->is_exact;
}

enum sframe_coro_end sfc_step(const struct native *native, struct space *space, struct position *at,
                              const struct site *site)
{
    struct position caller = {
        .depth = at->depth + 1,
        .sp_is_estimate = site->flags & SITE_SIZE_IS_ESTIMATE,
        .stack_switches = at->stack_switches,
    };
    enum sframe_coro_end end;

    if (site->flags & SITE_SIGRETURN)
        end = leave_signal(space, at->sp + space->arch->context_from_sp, &caller);
    else if (!site->method || needs_lost_link_register(at, &site->rule))
        end = SFRAME_CORO_END_NO_RULE;
    else if ((site->method & FRAME_POINTER_METHODS) && !(site->flags & SITE_FROM_CODE))
        end = guess_caller(native, space, at, &caller);
    else if (site->rule.flags & RULE_OUTERMOST)
        end = SFRAME_CORO_END_COMPLETE;
    else
        end = apply_rule(native, space, at, &site->rule, &caller);
    if (end)
        return end;
    if (!is_progress(space, at, &caller))
        return SFRAME_CORO_END_BAD_STACK;
    *at = caller;
    return SFRAME_CORO_END_NONE;
}

bool sfc_step_cfa(const struct native *native, struct space *space, const struct frame_rule *rule,
                  uint64_t *cfa)
{
    return !find_cfa(native, space, &native->at, rule, cfa);
}
