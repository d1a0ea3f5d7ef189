/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Asks the allocator's own records whether an address is in use. Freed memory keeps its contents,
 * so nothing that a scan finds can be believed without this. No debug info is needed.
 */
#ifndef INSPECT_HEAP_BLOCKS_H
#define INSPECT_HEAP_BLOCKS_H

#include "inspect/program.h"

enum block_state {
    BLOCK_UNKNOWN, /* no allocator that we know accounts for it */
    BLOCK_FREE,
    BLOCK_USED,
};

struct block_query {
    uint64_t address;
    enum block_state state;
    struct address_range block; /* what malloc gave out, if it is in use */
};

typedef VECTOR(struct block_query) block_queries;

/* Sorts the queries by address, and answers them. VECTOR_FLOOR then finds an answer. */
void heap_classify(struct program *program, block_queries *queries);

/* One for each allocator. They answer what they can of the queries that are still unknown. */
void classify_glibc(struct program *program, block_queries *queries);
void classify_jemalloc(struct program *program, block_queries *queries);
void classify_tcmalloc(struct program *program, block_queries *queries);

#endif
