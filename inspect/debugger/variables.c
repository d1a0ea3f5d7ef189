/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * DWARF locates a coroutine's variables from registers and a stack, which a suspended one does not
 * have. But wherever a location is "the frame, plus a constant", it holds while suspended too.
 */
#include "inspect/debugger/variables.h"

#include <dwarf.h>
#include <string.h>

#include "libsframe-coro/formats/coro-table.h"

struct variable_search {
    struct coro_table table;
    uint64_t coroutine;
    const char *name;
    variable_list found;
};

struct location {
    const Dwarf_Op *operations;
    size_t count;
    Dwarf_Addr start;
    Dwarf_Addr end;
};

static bool is_register_base(const Dwarf_Op *operation)
{
    return operation->atom >= DW_OP_breg0 && operation->atom <= DW_OP_breg31;
}

static bool holds_frame(const struct variable_search *search, const struct location *location)
{
    const struct coro_state *state = sfc_coro_find_state(&search->table, location->end - 1, NULL);

    return state && state->frame.kind == CORO_LOCATION_REGISTER && state->frame.offset == 0 &&
           state->frame.dwarf_register == location->operations[0].atom - DW_OP_breg0;
}

/* Unoptimized code has one location throughout, by a stack slot that holds the frame. */
static bool offset_in_frame(const struct variable_search *search, const struct location *location,
                            uint64_t *offset)
{
    const Dwarf_Op *operations = location->operations;
    size_t next = 1;

    if (location->count == 0)
        return false;
    if (is_register_base(operations) && holds_frame(search, location)) {
        *offset = operations[0].number;
    } else if (location->start == 0 && location->count > 2 && operations[1].atom == DW_OP_deref) {
        *offset = 0;
        next = 2;
    } else {
        return false;
    }
    for (; next < location->count && operations[next].atom == DW_OP_plus_uconst; next++)
        *offset += operations[next].number;
    return next == location->count;
}

/* clang may keep one variable in different places at different suspend points. */
static bool find_only_offset(const struct variable_search *search, Dwarf_Die *variable,
                             uint64_t *only)
{
    Dwarf_Attribute attribute;
    struct location location;
    Dwarf_Op *operations;
    Dwarf_Addr base;
    ptrdiff_t position = 0;
    uint64_t offset;

    *only = 0;
    if (!dwarf_attr(variable, DW_AT_location, &attribute))
        return false;
    while ((position = dwarf_getlocations(&attribute, position, &base, &location.start,
                                          &location.end, &operations, &location.count)) > 0) {
        location.operations = operations;
        if (!offset_in_frame(search, &location, &offset))
            continue;
        if (*only && *only != offset)
            return false;
        *only = offset;
    }
    return *only != 0;
}

/* GCC may split a coroutine's body and inline it in itself again. */
static bool is_own_body(const struct variable_search *search, Dwarf_Die *die)
{
    const char *name = dwarf_diename(die);

    return dwarf_tag(die) == DW_TAG_inlined_subroutine && name && search->name &&
           strcmp(name, search->name) == 0;
}

static void search_scope(struct variable_search *search, Dwarf_Die *scope)
{
    Dwarf_Die child;

    for (int more = dwarf_child(scope, &child); more == 0; more = dwarf_siblingof(&child, &child)) {
        struct frame_variable variable = {.name = dwarf_diename(&child)};
        int tag = dwarf_tag(&child);
        uint64_t offset;

        if (tag == DW_TAG_lexical_block || is_own_body(search, &child))
            search_scope(search, &child);
        if ((tag != DW_TAG_variable && tag != DW_TAG_formal_parameter) || !variable.name ||
            !find_only_offset(search, &child, &offset))
            continue;
        dwarf_decl_line(&child, &variable.line);
        variable.address = search->coroutine + offset;
        VECTOR_PUSH(&search->found, variable);
    }
}

variable_list coroutine_variables(struct program *program, uint64_t coroutine)
{
    struct variable_search search = {.coroutine = coroutine};
    uint64_t resume = program_word(program, coroutine);
    const struct module *module = program_module_at(program, resume);
    Dwarf_Die function;

    if (module && module_open_table(module, &search.table) &&
        object_file_function(module->file, resume - module->bias, &function)) {
        search.name = dwarf_diename(&function);
        search_scope(&search, &function);
    }
    return search.found;
}
