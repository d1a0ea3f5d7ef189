/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Passes over a program's writable memory, in order of address and in constant space. */
#ifndef INSPECT_HEAP_SCAN_H
#define INSPECT_HEAP_SCAN_H

#include "inspect/snapshot.h"

struct words {
    uint64_t address; /* of the first */
    const uint64_t *items;
    size_t count;
};

typedef void word_visitor(void *context, struct words words);

static inline uint64_t word_address(struct words words, size_t index)
{
    return words.address + index * sizeof *words.items;
}

/* Narrows `range` to its first stretch of writable memory that is in use, if it has one. */
bool scan_next_used(const struct program *program, struct address_range *range);

/* Pages that were never touched may be left out. */
void scan_range(struct program *program, struct address_range range, word_visitor *visit,
                void *context);

/* All but the snapshot's dead stacks. If the program has an excerpt, only what is in that. */
void scan_live_memory(const struct snapshot *snapshot, word_visitor *visit, void *context);

#endif
