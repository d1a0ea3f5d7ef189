/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "inspect/heap/scan.h"

#include <libiberty/libiberty.h>
#include <sys/param.h>

/* A larger mapping is a sanitizer's shadow, and even its page map would take minutes to read. */
#define LARGEST_MAPPING (UINT64_C(1) << 40)

/* Small enough to still be in the processor's cache when it is visited. */
enum {
    BUFFER_SIZE = 128 * 1024
};

struct scan {
    struct program *program;
    word_visitor *visit;
    void *context;
    uint64_t *buffer;
};

static void visit_stretch(const struct scan *scan, struct address_range stretch)
{
    const struct program *program = scan->program;
    uint64_t address = roundup(stretch.start, sizeof(uint64_t));

    while (address < stretch.end) {
        size_t size = program->source->read(program->source_data, address, scan->buffer,
                                            MIN(BUFFER_SIZE, stretch.end - address));
        size_t count = size / sizeof(uint64_t);

        scan->visit(scan->context, (struct words){address, scan->buffer, count});
        address = count ? address + count * sizeof(uint64_t) : roundup(address + 1, PAGE_BYTES);
    }
}

bool scan_next_used(const struct program *program, struct address_range *range)
{
    const struct mapping *first = VECTOR_FLOOR(&program->mappings, range->start);

    for (size_t i = first ? first - program->mappings.items : 0; i < program->mappings.count; i++) {
        const struct mapping *mapping = &program->mappings.items[i];
        struct address_range stretch = {MAX(range->start, mapping->start),
                                        MIN(range->end, mapping->end)};

        if (mapping->start >= range->end)
            break;
        if (mapping->is_writable && mapping->end - mapping->start <= LARGEST_MAPPING &&
            stretch.start < stretch.end &&
            program->source->next_used(program->source_data, &stretch)) {
            *range = stretch;
            return true;
        }
    }
    return false;
}

static void visit_range(const struct scan *scan, struct address_range range)
{
    for (struct address_range rest = range; scan_next_used(scan->program, &rest);
         rest = (struct address_range){rest.end, range.end})
        visit_stretch(scan, rest);
}

void scan_range(struct program *program, struct address_range range, word_visitor *visit,
                void *context)
{
    struct scan scan = {program, visit, context, xmalloc(BUFFER_SIZE)};

    visit_range(&scan, range);
    free(scan.buffer);
}

/* Where the part of a mapping or a span begins that is not below a thread's stack pointer. */
static uint64_t live_start(const struct snapshot *snapshot, uint64_t start)
{
    const struct address_range *dead = VECTOR_FLOOR(&snapshot->dead_stacks, start);

    return dead ? MAX(start, roundup(dead->end, sizeof(uint64_t))) : start;
}

static void scan_excerpt(const struct snapshot *snapshot, word_visitor *visit, void *context)
{
    struct excerpt *excerpt = snapshot->program->excerpt;

    VECTOR_FOR_EACH (span, &excerpt->spans) {
        uint64_t start = live_start(snapshot, span->range.start);
        uint64_t end = span->range.start + span->copied;

        if (start < end)
            visit(context,
                  (struct words){start,
                                 (const uint64_t *)excerpt_bytes_at(excerpt, start, end - start),
                                 (end - start) / sizeof(uint64_t)});
    }
}

void scan_live_memory(const struct snapshot *snapshot, word_visitor *visit, void *context)
{
    if (snapshot->program->excerpt) {
        scan_excerpt(snapshot, visit, context);
        return;
    }

    struct scan scan = {snapshot->program, visit, context, xmalloc(BUFFER_SIZE)};

    VECTOR_FOR_EACH (mapping, &snapshot->program->mappings)
        visit_range(&scan,
                    (struct address_range){live_start(snapshot, mapping->start), mapping->end});
    free(scan.buffer);
}
