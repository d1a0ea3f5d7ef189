/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Lays out a draft in the versions that libsframe cannot write, byte for byte as it would. */
#include "finish/emit/sframe-table.h"

#include <string.h>

#include "finish/emit/sframe-draft.h"

typedef VECTOR(uint8_t) byte_vector;

static void put_bytes(byte_vector *out, const void *bytes, size_t size)
{
    if (size == 0)
        return;
    VECTOR_RESERVE(out, size);
    memcpy(out->items + out->count, bytes, size);
    out->count += size;
}

/* Little-endian, so a narrower number is the first bytes of the wide one. */
static void put_number(byte_vector *out, uint64_t value, size_t size)
{
    put_bytes(out, &value, size);
}

static void put_entry(byte_vector *index, unsigned version, const struct draft_function *function,
                      uint32_t rows_offset)
{
    put_number(index, function->start, version >= SF_VERSION_3 ? sizeof(int64_t) : sizeof(int32_t));
    put_number(index, function->size, sizeof(uint32_t));
    put_number(index, rows_offset, sizeof(uint32_t));
    if (version >= SF_VERSION_3)
        return;
    put_number(index, function->row_count, sizeof(uint32_t));
    put_number(index, function->info, sizeof(uint8_t));
    if (version == SF_VERSION_2)
        put_number(index, 0, SF_V2_ENTRY_SIZE - SF_V1_ENTRY_SIZE); /* repeat size, and padding */
}

static void put_rows(byte_vector *rows, const struct sframe_draft *draft,
                     const struct draft_function *function)
{
    size_t offset_size = 1U << (function->info & SF_FUNCTION_OFFSET_SIZE_MASK);

    if (draft->version >= SF_VERSION_3) {
        put_number(rows, function->row_count, sizeof(uint16_t));
        put_number(rows, function->info, sizeof(uint8_t));
        put_number(rows, function->type, sizeof(uint8_t));
        put_number(rows, 0, sizeof(uint8_t)); /* repeat size */
    }
    for (unsigned number = 0; number < function->row_count; number++) {
        const struct draft_row *row = &draft->rows.items[function->first_row + number];

        put_number(rows, row->offset, offset_size);
        put_number(rows, row->info, sizeof(uint8_t));
        put_bytes(rows, row->words, row->words_size);
    }
}

static uint8_t *encode(const struct sframe_draft *draft, size_t *size)
{
    byte_vector index = {0};
    byte_vector rows = {0};
    byte_vector table = {0};

    VECTOR_FOR_EACH (function, &draft->functions) {
        put_entry(&index, draft->version, function, rows.count);
        put_rows(&rows, draft, function);
    }

    const struct sf_header header = {
        .magic = SF_MAGIC,
        .version = draft->version,
        .flags = draft->flags,
        .abi = draft->abi,
        .fixed_ra_offset = draft->fixed_ra_offset,
        .function_count = draft->functions.count,
        .row_count = draft->rows.count,
        .rows_size = rows.count,
        .rows_offset = index.count,
    };

    put_bytes(&table, &header, sizeof header);
    put_bytes(&table, index.items, index.count);
    put_bytes(&table, rows.items, rows.count);
    VECTOR_FREE(&index);
    VECTOR_FREE(&rows);
    *size = table.count;
    return table.items;
}

uint8_t *emit_sframe_table(const struct image *image, unsigned version, uint64_t address,
                           size_t *size)
{
    struct sframe_draft draft = sframe_draft_make(image, version, address);
    uint8_t *table = NULL;

    if (draft.functions.count > 0) {
        table = sframe_draft_encode_by_library(&draft, size);
        if (!table)
            table = encode(&draft, size);
    }
    sframe_draft_free(&draft);
    return table;
}

/* binutils gave the section a type in 2.45, which version 2 predates. */
uint32_t sframe_section_type(unsigned version)
{
    return version >= SF_VERSION_3 ? SF_SECTION_TYPE : SHT_PROGBITS;
}
