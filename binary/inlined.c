/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Walks the entries that can hold code, and steps over the types, which are most of DWARF. */
#include "binary/inlined.h"

struct selection {
    Dwarf_Die function;
    const void *selected;
};

/* The DWARF of a function that the linker discarded stays, with addresses that mean nothing. */
static bool was_kept(const struct image *image, Dwarf_Die *host)
{
    struct code_cursor first = {0};
    Dwarf_Die kept;

    return die_next_code(host, &first) &&
           dwarf_index_function(image->dwarf_index, first.code.start, &kept) &&
           kept.addr == host->addr;
}

static const void *select_once(const struct inlined_visitor *visitor, htab_t selections,
                               Dwarf_Die *copy)
{
    Dwarf_Die origin;
    bool is_new;

    if (!die_reference(copy, DW_AT_abstract_origin, &origin))
        return NULL;

    struct selection *selection = die_table_record(selections, &origin, sizeof *selection, &is_new);

    if (is_new)
        selection->selected = visitor->select(visitor->context, &origin);
    return selection->selected;
}

static Dwarf_Die *enclosing_function(struct die_walk *walk)
{
    for (Dwarf_Die *outer = walk->die - 1; outer > walk->path; outer--) {
        if (dwarf_tag(outer) == DW_TAG_subprogram)
            return outer;
    }
    return NULL;
}

void inlined_visit(const struct image *image, const struct inlined_visitor *visitor)
{
    htab_t selections = die_table_new(free);
    struct die_list units = die_list_units(image->dwarf);

    VECTOR_FOR_EACH (unit, &units.dies) {
        DIE_WALK (walk, unit) {
            int tag = dwarf_tag(walk.die);
            const void *selected = tag == DW_TAG_inlined_subroutine
                                       ? select_once(visitor, selections, walk.die)
                                       : NULL;
            Dwarf_Die *host = selected ? enclosing_function(&walk) : NULL;

            if (host && was_kept(image, host))
                visitor->visit(visitor->context, selected, walk.die, host);
            /* GCC defines the methods of a local class, such as a lambda's, inside that class. */
            walk.descends = tag == DW_TAG_subprogram || tag == DW_TAG_namespace ||
                            die_is_scope(walk.die) ||
                            (die_is_class(walk.die) && enclosing_function(&walk));
        }
    }
    VECTOR_FREE(&units.dies);
    htab_delete(selections);
}
