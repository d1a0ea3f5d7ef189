/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Puts queries to each allocator in turn. */
#include "inspect/heap/blocks.h"

#include "inspect/heap/page-map.h"

static void ask_page_map(struct heap *heap, block_queries *queries)
{
    VECTOR_SORT_BY_KEY(queries);
    if (queries->count > 0 && !heap->is_identified) {
        heap->page_map = open_jemalloc(heap->program);
        if (!heap->page_map)
            heap->page_map = open_tcmalloc(heap->program, queries);
        heap->is_identified = true;
    }
    if (heap->page_map)
        page_map_classify(heap->page_map, queries);
}

void heap_classify(struct program *program, block_queries *queries)
{
    struct heap heap = {.program = program};

    ask_page_map(&heap, queries);
    classify_glibc(program, queries);
    heap_forget(&heap);
}

void heap_classify_starts(struct heap *heap, block_queries *queries)
{
    ask_page_map(heap, queries);
    classify_glibc_starts(heap->program, queries);
}

void heap_forget(struct heap *heap)
{
    if (heap->page_map)
        heap->page_map->close(heap->page_map);
    *heap = (struct heap){.program = heap->program};
}
