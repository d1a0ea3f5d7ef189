/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "inspect/excerpt.h"

#include <libiberty/hashtab.h>
#include <libiberty/libiberty.h>
#include <sys/param.h>

/* Long ranges are split, so that one change or one deadline does not touch them whole. */
enum {
    LONGEST_SPAN = 16 * 1024
};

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

/* `start` is at or after the end of the last span. */
static void append(struct excerpt *excerpt, uint64_t start, uint64_t end)
{
    while (start < end) {
        if (excerpt->spans.count == 0 || start > VECTOR_LAST(&excerpt->spans)->range.end ||
            start % LONGEST_SPAN == 0)
            VECTOR_PUSH(&excerpt->spans,
                        (struct excerpt_span){{start, start}, .offset = excerpt->size});

        uint64_t stop = MIN(end, roundup(start + 1, LONGEST_SPAN));

        VECTOR_LAST(&excerpt->spans)->range.end = stop;
        excerpt->size += stop - start;
        start = stop;
    }
}

void excerpt_plan(struct excerpt *excerpt, range_list *ranges)
{
    uint64_t reached = 0;

    excerpt_free(excerpt);
    VECTOR_SORT_BY_KEY(ranges);
    VECTOR_FOR_EACH (range, ranges) {
        uint64_t end = roundup(range->end, sizeof(uint64_t));

        append(excerpt, MAX(reached, range->start - range->start % sizeof(uint64_t)), end);
        reached = MAX(reached, end);
    }
    excerpt->bytes = xcalloc(excerpt->size, 1);
}

void excerpt_outdate(struct excerpt *excerpt)
{
    VECTOR_FOR_EACH (span, &excerpt->spans)
        span->is_current = false;
}

void excerpt_note_changes(struct excerpt *excerpt)
{
    VECTOR_FOR_EACH (span, &excerpt->spans) {
        uint32_t hash = iterative_hash(excerpt->bytes + span->offset, span->copied, 0);

        span->is_changing = hash != span->hash;
        span->hash = hash;
    }
}

void excerpt_free(struct excerpt *excerpt)
{
    VECTOR_FREE(&excerpt->spans);
    free(excerpt->bytes);
    *excerpt = (struct excerpt){0};
}

static bool holds(const struct excerpt_span *span, uint64_t address)
{
    return span && address - span->range.start < span->copied;
}

const uint8_t *excerpt_bytes_at(struct excerpt *excerpt, uint64_t address, size_t size)
{
    if (excerpt->spans.count == 0)
        return NULL;

    const struct excerpt_span *first = &excerpt->spans.items[excerpt->last_used];

    if (!holds(first, address))
        first = VECTOR_FLOOR(&excerpt->spans, address);
    if (!holds(first, address))
        return NULL;
    /* Spans that touch in memory touch in the copy too. */
    for (const struct excerpt_span *span = first; !holds(span, address + size - 1); span++) {
        if (span == VECTOR_LAST(&excerpt->spans) ||
            span->range.start + span->copied != span[1].range.start)
            return NULL;
    }
    excerpt->last_used = first - excerpt->spans.items;
    return excerpt->bytes + first->offset + (address - first->range.start);
}
