/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "finish/flow/holders.h"

static struct coro_location location(enum coro_location_kind kind, unsigned number, int64_t offset)
{
    if (offset != (int32_t)offset)
        return (struct coro_location){0};
    return (struct coro_location){.kind = kind, .dwarf_register = number, .offset = offset};
}

static struct coro_location slot_location(const struct state *state, const struct world *world,
                                          struct value address)
{
    const struct machine *machine = world->machine;

    if (address.term == TERM_CFA)
        return location(CORO_LOCATION_AT_CFA, 0, address.offset);
    /* A realigned stack is at no fixed distance from the CFA. */
    for (unsigned number = 0; number < machine->register_count; number++) {
        struct value base = state->registers[number];

        if (base.term == address.term && (machine->callee_saved >> number & 1))
            return location(CORO_LOCATION_AT_REGISTER, number, address.offset - base.offset);
    }
    return (struct coro_location){0};
}

struct holders holders_in(const struct state *state, const struct world *world)
{
    struct holders holders = {0};

    /* The oldest slot is the argument's own, which nothing else is given. */
    for (size_t i = 0; i < state->cell_count && !holders.other.kind; i++) {
        const struct cell *cell = &state->cells[i];

        if (cell->value.term == TERM_FRAME && cell->value.offset == 0 && cell->size == WORD_SIZE)
            holders.other = slot_location(state, world, cell->address);
    }
    for (unsigned number = 0; number < world->machine->register_count; number++) {
        struct value value = state->registers[number];

        if (value.term != TERM_FRAME)
            continue;
        if (value.offset == 0)
            holders.registers |= 1U << number;
        else if (!holders.other.kind)
            holders.other = location(CORO_LOCATION_REGISTER, number, -(uint64_t)value.offset);
    }
    return holders;
}

bool holders_are_empty(struct holders holders)
{
    return holders.registers == 0 && holders.other.kind == CORO_LOCATION_UNKNOWN;
}

struct coro_location holders_best(struct holders holders, const struct machine *machine)
{
    uint32_t saved = holders.registers & machine->callee_saved;

    /* A slot needs no callee-saved register to be recovered. */
    if (holders.registers == 0 || holders.other.kind == CORO_LOCATION_AT_CFA)
        return holders.other;
    return location(CORO_LOCATION_REGISTER, __builtin_ctz(saved ? saved : holders.registers), 0);
}
