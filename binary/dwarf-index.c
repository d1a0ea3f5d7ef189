/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * libdw's own look-ups need .debug_aranges, which clang does not write, and walk a whole unit for
 * every address. This keeps sorted address ranges instead: of all units, and of the functions of
 * each unit that has been asked about.
 */
#include "binary/dwarf-index.h"

#include <errno.h>
#include <fnmatch.h>
#include <libiberty/libiberty.h>
#include <string.h>
#include <unistd.h>

#include "binary/dies.h"
#include "binary/discarded-lines.h"
#include "binary/read-failure.h"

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
    bool has_clean_lines;
};

struct unit_range {
    uint64_t start;
    uint64_t end;
    size_t unit;
};

struct dwarf_index {
    Dwarf *unlisted; /* until the first question: most images have no coroutine, and none comes */
    struct line_section lines;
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

    while (libdw_checked(dwarf_get_units(index->unlisted, unit, &unit, NULL, &type, &die, NULL)) ==
           0) {
        if (!die.addr)
            read_failure_note(
                "libdw cannot read a unit of the debug information, whose version or "
                "type it does not know; if the file is not damaged, try a newer elfutils");
        else if (type == DW_UT_compile || type == DW_UT_skeleton)
            add_unit(index, &die);
    }
    VECTOR_SORT_BY_KEY(&index->ranges);
    index->unlisted = NULL;
}

struct dwarf_index *dwarf_index_new(Dwarf *dwarf)
{
    struct dwarf_index *index = xcalloc(1, sizeof *index);

    index->unlisted = dwarf;
    index->lines = line_section_of(dwarf_getelf(dwarf));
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

static void note_lost_split_unit(Dwarf_Die *skeleton)
{
    const char *directory = die_text(skeleton, DW_AT_comp_dir);
    const char *name = die_text(skeleton, DW_AT_dwo_name);

    name = name ? name : die_text(skeleton, DW_AT_GNU_dwo_name);
    if (!name)
        return;

    char *path = directory && name[0] != '/' ? concat(directory, "/", name, NULL) : xstrdup(name);

    if (fnmatch("*.o", name, 0) == 0)
        read_failure_note("libdw cannot read what -gsplit-dwarf=single leaves in %s; compile with "
                          "-gsplit-dwarf instead",
                          path);
    else if (access(path, R_OK) != 0)
        read_failure_note("the split debug information %s cannot be read (%s); keep it there, or "
                          "as %s in the program's directory (only a recent elfutils reads a .dwp)",
                          path, strerror(errno), name);
    else
        read_failure_note("libdw cannot use the split debug information %s; it has to be of this "
                          "build, made without zstd or GCC's -fdebug-types-section, and named %s "
                          "from the program's directory "
                          "if its path is relative",
                          path, name);
    free(path);
}

static void index_further(struct unit *unit)
{
    Dwarf_Die split;
    uint8_t type;

    if (dwarf_cu_info(unit->line_die.cu, NULL, &type, NULL, &split, NULL, NULL, NULL) == 0 &&
        type == DW_UT_skeleton) {
        if (split.addr)
            unit->code_die = split;
        else
            note_lost_split_unit(&unit->line_die);
    }
    /* dwarf_diename cannot tell a lost table of strings from a nameless entry, but this can. */
    die_text(&unit->code_die, DW_AT_producer);
    unit->functions.count = 0;
    if (unit->indexed == UNINDEXED)
        add_outer_functions(unit);
    else
        libdw_checked(dwarf_getfuncs(&unit->code_die, add_function, unit, 0));
    VECTOR_SORT_BY_KEY(&unit->functions);
    unit->indexed++;
}

static struct unit *unit_at(struct dwarf_index *index, uint64_t address)
{
    if (index->unlisted)
        list_units(index);

    const struct unit_range *range = VECTOR_FLOOR(&index->ranges, address);

    if (!range || address >= range->end)
        return NULL;

    struct unit *unit = &index->units.items[range->unit];

    if (!unit->has_clean_lines)
        move_discarded_lines(&index->lines, &unit->line_die);
    unit->has_clean_lines = true;
    return unit;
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
