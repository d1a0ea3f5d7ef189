/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Finds the inlined copies of functions. This reads all the DWARF of the image's code. */
#ifndef BINARY_INLINED_H
#define BINARY_INLINED_H

#include "binary/dies.h"
#include "binary/image.h"

struct inlined_visitor {
    /* Asked once for each function in each unit. Returns what to pass to `visit`, or NULL. */
    const void *(*select)(void *context, Dwarf_Die *function);
    /* `host` is the out-of-line function that the copy is in. */
    void (*visit)(void *context, const void *selected, Dwarf_Die *copy, Dwarf_Die *host);
    void *context;
};

void inlined_visit(const struct image *image, const struct inlined_visitor *visitor);

#endif
