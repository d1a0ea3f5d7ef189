/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The source-level calls that one address stands for: its function, and what is inlined there. */
#ifndef BINARY_CALLS_H
#define BINARY_CALLS_H

#include "binary/scopes.h"
#include "binary/symbols.h"

struct source_call {
    const char *function; /* readable, or NULL */
    const char *symbol;   /* as the compiler spelled it, or NULL */
    const char *file;     /* or NULL */
    int line;             /* or 0 */
};

/* Innermost first, so all but the last are inlined. There is always at least one. */
struct source_calls {
    size_t count;
    const struct source_call *items;
};

/* The image's symbols and DWARF must have been read, and `scopes` be of that DWARF. */
struct source_calls image_calls_at(const struct image *image, struct scopes *scopes,
                                   uint64_t address);
void source_calls_free(struct source_calls calls);

/* GCC may inline a coroutine's body in its own ramp, or in itself. */
bool is_body_in_ramp(Dwarf_Die *call, Dwarf_Die *caller);

#endif
