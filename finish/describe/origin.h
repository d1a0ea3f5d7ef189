/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Resolves the way from one copy of an anchor to the task that runs under it. */
#ifndef FINISH_DESCRIBE_ORIGIN_H
#define FINISH_DESCRIBE_ORIGIN_H

#include "finish/describe/globals.h"
#include "finish/describe/resolver.h"

struct origin {
    Dwarf_Die function;  /* given: the copy, whose variables a path may start at */
    bool is_in_register; /* given: such a variable has a value but no address */

    /* For CORO_ORIGIN_LOCATION, the caller is left to fill in where `local` is. */
    struct coro_anchor anchor;
    Dwarf_Die local;
};

struct cached_global {
    const struct path_step *step;
    bool exists;
    struct global_access access;
};

/* Spares a search of all symbols for each copy of an anchor. Zeroed, it is empty. */
struct origin_cache {
    VECTOR(struct cached_global) entries;
};

/* Records a mismatch when it fails. A stanza with no task gives an anchor that only bounds. */
bool origin_resolve(struct resolver *resolver, struct origin_cache *cache,
                    const struct stanza *stanza, struct origin *origin);

#endif
