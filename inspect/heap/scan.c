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

static void visit_mapping(const struct scan *scan, const struct mapping *mapping,
                          struct address_range range)
{
    const struct program *program = scan->program;
    uint64_t end = MIN(range.end, mapping->end);
    struct address_range stretch = {MAX(range.start, mapping->start), end};

    if (!mapping->is_writable || mapping->end - mapping->start > LARGEST_MAPPING)
        return;
    while (stretch.start < end && program->source->next_used(program->source_data, &stretch)) {
        visit_stretch(scan, stretch);
        stretch = (struct address_range){stretch.end, end};
    }
}

void scan_range(struct program *program, struct address_range range, word_visitor *visit,
                void *context)
{
    struct scan scan = {program, visit, context, xmalloc(BUFFER_SIZE)};

    VECTOR_FOR_EACH (mapping, &program->mappings)
        visit_mapping(&scan, mapping, range);
    free(scan.buffer);
}

void scan_live_memory(const struct snapshot *snapshot, word_visitor *visit, void *context)
{
    struct scan scan = {snapshot->program, visit, context, xmalloc(BUFFER_SIZE)};

    VECTOR_FOR_EACH (mapping, &snapshot->program->mappings) {
        const struct address_range *dead = VECTOR_FLOOR(&snapshot->dead_stacks, mapping->start);

        visit_mapping(&scan, mapping, (struct address_range){dead ? dead->end : 0, mapping->end});
    }
    free(scan.buffer);
}
