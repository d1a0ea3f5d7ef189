/* SPDX-License-Identifier: GPL-3.0-or-later */
/* What the libFuzzer harnesses share. scripts/fuzz builds, seeds and runs them. */
#ifndef FUZZ_HARNESS_H
#define FUZZ_HARNESS_H

#include <assert.h>
#include <stddef.h>
#include <stdint.h>

#include "libsframe-coro/formats/rule.h"

enum {
    LOAD_ADDRESS = 0x400000,
    /* Rows that are each looked up again cost their number squared, and find nothing more. */
    MAX_LOOK_UPS = 64,
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* What rule.h promises, and the reader relies on. */
static inline void check_rule(const struct frame_rule *rule)
{
    assert((rule->cfa.kind >= RULE_UNKNOWN && rule->cfa.kind <= RULE_AT_REGISTER_PLUS) ||
           rule->cfa.kind == RULE_EXPRESSION);
    assert(rule->return_address.kind != RULE_SAME);
    assert(rule->cfa.dwarf_register < RULE_REGISTER_LIMIT);
    assert(rule->return_address.dwarf_register < RULE_REGISTER_LIMIT);
    assert(rule->frame_pointer.dwarf_register < RULE_REGISTER_LIMIT);
    assert(!(rule->flags & RULE_OUTERMOST) == (rule->return_address.kind != RULE_UNDEFINED));
}

#endif
