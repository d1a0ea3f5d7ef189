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
    bool is_settled;            /* classify_glibc's own */
    struct address_range block; /* what malloc gave out, if it is in use */
};

typedef VECTOR(struct block_query) block_queries;

/* Sorts the queries by address, and answers them. VECTOR_FLOOR then finds an answer. */
void heap_classify(struct program *program, block_queries *queries);

/* What has been learned of a program's allocator. Set only `program` at first. */
struct heap {
    struct program *program;
    bool is_identified;
    struct page_map *page_map; /* or NULL */
};

/*
 * As heap_classify, for addresses at which blocks probably start. It reads little more than their
 * own surroundings, so it suits a process that runs, but it may leave more of them unknown.
 */
void heap_classify_starts(struct heap *heap, block_queries *queries);

/* Frees what was learned, which is out of date once threads or modules have changed. */
void heap_forget(struct heap *heap);

/* glibc's part in each of the two. They answer what they can of sorted queries still unknown. */
void classify_glibc(struct program *program, block_queries *queries);
void classify_glibc_starts(struct program *program, block_queries *queries);

#endif
