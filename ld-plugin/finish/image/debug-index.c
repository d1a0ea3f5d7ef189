/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "ld-plugin/finish/image/debug-index.h"

#include <libiberty/libiberty.h>

#include "support/dwarf-index.h"

/* Most images have no coroutine, so not even the units are listed until somebody asks. */
struct debug_index {
    Dwarf *dwarf;
    struct dwarf_index *built;
};

struct debug_index *debug_index_new(Dwarf *dwarf)
{
    struct debug_index *index = XCNEW(struct debug_index);

    index->dwarf = dwarf;
    return index;
}

void debug_index_free(struct debug_index *index)
{
    if (index)
        dwarf_index_free(index->built);
    free(index);
}

bool debug_function_at(const struct image *image, uint64_t address, Dwarf_Die *function,
                       Dwarf_Die *line_unit)
{
    struct debug_index *index = image->debug_index;

    if (!index->dwarf)
        return false;
    if (!index->built)
        index->built = dwarf_index_new(index->dwarf);
    return (!function || dwarf_index_function(index->built, address, function)) &&
           (!line_unit || dwarf_index_unit(index->built, address, line_unit));
}
