/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Finds a function's DWARF by its address. A unit is indexed when it is first asked about. */
#ifndef FINISH_IMAGE_DEBUG_INDEX_H
#define FINISH_IMAGE_DEBUG_INDEX_H

#include "ld-plugin/finish/image/image.h"

/* Called by image_open and image_close. */
struct debug_index *debug_index_new(Dwarf *dwarf);
void debug_index_free(struct debug_index *index);

/*
 * The DW_TAG_subprogram whose code holds `address`; under split DWARF it is in the .dwo file.
 * `line_unit` receives the unit that has its line table. Either may be NULL.
 */
bool debug_function_at(const struct image *image, uint64_t address, Dwarf_Die *function,
                       Dwarf_Die *line_unit);

#endif
