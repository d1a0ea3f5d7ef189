/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "finish/image/lines.h"

#include <dwarf.h>
#include <string.h>

enum {
    MAX_BLOCK_DEPTH = 1000
};

static Dwarf_Word number_in(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number;

    return dwarf_formudata(dwarf_attr(die, name, &attribute), &number) == 0 ? number : 0;
}

static const char *callee_name(Dwarf_Die *call)
{
    Dwarf_Attribute attribute;
    const char *name = dwarf_diename(call);

    if (!name)
        name = dwarf_formstring(dwarf_attr_integrate(call, DW_AT_linkage_name, &attribute));
    return name ? name : "";
}

static void add_call(struct function_lines *lines, Dwarf_Die *call)
{
    struct source_place place = {
        .line.number = number_in(call, DW_AT_call_line),
        .inlined = callee_name(call),
    };
    ptrdiff_t position = 0;
    Dwarf_Addr base, start, end;
    Dwarf_Files *files;

    if (dwarf_getsrcfiles(&lines->unit, &files, NULL) == 0)
        place.line.file = dwarf_filesrc(files, number_in(call, DW_AT_call_file), NULL, NULL);
    while ((position = dwarf_ranges(call, position, &base, &start, &end)) > 0) {
        if (start < end)
            VECTOR_PUSH(&lines->calls, (struct inlined_call){start, end, place});
    }
}

static void add_calls_in(struct function_lines *lines, Dwarf_Die *scope, int depth)
{
    Dwarf_Die child;

    if (depth == MAX_BLOCK_DEPTH || dwarf_child(scope, &child) != 0)
        return;
    do {
        int tag = dwarf_tag(&child);

        if (tag == DW_TAG_inlined_subroutine)
            add_call(lines, &child);
        else if (tag == DW_TAG_lexical_block)
            add_calls_in(lines, &child, depth + 1);
    } while (dwarf_siblingof(&child, &child) == 0);
}

bool function_lines_open(struct function_lines *lines, const struct image *image, uint64_t address)
{
    Dwarf_Die function;

    *lines = (struct function_lines){0};
    if (!dwarf_index_function(image->dwarf_index, address, &function) ||
        !dwarf_index_unit(image->dwarf_index, address, &lines->unit))
        return false;
    if (dwarf_getsrclines(&lines->unit, &lines->rows, &lines->row_count) != 0)
        lines->row_count = 0;
    add_calls_in(lines, &function, 0);
    VECTOR_SORT_BY_KEY(&lines->calls);
    return true;
}

void function_lines_free(struct function_lines *lines)
{
    VECTOR_FREE(&lines->calls);
}

static bool row_is_beyond(const struct function_lines *lines, size_t row, uint64_t address)
{
    Dwarf_Addr start;

    return row >= lines->row_count ||
           dwarf_lineaddr(dwarf_onesrcline(lines->rows, row), &start) != 0 || start > address;
}

/* As dwarf_getsrc_die, but it searches outward from the last answer, not the whole unit. */
static Dwarf_Line *row_at(struct function_lines *lines, uint64_t address)
{
    size_t low = lines->next_row;
    size_t step = 1;
    bool ends_sequence;

    if (low > 0 && row_is_beyond(lines, low - 1, address))
        low = 0;
    for (; !row_is_beyond(lines, low + step - 1, address); step *= 2)
        low += step;
    while ((step /= 2) > 0)
        low += row_is_beyond(lines, low + step - 1, address) ? 0 : step;
    lines->next_row = low;

    Dwarf_Line *row = low > 0 ? dwarf_onesrcline(lines->rows, low - 1) : NULL;

    return dwarf_lineendsequence(row, &ends_sequence) == 0 && !ends_sequence ? row : NULL;
}

struct source_place function_lines_place(struct function_lines *lines, uint64_t address)
{
    const struct inlined_call *call = VECTOR_FLOOR(&lines->calls, address);

    if (call && address < call->end)
        return call->place;

    Dwarf_Line *row = row_at(lines, address);
    struct source_place place = {0};

    if (dwarf_lineno(row, &place.line.number) == 0) {
        place.line.file = dwarf_linesrc(row, NULL, NULL);
        dwarf_linebeginstatement(row, &place.is_statement);
    }
    return place;
}

bool source_line_equal(struct source_line left, struct source_line right)
{
    return left.number == right.number && left.file && right.file &&
           (left.file == right.file || strcmp(left.file, right.file) == 0);
}
