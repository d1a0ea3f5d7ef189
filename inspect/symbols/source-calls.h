/* SPDX-License-Identifier: GPL-3.0-or-later */
/* What DWARF says of one address: its line, and the calls that were inlined around it. */
#ifndef INSPECT_SOURCE_CALLS_H
#define INSPECT_SOURCE_CALLS_H

#include "binary/dwarf-index.h"
#include "inspect/symbols/symbolizer.h"

/* `index` may be NULL, and so may `symbol`, the ELF symbol that holds the address. */
struct source_place source_place_new(struct dwarf_index *index, uint64_t address,
                                     const char *symbol);
void source_place_free(struct source_place place);

#endif
