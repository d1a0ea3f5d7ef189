/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * A linker that discards a function keeps its line rows, and has them start at address 0. In a PIE
 * they soon reach the real code, and libdw sorts both kinds into one table. So before libdw reads a
 * unit's rows, those of discarded code are moved far above the image, in our private mapping.
 */
#ifndef BINARY_DISCARDED_LINES_H
#define BINARY_DISCARDED_LINES_H

#include <elfutils/libdw.h>
#include <stdbool.h>

struct line_section {
    Elf_Data *data; /* or NULL */
    bool is_big_endian;
    uint64_t code_start; /* a sequence of rows that starts below it is of discarded code */
};

/* Call it after libdw has opened the file, and so has decompressed the section. */
struct line_section line_section_of(Elf *elf);

/* Threads may do this for the same unit at once. */
void move_discarded_lines(const struct line_section *section, Dwarf_Die *unit);

#endif
