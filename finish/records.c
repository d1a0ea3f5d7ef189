/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A record's address is relative to itself. In an object, a relocation holds it instead. */
#include "finish/records.h"

#include <libiberty/libiberty.h>
#include <string.h>

enum {
    RECORD_VERSION = 1,
    RECORD_SIZE = 16,
    RECORD_RESERVED_SIZE = 2,
};

/* Adds the record at the cursor. `place`, if not NULL, has its section and address. */
static bool read_record(struct records *records, struct bytes *bytes,
                        const struct relocation *place)
{
    struct record record = {.address = bytes->address, .order = records->list.count};

    record.address += bytes_signed(bytes, sizeof(int32_t));

    uint8_t version = bytes_u8(bytes);
    uint8_t kind = bytes_u8(bytes);

    bytes_skip(bytes, RECORD_RESERVED_SIZE);
    record.operand = (int32_t)bytes_u32(bytes);
    record.value = (int32_t)bytes_u32(bytes);
    if (place) {
        record.section = place->section;
        record.address = place->definition + place->addend;
    }
    if (bytes->failed || version == 0)
        return false;
    if (version != RECORD_VERSION || kind < RECORD_ENTRY || kind >= RECORD_KIND_LIMIT) {
        records->skipped++;
        return true;
    }
    record.kind = kind;
    VECTOR_PUSH(&records->list, record);
    return true;
}

static bool read_linked(struct records *records, struct bytes bytes)
{
    while (bytes.left > 0) {
        if (!read_record(records, &bytes, NULL))
            return false;
    }
    return true;
}

static bool read_relocated(struct records *records, const struct image *image, Elf_Scn *section,
                           struct bytes bytes)
{
    relocation_list relocations = {0};
    bool is_whole = true;

    image_add_relocations(image, section, &relocations);
    VECTOR_FOR_EACH (relocation, &relocations) {
        struct bytes record = bytes_from(bytes, relocation->address);

        is_whole = is_whole && relocation->address % RECORD_SIZE == 0 &&
                   read_record(records, &record, relocation);
    }
    VECTOR_FREE(&relocations);
    return is_whole;
}

static int compare_records(const void *left_item, const void *right_item)
{
    const struct record *left = left_item;
    const struct record *right = right_item;

    if (left->section != right->section)
        return left->section < right->section ? -1 : 1;
    if (left->address != right->address)
        return left->address < right->address ? -1 : 1;
    return (left->order > right->order) - (left->order < right->order);
}

bool records_read(const struct image *image, struct records *records, struct problem *problem)
{
    bool is_object = image->header.e_type == ET_REL;

    *records = (struct records){0};
    for (Elf_Scn *section = NULL; (section = elf_nextscn(image->elf, section));) {
        Elf_Scn *holder = is_object ? image_relocated_section(image, section) : section;

        if (strcmp(image_section_name(image, holder), RECORD_SECTION_NAME) != 0)
            continue;

        struct bytes bytes = image_section_bytes(image, holder);
        bool whole = is_object ? read_relocated(records, image, section, bytes)
                               : read_linked(records, bytes);

        if (!whole)
            return fail(problem, "its " RECORD_SECTION_NAME " section is damaged; build it again");
    }
    VECTOR_SORT(&records->list, compare_records);
    return true;
}

char *record_text(const struct record *record)
{
    int operand = record->operand;
    int value = record->value;

    switch (record->kind) {
    case RECORD_ENTRY:
        return xstrdup(".cfi_coroutine_frame");
    case RECORD_FRAME_REGISTER:
        return xasprintf(".cfi_coroutine_frame %d", operand);
    case RECORD_FRAME_STORED:
        return xasprintf(".cfi_coroutine_frame %d, %d", operand, value);
    case RECORD_FRAME_UNKNOWN:
        return xstrdup(".cfi_coroutine_frame none");
    case RECORD_ANCHOR:
        return xstrdup(".cfi_coroutine_anchor");
    case RECORD_ANCHOR_SCOPE:
        return xasprintf("SFRAME_CORO_ANCHOR() on line %d", value);
    case RECORD_LINK:
        return xasprintf(".cfi_coroutine_link %d, %d", operand, value);
    case RECORD_LINK_THROUGH:
        return xasprintf(".cfi_coroutine_link_through %d, %d", operand, value);
    case RECORD_LINK_NONE:
        return xstrdup(".cfi_coroutine_link none");
    case RECORD_INDEX:
        return xasprintf(".cfi_coroutine_index %d, %d", value, operand);
    case RECORD_RESUME_POINT:
        return xasprintf(".cfi_coroutine_resume_point %d", value);
    default:
        return xstrdup(".cfi_coroutine_hand_over");
    }
}
