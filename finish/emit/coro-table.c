/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Builds each part of the table as an array, then joins them behind the header and directory. */
#include "finish/emit/coro-table.h"

#include <libiberty/libiberty.h>
#include <string.h>
#include <sys/param.h>
#include <zlib.h>

#include "finish/code-stretches.h"
#include "finish/emit/intervals.h"
#include "support/interned.h"

struct table {
    uint64_t base;
    bool overflows; /* an address or an index does not fit its field */
    VECTOR(struct coro_range) ranges;
    VECTOR(struct coro_row) rows;
    VECTOR(struct coro_state) states;
    VECTOR(struct coro_coroutine) coroutines;
    VECTOR(struct coro_point) points;
    VECTOR(uint32_t) waits;
    VECTOR(uint32_t) child_slots;
    bool has_child_slots;
    VECTOR(uint32_t) approximate_points;
    VECTOR(struct coro_link) links;
    VECTOR(struct coro_step) steps;
    VECTOR(struct coro_anchor) anchors;
    VECTOR(struct coro_object) objects;
    VECTOR(struct coro_inlined_call) inlined_calls;
    code_vector code;

    struct interned state_indexes;
    struct interned anchor_indexes;
};

struct part {
    enum coro_part_kind kind;
    const void *entries;
    size_t entry_size;
    size_t count;
};

static uint32_t from_base(struct table *table, uint64_t address)
{
    table->overflows |= address - table->base >= CORO_NO_ADDRESS;
    return address - table->base;
}

static uint32_t optional_from_base(struct table *table, uint64_t address)
{
    return address ? from_base(table, address) : CORO_NO_ADDRESS;
}

static uint16_t short_index(struct table *table, size_t index)
{
    table->overflows |= index >= UINT16_MAX;
    return index;
}

static uint16_t anchor_of(struct table *table, const struct coro_anchor *anchor)
{
    size_t index = interned_index(&table->anchor_indexes, anchor, sizeof *anchor);

    if (index == table->anchors.count)
        VECTOR_PUSH(&table->anchors, *anchor);
    return short_index(table, index);
}

static uint16_t state_of(struct table *table, const struct interval *interval)
{
    struct coro_state state = {.phase = CORO_PHASE_NONE, .anchor = CORO_NO_ANCHOR};

    if (interval->span) {
        state.phase = interval->span->phase;
        state.frame = interval->span->frame;
    }
    state.flags = interval->flags;
    state.frame.index_byte = interval->index_byte;
    if (interval->anchor)
        state.anchor = anchor_of(table, interval->anchor);

    size_t index = interned_index(&table->state_indexes, &state, sizeof state);

    if (index == table->states.count)
        VECTOR_PUSH(&table->states, state);
    return short_index(table, index);
}

/* The last range if the code at `start` can be added to it, else a new one. */
static struct coro_range *range_for(struct table *table, uint32_t start, uint32_t coroutine)
{
    if (table->ranges.count > 0) {
        struct coro_range *last = VECTOR_LAST(&table->ranges);

        if (last->coroutine == coroutine && last->start + last->size == start &&
            last->size < CORO_MAX_RANGE_SIZE)
            return last;
    }
    VECTOR_PUSH(&table->ranges, (struct coro_range){
                                    .start = start,
                                    .first_row = table->rows.count,
                                    .coroutine = coroutine,
                                });
    return VECTOR_LAST(&table->ranges);
}

static void add_interval(struct table *table, const struct interval *interval)
{
    uint16_t state = state_of(table, interval);
    uint32_t start = from_base(table, interval->start);
    uint32_t end = from_base(table, interval->end);

    while (start < end && !table->overflows) {
        struct coro_range *range = range_for(table, start, interval->coroutine);
        uint32_t room = CORO_MAX_RANGE_SIZE - range->size;
        uint32_t size = end - start < room ? end - start : room;

        if (range->row_count == 0 || VECTOR_LAST(&table->rows)->state != state) {
            VECTOR_PUSH(&table->rows, (struct coro_row){range->size, state});
            range->row_count++;
        }
        range->size += size;
        start += size;
    }
}

static void add_coroutine(struct table *table, const struct coroutine *coroutine)
{
    struct coro_coroutine entry = {
        .resume = from_base(table, coroutine->resume),
        .destroy = optional_from_base(table, coroutine->destroy),
        .index_offset = coroutine->index_offset,
        .index_size = coroutine->index_size,
        .link_source = coroutine->link_source,
        .point_count = short_index(table, coroutine->points.count),
        .first_point = table->points.count,
        .link = coroutine->link,
        .child_link = coroutine->child_link,
    };

    VECTOR(struct resume_point) sorted = {0};

    VECTOR_FOR_EACH (point, &coroutine->points)
        VECTOR_PUSH(&sorted, *point);
    VECTOR_SORT_BY_KEY(&sorted);
    VECTOR_FOR_EACH (point, &sorted) {
        if (point->is_approximate)
            VECTOR_PUSH(&table->approximate_points, table->points.count);
        VECTOR_PUSH(&table->points, (struct coro_point){point->index, from_base(table, point->pc)});
        VECTOR_PUSH(&table->waits, point->waits);
        VECTOR_PUSH(&table->child_slots, point->child_slot);
        table->has_child_slots |= point->child_slot != CORO_SLOT_UNCHECKED;
    }
    VECTOR_FREE(&sorted);
    VECTOR_PUSH(&table->coroutines, entry);
}

static void add_link(struct table *table, const struct link *link)
{
    struct coro_link entry = {
        .first_step = table->steps.count,
        .step_count = link->step_count,
        .target = link->target,
        .flags = link->flags,
        .otherwise = link->otherwise,
        .next = link->next == LINK_ITSELF ? table->links.count : link->next,
        .pc_offset = link->pc_offset,
    };

    for (size_t i = 0; i < link->step_count; i++)
        VECTOR_PUSH(&table->steps, link->steps[i]);
    VECTOR_PUSH(&table->links, entry);
}

static void add_objects(struct table *table, const struct model *model)
{
    VECTOR(struct awaiter_object) sorted = {0};

    VECTOR_FOR_EACH (object, &model->objects)
        VECTOR_PUSH(&sorted, *object);
    VECTOR_SORT_BY_KEY(&sorted);
    VECTOR_FOR_EACH (object, &sorted) {
        if (object > sorted.items && object[-1].vtable == object->vtable)
            continue;
        VECTOR_PUSH(&table->objects, (struct coro_object){
                                         .vtable = from_base(table, object->vtable),
                                         .pc = optional_from_base(table, object->pc),
                                         .link = object->link,
                                     });
    }
    VECTOR_FREE(&sorted);
}

/* Of what the table can describe. Other data may lie far below the code. */
static uint64_t lowest_address(const struct image *image, const struct model *model)
{
    uint64_t lowest = UINT64_MAX;

    VECTOR_FOR_EACH (segment, &image->segments) {
        if (segment->p_type == PT_LOAD && (segment->p_flags & PF_X))
            lowest = MIN(lowest, segment->p_vaddr);
    }
    VECTOR_FOR_EACH (object, &model->objects)
        lowest = MIN(lowest, object->vtable);
    return lowest;
}

static size_t aligned(size_t size)
{
    return roundup(size, CORO_ALIGNMENT);
}

/* Empty parts are left out. */
static uint8_t *join_parts(struct coro_header header, const struct part *parts, size_t part_count,
                           size_t *size)
{
    size_t content_size = 0;

    for (size_t i = 0; i < part_count; i++) {
        header.part_count += parts[i].count > 0;
        content_size += aligned(parts[i].count * parts[i].entry_size);
    }

    size_t offset = aligned(sizeof header + header.part_count * sizeof(struct coro_part));
    uint8_t *bytes = xcalloc(offset + content_size, 1);
    struct coro_part *directory = (struct coro_part *)(bytes + sizeof header);

    memcpy(bytes, &header, sizeof header);
    for (const struct part *part = parts; part < parts + part_count; part++) {
        if (part->count == 0)
            continue;
        *directory++ = (struct coro_part){part->kind, part->entry_size, part->count, offset};
        memcpy(bytes + offset, part->entries, part->count * part->entry_size);
        offset += aligned(part->count * part->entry_size);
    }
    ((struct coro_header *)bytes)->checksum = crc32_z(0, bytes, offset);
    *size = offset;
    return bytes;
}

#define VECTOR_PART(kind, vector) {kind, (vector).items, sizeof *(vector).items, (vector).count}

static uint8_t *serialise(const struct image *image, const struct table *table, size_t *size)
{
    struct coro_header header = {
        .version = CORO_VERSION,
        .machine = image->header.e_machine,
        .header_size = sizeof header,
        .base = table->base,
        .code_size = image_code_size(image),
        .eh_frame_address = image->eh_frame_address,
        .eh_frame_size = image->eh_frame_size,
    };
    const struct part parts[] = {
        {CORO_PART_BUILD_ID, image->build_id, 1, image->build_id_size},
        VECTOR_PART(CORO_PART_RANGES, table->ranges),
        VECTOR_PART(CORO_PART_ROWS, table->rows),
        VECTOR_PART(CORO_PART_STATES, table->states),
        VECTOR_PART(CORO_PART_COROUTINES, table->coroutines),
        VECTOR_PART(CORO_PART_POINTS, table->points),
        VECTOR_PART(CORO_PART_LINKS, table->links),
        VECTOR_PART(CORO_PART_STEPS, table->steps),
        VECTOR_PART(CORO_PART_ANCHORS, table->anchors),
        VECTOR_PART(CORO_PART_OBJECTS, table->objects),
        VECTOR_PART(CORO_PART_WAITS, table->waits),
        VECTOR_PART(CORO_PART_INLINED_CALLS, table->inlined_calls),
        VECTOR_PART(CORO_PART_CODE, table->code),
        VECTOR_PART(CORO_PART_APPROXIMATE_POINTS, table->approximate_points),
        {CORO_PART_CHILD_SLOTS, table->child_slots.items, sizeof(uint32_t),
         table->has_child_slots ? table->child_slots.count : 0},
    };

    memcpy(header.magic, CORO_MAGIC, sizeof header.magic);
    return join_parts(header, parts, ARRAY_SIZE(parts), size);
}

static void free_table(struct table *table)
{
    VECTOR_FREE(&table->ranges);
    VECTOR_FREE(&table->rows);
    VECTOR_FREE(&table->states);
    VECTOR_FREE(&table->coroutines);
    VECTOR_FREE(&table->points);
    VECTOR_FREE(&table->waits);
    VECTOR_FREE(&table->child_slots);
    VECTOR_FREE(&table->approximate_points);
    VECTOR_FREE(&table->links);
    VECTOR_FREE(&table->steps);
    VECTOR_FREE(&table->anchors);
    VECTOR_FREE(&table->objects);
    VECTOR_FREE(&table->inlined_calls);
    VECTOR_FREE(&table->code);
    interned_free(&table->state_indexes);
    interned_free(&table->anchor_indexes);
}

uint8_t *emit_coro_table(const struct image *image, const struct model *model, size_t *size,
                         struct problem *problem)
{
    struct table table = {.base = lowest_address(image, model), .code = code_stretches_of(image)};
    interval_vector intervals = model_intervals(model);
    uint8_t *bytes = NULL;

    VECTOR_FOR_EACH (interval, &intervals)
        add_interval(&table, interval);
    VECTOR_FOR_EACH (coroutine, &model->coroutines)
        add_coroutine(&table, coroutine);
    VECTOR_FOR_EACH (link, &model->links)
        add_link(&table, link);
    add_objects(&table, model);
    VECTOR_FOR_EACH (call, &model->inlined_calls) {
        VECTOR_PUSH(&table.inlined_calls,
                    (struct coro_inlined_call){from_base(&table, call->return_address),
                                               from_base(&table, call->resume)});
    }

    if (table.overflows) {
        fail(problem, "the coroutines are spread over more than 4 GiB, or have more than "
                      "65,534 distinct states; split the program into shared libraries");
    } else {
        bytes = serialise(image, &table, size);
    }
    VECTOR_FREE(&intervals);
    free_table(&table);
    return bytes;
}
