/* SPDX-License-Identifier: MIT */
/* Applies a site's rule to get from a native frame to its caller, and checks the result. */
#include "libsframe-coro/core/native.h"

enum {
    /* A caller lies above its callee, except across this many changes of stack... */
    MAX_STACK_SWITCHES = 32,
    /* ...each of which, unless a signal made it, moves at least this far. */
    MIN_STACK_DISTANCE = 16 * 1024,
    /* With no table to go by, a larger frame is taken for a frame pointer that is none. */
    MAX_GUESSED_FRAME = 1024 * 1024,
};

static bool is_from_register(struct value_rule rule)
{
    return rule.kind == RULE_REGISTER || rule.kind == RULE_AT_REGISTER ||
           rule.kind == RULE_AT_REGISTER_PLUS;
}

static bool is_from_cfa(struct value_rule rule)
{
    return rule.kind == RULE_CFA || rule.kind == RULE_AT_CFA;
}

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

static bool is_given(const struct given_registers *given, unsigned number)
{
    return given->known >> number & 1;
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

/* A register of the frame at saved_at, other than its two pointers. */
static bool held_register(const struct native *native, struct space *space, unsigned number,
                          uint64_t *value)
{
    const struct arch *arch = space->arch;

    if (number >= arch->register_count)
        return false;
    for (unsigned index = 0; index < arch->saved_count; index++) {
        if (arch->saved[index] != number)
            continue;
        *value = native->saved[index];
        return (native->saved_known >> index & 1) &&
               (!(native->saved_stored >> index & 1) || space_read_word(space, *value, value));
    }
    if (native->context)
        return space_read_word(space, native->context + arch->context_registers[number], value);
    if (!native->given || !is_given(native->given, number))
        return false;
    *value = native->given->value[number];
    return true;
}

INLINE bool get_register(const struct native *native, struct space *space,
                         const struct position *at, unsigned number, uint64_t *value)
{
    if (number == space->arch->sp_register) {
        *value = at->sp;
        return !at->sp_is_estimate;
    }
    if (number == space->arch->fp_register) {
        *value = at->fp;
        return at->fp != 0;
    }
    return at->depth == native->saved_at.depth && held_register(native, space, number, value);
}

INLINE enum sframe_coro_end evaluate(const struct native *native, struct space *space,
                                     const struct position *at, struct value_rule rule,
                                     uint64_t cfa, uint64_t *value)
{
    uint64_t base = cfa;

    if (is_from_register(rule) ? !get_register(native, space, at, rule.dwarf_register, &base)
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

/*
 * A function that realigns its stack saves registers relative to its frame pointer. GCC's rows go
 * on saying so after the epilogue has popped them all, when that pointer is outside the frame.
 */
static bool has_popped_frame(const struct arch *arch, const struct position *at,
                             const struct frame_rule *rule, uint64_t cfa)
{
    return rule->frame_pointer.kind == RULE_AT_REGISTER &&
           rule->frame_pointer.dwarf_register == arch->fp_register && at->is_exact &&
           !(rule->flags & RULE_SIGNAL_FRAME) && rule->cfa.kind == RULE_REGISTER &&
           at->fp - at->sp >= cfa - at->sp;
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

static bool is_code(struct space *space, uint64_t return_address)
{
    const struct module *module = sfc_space_module(space, return_address - 1);
    struct frame_rule rule;

    return (module && module_holds_code(module, return_address - 1)) ||
           (!space->target && sfc_self_find_generated_rule(return_address - 1, &rule));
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

    /* A call through a bad pointer faults before the callee has done anything. */
    if (at->is_exact && !is_code(space, at->site) &&
        !sfc_space_read(space, position_pc(at), 1, 0, &instruction) &&
        !apply_rule(native, space, at, &arch->entry_rule, caller) && is_code(space, caller->site))
        return SFRAME_CORO_END_NONE;
    if (at->fp == 0 && !(space->methods & ~FRAME_POINTER_METHODS))
        return SFRAME_CORO_END_COMPLETE;
    if (!could_be_frame_pointer(arch, at) ||
        apply_rule(native, space, at, &arch->frame_pointer_rule, caller))
        return SFRAME_CORO_END_NO_RULE;
    caller->sp_is_estimate = !arch->frame_record_is_at_top;
    if (is_code(space, caller->site))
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

/* Moves `at`, which is native->at or native->saved_at, to its caller. */
static enum sframe_coro_end advance(const struct native *native, struct space *space,
                                    struct position *at, const struct site *site)
{
    struct position caller = {.depth = at->depth + 1, .stack_switches = at->stack_switches};
    enum sframe_coro_end end;

    if (site->flags & SITE_SIGRETURN)
        end = leave_signal(space, at->sp + space->arch->context_from_sp, &caller);
    else if (!site->method)
        end = SFRAME_CORO_END_NO_RULE;
    else if (site->method & FRAME_POINTER_METHODS)
        end = guess_caller(native, space, at, &caller);
    else if (site->rule.flags & RULE_OUTERMOST)
        end = SFRAME_CORO_END_COMPLETE;
    else if (site->rule.return_address.kind == RULE_REGISTER && at->depth > 0 && !at->is_exact)
        end = SFRAME_CORO_END_NO_RULE; /* a call has overwritten it */
    else
        end = apply_rule(native, space, at, &site->rule, &caller);
    if (end)
        return end;
    if (!is_progress(space, at, &caller))
        return SFRAME_CORO_END_BAD_STACK;
    *at = caller;
    return SFRAME_CORO_END_NONE;
}

/* A base of 0 says that the function has already restored what it saved. */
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

/* Brings the held registers up to the current frame. */
OWN_FRAME static void catch_up(struct native *native, struct space *space)
{
    struct position *at = &native->saved_at;

    while (at->depth != native->at.depth) {
        struct site site;
        struct position callee = *at;

        sfc_site_find(space, at->site, true, &site);
        if (advance(native, space, at, &site))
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
    native->end = advance(native, space, &native->at, site);
    if (native->end)
        return;
    if (site->flags & SITE_SIGRETURN)
        hold_context(native, space->arch, sp + space->arch->context_from_sp);
    trust_stack(space, native->at.sp);
}

void sfc_native_run_plain(struct native *native, struct space *space, struct pc_list *list)
{
    struct position *at = &native->at;

    if (native->end || at->is_exact || at->sp_is_estimate ||
        (space->methods & TABLE_METHODS) != TABLE_METHODS)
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
    return !find_cfa(native, space, &native->at, &site->rule, cfa);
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
    return !evaluate(native, space, &native->at, rule, cfa, value);
}
