/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Checks a well-formed .sframe_coro table against its checksum and the file that holds it. */
#include "inspect/tables/checks.h"

#include <inttypes.h>
#include <zlib.h>

bool image_maps(const struct image *image, uint64_t address, uint64_t size, uint32_t flags)
{
    VECTOR_FOR_EACH (segment, &image->segments) {
        uint64_t offset = address - segment->p_vaddr;
        /* Code has to be in the file, which also bounds the work that a hostile table causes. */
        uint64_t extent = flags & PF_X ? segment->p_filesz : segment->p_memsz;

        if (segment->p_type == PT_LOAD && (segment->p_flags & flags) == flags && offset <= extent &&
            size <= extent - offset)
            return true;
    }
    return false;
}

static bool checksum_holds(const struct file_tables *tables)
{
    struct coro_header header = *tables->coro.header;
    uint32_t stored = header.checksum;

    header.checksum = 0;

    uLong sum = crc32_z(0, (const Bytef *)&header, sizeof header);

    sum = crc32_z(sum, (const Bytef *)(tables->coro.header + 1), tables->coro_size - sizeof header);
    return stored == 0 || stored == sum;
}

struct check {
    const struct coro_table *table;
    const struct image *image;
    struct problem *problem;
};

static bool check_code(const struct check *check, const char *noun, uint64_t address, uint64_t size)
{
    return image_maps(check->image, address, size, PF_X) ||
           fail(check->problem, "the %s at %#" PRIx64 " is not in the code", noun, address);
}

static bool check_data(const struct check *check, const char *noun, uint64_t address)
{
    return image_maps(check->image, address, 1, PF_R) ||
           fail(check->problem, "the %s at %#" PRIx64 " is not loaded", noun, address);
}

static bool check_range(const struct check *check, const void *entry)
{
    const struct coro_range *range = entry;

    return check_code(check, "range", coro_table_address(check->table, range->start), range->size);
}

static bool check_coroutine(const struct check *check, const void *entry)
{
    const struct coro_coroutine *coroutine = entry;

    return check_code(check, "resume function", coro_table_address(check->table, coroutine->resume),
                      1) &&
           (coroutine->destroy == CORO_NO_ADDRESS ||
            check_code(check, "destroy function",
                       coro_table_address(check->table, coroutine->destroy), 1));
}

static bool check_point(const struct check *check, const void *entry)
{
    const struct coro_point *point = entry;

    return check_code(check, "resume point", coro_table_address(check->table, point->pc) - 1, 1);
}

static bool check_anchor(const struct check *check, const void *entry)
{
    const struct coro_anchor *anchor = entry;
    bool has_address = anchor->origin != CORO_ORIGIN_NONE &&
                       anchor->origin != CORO_ORIGIN_LOCATION &&
                       anchor->origin != CORO_ORIGIN_TLS_FIXED;

    return !has_address || check_data(check, "anchor's variable", anchor->address);
}

static bool check_object(const struct check *check, const void *entry)
{
    const struct coro_object *object = entry;

    return check_data(check, "vtable", coro_table_address(check->table, object->vtable)) &&
           (object->pc == CORO_NO_ADDRESS ||
            check_code(check, "continuation", coro_table_address(check->table, object->pc) - 1, 1));
}

static bool check_each(const struct check *check, enum coro_part_kind kind,
                       bool (*check_entry)(const struct check *check, const void *entry))
{
    for (uint32_t index = 0; index < coro_table_count(check->table, kind); index++) {
        if (!check_entry(check, coro_table_entry(check->table, kind, index)))
            return false;
    }
    return true;
}

bool coro_matches_file(const struct file_tables *tables, const struct image *image,
                       struct problem *problem)
{
    const struct coro_header *header = tables->coro.header;
    const struct check check = {&tables->coro, image, problem};

    if (!checksum_holds(tables))
        return fail(problem, "its checksum is wrong");
    if (header->machine != image->header.e_machine)
        return fail(problem, "it is for another machine");
    if (header->eh_frame_size > 0 &&
        !image_maps(image, header->eh_frame_address, header->eh_frame_size, PF_R))
        return fail(problem, "the .eh_frame that it names is not loaded");
    return check_each(&check, CORO_PART_RANGES, check_range) &&
           check_each(&check, CORO_PART_COROUTINES, check_coroutine) &&
           check_each(&check, CORO_PART_POINTS, check_point) &&
           check_each(&check, CORO_PART_ANCHORS, check_anchor) &&
           check_each(&check, CORO_PART_OBJECTS, check_object);
}
