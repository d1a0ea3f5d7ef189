/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A process's modules and where they were loaded, as its markup has told so far. */
#ifndef INSPECT_MARKUP_LAYOUT_H
#define INSPECT_MARKUP_LAYOUT_H

#include <libiberty/splay-tree.h>

#include "inspect/markup/element.h"
#include "inspect/symbols/symbolizer.h"
#include "support/process.h"

/* Set the first three members, and call layout_reset. */
struct layout {
    struct symbolizer *symbolizer;
    const char *sysroot;          /* or NULL */
    const word_list *executables; /* each is used for the module that has its build ID */

    splay_tree modules;                   /* by ID */
    splay_tree segments;                  /* by address */
    VECTOR(struct object_file *) refused; /* each has had its warning */
};

void layout_reset(struct layout *layout);
void layout_free(struct layout *layout);

/* Each takes an element of its name, and returns false if that is malformed. */
bool layout_add_module(struct layout *layout, const struct element *element);
bool layout_add_mmap(struct layout *layout, const struct element *element);

/* The file that was loaded at an address, or NULL. Warns, once, of one that cannot be used. */
struct object_file *layout_file_at(struct layout *layout, uint64_t address, uint64_t *bias);

#endif
