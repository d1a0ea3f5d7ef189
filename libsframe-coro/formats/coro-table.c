/* SPDX-License-Identifier: MIT */
/* Finds, opens and searches a .sframe_coro table. */
#include "libsframe-coro/formats/coro-table.h"

#include <stdalign.h>

enum {
    /* Even in a segment aligned to 8: mold puts such notes there, and the others keep to both. */
    NOTE_ALIGNMENT = 4,
};

static struct bytes take_note_field(struct bytes *segment, uint32_t size)
{
    struct bytes field = bytes_take(segment, size);
    size_t padding = -size % NOTE_ALIGNMENT;

    bytes_skip(segment, padding < segment->left ? padding : segment->left);
    return field;
}

/* Not memcmp: the reader calls nothing that a program could have replaced. */
static bool same_bytes(const void *left, const void *right, size_t size)
{
    const uint8_t *left_bytes = left;
    const uint8_t *right_bytes = right;

    for (size_t index = 0; index < size; index++) {
        if (left_bytes[index] != right_bytes[index])
            return false;
    }
    return true;
}

static bool is_named(struct bytes name, const char *wanted, size_t size)
{
    return name.left == size && same_bytes(name.at, wanted, size);
}

void sfc_read_notes(struct bytes segment, struct module_notes *notes)
{
    while (segment.left > 0) {
        struct bytes ahead = segment;

        /* Padding up to a note that is aligned to 8. */
        if (bytes_u32(&ahead) == 0 && ahead.address % sizeof(uint64_t) == 0) {
            segment = ahead;
            continue;
        }

        uint32_t name_size = bytes_u32(&segment);
        uint32_t descriptor_size = bytes_u32(&segment);
        uint32_t type = bytes_u32(&segment);
        struct bytes name = take_note_field(&segment, name_size);
        struct bytes descriptor = take_note_field(&segment, descriptor_size);

        if (descriptor.left == 0)
            continue;
        if (type == NT_GNU_BUILD_ID && is_named(name, ELF_NOTE_GNU, sizeof ELF_NOTE_GNU)) {
            notes->build_id = descriptor.at;
            notes->build_id_size = descriptor_size;
        } else if (type == CORO_NOTE_TYPE && notes->coro.table_size == 0 &&
                   is_named(name, CORO_NOTE_NAME, sizeof CORO_NOTE_NAME)) {
            notes->has_coro_note = true;
            notes->coro.table_address = bytes_u64(&descriptor);
            notes->coro.table_size = bytes_u64(&descriptor);
        }
    }
}

#define LAYOUT_OF(type) {sizeof(type), alignof(type)}

static const struct entry_layout {
    uint8_t size;
    uint8_t alignment;
} entry_layouts[CORO_PART_KIND_LIMIT] = {
    [CORO_PART_BUILD_ID] = LAYOUT_OF(uint8_t),
    [CORO_PART_RANGES] = LAYOUT_OF(struct coro_range),
    [CORO_PART_ROWS] = LAYOUT_OF(struct coro_row),
    [CORO_PART_STATES] = LAYOUT_OF(struct coro_state),
    [CORO_PART_COROUTINES] = LAYOUT_OF(struct coro_coroutine),
    [CORO_PART_POINTS] = LAYOUT_OF(struct coro_point),
    [CORO_PART_LINKS] = LAYOUT_OF(struct coro_link),
    [CORO_PART_STEPS] = LAYOUT_OF(struct coro_step),
    [CORO_PART_ANCHORS] = LAYOUT_OF(struct coro_anchor),
    [CORO_PART_OBJECTS] = LAYOUT_OF(struct coro_object),
    [CORO_PART_WAITS] = LAYOUT_OF(uint32_t),
    [CORO_PART_CHILD_SLOTS] = LAYOUT_OF(uint32_t),
    [CORO_PART_CODE] = LAYOUT_OF(struct coro_code),
    [CORO_PART_APPROXIMATE_POINTS] = LAYOUT_OF(uint32_t),
    [CORO_PART_INLINED_CALLS] = LAYOUT_OF(struct coro_inlined_call),
};

static bool part_is_sound(const struct coro_part *part, size_t table_size)
{
    const struct entry_layout *layout = &entry_layouts[part->kind];

    return part->entry_size >= layout->size &&
           ((part->offset | part->entry_size) & (layout->alignment - 1U)) == 0 &&
           part->offset + (uint64_t)part->count * part->entry_size <= table_size;
}

enum format_status sfc_coro_open(struct coro_table *table, const void *data, size_t size)
{
    static const struct coro_part missing_part;
    const struct coro_header *header = data;

    if (size < sizeof *header || (uintptr_t)data % CORO_ALIGNMENT != 0 ||
        !same_bytes(header->magic, CORO_MAGIC, sizeof header->magic))
        return FORMAT_DAMAGED;
    if (header->version != CORO_VERSION)
        return FORMAT_UNSUPPORTED;

    struct bytes directory = bytes_from(bytes_over(data, size, 0), header->header_size);

    if (header->header_size < sizeof *header || header->header_size % CORO_ALIGNMENT != 0 ||
        header->part_count > CORO_MAX_PARTS)
        return FORMAT_DAMAGED;
    table->header = header;
    for (unsigned kind = 0; kind < CORO_PART_KIND_LIMIT; kind++)
        table->parts[kind] = &missing_part;
    for (unsigned index = 0; index < header->part_count; index++) {
        const struct coro_part *part = (const void *)bytes_skip(&directory, sizeof *part);

        if (!part)
            return FORMAT_DAMAGED;
        if (part->kind < CORO_PART_BUILD_ID || part->kind >= CORO_PART_KIND_LIMIT ||
            part->count == 0)
            continue;
        if (table->parts[part->kind] != &missing_part || !part_is_sound(part, size))
            return FORMAT_DAMAGED;
        table->parts[part->kind] = part;
    }
    return FORMAT_OK;
}

static bool has_same_build_id(const struct coro_table *table, const struct module_notes *notes)
{
    uint32_t size = coro_table_count(table, CORO_PART_BUILD_ID);

    return size > 0 && size == notes->build_id_size &&
           same_bytes(coro_table_entry(table, CORO_PART_BUILD_ID, 0), notes->build_id, size);
}

/* A few may differ, since debuggers and probes write into code. Execute-only code has no say. */
static bool samples_differ(const struct coro_table *table, const struct module_code *code)
{
    const unsigned samples_for_each_difference = 4;
    const struct coro_code *stretch;
    struct bytes segment = {0};
    unsigned differences = 0;
    unsigned count = 0;

    for (; count < CORO_MAX_SAMPLES && (stretch = coro_table_entry(table, CORO_PART_CODE, count));
         count++) {
        if (stretch->address - segment.address >= segment.left)
            segment = code->bytes_at(code->data, stretch->address);

        struct bytes bytes = bytes_from(segment, stretch->address - segment.address);

        differences += bytes.left > 0 && coro_code_sample(bytes, stretch->size) != stretch->sample;
    }
    return differences * samples_for_each_difference > count;
}

bool sfc_coro_is_stale(const struct coro_table *table, const struct module_notes *notes,
                       const struct module_code *code)
{
    uint32_t count = coro_table_count(table, CORO_PART_CODE);
    const struct coro_code *last = coro_table_entry(table, CORO_PART_CODE, count - UINT64_C(1));
    bool has_other_size = table->header->code_size != code->size;

    /* Release 0.1 kept nothing of the code but its size. */
    if (!last) {
        bool both_have_ids = coro_table_count(table, CORO_PART_BUILD_ID) > 0 && notes->build_id;

        return both_have_ids ? !has_same_build_id(table, notes) : has_other_size;
    }
    /* BOLT can leave the old code as it was, and run a copy in a segment above it. */
    if (has_other_size && code->last_segment >= last->address + last->size)
        return true;
    return !has_same_build_id(table, notes) && samples_differ(table, code);
}

/*
 * Among `count` entries from `first` on, the last whose key is at most `key`, or NULL. An entry's
 * key is its first field, of `key_size` bytes.
 */
static inline const void *find_floor(const struct coro_table *table, enum coro_part_kind kind,
                                     uint32_t first, uint32_t count, size_t key_size, uint64_t key)
{
    if (count == 0 || !coro_table_entry(table, kind, (uint64_t)first + count - 1))
        return NULL;

    const uint8_t *found = coro_table_entry(table, kind, first);
    size_t entry_size = table->parts[kind]->entry_size;
    struct bytes field;

    for (; count > 1; count -= count / 2) {
        const uint8_t *middle = found + count / 2 * entry_size;

        field = bytes_over(middle, key_size, 0);
        found = bytes_unsigned(&field, key_size) <= key ? middle : found;
    }
    field = bytes_over(found, key_size, 0);
    return bytes_unsigned(&field, key_size) <= key ? found : NULL;
}

/* For the parts that are sorted by an address. */
static const void *find_by_address(const struct coro_table *table, enum coro_part_kind kind,
                                   uint64_t address)
{
    return find_floor(table, kind, 0, coro_table_count(table, kind), sizeof(uint32_t),
                      address - table->header->base);
}

const struct coro_state *sfc_coro_find_state(const struct coro_table *table, uint64_t address,
                                             const struct coro_range **range)
{
    const struct coro_range *found = find_by_address(table, CORO_PART_RANGES, address);

    if (!found)
        return NULL;

    uint64_t offset = address - coro_table_address(table, found->start);

    if (offset >= found->size)
        return NULL;

    const struct coro_row *row = find_floor(table, CORO_PART_ROWS, found->first_row,
                                            found->row_count, sizeof row->offset, offset);

    if (range)
        *range = found;
    return row ? coro_table_entry(table, CORO_PART_STATES, row->state) : NULL;
}

const struct coro_coroutine *sfc_coro_find_coroutine(const struct coro_table *table,
                                                     uint64_t resume)
{
    const struct coro_coroutine *found = find_by_address(table, CORO_PART_COROUTINES, resume);

    return found && coro_table_address(table, found->resume) == resume ? found : NULL;
}

const struct coro_point *sfc_coro_find_point(const struct coro_table *table,
                                             const struct coro_coroutine *coroutine,
                                             uint64_t suspend_index)
{
    const struct coro_point *found =
        find_floor(table, CORO_PART_POINTS, coroutine->first_point, coroutine->point_count,
                   sizeof found->index, suspend_index);

    return found && found->index == suspend_index ? found : NULL;
}

const struct coro_object *sfc_coro_find_object(const struct coro_table *table, uint64_t vtable)
{
    const struct coro_object *found = find_by_address(table, CORO_PART_OBJECTS, vtable);

    return found && coro_table_address(table, found->vtable) == vtable ? found : NULL;
}

bool sfc_coro_is_inlined_call(const struct coro_table *table, uint64_t pc, uint64_t resume)
{
    const struct coro_part *part = table->parts[CORO_PART_INLINED_CALLS];
    const uint8_t *last = find_by_address(table, CORO_PART_INLINED_CALLS, pc);

    if (!last)
        return false;

    uint64_t index = (last - (const uint8_t *)table->header - part->offset) / part->entry_size;

    for (unsigned back = 0; back <= index && back < CORO_MAX_NESTED_COPIES; back++) {
        const struct coro_inlined_call *call =
            coro_table_entry(table, CORO_PART_INLINED_CALLS, index - back);

        if (coro_table_address(table, call->pc) != pc)
            break;
        if (coro_table_address(table, call->resume) == resume)
            return true;
    }
    return false;
}
