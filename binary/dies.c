/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Small conveniences over libdw. */
#include "binary/dies.h"

#include <libiberty/libiberty.h>
#include <string.h>

#include "binary/read-failure.h"

Dwarf_Die die_first_child(Dwarf_Die *parent)
{
    Dwarf_Die child;

    return libdw_checked(dwarf_child(parent, &child)) == 0 ? child : (Dwarf_Die){0};
}

void die_advance(Dwarf_Die *die)
{
    if (libdw_checked(dwarf_siblingof(die, die)) != 0)
        die->addr = NULL;
}

struct die_walk *die_walk_start(struct die_walk *walk, const Dwarf_Die *root)
{
    walk->path[0] = *root;
    walk->die = walk->path;
    walk->descends = true;
    return die_walk_next(walk);
}

/*
 * Moves to the next sibling, if there is one. `end` is the null entry that ends the children, if it
 * is known, and becomes the one that ends the siblings. It spares libdw a second pass over all the
 * children, which it needs wherever DW_AT_sibling is lacking, as it always is with clang.
 */
static bool move_to_sibling(Dwarf_Die *die, uint8_t **end)
{
    Dwarf_Die next;
    bool has_next;

    if (*end && dwarf_die_addr_die(dwarf_cu_getdwarf(die->cu), *end + 1, &next) &&
        next.cu == die->cu) {
        has_next = *(uint8_t *)next.addr != 0;
    } else {
        next = (Dwarf_Die){0};

        int status = libdw_checked(dwarf_siblingof(die, &next));

        has_next = status == 0;
        next.addr = status < 0 ? NULL : next.addr;
    }
    *end = next.addr && *(uint8_t *)next.addr == 0 ? next.addr : NULL;
    if (has_next)
        *die = next;
    return has_next;
}

struct die_walk *die_walk_next(struct die_walk *walk)
{
    bool descends = walk->descends && walk->die < &walk->path[DEEPEST_ENTRY];
    uint8_t *end = NULL;

    walk->descends = false;
    if (descends && libdw_checked(dwarf_child(walk->die, walk->die + 1)) == 0) {
        walk->die++;
        return walk;
    }
    while (walk->die > walk->path && !move_to_sibling(walk->die, &end))
        walk->die--;
    return walk->die > walk->path ? walk : NULL;
}

static void add_units(Dwarf *dwarf, bool is_split_file, struct die_list *units)
{
    Dwarf_CU *unit = NULL;
    Dwarf_Die top;
    Dwarf_Die split;
    uint8_t kind;

    while (libdw_checked(dwarf_get_units(dwarf, unit, &unit, NULL, &kind, &top,
                                         is_split_file ? NULL : &split)) == 0) {
        if (!is_split_file && kind == DW_UT_skeleton && split.addr)
            add_units(dwarf_cu_getdwarf(split.cu), true, units);
        else if (top.addr)
            VECTOR_PUSH(&units->dies, top);
    }
}

struct die_list die_list_units(Dwarf *dwarf)
{
    struct die_list units = {0};

    if (dwarf)
        add_units(dwarf, false, &units);
    return units;
}

bool die_reference(Dwarf_Die *die, int attribute, Dwarf_Die *target)
{
    Dwarf_Attribute found;

    if (!dwarf_attr_integrate(die, attribute, &found))
        return false;
    if (dwarf_formref_die(&found, target))
        return true;
    if (dwarf_whatform(&found) == DW_FORM_ref_sig8)
        read_failure_note("libdw cannot find a type that has a unit of its own; with GCC's "
                          "-gsplit-dwarf, compile without -fdebug-types-section");
    else
        read_failure_note_libdw();
    return false;
}

bool die_number(Dwarf_Die *die, int attribute, uint64_t *number)
{
    Dwarf_Attribute found;

    return dwarf_formudata(dwarf_attr_integrate(die, attribute, &found), number) == 0;
}

const char *die_text(Dwarf_Die *die, int attribute)
{
    Dwarf_Attribute found;

    if (!dwarf_attr_integrate(die, attribute, &found))
        return NULL;

    const char *text = dwarf_formstring(&found);

    if (!text)
        read_failure_note_libdw();
    return text;
}

bool die_next_code(Dwarf_Die *die, struct code_cursor *cursor)
{
    struct extent *code = &cursor->code;

    while ((cursor->position = libdw_checked(dwarf_ranges(die, cursor->position, &cursor->base,
                                                          &code->start, &code->end))) > 0) {
        /* Linkers move discarded code to 0 or 1. */
        if (code->start > 1 && code->start < code->end)
            return true;
    }
    return false;
}

bool die_is_named(Dwarf_Die *die, const char *name)
{
    const char *own = dwarf_diename(die);

    return own && strcmp(own, name) == 0;
}

bool die_is_class(Dwarf_Die *die)
{
    int tag = dwarf_tag(die);

    return tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type;
}

bool die_is_variable(Dwarf_Die *die)
{
    return dwarf_tag(die) == DW_TAG_variable || dwarf_tag(die) == DW_TAG_formal_parameter;
}

bool die_is_scope(Dwarf_Die *die)
{
    return dwarf_tag(die) == DW_TAG_lexical_block || dwarf_tag(die) == DW_TAG_inlined_subroutine;
}

static hashval_t hash_die(const void *record)
{
    /* Entries lie a few bytes apart, so none of the address's low bits can be dropped. */
    return (uintptr_t)((const Dwarf_Die *)record)->addr;
}

static int same_die(const void *left, const void *right)
{
    return ((const Dwarf_Die *)left)->addr == ((const Dwarf_Die *)right)->addr;
}

htab_t die_table_new(htab_del free_record)
{
    return htab_create(64, hash_die, same_die, free_record);
}

void *die_table_record(htab_t table, const Dwarf_Die *die, size_t size, bool *is_new)
{
    void **slot = htab_find_slot(table, die, INSERT);

    *is_new = !*slot;
    if (*is_new)
        *slot = xmemdup(die, sizeof *die, size);
    return *slot;
}
