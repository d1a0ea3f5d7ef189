/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "inspect/heap/references.h"

#include <libiberty/libiberty.h>

#include "inspect/heap/blocks.h"
#include "inspect/heap/scan.h"

enum {
    FILTER_SIZE = 1 << 20
};

struct reference_search {
    const range_list *targets;
    bool *page_filter; /* spares most pointers a search */
    reference_list found;
};

static size_t filter_slot(uint64_t address)
{
    return address / PAGE_BYTES % FILTER_SIZE;
}

static void consider(struct reference_search *search, uint64_t from, uint64_t value)
{
    const struct address_range *target = VECTOR_FLOOR(search->targets, value);

    if (target && value < target->end)
        VECTOR_PUSH(&search->found, (struct reference){from, target - search->targets->items});
}

static void search_words(void *context, struct words words)
{
    struct reference_search *search = context;
    uint64_t lowest = search->targets->items[0].start;
    uint64_t span = VECTOR_LAST(search->targets)->end - lowest;

    for (size_t i = 0; i < words.count; i++) {
        uint64_t value = words.items[i];

        if (value - lowest < span && search->page_filter[filter_slot(value)])
            consider(search, word_address(words, i), value);
    }
}

static void drop_freed(struct program *program, reference_list *references)
{
    block_queries queries = {0};
    size_t kept = 0;

    VECTOR_FOR_EACH (reference, references)
        VECTOR_PUSH(&queries, (struct block_query){.address = reference->from});
    heap_classify(program, &queries);
    for (size_t i = 0; i < queries.count; i++) {
        if (queries.items[i].state != BLOCK_FREE)
            references->items[kept++] = references->items[i];
    }
    references->count = kept;
    VECTOR_FREE(&queries);
}

reference_list find_references(const struct snapshot *snapshot, const range_list *targets)
{
    struct reference_search search = {.targets = targets};

    if (targets->count == 0)
        return search.found;
    search.page_filter = XCNEWVEC(bool, FILTER_SIZE);
    VECTOR_FOR_EACH (target, targets) {
        search.page_filter[filter_slot(target->start)] = true;
        search.page_filter[filter_slot(target->end - 1)] = true;
    }
    VECTOR_FOR_EACH (thread, &snapshot->program->threads) {
        for (size_t i = 0; i < ARRAY_SIZE(thread->registers.value); i++)
            consider(&search, 0, thread->registers.value[i]);
    }
    scan_live_memory(snapshot, search_words, &search);
    drop_freed(snapshot->program, &search.found);
    VECTOR_FOR_EACH (reference, &search.found) {
        if (snapshot->program->read_log)
            read_log_add(snapshot->program->read_log, reference->from, sizeof(uint64_t));
    }
    free(search.page_filter);
    return search.found;
}
