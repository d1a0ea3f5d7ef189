/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * The code is taken from sections. An executable segment can also hold headers, notes and dynamic
 * symbols, which packaging tools edit.
 */
#include "finish/code-stretches.h"

#include <sys/param.h>
#include <zlib.h>

#include "binary/dies.h"

enum {
    STRETCHES_IN_A_RUN = 8,
    SMALLEST_STRETCH = 16,
};

typedef VECTOR(struct extent) extent_vector;

/* Each run is of executable sections that only padding divides. */
static extent_vector runs_of_code(const struct image *image)
{
    const uint64_t code_flags = SHF_ALLOC | SHF_EXECINSTR;
    extent_vector runs = {0};
    bool follows_code = false;
    GElf_Shdr header;

    for (Elf_Scn *section = NULL; (section = elf_nextscn(image->elf, section));) {
        if (!gelf_getshdr(section, &header) || header.sh_size == 0)
            continue;

        uint64_t end = header.sh_addr + header.sh_size;
        bool is_code = (header.sh_flags & code_flags) == code_flags &&
                       image_cursor_at(image, header.sh_addr).left >= header.sh_size;
        struct extent *last = is_code && follows_code ? VECTOR_LAST(&runs) : NULL;

        if (last && last->end <= header.sh_addr &&
            image_cursor_at(image, last->start).left >= end - last->start)
            last->end = end;
        else if (is_code)
            VECTOR_PUSH(&runs, (struct extent){header.sh_addr, end});
        follows_code = is_code;
    }
    VECTOR_SORT_BY_KEY(&runs);
    return runs;
}

static struct coro_code stretch_at(const struct image *image, uint64_t address, uint32_t size)
{
    struct bytes rest = image_cursor_at(image, address);
    struct bytes code = bytes_take(&rest, size);

    return (struct coro_code){
        .address = address,
        .size = size,
        .checksum = crc32_z(0, code.at, code.left),
        .sample = coro_code_sample(code, size),
    };
}

code_vector code_stretches_of(const struct image *image)
{
    extent_vector runs = runs_of_code(image);
    code_vector stretches = {0};

    VECTOR_FOR_EACH (run, &runs) {
        uint64_t size = howmany(run->end - run->start, STRETCHES_IN_A_RUN);

        size = MIN(MAX(size, SMALLEST_STRETCH), UINT32_MAX);
        for (uint64_t start = run->start; start < run->end; start += size)
            VECTOR_PUSH(&stretches, stretch_at(image, start, MIN(size, run->end - start)));
    }
    VECTOR_FREE(&runs);
    return stretches;
}

static struct bytes code_at(const void *image, uint64_t address)
{
    return image_cursor_at(image, address);
}

static bool is_stale(const struct coro_table *table, const struct image *image)
{
    const struct module_notes notes = {.build_id = image->build_id,
                                       .build_id_size = image->build_id_size};
    struct module_code code = {.size = image_code_size(image), .bytes_at = code_at, .data = image};

    VECTOR_FOR_EACH (segment, &image->segments) {
        if (segment->p_type == PT_LOAD && (segment->p_flags & PF_X))
            code.last_segment = segment->p_vaddr;
    }
    return sfc_coro_is_stale(table, &notes, &code);
}

enum table_age table_age_in(const struct coro_table *table, const struct image *image)
{
    const struct coro_code *stretch;
    uint64_t unread = image->size; /* bounds the work that a damaged table causes */

    if (is_stale(table, image))
        return TABLE_STALE;
    for (uint32_t index = 0; (stretch = coro_table_entry(table, CORO_PART_CODE, index)); index++) {
        if (stretch->size > unread ||
            stretch_at(image, stretch->address, stretch->size).checksum != stretch->checksum)
            return TABLE_PATCHED;
        unread -= stretch->size;
    }
    return TABLE_CURRENT;
}
