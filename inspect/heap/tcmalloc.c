/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * The tcmalloc of gperftools. A free small object is on a list that runs through its first word,
 * which wipes out a coroutine frame that started there. So the lists need not be followed: it is
 * enough to know where objects start, and which spans are free. The struct follows span.h.
 */
#include <libiberty/libiberty.h>
#include <string.h>

#include "inspect/heap/page-map.h"
#include "inspect/heap/scan.h"

enum {
    PAGE_SHIFT = 13,
    PAGE_NUMBER_BITS = 35,
};

struct span {
    uint64_t first_page;
    uint64_t page_count;
    uint64_t next;
    uint64_t previous;
    uint64_t free_objects;
    uint32_t used_count : 16;
    uint32_t size_class : 8; /* 0 for one large object */
    uint32_t location : 2;   /* 0 is in use */
};

/* How the array of each class's size begins. */
static const uint32_t first_class_sizes[] = {0, 8, 16, 32, 48, 64};

static void search_class_sizes(void *context, struct words words)
{
    uint64_t *class_sizes = context;
    const char *found = memmem(words.items, words.count * sizeof *words.items, first_class_sizes,
                               sizeof first_class_sizes);

    if (found && !*class_sizes)
        *class_sizes = words.address + (found - (const char *)words.items);
}

static bool read_run(const struct page_map *map, uint64_t entry, struct page_run *run)
{
    const uint64_t *class_sizes = map->allocator;
    struct span span;
    uint32_t size = 0;

    if (!program_read(map->program, entry, &span, sizeof span) ||
        (span.first_page | span.page_count) >> PAGE_NUMBER_BITS)
        return false;
    if (!program_read(map->program, *class_sizes + span.size_class * sizeof size, &size,
                      sizeof size))
        return false;
    *run = (struct page_run){
        .range = {span.first_page << PAGE_SHIFT, (span.first_page + span.page_count) << PAGE_SHIFT},
        .record = entry,
        .is_free = span.location != 0,
        .first_object = span.first_page << PAGE_SHIFT,
        .object_size = size,
    };
    return program_mapping_at(map->program, run->range.start) != NULL;
}

static void close_map(struct page_map *map)
{
    free(map->allocator);
    free(map);
}

struct page_map *open_tcmalloc(struct program *program, const block_queries *samples)
{
    const struct module *module = program_find_symbol(program, "tc_malloc", NULL);

    if (!module)
        return NULL;

    uint64_t *class_sizes = XCNEW(uint64_t);
    struct page_map *map = XNEW(struct page_map);

    *map = (struct page_map){program, PAGE_SHIFT, read_run, NULL, close_map, class_sizes, 0};
    scan_range(program, (struct address_range){module->start, module->end}, search_class_sizes,
               class_sizes);
    if (*class_sizes && page_map_locate(map, module, samples))
        return map;
    close_map(map);
    return NULL;
}
