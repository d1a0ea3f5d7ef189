/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Finds variables and reduces their location expressions. What is not simple is left out. */
#include "binary/variables.h"

#include <limits.h>

static bool find_in(const Dwarf_Die *function, const char *name, Dwarf_Die *variable)
{
    DIE_WALK (walk, function) {
        walk.descends = dwarf_tag(walk.die) == DW_TAG_lexical_block;
        if (die_is_variable(walk.die) && die_is_named(walk.die, name)) {
            *variable = *walk.die;
            return true;
        }
    }
    return false;
}

bool variable_find(Dwarf_Die *function, const char *name, Dwarf_Die *variable)
{
    Dwarf_Die origin;

    return find_in(function, name, variable) ||
           (die_reference(function, DW_AT_abstract_origin, &origin) &&
            find_in(&origin, name, variable));
}

static bool is_register(const Dwarf_Op *operation)
{
    return operation->atom >= DW_OP_reg0 && operation->atom <= DW_OP_reg31;
}

static bool start_at_frame_base(Dwarf_Die *host, struct variable_piece *piece)
{
    Dwarf_Attribute attribute;
    Dwarf_Op *base;
    size_t count;

    if (!host || !dwarf_attr(host, DW_AT_frame_base, &attribute) ||
        dwarf_getlocation(&attribute, &base, &count) != 0 || count != 1)
        return false;
    piece->kind = is_register(base) ? PIECE_AT_REGISTER : PIECE_AT_CFA;
    piece->dwarf_register = is_register(base) ? base->atom - DW_OP_reg0 : 0;
    return is_register(base) || base->atom == DW_OP_call_frame_cfa;
}

static bool reduce_first(const Dwarf_Op *first, Dwarf_Die *host, struct variable_piece *piece)
{
    if (is_register(first) || first->atom == DW_OP_regx) {
        piece->kind = PIECE_IN_REGISTER;
        piece->dwarf_register = is_register(first) ? first->atom - DW_OP_reg0 : (int)first->number;
        return true;
    }
    if (first->atom == DW_OP_entry_value || first->atom == DW_OP_GNU_entry_value) {
        piece->kind = PIECE_AT_ENTRY_VALUE;
        return true;
    }
    piece->offset = (int64_t)first->number;
    if (first->atom >= DW_OP_breg0 && first->atom <= DW_OP_breg31) {
        piece->kind = PIECE_AT_REGISTER;
        piece->dwarf_register = first->atom - DW_OP_breg0;
        return true;
    }
    return first->atom == DW_OP_fbreg && start_at_frame_base(host, piece);
}

static bool applies_constant(const Dwarf_Op *operations, const Dwarf_Op *end, uint8_t atom)
{
    return end - operations >= 2 && operations[0].atom == DW_OP_constu &&
           operations[1].atom == atom;
}

/*
 * clang describes so a bool, and each member of a struct that is passed in one register. These
 * operations follow the register. For a member it may leave out DW_OP_stack_value.
 */
static bool reduce_casts(const Dwarf_Op *at, const Dwarf_Op *end, struct variable_piece *piece)
{
    uint64_t shift = 0;

    if (applies_constant(at, end, DW_OP_and) && at->number == UINT32_MAX) {
        at += 2;
    } else if (applies_constant(at, end, DW_OP_shr)) {
        shift = at->number;
        at += 2;
    }
    if (at == end || at->atom != DW_OP_convert || shift % CHAR_BIT != 0 || piece->offset != 0)
        return false;
    while (at < end && (at->atom == DW_OP_convert || at->atom == DW_OP_stack_value))
        at++;
    if (at < end)
        return false;
    piece->kind = PIECE_CUT_FROM_REGISTER;
    piece->offset = (int64_t)(shift / CHAR_BIT);
    return true;
}

static bool reduce(const Dwarf_Op *operations, size_t count, Dwarf_Die *host,
                   struct variable_piece *piece)
{
    bool is_indirect = count > 2 && operations[1].atom == DW_OP_deref;

    if (is_indirect)
        piece->kind = PIECE_AT_STORED_POINTER;
    else if (count == 0 || !reduce_first(operations, host, piece))
        return false;
    if (piece->kind == PIECE_AT_REGISTER && reduce_casts(operations + 1, operations + count, piece))
        return true;
    for (size_t i = is_indirect ? 2 : 1; i < count; i++) {
        if (operations[i].atom == DW_OP_plus_uconst)
            piece->offset = (int64_t)(piece->offset + operations[i].number);
        else if (operations[i].atom == DW_OP_stack_value && piece->kind == PIECE_AT_REGISTER)
            piece->kind = PIECE_IN_REGISTER;
        else
            return false;
    }
    return true;
}

static void add_pieces(const Dwarf_Op *operations, size_t count, struct extent code,
                       Dwarf_Die *host, struct variable_pieces *found)
{
    uint64_t start = 0;

    for (size_t first = 0, end = 0; first < count; first = ++end) {
        while (end < count && operations[end].atom != DW_OP_piece)
            end++;

        struct variable_piece piece = {
            .code = code,
            .start = start,
            .size = end < count ? operations[end].number : UINT64_MAX,
        };

        if (reduce(operations + first, end - first, host, &piece))
            VECTOR_PUSH(&found->pieces, piece);
        start += piece.size;
    }
}

struct variable_pieces variable_locate(Dwarf_Die *variable, Dwarf_Die *host)
{
    struct variable_pieces found = {0};
    Dwarf_Attribute location;
    Dwarf_Addr base;
    struct extent code;
    Dwarf_Op *operations;
    size_t count;
    ptrdiff_t next = 0;

    if (!dwarf_attr(variable, DW_AT_location, &location))
        return found;
    while ((next = dwarf_getlocations(&location, next, &base, &code.start, &code.end, &operations,
                                      &count)) > 0)
        add_pieces(operations, count, code, host, &found);
    return found;
}
