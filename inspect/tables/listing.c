/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Makes the listing. SFrame entries, FDEs and symbols each know of some functions, so all are
 * gathered, and those that start at one address are merged. Spans and records are then dealt out.
 */
#include "inspect/tables/listing.h"

#include <string.h>

#include "binary/debug-file.h"
#include "binary/lines.h"

static int compare_places(uint32_t left_section, uint64_t left, uint32_t right_section,
                          uint64_t right)
{
    if (left_section != right_section)
        return left_section < right_section ? -1 : 1;
    return (left > right) - (left < right);
}

/* At one address, what knows the size best comes first: SFrame, then an FDE, then a symbol. */
static int compare_functions(const void *left_item, const void *right_item)
{
    const struct listed_function *left = left_item;
    const struct listed_function *right = right_item;
    int order = compare_places(left->section, left->start, right->section, right->start);

    if (order != 0)
        return order;
    if (left->has_rows != right->has_rows)
        return left->has_rows ? -1 : 1;
    if (!left->symbol != !right->symbol)
        return left->symbol ? 1 : -1;
    return (left->size < right->size) - (left->size > right->size);
}

/* A symbol of no size is only a label: it names a function, but does not make one. */
static void merge_functions(struct listing *listing)
{
    struct listed_function *last = NULL;
    size_t count = 0;

    VECTOR_SORT(&listing->functions, compare_functions);
    VECTOR_FOR_EACH (function, &listing->functions) {
        if (last && last->section == function->section && last->start == function->start &&
            !function->has_rows) {
            if (!last->symbol)
                last->symbol = function->symbol;
        } else if (function->has_rows || function->size > 0) {
            last = &listing->functions.items[count++];
            *last = *function;
        }
    }
    listing->functions.count = count;
}

static bool add_linked(struct listing *listing, struct problem *problem)
{
    const struct image *image = &listing->image;
    struct listed_function function = {.has_rows = true};

    if (!image_read_linked(&listing->image, problem) ||
        !file_tables_find(&listing->tables, image, problem))
        return false;
    for (uint32_t index = 0;
         sfc_sframe_function(&listing->tables.sframe, index, &function.sframe) == FORMAT_OK;
         index++) {
        function.start = function.sframe.start;
        function.size = function.sframe.size;
        VECTOR_PUSH(&listing->functions, function);
    }

    const struct eh_frame eh_frame = image_eh_frame(image);

    VECTOR_FOR_EACH (described, &image->functions) {
        struct eh_fde fde;

        if (sfc_eh_fde_at(&eh_frame, described->fde_offset, &fde) == FORMAT_OK)
            VECTOR_PUSH(&listing->functions,
                        (struct listed_function){.start = fde.start, .size = fde.size, .fde = fde});
    }
    VECTOR_FOR_EACH (symbol, &image->symbols) {
        if (symbol->type == STT_FUNC)
            VECTOR_PUSH(&listing->functions, (struct listed_function){.start = symbol->address,
                                                                      .size = symbol->size,
                                                                      .symbol = symbol->name});
    }
    merge_functions(listing);
    VECTOR_FOR_EACH (listed, &listing->functions) {
        const struct symbol *symbol = image_symbol_at(image, listed->start);

        if (symbol)
            listed->symbol = symbol->name;
    }
    return true;
}

static void attach_spans(const struct file_tables *tables, struct listed_function *function)
{
    const struct table_span *end = tables->spans.items + tables->spans.count;
    const struct table_span *span = VECTOR_FLOOR(&tables->spans, function->start);

    if (!span)
        span = tables->spans.items;
    else if (span->end <= function->start)
        span++;
    function->spans = span;
    for (; span < end && span->start < function->start + function->size; span++) {
        function->span_count++;
        function->is_coroutine |= span->coroutine != NULL;
        function->is_anchor |= span->state->anchor != CORO_NO_ANCHOR;
    }
}

static void note_record(struct listed_function *function, const struct record *record)
{
    if (function->record_count++ == 0)
        function->records = record;
    if (record->kind == RECORD_ANCHOR || record->kind == RECORD_ANCHOR_SCOPE)
        function->is_anchor = true;
    else
        function->is_coroutine = true;
}

/* Both are sorted. A record belongs to the last function that starts at or before it. */
static void attach_records(struct listing *listing)
{
    struct listed_function *functions = listing->functions.items;
    size_t passed = 0;

    VECTOR_FOR_EACH (record, &listing->records.list) {
        while (passed < listing->functions.count &&
               compare_places(functions[passed].section, functions[passed].start, record->section,
                              record->address) <= 0)
            passed++;
        if (passed == 0)
            continue;

        struct listed_function *function = &functions[passed - 1];

        if (function->section == record->section &&
            record->address - function->start <= function->size)
            note_record(function, record);
    }
}

static void attach_table(struct listing *listing)
{
    const struct file_tables *tables = &listing->tables;

    VECTOR_FOR_EACH (function, &listing->functions) {
        function->resumes = sfc_coro_find_coroutine(&tables->coro, function->start);
        function->is_coroutine |= function->resumes != NULL;
        if (tables->spans.count > 0)
            attach_spans(tables, function);
    }
}

/* Leaves the image empty if the file is not ELF. */
static bool open_image(struct listing *listing, const struct input_file *file,
                       struct problem *problem)
{
    size_t size;

    if (!file->is_member) {
        image_init(&listing->image, elf_map_file(file->name), file->name);
        listing->image.elf_for_dwarf = elf_map_file(file->name);
        return true;
    }
    listing->member_bytes = input_file_read(file, &size);
    if (!listing->member_bytes)
        return fail(problem, "the archive ends within it; make the archive again");
    elf_version(EV_CURRENT);

    bool is_elf = size >= SELFMAG && memcmp(listing->member_bytes, ELFMAG, SELFMAG) == 0;

    image_init(&listing->image, is_elf ? elf_memory(listing->member_bytes, size) : NULL,
               file->name);
    return true;
}

bool listing_open(struct listing *listing, const struct input_file *file,
                  const char *const *debug_directories, struct problem *problem)
{
    *listing = (struct listing){.path = file->name,
                                .format = file->refusal ? NULL : bfd_get_target(file->handle)};
    if (!open_image(listing, file, problem))
        return false;
    /* Only ELF has the tables, but any format has instructions. */
    if (!listing->image.elf) {
        listing->is_object = !(bfd_get_file_flags(file->handle) & (EXEC_P | DYNAMIC));
        return !file->refusal ||
               fail(problem, "%s; give an object, an archive or a linked file", file->refusal);
    }
    listing->image.search.directories = debug_directories;
    listing->is_object = listing->image.header.e_type == ET_REL;
    if (listing->is_object) {
        if (!listing_add_object(listing, problem))
            return false;
        merge_functions(listing);
    } else if (!add_linked(listing, problem)) {
        return false;
    }
    if (!records_read(&listing->image, &listing->records, problem))
        return false;
    attach_records(listing);
    if (listing->tables.has_coro)
        attach_table(listing);
    return true;
}

void listing_close(struct listing *listing)
{
    VECTOR_FREE(&listing->functions);
    VECTOR_FREE(&listing->records.list);
    file_tables_free(&listing->tables);
    image_close(&listing->image);
    free(listing->member_bytes);
}

uint64_t listing_file_offset(const struct listing *listing, const struct listed_function *function)
{
    const struct image *image = &listing->image;
    struct bytes code =
        listing->is_object
            ? bytes_from(image_section_bytes(image, elf_getscn(image->elf, function->section)),
                         function->start)
            : image_cursor_at(image, function->start);

    return code.left > 0 ? (uint64_t)(code.at - image->bytes) : UINT64_MAX;
}

uint64_t listing_row_address(const struct listed_function *function, const struct sframe_row *row)
{
    return (function->sframe.repeat_size ? 0 : function->start) + row->offset;
}

struct table_span listing_span(const struct listed_function *function, size_t index)
{
    struct table_span span = function->spans[index];

    if (span.start < function->start)
        span.start = function->start;
    if (span.end > function->start + function->size)
        span.end = function->start + function->size;
    return span;
}

static bool is_approximate(const struct coro_table *table, uint32_t point)
{
    uint32_t low = 0;
    uint32_t high = coro_table_count(table, CORO_PART_APPROXIMATE_POINTS);

    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        const uint32_t *entry = coro_table_entry(table, CORO_PART_APPROXIMATE_POINTS, middle);

        if (*entry == point)
            return true;
        if (*entry < point)
            low = middle + 1;
        else
            high = middle;
    }
    return false;
}

struct listed_point listing_point(const struct listing *listing, const struct coro_point *point)
{
    const struct coro_table *table = &listing->tables.coro;
    uint64_t pc = coro_table_address(table, point->pc);
    struct source_line line = image_line_at(&listing->image, pc - 1);

    return (struct listed_point){
        .index = point->index,
        .pc = pc,
        .file = line.number ? line.file : NULL,
        .line = line.number,
        .is_approximate = is_approximate(table, coro_table_point_position(table, point)),
    };
}
