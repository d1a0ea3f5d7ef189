/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "binary/lines.h"

#include <libiberty/libiberty.h>
#include <string.h>

#include "binary/read-failure.h"

struct source_line line_of_row(Dwarf_Line *row)
{
    struct source_line line = {0};

    if (dwarf_lineno(row, &line.number) == 0)
        line.file = dwarf_linesrc(row, NULL, NULL);
    return line;
}

size_t unit_rows(Dwarf_Die *unit, Dwarf_Lines **rows)
{
    size_t count;

    *rows = NULL;
    if (!dwarf_hasattr(unit, DW_AT_stmt_list))
        return 0;
    return libdw_checked(dwarf_getsrclines(unit, rows, &count)) == 0 ? count : 0;
}

struct source_line unit_line_at(Dwarf_Die *unit, uint64_t address)
{
    Dwarf_Lines *rows;

    return line_of_row(unit_rows(unit, &rows) ? dwarf_getsrc_die(unit, address) : NULL);
}

struct source_line line_of_call(Dwarf_Die *unit, Dwarf_Die *call)
{
    uint64_t number = 0;
    uint64_t file = 0;
    Dwarf_Files *files;

    die_number(call, DW_AT_call_line, &number);
    die_number(call, DW_AT_call_file, &file);
    if (dwarf_getsrcfiles(unit, &files, NULL) != 0)
        files = NULL;
    return (struct source_line){dwarf_filesrc(files, file, NULL, NULL), (int)number};
}

static void add_call(struct function_lines *lines, Dwarf_Die *call)
{
    const char *name = dwarf_diename(call);

    if (!name)
        name = die_text(call, DW_AT_linkage_name);

    struct source_place place = {line_of_call(&lines->unit, call), .inlined = name ? name : ""};

    for (struct code_cursor at = {0}; die_next_code(call, &at);)
        VECTOR_PUSH(&lines->calls, (struct inlined_call){at.code.start, at.code.end, place});
}

/* Notes only the changes of depth, which function_lines_open then adds up. */
static void add_block(struct function_lines *lines, Dwarf_Die *block)
{
    for (struct code_cursor at = {0}; die_next_code(block, &at);) {
        VECTOR_PUSH(&lines->levels, (struct block_level){at.code.start, 1});
        VECTOR_PUSH(&lines->levels, (struct block_level){at.code.end, -1});
    }
}

static bool open_rows(struct function_lines *lines, const struct image *image, uint64_t address)
{
    *lines = (struct function_lines){0};
    if (!dwarf_index_unit(image->dwarf_index, address, &lines->unit))
        return false;
    lines->row_count = unit_rows(&lines->unit, &lines->rows);
    return true;
}

bool function_lines_open(struct function_lines *lines, const struct image *image, uint64_t address)
{
    Dwarf_Die function;

    if (!open_rows(lines, image, address) ||
        !dwarf_index_function(image->dwarf_index, address, &function))
        return false;
    DIE_WALK (walk, &function) {
        walk.descends = dwarf_tag(walk.die) == DW_TAG_lexical_block;
        if (walk.descends)
            add_block(lines, walk.die);
        else if (dwarf_tag(walk.die) == DW_TAG_inlined_subroutine)
            add_call(lines, walk.die);
    }
    VECTOR_SORT_BY_KEY(&lines->calls);
    VECTOR_SORT_BY_KEY(&lines->levels);
    for (size_t i = 1; i < lines->levels.count; i++)
        lines->levels.items[i].depth += lines->levels.items[i - 1].depth;
    return true;
}

void function_lines_free(struct function_lines *lines)
{
    VECTOR_FREE(&lines->calls);
    VECTOR_FREE(&lines->levels);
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

/* Whether the last statement among the rows at the address of `last` is on another line. */
static bool statement_differs(const struct function_lines *lines, size_t last,
                              struct source_line line)
{
    Dwarf_Addr address = 0;
    bool is_statement;

    dwarf_lineaddr(dwarf_onesrcline(lines->rows, last), &address);
    for (size_t end = last + 1; end > 0 && row_is_beyond(lines, end - 1, address - 1); end--) {
        Dwarf_Line *row = dwarf_onesrcline(lines->rows, end - 1);

        if (dwarf_linebeginstatement(row, &is_statement) == 0 && is_statement)
            return !source_line_equal(line_of_row(row), line);
    }
    return false;
}

struct source_place function_lines_place(struct function_lines *lines, uint64_t address)
{
    const struct inlined_call *call = VECTOR_FLOOR(&lines->calls, address);

    if (call && address < call->end)
        return call->place;

    Dwarf_Line *row = row_at(lines, address);
    struct source_place place = {.line = line_of_row(row)};

    place.is_disputed = row && statement_differs(lines, lines->next_row - 1, place.line);
    return place;
}

int function_lines_block_depth(const struct function_lines *lines, uint64_t address)
{
    const struct block_level *level = VECTOR_FLOOR(&lines->levels, address);

    return level ? level->depth : 0;
}

struct source_line image_line_at(const struct image *image, uint64_t address)
{
    struct function_lines lines;

    /* Assembly may have a line table and no more. */
    function_lines_open(&lines, image, address);

    struct source_line line = function_lines_place(&lines, address).line;

    function_lines_free(&lines);
    return line;
}

const char *image_file_of_line(const struct image *image, uint64_t address, int number)
{
    struct function_lines lines;

    open_rows(&lines, image, address);
    row_at(&lines, address - 1);
    for (size_t row = lines.next_row; !row_is_beyond(&lines, row, address); row++) {
        struct source_line line = line_of_row(dwarf_onesrcline(lines.rows, row));

        if (line.number == number)
            return line.file;
    }
    return NULL;
}

bool source_line_equal(struct source_line left, struct source_line right)
{
    return left.number == right.number && left.file && right.file &&
           (left.file == right.file || strcmp(left.file, right.file) == 0);
}

uint64_t source_line_key(struct source_line line)
{
    if (line.number == 0)
        return 0;
    return (uint64_t)htab_hash_string(line.file ? lbasename(line.file) : "") << 32 |
           (unsigned)line.number;
}
