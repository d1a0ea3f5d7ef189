/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * jemalloc and tcmalloc both map each page, by a two-level table, to the record of the run that
 * it is in. The table has no symbol, so it is recognized by working.
 */
#ifndef INSPECT_HEAP_PAGE_MAP_H
#define INSPECT_HEAP_PAGE_MAP_H

#include "inspect/heap/blocks.h"

/* A run of pages that is free, holds one object, or holds many of one size. */
struct page_run {
    struct address_range range;
    uint64_t record;
    bool is_free;
    uint64_t first_object;
    uint64_t object_size; /* 0 if there is only one */
    unsigned size_class;
};

struct page_map {
    struct program *program;
    unsigned page_shift;
    /* Reads the run that an entry of the table stands for. Fails if it makes no sense. */
    bool (*read_run)(const struct page_map *map, uint64_t entry, struct page_run *run);
    /* May be NULL. Whether the object that starts at `address` is free. */
    bool (*is_free)(const struct page_map *map, const struct page_run *run, uint64_t address);
    void (*close)(struct page_map *map);
    void *allocator;
    uint64_t root;
};

/* One for each allocator: NULL unless the program uses it. `samples` are likely to be its own. */
struct page_map *open_jemalloc(struct program *program);
struct page_map *open_tcmalloc(struct program *program, const block_queries *samples);

/* Looks in a module's variables for the root that leads to the most of `samples`. */
bool page_map_locate(struct page_map *map, const struct module *module,
                     const block_queries *samples);

void page_map_classify(const struct page_map *map, block_queries *queries);

#endif
