/* SPDX-License-Identifier: MIT */
/* What every unwind format decodes to: how to get from a frame to its caller at one address. */
#ifndef FORMATS_RULE_H
#define FORMATS_RULE_H

#include <elf.h>
#include <stdbool.h>
#include <stdint.h>

enum format_status {
    FORMAT_OK,
    FORMAT_NOT_FOUND,   /* nothing covers that address, or an iteration is over */
    FORMAT_DAMAGED,     /* the bytes break their format */
    FORMAT_UNSUPPORTED, /* a version, machine or feature that these decoders do not know */
};

/* DWARF register numbers. */
enum {
    DWARF_X86_64_FP = 6,
    DWARF_X86_64_SP = 7,
    DWARF_X86_64_RA = 16,
    DWARF_AARCH64_FP = 29,
    DWARF_AARCH64_RA = 30,
    DWARF_AARCH64_SP = 31,
    DWARF_S390X_FP = 11,
    DWARF_S390X_RA = 14,
    DWARF_S390X_SP = 15,
    /* The general registers of each of those machines are below this. */
    RULE_REGISTER_LIMIT = 32,
};

struct frame_registers {
    uint8_t stack_pointer;
    uint8_t frame_pointer;
    uint8_t return_address;
};

/* For an e_machine; all 0 if it is none of those. */
static inline struct frame_registers frame_registers_of(uint16_t machine)
{
    switch (machine) {
    case EM_X86_64:
        return (struct frame_registers){DWARF_X86_64_SP, DWARF_X86_64_FP, DWARF_X86_64_RA};
    case EM_AARCH64:
        return (struct frame_registers){DWARF_AARCH64_SP, DWARF_AARCH64_FP, DWARF_AARCH64_RA};
    case EM_S390:
        return (struct frame_registers){DWARF_S390X_SP, DWARF_S390X_FP, DWARF_S390X_RA};
    default:
        return (struct frame_registers){0};
    }
}

/* "Register" is its value in the frame that is being left. */
enum rule_kind {
    RULE_SAME,             /* the caller's value is still in its register */
    RULE_UNDEFINED,        /* the caller has no such value */
    RULE_UNKNOWN,          /* it has one, but not one that this type can express */
    RULE_REGISTER,         /* the value is register + offset */
    RULE_AT_REGISTER,      /* it is stored at register + offset */
    RULE_AT_REGISTER_PLUS, /* it is `addend` more than what is stored there */
    RULE_CFA,              /* the value is CFA + offset */
    RULE_AT_CFA,           /* it is stored at CFA + offset */
    /* For these, `offset` is the low half of the address of a DWARF expression in .eh_frame. */
    RULE_EXPRESSION,    /* the value is the expression's */
    RULE_AT_EXPRESSION, /* it is stored where the expression says */
};

/* Fields that its kind does not use are 0, and its register is below RULE_REGISTER_LIMIT. */
struct value_rule {
    uint8_t kind;
    uint8_t dwarf_register;
    int16_t addend;
    int32_t offset;
};

enum rule_flag {
    /* The caller was interrupted: its PC is exact, not a return address. */
    RULE_SIGNAL_FRAME = 1,
    /* There is no caller. The return address is RULE_UNDEFINED; ignore the rest. */
    RULE_OUTERMOST = 2,
    /* The return address carries an AArch64 pointer authentication code... */
    RULE_RA_SIGNED = 4,
    /* ...made with key B. */
    RULE_RA_KEY_B = 8,
};

/*
 * The CFA is the caller's stack pointer; its rule is not based on the CFA itself. A
 * return address is never RULE_SAME: one still in the link register is RULE_REGISTER.
 */
struct frame_rule {
    struct value_rule cfa;
    struct value_rule return_address;
    struct value_rule frame_pointer;
    uint32_t flags; /* wide, so that there is no padding and rules can be compared as bytes */
};

/* A rule, or RULE_UNKNOWN if the register or the offset does not fit one. */
static inline struct value_rule value_rule_of(enum rule_kind kind, uint64_t dwarf_register,
                                              int64_t offset)
{
    if (dwarf_register >= RULE_REGISTER_LIMIT || offset != (int32_t)offset)
        return (struct value_rule){.kind = RULE_UNKNOWN};
    return (struct value_rule){.kind = kind, .dwarf_register = dwarf_register, .offset = offset};
}

/* Whether it leads to a caller, or says that there is none. */
static inline bool frame_rule_is_usable(const struct frame_rule *rule)
{
    return (rule->flags & RULE_OUTERMOST) ||
           (rule->cfa.kind != RULE_UNKNOWN && rule->return_address.kind != RULE_UNKNOWN);
}

static inline bool value_rule_equal(struct value_rule left, struct value_rule right)
{
    return left.kind == right.kind && left.dwarf_register == right.dwarf_register &&
           left.addend == right.addend && left.offset == right.offset;
}

static inline bool frame_rule_equal(const struct frame_rule *left, const struct frame_rule *right)
{
    return value_rule_equal(left->cfa, right->cfa) &&
           value_rule_equal(left->return_address, right->return_address) &&
           value_rule_equal(left->frame_pointer, right->frame_pointer) &&
           left->flags == right->flags;
}

#endif
