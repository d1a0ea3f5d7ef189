/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * The mark has no instruction, so the one at its address may be of a function that the marked one
 * calls, or of the one that called it. Among the functions whose code touches the address, the
 * marked one is that which is in the mark's file and begins most closely above its line.
 */
#include "finish/infer/marked-scope.h"

#include <libiberty/libiberty.h>
#include <string.h>

#include "finish/image/dies.h"

enum {
    MAX_DEPTH = 256
};

struct search {
    uint64_t address;
    const char *file; /* or NULL: clang gives the mark no row in the line table */
    int line;
    int best_line; /* 0 until there is one */
    VECTOR(Dwarf_Die) best;
};

static uint64_t row_address(Dwarf_Lines *rows, size_t index)
{
    Dwarf_Addr address = 0;

    dwarf_lineaddr(dwarf_onesrcline(rows, index), &address);
    return address;
}

/* Several rows of the line table share the mark's address; its own is that with its line. */
static const char *file_of_mark(Dwarf_Die *unit, uint64_t address, int line)
{
    Dwarf_Lines *rows;
    size_t count;
    size_t low = 0;

    if (dwarf_getsrclines(unit, &rows, &count) != 0)
        return NULL;
    for (size_t high = count; low < high;) {
        size_t middle = low + (high - low) / 2;

        if (row_address(rows, middle) < address)
            low = middle + 1;
        else
            high = middle;
    }
    for (; low < count && row_address(rows, low) == address; low++) {
        Dwarf_Line *row = dwarf_onesrcline(rows, low);
        int number;

        if (dwarf_lineno(row, &number) == 0 && number == line)
            return dwarf_linesrc(row, NULL, NULL);
    }
    return NULL;
}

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

static void search_below(struct search *search, Dwarf_Die *scope, unsigned depth)
{
    if (depth == MAX_DEPTH)
        return;
    DIE_FOR_EACH_CHILD(child, scope)
    {
        int tag = dwarf_tag(&child);

        if (tag == DW_TAG_inlined_subroutine && touches(&child, search->address))
            consider(search, &child);
        if (tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block)
            search_below(search, &child, depth + 1);
    }
}

static void add_ranges(Dwarf_Die *scope, struct model *model)
{
    Dwarf_Addr base;
    Dwarf_Addr start;
    Dwarf_Addr end;

    for (ptrdiff_t at = 0; (at = dwarf_ranges(scope, at, &base, &start, &end)) > 0;) {
        if (start < end)
            VECTOR_PUSH(&model->anchors, (struct anchor_span){start, end, BOUNDING_ANCHOR});
    }
}

bool add_marked_scope(const struct image *image, uint64_t address, int line, struct model *model)
{
    struct search search = {.address = address, .line = line};
    Dwarf_Die host;
    Dwarf_Die unit;

    if (!dwarf_index_function(image->dwarf_index, address, &host) ||
        !dwarf_index_unit(image->dwarf_index, address, &unit))
        return false;
    search.file = file_of_mark(&unit, address, line);
    consider(&search, &host);
    search_below(&search, &host, 0);
    VECTOR_FOR_EACH (scope, &search.best)
        add_ranges(scope, model);
    VECTOR_FREE(&search.best);
    return search.best_line > 0;
}
