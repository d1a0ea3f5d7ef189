/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "inspect/heap/page-map.h"

#include <sys/param.h>

#include "inspect/heap/scan.h"

enum {
    LEAF_BITS = 18,
    LEAF_ENTRIES = 1 << LEAF_BITS,
    SAMPLES_TRIED = 16,
};

struct root_search {
    struct page_map *map;
    const block_queries *samples;
    size_t step;      /* from one sample that is tried to the next */
    size_t explained; /* by map->root */
};

static bool holds(const struct page_run *run, uint64_t address)
{
    return address >= run->range.start && address < run->range.end;
}

/* An entry may be stale, so it counts only if its extent still has the page. */
static bool read_entry(const struct page_map *map, uint64_t leaf, uint64_t page,
                       struct page_run *run)
{
    uint64_t entry = program_word(map->program, leaf + page % LEAF_ENTRIES * sizeof entry);

    return entry && map->read_run(map, entry, run) && holds(run, page << map->page_shift);
}

static uint64_t leaf_of(const struct page_map *map, uint64_t root, uint64_t page)
{
    return program_word(map->program, root + page / LEAF_ENTRIES * sizeof root);
}

/* Any pointer into the allocator's records may explain one sample by chance. */
static void try_as_root(struct root_search *search, uint64_t root)
{
    struct page_map *map = search->map;
    size_t explained = 0;
    struct page_run run;

    for (size_t i = 0; i < search->samples->count; i += search->step) {
        uint64_t page = search->samples->items[i].address >> map->page_shift;

        explained += read_entry(map, leaf_of(map, root, page), page, &run);
    }
    if (explained > search->explained) {
        search->explained = explained;
        map->root = root;
    }
}

static void try_as_leaf(struct root_search *search, uint64_t slot, uint64_t leaf)
{
    const struct page_map *map = search->map;
    const struct mapping *mapping = program_mapping_at(map->program, leaf);
    struct page_run run;

    /* A leaf is large, and the rest of it must be there too. */
    if (!mapping || !mapping->is_writable || leaf % sizeof leaf ||
        !program_mapping_at(map->program, leaf + (LEAF_ENTRIES - 1) * sizeof leaf))
        return;
    for (size_t i = 0; i < search->samples->count; i += search->step) {
        uint64_t page = search->samples->items[i].address >> map->page_shift;

        if (read_entry(map, leaf, page, &run))
            try_as_root(search, slot - page / LEAF_ENTRIES * sizeof leaf);
    }
}

static void search_root(void *context, struct words words)
{
    struct root_search *search = context;
    size_t tried = howmany(search->samples->count, search->step);

    for (size_t i = 0; i < words.count && search->explained < tried; i++) {
        if (words.items[i])
            try_as_leaf(search, word_address(words, i), words.items[i]);
    }
}

bool page_map_locate(struct page_map *map, const struct module *module,
                     const block_queries *samples)
{
    struct root_search search = {map, samples, howmany(samples->count, SAMPLES_TRIED), 0};

    scan_range(map->program, (struct address_range){module->start, module->end}, search_root,
               &search);
    return map->root != 0;
}

/* Only the first and last pages of a large extent have entries, so look back for the first. */
static bool find_run(const struct page_map *map, uint64_t address, uint64_t lowest_address,
                     struct page_run *run)
{
    const struct mapping *mapping = program_mapping_at(map->program, address);

    if (mapping)
        lowest_address = MAX(lowest_address, mapping->start);
    for (uint64_t page = address >> map->page_shift;
         page > 0 && page >= lowest_address >> map->page_shift; page--) {
        uint64_t leaf = leaf_of(map, map->root, page);

        if (!leaf)
            return false;
        if (read_entry(map, leaf, page, run))
            return holds(run, address);
    }
    return false;
}

static void answer(const struct page_map *map, const struct page_run *run,
                   struct block_query *query)
{
    struct address_range block = {run->first_object, run->range.end};

    if (run->object_size) {
        block.start = query->address - (query->address - block.start) % run->object_size;
        block.end = block.start + run->object_size;
    }

    bool is_free = run->is_free || query->address < block.start ||
                   (map->is_free && map->is_free(map, run, block.start));

    query->block = block;
    query->state = is_free ? BLOCK_FREE : BLOCK_USED;
}

void page_map_classify(const struct page_map *map, block_queries *queries)
{
    struct page_run run = {0};
    uint64_t searched = 0; /* an extent that starts below this has been seen already */

    VECTOR_FOR_EACH (query, queries) {
        if (!holds(&run, query->address) && !find_run(map, query->address, searched, &run))
            run = (struct page_run){0};
        else if (query->state == BLOCK_UNKNOWN)
            answer(map, &run, query);
        searched = query->address;
    }
}
