/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The source line of an address in one function, as that function has it: not inlined code's. */
#ifndef BINARY_LINES_H
#define BINARY_LINES_H

#include "binary/dies.h"
#include "binary/image.h"

/* Lines of different files differ. 0 is no line. */
struct source_line {
    const char *file;
    int number;
};

struct source_place {
    struct source_line line;
    const char *inlined; /* the name of the function inlined here, or NULL */
    /* Where rows share an address, gdb takes the last statement's, and others the last of all. */
    bool is_disputed;
};

/* One stretch of a call that was inlined directly into the function. */
struct inlined_call {
    uint64_t start;
    uint64_t end;
    struct source_place place;
};

/* From `address` to the next such, the code is in `depth` of the function's own blocks. */
struct block_level {
    uint64_t address;
    int depth;
};

struct function_lines {
    Dwarf_Die unit;
    VECTOR(struct inlined_call) calls;
    VECTOR(struct block_level) levels;
    Dwarf_Lines *rows;
    size_t row_count;
    size_t next_row; /* the first beyond the address that was asked about last */
};

/* False if the function has no debug information; there is then nothing to free. */
bool function_lines_open(struct function_lines *lines, const struct image *image, uint64_t address);
void function_lines_free(struct function_lines *lines);

/* Quickest when the addresses rise. */
struct source_place function_lines_place(struct function_lines *lines, uint64_t address);

/* The deeper, the more locals are in scope. */
int function_lines_block_depth(const struct function_lines *lines, uint64_t address);

/* The line that function_lines_place gives, for a single address. */
struct source_line image_line_at(const struct image *image, uint64_t address);

/* Several rows may start at one address. The file of the first that has this number, or NULL. */
const char *image_file_of_line(const struct image *image, uint64_t address, int number);

/* The count of a unit's rows, which is 0 if it has no line table. */
size_t unit_rows(Dwarf_Die *unit, Dwarf_Lines **rows);

/* The line of an address in a unit, which for inlined code is the innermost function's. */
struct source_line unit_line_at(Dwarf_Die *unit, uint64_t address);

/* Of a row, which may be NULL, and of the place from which a call was inlined. */
struct source_line line_of_row(Dwarf_Line *row);
struct source_line line_of_call(Dwarf_Die *unit, Dwarf_Die *call);

bool source_line_equal(struct source_line left, struct source_line right);

/* A hash of the file's base name, above the line's number in 32 bits. It is 0 for no line. */
uint64_t source_line_key(struct source_line line);

#endif
