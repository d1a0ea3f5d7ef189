/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Finds a function's DWARF by its address. A unit is indexed when it is first asked about. */
#ifndef BINARY_DWARF_INDEX_H
#define BINARY_DWARF_INDEX_H

#include <elfutils/libdw.h>
#include <stdbool.h>
#include <stdint.h>

/* Reads nothing yet. With a null `dwarf`, it finds nothing. Not for several threads at once. */
struct dwarf_index *dwarf_index_new(Dwarf *dwarf);
void dwarf_index_free(struct dwarf_index *index);

/* The unit that has the line table for `address`. */
bool dwarf_index_unit(struct dwarf_index *index, uint64_t address, Dwarf_Die *line_unit);

/* The DW_TAG_subprogram whose code holds `address`; under split DWARF it is in the .dwo file. */
bool dwarf_index_function(struct dwarf_index *index, uint64_t address, Dwarf_Die *function);

#endif
