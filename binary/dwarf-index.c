/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * libdw's own look-ups need .debug_aranges, which clang does not write, and walk a whole unit for
 * every address. This keeps sorted address ranges instead: of all units, and of the functions of
 * each unit that has been asked about.
 */
#include "binary/dwarf-index.h"

#include <libiberty/libiberty.h>

#include "binary/dies.h"

struct function_range {
    uint64_t start;
    uint64_t end;
    Dwarf_Die die;
};

struct unit {
    Dwarf_Die line_die;
    Dwarf_Die code_die; /* differs under split DWARF */
    enum {
        UNINDEXED,
        OUTER_FUNCTIONS,
        ALL_FUNCTIONS
    } indexed;
    VECTOR(struct function_range) functions;
};

struct unit_range {
    uint64_t start;
    uint64_t end;
    size_t unit;
};

struct dwarf_index {
    Dwarf *unlisted; /* until the first question: most images have no coroutine, and none comes */
    VECTOR(struct unit) units;
    VECTOR(struct unit_range) ranges;
};

static void add_unit(struct dwarf_index *index, Dwarf_Die *die)
{
    for (struct code_cursor at = {0}; die_next_code(die, &at);)
        VECTOR_PUSH(&index->ranges,
                    (struct unit_range){at.code.start, at.code.end, index->units.count});
    VECTOR_PUSH(&index->units, (struct unit){.line_die = *die, .code_die = *die});
}

static void list_units(struct dwarf_index *index)
{
    Dwarf_CU *unit = NULL;
    Dwarf_Die die;
    uint8_t type;

    while (dwarf_get_units(index->unlisted, unit, &unit, NULL, &type, &die, NULL) == 0) {
        if (type == DW_UT_compile || type == DW_UT_skeleton)
            add_unit(index, &die);
    }
    VECTOR_SORT_BY_KEY(&index->ranges);
    index->unlisted = NULL;
}

struct dwarf_index *dwarf_index_new(Dwarf *dwarf)
{
    struct dwarf_index *index = xcalloc(1, sizeof *index);

    index->unlisted = dwarf;
    return index;
}

void dwarf_index_free(struct dwarf_index *index)
{
    if (!index)
        return;
    VECTOR_FOR_EACH (unit, &index->units)
        VECTOR_FREE(&unit->functions);
    VECTOR_FREE(&index->units);
    VECTOR_FREE(&index->ranges);
    free(index);
}

static int add_function(Dwarf_Die *die, void *context)
{
    struct unit *unit = context;

    for (struct code_cursor at = {0}; die_next_code(die, &at);)
        VECTOR_PUSH(&unit->functions, (struct function_range){at.code.start, at.code.end, *die});
    return DWARF_CB_OK;
}

/* Nearly all definitions are at the top or in a namespace, and most of a unit is elsewhere. */
static void add_outer_functions(struct unit *unit)
{
    DIE_WALK (walk, &unit->code_die) {
        walk.descends = dwarf_tag(walk.die) == DW_TAG_namespace;
        if (dwarf_tag(walk.die) == DW_TAG_subprogram && !dwarf_hasattr(walk.die, DW_AT_declaration))
            add_function(walk.die, unit);
    }
}

static void index_further(struct unit *unit)
{
    Dwarf_Die split;
    uint8_t type;

    if (dwarf_cu_info(unit->line_die.cu, NULL, &type, NULL, &split, NULL, NULL, NULL) == 0 &&
        type == DW_UT_skeleton && split.addr)
        unit->code_die = split;
    unit->functions.count = 0;
    if (unit->indexed == UNINDEXED)
        add_outer_functions(unit);
    else
        dwarf_getfuncs(&unit->code_die, add_function, unit, 0);
    VECTOR_SORT_BY_KEY(&unit->functions);
    unit->indexed++;
}

static struct unit *unit_at(struct dwarf_index *index, uint64_t address)
{
    if (index->unlisted)
        list_units(index);

    const struct unit_range *range = VECTOR_FLOOR(&index->ranges, address);

    return range && address < range->end ? &index->units.items[range->unit] : NULL;
}

bool dwarf_index_unit(struct dwarf_index *index, uint64_t address, Dwarf_Die *line_unit)
{
    const struct unit *unit = unit_at(index, address);

    if (unit)
        *line_unit = unit->line_die;
    return unit != NULL;
}

bool dwarf_index_function(struct dwarf_index *index, uint64_t address, Dwarf_Die *function)
{
    struct unit *unit = unit_at(index, address);

    while (unit) {
        const struct function_range *range = VECTOR_FLOOR(&unit->functions, address);

        if (range && address < range->end) {
            *function = range->die;
            return true;
        }
        if (unit->indexed == ALL_FUNCTIONS)
            break;
        index_further(unit);
    }
    return false;
}
