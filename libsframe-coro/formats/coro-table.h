/* SPDX-License-Identifier: MIT */
/*
 * .sframe_coro, read in place, in this machine's byte order. Addresses are link-time addresses.
 * Every index is checked: what is out of range, such as CORO_NO_LINK, gives NULL.
 */
#ifndef FORMATS_CORO_TABLE_H
#define FORMATS_CORO_TABLE_H

#include "libsframe-coro/formats/bytes.h"
#include "libsframe-coro/formats/coro-format.h"
#include "libsframe-coro/formats/rule.h"

/* What a module's notes say. A member is zero if its note is missing. */
struct module_notes {
    const uint8_t *build_id;
    uint32_t build_id_size;
    bool has_coro_note;
    struct coro_note coro; /* zero too if the file was never finished */
};

/* Adds what one PT_NOTE segment holds. Zero `notes` before the first. */
void sfc_read_notes(struct bytes segment, struct module_notes *notes);

struct coro_table {
    const struct coro_header *header;
    const struct coro_part *parts[CORO_PART_KIND_LIMIT]; /* by kind; never NULL */
};

/* Checks the header and that each part is in bounds, in constant time. */
enum format_status sfc_coro_open(struct coro_table *table, const void *data, size_t size);

/* A module's executable segments. */
struct module_code {
    uint64_t size;         /* as coro_header.code_size */
    uint64_t last_segment; /* the address of the highest */
    /* The bytes from an address to the end of its segment; none if they cannot be read. */
    struct bytes (*bytes_at)(const void *data, uint64_t address);
    const void *data;
};

/*
 * Whether the code was rewritten after the table was made, in constant time. The module's .sframe
 * is then stale too. No code is read while the build ID is the table's.
 */
bool sfc_coro_is_stale(const struct coro_table *table, const struct module_notes *notes,
                       const struct module_code *code);

/* What coro_code.sample holds for the stretch at the cursor. */
static inline uint32_t coro_code_sample(struct bytes code, uint32_t size)
{
    struct bytes middle = bytes_from(bytes_take(&code, size), size / 2);

    return bytes_u32(&middle);
}

static inline uint32_t coro_table_count(const struct coro_table *table, enum coro_part_kind kind)
{
    return table->parts[kind]->count;
}

static inline const void *coro_table_entry(const struct coro_table *table, enum coro_part_kind kind,
                                           uint64_t index)
{
    const struct coro_part *part = table->parts[kind];

    if (index >= part->count)
        return NULL;
    return (const uint8_t *)table->header + part->offset + index * part->entry_size;
}

/* The link-time address for a field that counts from base. */
static inline uint64_t coro_table_address(const struct coro_table *table, uint32_t from_base)
{
    return table->header->base + from_base;
}

static inline const struct coro_coroutine *coro_table_coroutine(const struct coro_table *table,
                                                                uint32_t index)
{
    return coro_table_entry(table, CORO_PART_COROUTINES, index);
}

static inline const struct coro_link *coro_table_link(const struct coro_table *table,
                                                      uint16_t index)
{
    return index == CORO_NO_LINK ? NULL : coro_table_entry(table, CORO_PART_LINKS, index);
}

static inline const struct coro_anchor *coro_table_anchor(const struct coro_table *table,
                                                          uint16_t index)
{
    return index == CORO_NO_ANCHOR ? NULL : coro_table_entry(table, CORO_PART_ANCHORS, index);
}

/* A link's step `number`, counted from 0. */
static inline const struct coro_step *coro_table_step(const struct coro_table *table,
                                                      const struct coro_link *link, unsigned number)
{
    if (number >= link->step_count || number >= CORO_MAX_STEPS)
        return NULL;
    return coro_table_entry(table, CORO_PART_STEPS, (uint64_t)link->first_step + number);
}

/* A coroutine's resume point `number`, counted from 0. */
static inline const struct coro_point *coro_table_point(const struct coro_table *table,
                                                        const struct coro_coroutine *coroutine,
                                                        unsigned number)
{
    if (number >= coroutine->point_count)
        return NULL;
    return coro_table_entry(table, CORO_PART_POINTS, (uint64_t)coroutine->first_point + number);
}

/* Which of all the table's points this one is. */
static inline uint32_t coro_table_point_position(const struct coro_table *table,
                                                 const struct coro_point *point)
{
    const struct coro_part *points = table->parts[CORO_PART_POINTS];
    uint32_t offset = (const uint8_t *)point - (const uint8_t *)table->header - points->offset;

    return offset / points->entry_size;
}

/* A point's entry in a part that has a word for each; `absent` without the point or the part. */
static inline uint32_t coro_table_point_word(const struct coro_table *table,
                                             enum coro_part_kind part,
                                             const struct coro_point *point, uint32_t absent)
{
    if (!point)
        return absent;

    const uint32_t *word = coro_table_entry(table, part, coro_table_point_position(table, point));

    return word ? *word : absent;
}

/* Bits of enum coro_wait, for a point of this table or NULL. */
static inline uint32_t coro_table_waits(const struct coro_table *table,
                                        const struct coro_point *point)
{
    return coro_table_point_word(table, CORO_PART_WAITS, point, CORO_WAIT_ANY);
}

/* Likewise: an offset in the frame, or enum coro_child_slot. */
static inline uint32_t coro_table_child_slot(const struct coro_table *table,
                                             const struct coro_point *point)
{
    return coro_table_point_word(table, CORO_PART_CHILD_SLOTS, point, CORO_SLOT_UNCHECKED);
}

/* The state at an address, or NULL. `range`, if not NULL, receives the range that it is in. */
const struct coro_state *sfc_coro_find_state(const struct coro_table *table, uint64_t address,
                                             const struct coro_range **range);

/* The coroutine whose resume function starts at this address. */
const struct coro_coroutine *sfc_coro_find_coroutine(const struct coro_table *table,
                                                     uint64_t resume);

/* Where a coroutine waits when its frame holds this suspend index. */
const struct coro_point *sfc_coro_find_point(const struct coro_table *table,
                                             const struct coro_coroutine *coroutine,
                                             uint64_t suspend_index);

/* The awaiter object whose vtable pointer has this value. */
const struct coro_object *sfc_coro_find_object(const struct coro_table *table, uint64_t vtable);

/* Whether the coroutine of this resume function makes the call that returns to `pc`. */
bool sfc_coro_is_inlined_call(const struct coro_table *table, uint64_t pc, uint64_t resume);

#endif
