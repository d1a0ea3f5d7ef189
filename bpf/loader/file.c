/* SPDX-License-Identifier: MIT */
/* The coroutine table's parts are copied, since a file may space their entries in any way. */
#include "bpf/loader/file.h"

#include <string.h>

#include "bpf/loader/rows.h"

bool sfc_elf_file_open(struct elf_file *file, const void *bytes, size_t size)
{
    struct loaded_image image = {.file = bytes, .file_size = size};
    const struct module *module = &file->module;
    struct sfc_file *layout = &file->layout;
    size_t count = 0;

    memset(file, 0, sizeof *file);
    if (!sfc_image_find_headers(&image, bytes, size) ||
        ((const Elf64_Ehdr *)bytes)->e_machine != EM_X86_64)
        return false;
    sfc_module_open(&file->module, &image);
    sfc_image_notes(&image, &file->notes);
    if (module->size > UINT32_MAX || module->start > INT64_MAX ||
        (uint64_t)module->code_start + module->code_size > module->size)
        return false;
    layout->lowest_address = module->start;
    layout->size = module->size;
    layout->code_start = module->code_start;
    layout->code_size = module->code_size;
    if (module->coro.header)
        layout->coro_base = (int32_t)(module->coro.header->base - module->start);
    for (size_t index = 0; index < image.header_count && count < SFC_SEGMENTS_MAX; index++) {
        const Elf64_Phdr *segment = &image.headers[index];

        if (segment->p_type == PT_LOAD && segment->p_offset <= UINT32_MAX)
            layout->segments[count++] = (struct sfc_segment){segment->p_offset, segment->p_filesz,
                                                             segment->p_vaddr - module->start};
    }
    return true;
}

#define COPIED(from, to, type) {from, to, sizeof(type), SFC_STRIDE(type)}

static const struct copied_part {
    enum coro_part_kind from;
    enum sfc_part to;
    size_t size;
    size_t stride;
} copied_parts[] = {
    COPIED(CORO_PART_COROUTINES, SFC_COROUTINES, struct coro_coroutine),
    COPIED(CORO_PART_LINKS, SFC_LINKS, struct coro_link),
    COPIED(CORO_PART_STEPS, SFC_STEPS, struct coro_step),
    COPIED(CORO_PART_ANCHORS, SFC_ANCHORS, struct coro_anchor),
    COPIED(CORO_PART_OBJECTS, SFC_OBJECTS, struct coro_object),
    COPIED(CORO_PART_INLINED_CALLS, SFC_INLINED_CALLS, struct coro_inlined_call),
};

static void copy_part(struct cells *cells, const struct coro_table *table,
                      const struct copied_part *part, struct sfc_file *file)
{
    uint32_t count = coro_table_count(table, part->from);
    char *entries = sfc_cells_take(cells, &file->parts[part->to], count, part->stride);

    for (size_t index = 0; entries && index < count; index++)
        memcpy(entries + index * part->stride, coro_table_entry(table, part->from, index),
               part->size);
}

static void copy_points(struct cells *cells, const struct coro_table *table, struct sfc_file *file)
{
    const size_t stride = SFC_STRIDE(struct sfc_point);
    uint32_t count = coro_table_count(table, CORO_PART_POINTS);
    char *entries = sfc_cells_take(cells, &file->parts[SFC_POINTS], count, stride);

    for (size_t index = 0; entries && index < count; index++) {
        const struct coro_point *point = coro_table_entry(table, CORO_PART_POINTS, index);

        *(struct sfc_point *)(entries + index * stride) = (struct sfc_point){
            *point, coro_table_waits(table, point), coro_table_child_slot(table, point)};
    }
}

struct sfc_file sfc_write_tables(struct cells *cells, const struct elf_file *file)
{
    const struct coro_table *table = &file->module.coro;
    struct sfc_file written = file->layout;

    cells->is_full = false;
    sfc_write_rows(cells, &file->module, &written);
    if (table->header) {
        for (size_t index = 0; index < sizeof copied_parts / sizeof *copied_parts; index++)
            copy_part(cells, table, &copied_parts[index], &written);
        copy_points(cells, table, &written);
    }
    if (cells->is_full) {
        written = file->layout;
        written.is_left_out = true;
    }
    return written;
}
