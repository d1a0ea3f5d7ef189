/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * There is no pattern for each compiler. The jump's target is an expression with a load from
 * TABLE + (SELECTOR << N) in it, and is evaluated for each value of the selector.
 */
#include "finish/flow/jump-table.h"

#include <limits.h>

enum {
    MAX_TABLE_SIZE = 1 << 16
};

/* How many values a selector can have, going by the operation that made it. */
static uint64_t value_count(const struct world *world, struct value selector)
{
    const struct term *term = value_term(&world->terms, selector);

    if (!term || selector.offset != 0)
        return MAX_TABLE_SIZE;
    if (term->kind == TERM_AND && term->constant >= 0 && term->constant < MAX_TABLE_SIZE)
        return term->constant + 1;
    if ((term->kind == TERM_LOAD || term->kind == TERM_ZERO_EXTEND) && term->constant == 1)
        return UCHAR_MAX + 1;
    return MAX_TABLE_SIZE;
}

bool jump_table_find(const struct world *world, const struct state *state, struct value target,
                     struct jump_table *table)
{
    const struct term *load = value_last_load(&world->terms, target);
    size_t available;

    if (!load || !image_bytes_at(world->image, load->operand_offset, &available))
        return false;

    struct value scaled = {load->operand_term, 0};
    const struct term *shift = value_term(&world->terms, scaled);
    bool is_scaled = shift && shift->kind == TERM_SHIFT_LEFT;

    *table = (struct jump_table){target, is_scaled ? term_operand(shift) : scaled, 1, true};
    if (scaled.term == TERM_ZERO) {
        /* The selector is known on this path. */
        table->selector = (struct value){0};
        return true;
    }
    /* A word at a small offset from a pointer is a member, though the image starts at 0 too. */
    if (!is_scaled && load->constant != 1)
        return false;

    struct value plain = value_without_extension(&world->terms, table->selector);

    table->is_bounded = value_equal(plain, state->bounded) && state->bound <= MAX_TABLE_SIZE;
    table->size = table->is_bounded ? state->bound : value_count(world, plain);
    return true;
}

bool jump_table_entry(const struct world *world, const struct jump_table *table, uint64_t position,
                      uint64_t *address)
{
    struct supposition supposition = {.number = position, .value = table->selector};

    return value_evaluate(&world->terms, world->image, table->target, &supposition, address);
}
