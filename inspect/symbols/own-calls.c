/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * DWARF lists the inlined calls, and in optimised code the others too. Unoptimised code has to be
 * decoded.
 */
#include "inspect/symbols/own-calls.h"

#include "binary/lines.h"
#include "binary/lowering.h"
#include "binary/variables.h"
#include "inspect/symbols/instructions.h"

struct call_listing {
    const struct image *image;
    Dwarf_Die *function;
    Dwarf_Die unit;
    VECTOR(struct extent) inlined; /* the code of the inlined calls, by address */
    own_call_list *calls;
    bool is_wrapper;
};

static bool is_await_wrapper(Dwarf_Die *function)
{
    const char *symbol = die_text(function, DW_AT_linkage_name);

    return symbol && is_await_wrapper_name(symbol);
}

static void add_calls_of(struct call_listing *listing, Dwarf_Die *function);

/* clang calls await_suspend through a wrapper, and only that has the line of the keyword. */
static void add_wrapped_calls(const struct call_listing *outer, Dwarf_Die *wrapper, int line)
{
    struct call_listing listing = {
        .image = outer->image, .calls = outer->calls, .is_wrapper = true};
    size_t first = outer->calls->count;

    if (!outer->is_wrapper && line > 0)
        add_calls_of(&listing, wrapper);
    for (size_t i = first; i < outer->calls->count; i++)
        outer->calls->items[i].line = line;
}

static void add_call(struct call_listing *listing, Dwarf_Die callee, int line, Dwarf_Die block)
{
    if (is_await_wrapper(&callee)) {
        add_wrapped_calls(listing, &callee, line);
        return;
    }
    die_reference(&callee, DW_AT_abstract_origin, &callee);
    if (line > 0 && dwarf_diename(&callee))
        VECTOR_PUSH(listing->calls, (struct own_call){callee, line, block});
}

static Dwarf_Die block_at(Dwarf_Die *function, uint64_t address)
{
    Dwarf_Die block = *function;

    DIE_WALK (walk, function) {
        walk.descends = die_is_scope(walk.die) && dwarf_haspc(walk.die, address) > 0;
        if (walk.descends)
            block = *walk.die;
    }
    return block;
}

static void add_call_at(struct call_listing *listing, Dwarf_Die callee, uint64_t address)
{
    const struct extent *inlined = VECTOR_FLOOR(&listing->inlined, address);

    if (!inlined || address >= inlined->end)
        add_call(listing, callee, unit_line_at(&listing->unit, address).number,
                 block_at(listing->function, address));
}

/* A block, or GCC's copy of a body in itself or its ramp. */
static bool is_own_code(Dwarf_Die *die, Dwarf_Die *function)
{
    if (dwarf_tag(die) != DW_TAG_inlined_subroutine)
        return dwarf_tag(die) == DW_TAG_lexical_block;
    return is_body_in_ramp(die, function);
}

static void add_inlined_calls(struct call_listing *listing, Dwarf_Die *function)
{
    DIE_WALK (walk, function) {
        walk.descends = is_own_code(walk.die, function);
        if (walk.descends || dwarf_tag(walk.die) != DW_TAG_inlined_subroutine)
            continue;
        add_call(listing, *walk.die, line_of_call(&listing->unit, walk.die).number, walk.die[-1]);
        for (struct code_cursor at = {0}; die_next_code(walk.die, &at);)
            VECTOR_PUSH(&listing->inlined, at.code);
    }
    VECTOR_SORT_BY_KEY(&listing->inlined);
}

static void add_call_site(struct call_listing *listing, Dwarf_Die *site)
{
    bool is_standard = dwarf_tag(site) == DW_TAG_call_site;
    Dwarf_Attribute attribute;
    Dwarf_Addr return_pc;
    Dwarf_Die callee;

    if (dwarf_attr(site, is_standard ? DW_AT_call_return_pc : DW_AT_low_pc, &attribute) &&
        dwarf_formaddr(&attribute, &return_pc) == 0 &&
        die_reference(site, is_standard ? DW_AT_call_origin : DW_AT_abstract_origin, &callee))
        add_call_at(listing, callee, return_pc - 1);
}

static void add_call_sites(struct call_listing *listing, Dwarf_Die *function)
{
    DIE_WALK (walk, function) {
        walk.descends = is_own_code(walk.die, function);
        if (dwarf_tag(walk.die) == DW_TAG_call_site || dwarf_tag(walk.die) == DW_TAG_GNU_call_site)
            add_call_site(listing, walk.die);
    }
}

static void add_decoded_calls(struct call_listing *listing, struct extent code)
{
    const struct image *image = listing->image;
    struct instruction next;

    for (uint64_t at = code.start; at < code.end && image_instruction_at(image, at, &next);
         at += next.length) {
        if (next.control != CONTROL_CALL)
            continue;

        const struct relocation *slot =
            image_relocation_at(image, image_call_destination(image, &next).slot);
        Dwarf_Die callee;

        if ((next.target.kind == OPERAND_CONSTANT &&
             dwarf_index_function(image->dwarf_index, next.target.constant, &callee)) ||
            (slot && slot->definition &&
             dwarf_index_function(image->dwarf_index, slot->definition, &callee)))
            add_call_at(listing, callee, at);
    }
}

static void add_calls_of(struct call_listing *listing, Dwarf_Die *function)
{
    struct code_cursor first = {0};

    if (!die_next_code(function, &first) ||
        !dwarf_index_unit(listing->image->dwarf_index, first.code.start, &listing->unit))
        return;
    listing->function = function;
    add_inlined_calls(listing, function);
    add_call_sites(listing, function);
    for (struct code_cursor at = {0}; die_next_code(function, &at);)
        add_decoded_calls(listing, at.code);
    VECTOR_FREE(&listing->inlined);
}

void list_own_calls(const struct image *image, Dwarf_Die *function, own_call_list *calls)
{
    add_calls_of(&(struct call_listing){.image = image, .calls = calls}, function);
}
