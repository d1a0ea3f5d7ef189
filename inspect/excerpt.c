/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "inspect/excerpt.h"

#include <libiberty/libiberty.h>
#include <sys/param.h>

void read_log_add(struct read_log *log, uint64_t address, size_t size)
{
    uint64_t page = address / PAGE_BYTES;
    size_t *recent = &log->recent[page % RECENT_PAGES];

    if (*recent < log->ranges.count && log->ranges.items[*recent].start / PAGE_BYTES == page) {
        struct address_range *range = &log->ranges.items[*recent];

        *range =
            (struct address_range){MIN(range->start, address), MAX(range->end, address + size)};
        return;
    }
    *recent = log->ranges.count;
    VECTOR_PUSH(&log->ranges, (struct address_range){address, address + size});
}

void excerpt_plan(struct excerpt *excerpt, range_list *ranges)
{
    excerpt_free(excerpt);
    VECTOR_SORT_BY_KEY(ranges);
    VECTOR_FOR_EACH (range, ranges) {
        uint64_t start = range->start - range->start % sizeof(uint64_t);
        uint64_t end = roundup(range->end, sizeof(uint64_t));

        if (excerpt->spans.count == 0 || start > VECTOR_LAST(&excerpt->spans)->range.end)
            VECTOR_PUSH(&excerpt->spans, (struct excerpt_span){{start, start}, excerpt->size, 0});

        struct address_range *last = &VECTOR_LAST(&excerpt->spans)->range;

        if (end > last->end) {
            excerpt->size += end - last->end;
            last->end = end;
        }
    }
    excerpt->bytes = xcalloc(excerpt->size, 1);
}

void excerpt_free(struct excerpt *excerpt)
{
    VECTOR_FREE(&excerpt->spans);
    free(excerpt->bytes);
    *excerpt = (struct excerpt){0};
}

static bool holds(const struct excerpt_span *span, uint64_t address, size_t size)
{
    return span && size <= span->copied && address - span->range.start <= span->copied - size;
}

const uint8_t *excerpt_bytes_at(struct excerpt *excerpt, uint64_t address, size_t size)
{
    if (excerpt->spans.count == 0)
        return NULL;

    const struct excerpt_span *span = &excerpt->spans.items[excerpt->last_used];

    if (!holds(span, address, size))
        span = VECTOR_FLOOR(&excerpt->spans, address);
    if (!holds(span, address, size))
        return NULL;
    excerpt->last_used = span - excerpt->spans.items;
    return excerpt->bytes + span->offset + (address - span->range.start);
}
