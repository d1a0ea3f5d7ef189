/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "ld-plugin/finish/image/lines.h"

#include <dwarf.h>
#include <string.h>

#include "ld-plugin/finish/image/debug-index.h"

enum {
    MAX_BLOCK_DEPTH = 1000
};

static void add_call(struct function_lines *lines, Dwarf_Die *die)
{
    Dwarf_Addr base, start, end;

    for (ptrdiff_t position = 0;
         (position = dwarf_ranges(die, position, &base, &start, &end)) > 0;) {
        if (start < end)
            VECTOR_PUSH(&lines->calls, (struct inlined_call){start, end, *die});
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
    *lines = (struct function_lines){0};
    if (!debug_function_at(image, address, &lines->function, &lines->unit))
        return false;
    add_calls_in(lines, &lines->function, 0);
    VECTOR_SORT_BY_KEY(&lines->calls);
    return true;
}

void function_lines_free(struct function_lines *lines)
{
    VECTOR_FREE(&lines->calls);
}

static Dwarf_Word number_in(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number;

    return dwarf_formudata(dwarf_attr(die, name, &attribute), &number) == 0 ? number : 0;
}

static struct source_place place_of_call(struct function_lines *lines, Dwarf_Die *call)
{
    struct source_place place = {
        .line.number = number_in(call, DW_AT_call_line),
        .inlined = dwarf_diename(call),
    };
    Dwarf_Attribute attribute;
    Dwarf_Files *files;

    if (!place.inlined)
        place.inlined =
            dwarf_formstring(dwarf_attr_integrate(call, DW_AT_linkage_name, &attribute));
    if (!place.inlined)
        place.inlined = "";
    if (dwarf_getsrcfiles(&lines->unit, &files, NULL) == 0)
        place.line.file = dwarf_filesrc(files, number_in(call, DW_AT_call_file), NULL, NULL);
    return place;
}

static struct source_line line_of_row(Dwarf_Line *row)
{
    struct source_line line = {0};

    if (row && dwarf_lineno(row, &line.number) == 0)
        line.file = dwarf_linesrc(row, NULL, NULL);
    return line;
}

struct source_place function_lines_place(struct function_lines *lines, uint64_t address)
{
    struct inlined_call *call = VECTOR_FLOOR(&lines->calls, address);

    if (call && address < call->end)
        return place_of_call(lines, &call->die);
    return (struct source_place){.line = line_of_row(dwarf_getsrc_die(&lines->unit, address))};
}

bool function_lines_agree(struct function_lines *lines, uint64_t address)
{
    bool is_statement = false;

    dwarf_linebeginstatement(dwarf_getsrc_die(&lines->unit, address), &is_statement);
    return is_statement;
}

bool source_line_equal(struct source_line left, struct source_line right)
{
    return left.number == right.number && left.file && right.file &&
           (left.file == right.file || strcmp(left.file, right.file) == 0);
}
