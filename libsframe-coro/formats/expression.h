/* SPDX-License-Identifier: MIT */
/* Evaluates the DWARF expressions of call frame information, for a 64-bit machine. */
#ifndef FORMATS_EXPRESSION_H
#define FORMATS_EXPRESSION_H

#include "libsframe-coro/formats/bytes.h"
#include "libsframe-coro/formats/rule.h"

/* Those that CFI may use. The reader cannot depend on elfutils for <dwarf.h>. */
enum expression_operation {
    EXPRESSION_DEREF = 0x06,
    EXPRESSION_CONST1U = 0x08, /* then signed, and the same for 2, 4 and 8 bytes */
    EXPRESSION_CONST8S = 0x0f,
    EXPRESSION_CONSTU = 0x10,
    EXPRESSION_CONSTS = 0x11,
    EXPRESSION_DUP = 0x12,
    EXPRESSION_DROP = 0x13,
    EXPRESSION_OVER = 0x14,
    EXPRESSION_PICK = 0x15,
    EXPRESSION_SWAP = 0x16,
    EXPRESSION_ROT = 0x17,
    EXPRESSION_ABS = 0x19,
    EXPRESSION_AND = 0x1a,
    EXPRESSION_DIV = 0x1b,
    EXPRESSION_MINUS = 0x1c,
    EXPRESSION_MOD = 0x1d,
    EXPRESSION_MUL = 0x1e,
    EXPRESSION_NEG = 0x1f,
    EXPRESSION_NOT = 0x20,
    EXPRESSION_OR = 0x21,
    EXPRESSION_PLUS = 0x22,
    EXPRESSION_PLUS_UCONST = 0x23,
    EXPRESSION_SHL = 0x24,
    EXPRESSION_SHR = 0x25,
    EXPRESSION_SHRA = 0x26,
    EXPRESSION_XOR = 0x27,
    EXPRESSION_BRA = 0x28,
    EXPRESSION_EQ = 0x29,
    EXPRESSION_GE = 0x2a,
    EXPRESSION_GT = 0x2b,
    EXPRESSION_LE = 0x2c,
    EXPRESSION_LT = 0x2d,
    EXPRESSION_NE = 0x2e,
    EXPRESSION_SKIP = 0x2f,
    EXPRESSION_LIT0 = 0x30,
    EXPRESSION_LIT31 = 0x4f,
    EXPRESSION_BREG0 = 0x70,
    EXPRESSION_BREG31 = 0x8f,
    EXPRESSION_BREGX = 0x92,
    EXPRESSION_DEREF_SIZE = 0x94,
    EXPRESSION_NOP = 0x96,
};

/* The frame that is being left. Each function fails if the value cannot be had. */
struct expression_frame {
    bool (*read_register)(const struct expression_frame *frame, unsigned number, uint64_t *value);
    bool (*read_memory)(const struct expression_frame *frame, uint64_t address, size_t size,
                        uint64_t *value);
    uint64_t cfa; /* what the stack starts with */
};

/* The value that a RULE_EXPRESSION or RULE_AT_EXPRESSION from this .eh_frame gives. */
bool sfc_expression_evaluate(struct bytes eh_frame, struct value_rule rule,
                             const struct expression_frame *frame, uint64_t *value);

#endif
