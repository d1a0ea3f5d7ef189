/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Walks the entries that can hold code, and steps over the types, which are most of DWARF. */
#include "binary/inlined.h"

enum {
    DEEPEST_SCOPE = 256
};

struct walk {
    const struct image *image;
    const struct inlined_visitor *visitor;
    htab_t selections;
};

struct selection {
    Dwarf_Die function;
    const void *selected;
};

/* The DWARF of a function that the linker discarded stays, with addresses that mean nothing. */
static bool was_kept(const struct image *image, Dwarf_Die *host)
{
    Dwarf_Addr base;
    Dwarf_Addr start;
    Dwarf_Addr end;
    Dwarf_Die kept;

    return dwarf_ranges(host, 0, &base, &start, &end) > 0 &&
           dwarf_index_function(image->dwarf_index, start, &kept) && kept.addr == host->addr;
}

static void consider_copy(struct walk *walk, Dwarf_Die *copy, Dwarf_Die *host)
{
    const struct inlined_visitor *visitor = walk->visitor;
    Dwarf_Die origin;
    bool is_new;

    if (!die_reference(copy, DW_AT_abstract_origin, &origin))
        return;

    struct selection *selection =
        die_table_record(walk->selections, &origin, sizeof *selection, &is_new);

    if (is_new)
        selection->selected = visitor->select(visitor->context, &origin);
    if (selection->selected && was_kept(walk->image, host))
        visitor->visit(visitor->context, selection->selected, copy, host);
}

static void walk_scope(struct walk *walk, Dwarf_Die *scope, Dwarf_Die *host, int depth)
{
    if (depth > DEEPEST_SCOPE)
        return;
    DIE_FOR_EACH_CHILD (child, scope) {
        int tag = dwarf_tag(&child);
        bool is_copy = host && tag == DW_TAG_inlined_subroutine;

        if (is_copy)
            consider_copy(walk, &child, host);

        /* GCC defines the methods of a local class, such as a lambda's, inside that class. */
        if (tag == DW_TAG_subprogram)
            walk_scope(walk, &child, &child, depth + 1);
        else if (is_copy || tag == DW_TAG_namespace || tag == DW_TAG_lexical_block ||
                 (host && die_is_class(&child)))
            walk_scope(walk, &child, host, depth + 1);
    }
}

void inlined_visit(const struct image *image, const struct inlined_visitor *visitor)
{
    struct walk walk = {image, visitor, die_table_new(free)};
    struct die_list units = die_list_units(image->dwarf);

    VECTOR_FOR_EACH (unit, &units.dies)
        walk_scope(&walk, unit, NULL, 0);
    VECTOR_FREE(&units.dies);
    htab_delete(walk.selections);
}
