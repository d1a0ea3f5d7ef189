/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * The mark has no instruction, so the one at its address may be of a function that the marked one
 * calls, or of the one that called it. Among the functions whose code touches the address, the
 * marked one is that which is in the mark's file and begins most closely above its line.
 */
#include "finish/infer/marked-scope.h"

#include <libiberty/libiberty.h>
#include <string.h>

#include "binary/lines.h"

struct search {
    const char *file; /* or NULL: clang gives the mark no row in the line table */
    int line;
    int best_line; /* 0 until there is one */
    VECTOR(Dwarf_Die) best;
};

static bool touches(Dwarf_Die *scope, uint64_t address)
{
    Dwarf_Addr base;
    Dwarf_Addr start;
    Dwarf_Addr end;

    for (ptrdiff_t at = 0; (at = dwarf_ranges(scope, at, &base, &start, &end)) > 0;) {
        if (start <= address && address <= end)
            return true;
    }
    return dwarf_entrypc(scope, &start) == 0 && start == address;
}

static void consider(struct search *search, Dwarf_Die *function)
{
    const char *file = dwarf_decl_file(function);
    int line;

    if (search->file && (!file || strcmp(lbasename(file), lbasename(search->file)) != 0))
        return;
    if (dwarf_decl_line(function, &line) != 0 || line > search->line || line < search->best_line)
        return;
    /* Copies that lie side by side tie, and each has a mark of its own anyway. */
    if (line > search->best_line)
        search->best.count = 0;
    search->best_line = line;
    VECTOR_PUSH(&search->best, *function);
}

bool add_marked_scope(const struct image *image, uint64_t address, int line, struct model *model)
{
    struct search search = {.line = line};
    Dwarf_Die host;

    if (!dwarf_index_function(image->dwarf_index, address, &host))
        return false;
    search.file = image_file_of_line(image, address, line);
    consider(&search, &host);
    DIE_WALK (walk, &host) {
        walk.descends = die_is_scope(walk.die);
        if (dwarf_tag(walk.die) == DW_TAG_inlined_subroutine && touches(walk.die, address))
            consider(&search, walk.die);
    }
    VECTOR_FOR_EACH (scope, &search.best) {
        for (struct code_cursor at = {0}; die_next_code(scope, &at);)
            VECTOR_PUSH(&model->anchors,
                        (struct anchor_span){at.code.start, at.code.end, BOUNDING_ANCHOR});
    }
    VECTOR_FREE(&search.best);
    return search.best_line > 0;
}
