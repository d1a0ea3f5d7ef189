/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "inspect/survey.h"

#include <sys/param.h>

#include "inspect/heap/scan.h"
#include "inspect/process.h"

enum {
    WIDEST_MARGIN = 256 * 1024
};

/* The range with a margin on both sides, within its mapping. */
static struct address_range widened(const struct program *process, struct address_range range,
                                    uint64_t margin)
{
    const struct mapping *mapping = program_mapping_at(process, range.start);
    uint64_t room_above = mapping->end > range.end ? mapping->end - range.end : 0;

    return (struct address_range){range.start - MIN(margin, range.start - mapping->start),
                                  range.end + MIN(margin, room_above)};
}

static uint64_t bytes_covered(const struct program *process, const range_list *sorted,
                              uint64_t margin)
{
    uint64_t total = 0;
    uint64_t reached = 0;

    VECTOR_FOR_EACH (range, sorted) {
        struct address_range wide = widened(process, *range, margin);

        if (wide.end > reached) {
            total += wide.end - MAX(wide.start, reached);
            reached = wide.end;
        }
    }
    return total;
}

/* Gives all the ranges the widest margin that `spare_bytes` pays for. */
static void widen(const struct program *process, range_list *ranges, size_t spare_bytes)
{
    uint64_t margin = WIDEST_MARGIN;

    VECTOR_SORT_BY_KEY(ranges);

    uint64_t allowed = bytes_covered(process, ranges, 0) + spare_bytes;

    while (bytes_covered(process, ranges, margin) > allowed)
        margin /= 2;
    VECTOR_FOR_EACH (range, ranges)
        *range = widened(process, *range, margin);
}

static bool is_writable(const struct program *process, uint64_t address)
{
    const struct mapping *mapping = program_mapping_at(process, address);

    return mapping && mapping->is_writable;
}

static void copy_and_compare(struct program *process, struct excerpt *excerpt)
{
    process_copy_excerpt(process, excerpt);
    excerpt_note_changes(excerpt);
}

/* Plans an excerpt of the ranges, and finds what changes in it from one copy to the next. */
static void watch_for_changes(struct program *process, range_list *ranges, struct excerpt *excerpt)
{
    excerpt_plan(excerpt, ranges);
    copy_and_compare(process, excerpt);
    copy_and_compare(process, excerpt);
}

void survey_by_search(struct snapshot *snapshot, void (*search)(struct snapshot *snapshot),
                      size_t spare_bytes, struct excerpt *excerpt)
{
    struct program *process = snapshot->program;
    struct read_log log = {0};

    program_forget_memory(process);
    process->read_log = &log;
    search(snapshot);
    process->read_log = NULL;
    VECTOR_KEEP_IF(range, &log.ranges, is_writable(process, range->start));
    widen(process, &log.ranges, spare_bytes);
    watch_for_changes(process, &log.ranges, excerpt);

    range_list changing = {0};

    VECTOR_FOR_EACH (span, &excerpt->spans) {
        if (span->is_changing && is_writable(process, span->range.start))
            VECTOR_PUSH(&changing, span->range);
    }
    widen(process, &changing, spare_bytes);
    VECTOR_FOR_EACH (range, &changing)
        VECTOR_PUSH(&log.ranges, *range);
    if (changing.count > 0)
        watch_for_changes(process, &log.ranges, excerpt);
    VECTOR_FREE(&changing);
    VECTOR_FREE(&log.ranges);
}

void survey_everything(struct program *process, struct excerpt *excerpt)
{
    range_list used = {0};

    for (struct address_range rest = {0, UINT64_MAX}; scan_next_used(process, &rest);
         rest = (struct address_range){rest.end, UINT64_MAX})
        VECTOR_PUSH(&used, rest);
    excerpt_plan(excerpt, &used);
    VECTOR_FREE(&used);
}
