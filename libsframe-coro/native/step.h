/* SPDX-License-Identifier: MIT */
/* One step of the native walk, with whatever registers are held at the time. */
#ifndef NATIVE_STEP_H
#define NATIVE_STEP_H

#include "libsframe-coro/native/registers.h"
#include "libsframe-coro/native/site.h"

/* Moves `at`, which is native->at or native->saved_at, to its caller; or says why it cannot. */
enum sframe_coro_end sfc_step(const struct native *native, struct space *space, struct position *at,
                              const struct site *site);

/* The CFA of the frame at native->at. */
bool sfc_step_cfa(const struct native *native, struct space *space, const struct frame_rule *rule,
                  uint64_t *cfa);

/* A register of the frame at `at`. Apart from the two pointers, only saved_at's are known. */
bool sfc_step_register(const struct native *native, struct space *space, const struct position *at,
                       unsigned number, uint64_t *value);

/* A register that no callee saves, as the last interrupted frame had it, or else the first. */
bool sfc_step_scratch_register(const struct native *native, struct space *space, unsigned number,
                               uint64_t *value);

static inline bool is_from_register(struct value_rule rule)
{
    return rule.kind == RULE_REGISTER || rule.kind == RULE_AT_REGISTER ||
           rule.kind == RULE_AT_REGISTER_PLUS;
}

static inline bool is_from_cfa(struct value_rule rule)
{
    return rule.kind == RULE_CFA || rule.kind == RULE_AT_CFA;
}

static inline bool is_expression(struct value_rule rule)
{
    return rule.kind == RULE_EXPRESSION || rule.kind == RULE_AT_EXPRESSION;
}

static inline bool is_given(const struct given_registers *given, unsigned number)
{
    return given->known >> number & 1;
}

/*
 * A function that realigns its stack saves registers relative to its frame pointer. GCC's rows go
 * on saying so after the epilogue has popped them all, when that pointer is outside the frame.
 */
static inline bool has_popped_frame(const struct arch *arch, const struct position *at,
                                    const struct frame_rule *rule, uint64_t cfa)
{
    return rule->frame_pointer.kind == RULE_AT_REGISTER &&
           rule->frame_pointer.dwarf_register == arch->fp_register && at->is_exact &&
           !(rule->flags & RULE_SIGNAL_FRAME) && rule->cfa.kind == RULE_REGISTER &&
           at->fp - at->sp >= cfa - at->sp;
}

#endif
