/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * What the analysis knows of a register or a word of memory: a term plus a constant. A term is the
 * coroutine frame, the CFA, an opaque result, or a load or bit operation on another value. Terms
 * are interned, so equal expressions compare equal. A load stands for whatever was at that address
 * at some time: enough to say where a value came from, never to say what memory holds now.
 */
#ifndef FINISH_FLOW_VALUE_H
#define FINISH_FLOW_VALUE_H

#include "binary/lowering.h"
#include "finish/decode/decoder.h"
#include "finish/linked-image.h"
#include "support/interned.h"

enum {
    /* The origins of one site's opaque values: one for each register, then each operation. */
    ORIGINS_PER_SITE = 64,
    WORD_SIZE = 8,
};

enum {
    TERM_UNKNOWN, /* not even equal to itself */
    TERM_ZERO,
    TERM_FRAME,
    TERM_CFA,
    TERM_VECTORS, /* the vector registers, as if they were memory */
    FIRST_COMPUTED_TERM,
    FIRST_OPAQUE_TERM = 1 << 30,
};

struct value {
    uint32_t term;
    int64_t offset;
};

enum term_kind {
    TERM_LOAD,        /* `constant` bytes at the operand, zero-extended */
    TERM_ZERO_EXTEND, /* the operand's low `constant` bytes */
    TERM_SIGN_EXTEND,
    TERM_AND, /* the operand and `constant`, and so on */
    TERM_OR,
    TERM_XOR,
    TERM_SHIFT_LEFT,
    TERM_SHIFT_RIGHT,
};

struct term {
    uint16_t kind;
    uint16_t depth;
    uint32_t operand_term;
    int64_t operand_offset;
    int64_t constant;
};

static inline struct value value_constant(int64_t constant)
{
    return (struct value){TERM_ZERO, constant};
}

/* A value that equals only its own copies. `origin` tells it from all others. */
static inline struct value value_opaque(uint32_t origin)
{
    return (struct value){FIRST_OPAQUE_TERM + origin, 0};
}

/* Whether it is the result of arithmetic that could not be followed, and not that of a call. */
static inline bool value_is_computed(struct value value)
{
    return value.term >= FIRST_OPAQUE_TERM &&
           (value.term - FIRST_OPAQUE_TERM) % ORIGINS_PER_SITE >= REGISTER_COUNT;
}

static inline struct value value_plus(struct value value, uint64_t addend)
{
    return value.term == TERM_UNKNOWN ? value : (struct value){value.term, value.offset + addend};
}

static inline bool value_equal(struct value left, struct value right)
{
    return left.term != TERM_UNKNOWN && left.term == right.term && left.offset == right.offset;
}

static inline struct value term_operand(const struct term *term)
{
    return (struct value){term->operand_term, term->operand_offset};
}

/* The operation that made a value's term, or NULL. Good until the next value_apply. */
const struct term *value_term(const struct interned *terms, struct value value);

/* The part of value_apply that is not inline. */
struct value value_compute(struct interned *terms, enum term_kind kind, struct value operand,
                           int64_t constant);

/* Unknown if the operand is, or if the expression has grown too deep to be of use. */
static inline struct value value_apply(struct interned *terms, enum term_kind kind,
                                       struct value operand, int64_t constant)
{
    bool extends = kind == TERM_ZERO_EXTEND || kind == TERM_SIGN_EXTEND;

    /* Most operands are whole words and are not shifted. */
    if (operand.term == TERM_UNKNOWN || (extends && constant >= WORD_SIZE) ||
        (kind == TERM_SHIFT_LEFT && constant == 0))
        return operand;
    return value_compute(terms, kind, operand, constant);
}

/* The term at the bottom of the expression: the frame, the CFA, zero, an opaque one or unknown. */
uint32_t value_root(const struct interned *terms, struct value value);

/* The last load on the way to this value, or NULL. */
const struct term *value_last_load(const struct interned *terms, struct value value);

/* What that load gave, or an unknown value. */
struct value value_last_loaded(const struct interned *terms, struct value value);

/* The load from the frame with which the way to this value begins, or NULL. */
const struct term *value_frame_load(const struct interned *terms, struct value value);

/* Whether a load from `address` lies on the way to this value. */
bool value_is_fetched_through(const struct interned *terms, struct value value,
                              struct value address);

/* The same for a load at any offset from this term. */
bool value_is_fetched_from(const struct interned *terms, struct value value, uint32_t base);

/* Whether the value is exactly the word at some address, which is then stored in `address`. */
bool value_is_word_at(const struct interned *terms, struct value value, struct value *address);

/* Whether it is an address on the native stack, which a function may have realigned. */
bool value_is_on_stack(const struct interned *terms, struct value value);

struct value value_without_extension(const struct interned *terms, struct value value);

/* Something to suppose while evaluating: that a value, or a field of the frame, is `number`. */
struct supposition {
    uint64_t number;
    struct value value;
    int64_t field_offset;
    uint8_t field_size;
};

/* False if the value depends on anything but the supposition and the image's own bytes. */
bool value_evaluate(const struct interned *terms, const struct image *image, struct value value,
                    const struct supposition *supposition, uint64_t *result);

/* The low `size` bytes of a number, extended. */
uint64_t extend(uint64_t number, unsigned size, bool is_signed);

#endif
