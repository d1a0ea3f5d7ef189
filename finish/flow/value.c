/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "finish/flow/value.h"

#include <limits.h>

enum {
    /* A jump through a table, the deepest expression that matters, takes about eight. */
    MAX_TERM_DEPTH = 12,
    SHIFT_COUNT_MASK = 63,
};

uint64_t extend(uint64_t number, unsigned size, bool is_signed)
{
    if (size == 0 || size >= WORD_SIZE)
        return number;

    unsigned unused = (WORD_SIZE - size) * CHAR_BIT;

    return is_signed ? (uint64_t)((int64_t)(number << unused) >> unused)
                     : number << unused >> unused;
}

static uint64_t compute(enum term_kind kind, uint64_t operand, uint64_t constant)
{
    switch (kind) {
    case TERM_AND:
        return operand & constant;
    case TERM_OR:
        return operand | constant;
    case TERM_XOR:
        return operand ^ constant;
    case TERM_SHIFT_LEFT:
        return operand << (constant & SHIFT_COUNT_MASK);
    case TERM_SHIFT_RIGHT:
        return operand >> (constant & SHIFT_COUNT_MASK);
    default:
        return extend(operand, constant, kind == TERM_SIGN_EXTEND);
    }
}

const struct term *value_term(const struct interned *terms, struct value value)
{
    if (value.term < FIRST_COMPUTED_TERM || value.term >= FIRST_OPAQUE_TERM)
        return NULL;
    return interned_at(terms, value.term - FIRST_COMPUTED_TERM, NULL);
}

static bool changes_nothing(const struct term *made_by, enum term_kind kind, struct value operand,
                            int64_t constant)
{
    if (kind != TERM_ZERO_EXTEND && kind != TERM_SIGN_EXTEND)
        return false;
    if (!made_by || operand.offset != 0 ||
        (made_by->kind != TERM_LOAD && made_by->kind != TERM_ZERO_EXTEND))
        return false;
    return kind == TERM_ZERO_EXTEND ? made_by->constant <= constant : made_by->constant < constant;
}

/* Finds the low `size` bytes of a value, where a mask has cleared all that is not known of them. */
static bool find_low_bytes(const struct interned *terms, struct value value, unsigned size,
                           uint64_t *number)
{
    const struct term *term = value_term(terms, value);
    uint64_t operand = 0;

    if (!term || term->kind == TERM_LOAD || term->kind == TERM_SHIFT_RIGHT)
        return false;

    bool is_cleared = term->kind == TERM_AND && extend(term->constant, size, false) == 0;

    if (!is_cleared && !find_low_bytes(terms, term_operand(term), size, &operand))
        return false;
    *number = compute(term->kind, operand, term->constant) + value.offset;
    return true;
}

struct value value_compute(struct interned *terms, enum term_kind kind, struct value operand,
                           int64_t constant)
{
    const struct term *made_by = value_term(terms, operand);
    struct term term = {
        .kind = kind,
        .depth = made_by ? made_by->depth + 1 : 1,
        .operand_term = operand.term,
        .operand_offset = operand.offset,
        .constant = constant,
    };
    uint64_t low;

    if (changes_nothing(made_by, kind, operand, constant))
        return operand;
    if (operand.term == TERM_ZERO && kind != TERM_LOAD)
        return value_constant(compute(kind, operand.offset, constant));
    if ((kind == TERM_ZERO_EXTEND || kind == TERM_SIGN_EXTEND) &&
        find_low_bytes(terms, operand, constant, &low))
        return value_constant(compute(kind, low, constant));
    if (term.depth > MAX_TERM_DEPTH)
        return (struct value){0};
    return (struct value){FIRST_COMPUTED_TERM + interned_index(terms, &term, sizeof term), 0};
}

uint32_t value_root(const struct interned *terms, struct value value)
{
    for (const struct term *term; (term = value_term(terms, value));)
        value = term_operand(term);
    return value.term;
}

struct value value_last_loaded(const struct interned *terms, struct value value)
{
    for (const struct term *term; (term = value_term(terms, value)); value = term_operand(term)) {
        if (term->kind == TERM_LOAD)
            return (struct value){value.term, 0};
    }
    return (struct value){0};
}

const struct term *value_last_load(const struct interned *terms, struct value value)
{
    return value_term(terms, value_last_loaded(terms, value));
}

const struct term *value_frame_load(const struct interned *terms, struct value value)
{
    const struct term *term = value_term(terms, value);

    while (term && term->operand_term != TERM_FRAME)
        term = value_term(terms, term_operand(term));
    return term && term->kind == TERM_LOAD ? term : NULL;
}

bool value_is_fetched_through(const struct interned *terms, struct value value,
                              struct value address)
{
    for (const struct term *load = value_last_load(terms, value); load;
         load = value_last_load(terms, term_operand(load))) {
        if (value_equal(term_operand(load), address))
            return true;
    }
    return false;
}

bool value_is_fetched_from(const struct interned *terms, struct value value, uint32_t base)
{
    for (const struct term *load = value_last_load(terms, value); load;
         load = value_last_load(terms, term_operand(load))) {
        if (load->operand_term == base)
            return true;
    }
    return false;
}

bool value_is_word_at(const struct interned *terms, struct value value, struct value *address)
{
    const struct term *term = value_term(terms, value);

    if (!term || term->kind != TERM_LOAD || term->constant != WORD_SIZE || value.offset != 0)
        return false;
    *address = term_operand(term);
    return true;
}

bool value_is_on_stack(const struct interned *terms, struct value value)
{
    const struct term *term = value_term(terms, value);

    while (term && term->kind == TERM_AND && term->constant < 0) {
        value = term_operand(term);
        term = value_term(terms, value);
    }
    return value.term == TERM_CFA;
}

struct value value_without_extension(const struct interned *terms, struct value value)
{
    const struct term *term = value_term(terms, value);

    while (term && value.offset == 0 &&
           (term->kind == TERM_ZERO_EXTEND || term->kind == TERM_SIGN_EXTEND)) {
        value = term_operand(term);
        term = value_term(terms, value);
    }
    return value;
}

static bool evaluate_field(const struct term *load, const struct supposition *supposition,
                           uint64_t *result)
{
    int64_t skipped = load->operand_offset - supposition->field_offset;

    if (skipped < 0 || skipped >= supposition->field_size)
        return false;
    /* Compilers widen a load, and then drop the bytes beyond the field. */
    *result = extend(supposition->number >> (skipped * CHAR_BIT), load->constant, false);
    return true;
}

static bool evaluate_term(const struct interned *terms, const struct image *image,
                          const struct term *term, const struct supposition *supposition,
                          uint64_t *result)
{
    uint64_t operand;

    if (term->kind == TERM_LOAD && term->operand_term == TERM_FRAME)
        return evaluate_field(term, supposition, result);
    if (!value_evaluate(terms, image, term_operand(term), supposition, &operand))
        return false;
    if (term->kind != TERM_LOAD) {
        *result = compute(term->kind, operand, term->constant);
        return true;
    }
    if (term->constant == WORD_SIZE)
        return image_pointer_at(image, operand, result);

    struct bytes bytes = image_cursor_at(image, operand);

    *result = bytes_unsigned(&bytes, term->constant);
    return !bytes.failed;
}

bool value_evaluate(const struct interned *terms, const struct image *image, struct value value,
                    const struct supposition *supposition, uint64_t *result)
{
    const struct term *term = value_term(terms, value);

    *result = 0;
    if (value.term != TERM_UNKNOWN && value.term == supposition->value.term)
        *result = supposition->number - supposition->value.offset;
    else if (term ? !evaluate_term(terms, image, term, supposition, result)
                  : value.term != TERM_ZERO)
        return false;
    *result += value.offset;
    return true;
}
