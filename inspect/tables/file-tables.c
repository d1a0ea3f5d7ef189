/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Finds a file's tables and reads them through once, so that no later step meets damage. */
#include "inspect/tables/file-tables.h"

#include <inttypes.h>

#include "libsframe-coro/formats/sframe-format.h"

static struct bytes named_section_bytes(const struct image *image, const char *name)
{
    GElf_Shdr header;

    return image_section_bytes(image, image_section(image, name, &header));
}

/* As many of `size` bytes as a loaded segment holds from an address on. */
static struct bytes loaded_bytes(const struct image *image, uint64_t address, uint64_t size)
{
    struct bytes rest = image_cursor_at(image, address);

    return bytes_take(&rest, size < rest.left ? size : rest.left);
}

static bool rows_are_sound(const struct sframe_section *section, uint32_t index, uint64_t *budget)
{
    struct sframe_function function;
    struct sframe_row row;
    enum format_status status = sfc_sframe_function(section, index, &function);

    if (status != FORMAT_OK || function.rows_left > *budget)
        return false;
    *budget -= function.rows_left;
    while (status == FORMAT_OK)
        status = sfc_sframe_next_row(section, &function, &row);
    return status == FORMAT_NOT_FOUND;
}

bool file_tables_open_sframe(struct file_tables *tables, struct bytes bytes,
                             struct problem *problem)
{
    /* Functions may share rows, but not so often that a small file takes for ever. */
    const uint64_t max_rows_per_byte = 16;
    uint64_t budget = bytes.left * max_rows_per_byte;
    enum format_status status = sfc_sframe_open(&tables->sframe, bytes);

    if (status == FORMAT_UNSUPPORTED)
        return fail(problem, ".sframe is of an unknown kind (version %u, flags %#x)",
                    tables->sframe.version, tables->sframe.flags);
    if (status != FORMAT_OK)
        return fail(problem, ".sframe is damaged: its header is not valid");
    for (uint32_t index = 0; index < tables->sframe.function_count; index++) {
        if (!rows_are_sound(&tables->sframe, index, &budget))
            return fail(problem, ".sframe is damaged: function %" PRIu32 " cannot be read", index);
    }
    tables->has_sframe = true;
    return true;
}

static bool find_sframe(struct file_tables *tables, const struct image *image,
                        struct problem *problem)
{
    VECTOR_FOR_EACH (segment, &image->segments) {
        /* ld leaves an empty header where it has dropped the section. */
        if (segment->p_type == SF_SEGMENT_TYPE && segment->p_memsz > 0) {
            tables->sframe_is_loaded = true;
            return file_tables_open_sframe(
                tables, loaded_bytes(image, segment->p_vaddr, segment->p_memsz), problem);
        }
    }

    struct bytes section = named_section_bytes(image, SF_SECTION_NAME);

    return section.left == 0 || file_tables_open_sframe(tables, section, problem);
}

static void list_spans(struct file_tables *tables)
{
    const struct coro_table *table = &tables->coro;
    const struct coro_range *range;

    for (uint32_t index = 0; (range = coro_table_entry(table, CORO_PART_RANGES, index)); index++) {
        uint64_t start = coro_table_address(table, range->start);

        for (uint32_t number = 0; number < range->row_count; number++) {
            const struct coro_row *row =
                coro_table_entry(table, CORO_PART_ROWS, range->first_row + number);

            if (number > 0)
                VECTOR_LAST(&tables->spans)->end = start + row->offset;
            VECTOR_PUSH(&tables->spans,
                        (struct table_span){
                            .start = start + row->offset,
                            .end = start + range->size,
                            .state = coro_table_entry(table, CORO_PART_STATES, row->state),
                            .coroutine = coro_table_coroutine(table, range->coroutine),
                        });
        }
    }
}

static bool find_coro(struct file_tables *tables, const struct image *image,
                      struct problem *problem)
{
    const struct coro_note *note = &tables->notes.coro;
    struct problem damage;

    VECTOR_FOR_EACH (segment, &image->segments) {
        if (segment->p_type == PT_NOTE)
            sfc_read_notes(
                image_file_bytes(image, segment->p_offset, segment->p_filesz, segment->p_vaddr),
                &tables->notes);
    }
    tables->coro_is_loaded = note->table_size > 0;

    struct bytes bytes = tables->coro_is_loaded
                             ? loaded_bytes(image, note->table_address, note->table_size)
                             : named_section_bytes(image, CORO_SECTION_NAME);

    if (bytes.left < note->table_size)
        return fail(problem, ".sframe_coro is damaged: the note points outside the loaded file");
    if (bytes.left == 0)
        return true;

    enum format_status status = sfc_coro_open(&tables->coro, bytes.at, bytes.left);

    if (status == FORMAT_UNSUPPORTED)
        return fail(problem, ".sframe_coro is of an unknown version");
    if (status != FORMAT_OK)
        return fail(problem, ".sframe_coro is damaged: its header or directory is not valid");
    if (!coro_structure_check(&tables->coro, &damage))
        return fail(problem, ".sframe_coro is damaged: %s", damage.text);
    tables->has_coro = true;
    tables->coro_size = bytes.left;
    tables->age = table_age_in(&tables->coro, image);
    list_spans(tables);
    return true;
}

bool file_tables_find(struct file_tables *tables, const struct image *image,
                      struct problem *problem)
{
    GElf_Shdr text;
    struct problem damage;

    *tables = (struct file_tables){0};
    if (image_section(image, ".text", &text) && text.sh_type == SHT_NOBITS)
        return fail(problem, "it holds debug information only; give the program itself");
    if (!find_coro(tables, image, &damage) || !find_sframe(tables, image, &damage))
        return fail(problem, "%s; " RUN_ANNOTATE, damage.text);
    return true;
}

void file_tables_free(struct file_tables *tables)
{
    VECTOR_FREE(&tables->spans);
}
