/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * jemalloc 5.3, which leaves freed memory as it was. A small object is free if its slab's bitmap
 * says so, or if it waits in a thread's cache. The structs follow edata.h and cache_bin.h; each is
 * checked against itself, so another version's give no answer.
 */
#include <elf.h>
#include <libiberty/libiberty.h>
#include <string.h>

#include "inspect/heap/page-map.h"

#define ENTRY_RECORD_MASK UINT64_C(0x0000ffffffffff80)

enum {
    PAGE_SHIFT = 12,
    BITMAP_WORDS = 8,
    WORD_BITS = 64,
    QUANTUM = 16,
    CLASSES_PER_DOUBLING = 4,
    SMALL_CLASS_LIMIT = 36,
    CLASS_LIMIT = 256,
    /* How far from the thread pointer jemalloc's thread-locals may be. */
    TLS_REACH = 64 * 1024,
};

struct edata {
    uint64_t arena : 12;
    uint64_t is_slab : 1;
    uint64_t flags : 4;
    uint64_t state : 3; /* 0 is active */
    uint64_t size_class : 8;
    uint64_t free_count : 10;
    uint64_t address;
    uint64_t size; /* a serial number fills the bits below a page */
    uint64_t links[5];
    uint64_t free_bitmap[BITMAP_WORDS];
};

/* A stack of free objects. Its bounds are given by the low bits of their addresses. */
struct cache_bin {
    uint64_t head;
    uint64_t requests;
    uint16_t low_water;
    uint16_t full;
    uint16_t empty;
};

/* The objects of one size that wait in any thread's cache. */
struct cached_class {
    VECTOR(uint64_t) bins;
    VECTOR(uint64_t) objects; /* sorted */
    uint64_t generation;      /* of the memory that those were read from */
};

/* 8, then four steps of one quantum, then four steps to each doubling. */
static uint64_t class_size(unsigned class)
{
    if (class <= CLASSES_PER_DOUBLING)
        return class ? class * QUANTUM : QUANTUM / 2;

    uint64_t step = (uint64_t)QUANTUM << ((class - 1) / CLASSES_PER_DOUBLING - 1);

    return step * (CLASSES_PER_DOUBLING + 1 + (class - 1) % CLASSES_PER_DOUBLING);
}

static bool is_sound_slab(const struct edata *slab, uint64_t size)
{
    unsigned free_count = 0;

    for (size_t i = 0; i < BITMAP_WORDS; i++) {
        uint64_t objects = size / class_size(slab->size_class);

        if (i * WORD_BITS < objects)
            free_count += __builtin_popcountll(slab->free_bitmap[i]);
    }
    return size % class_size(slab->size_class) == 0 && free_count == slab->free_count;
}

static bool read_run(const struct page_map *map, uint64_t entry, struct page_run *run)
{
    struct edata record;

    if (!program_read(map->program, entry & ENTRY_RECORD_MASK, &record, sizeof record))
        return false;

    uint64_t start = record.address >> PAGE_SHIFT << PAGE_SHIFT;
    uint64_t size = record.size >> PAGE_SHIFT << PAGE_SHIFT;

    *run = (struct page_run){
        .range = {start, start + size},
        .record = entry & ENTRY_RECORD_MASK,
        .is_free = record.state != 0,
        .first_object = record.address,
        .size_class = record.size_class,
    };
    if (!program_mapping_at(map->program, start) || size > UINT32_MAX * (uint64_t)PAGE_BYTES)
        return false;
    if (run->is_free || !record.is_slab)
        return true;
    if (record.size_class >= SMALL_CLASS_LIMIT)
        return false;
    run->object_size = class_size(record.size_class);
    return is_sound_slab(&record, size);
}

static uint16_t bytes_in_bin(const struct cache_bin *bin, uint64_t position)
{
    return (uint16_t)(bin->empty - position);
}

static bool is_sound_bin(const struct program *program, const struct cache_bin *bin)
{
    uint16_t capacity = bytes_in_bin(bin, bin->full);

    return capacity > 0 &&
           (bin->head | bin->low_water | bin->full | bin->empty) % sizeof(uint64_t) == 0 &&
           bytes_in_bin(bin, bin->head) <= capacity &&
           bytes_in_bin(bin, bin->low_water) <= capacity && program_mapping_at(program, bin->head);
}

static void read_bins(struct program *program, struct cached_class *cached)
{
    if (cached->generation == program_generation(program))
        return;
    cached->generation = program_generation(program);
    cached->objects.count = 0;
    VECTOR_FOR_EACH (address, &cached->bins) {
        struct cache_bin bin;

        if (!program_read(program, *address, &bin, sizeof bin) || !is_sound_bin(program, &bin))
            continue;
        for (uint64_t at = 0; at < bytes_in_bin(&bin, bin.head); at += sizeof at)
            VECTOR_PUSH(&cached->objects, program_word(program, bin.head + at));
    }
    VECTOR_SORT_BY_KEY(&cached->objects);
}

static bool is_free(const struct page_map *map, const struct page_run *run, uint64_t address)
{
    struct cached_class *classes = map->allocator;
    struct cached_class *cached = &classes[run->size_class];

    read_bins(map->program, cached);

    const uint64_t *nearest = VECTOR_FLOOR(&cached->objects, address);

    if (nearest && *nearest == address)
        return true;
    if (!run->object_size)
        return false;

    uint64_t number = (address - run->first_object) / run->object_size;
    uint64_t bitmap = run->record + offsetof(struct edata, free_bitmap);
    uint64_t word = program_word(map->program, bitmap + number / WORD_BITS * sizeof word);

    return word >> (number % WORD_BITS) & 1;
}

/* The bins are an array in TLS, by class, and each one's stack starts where the last one's ends. */
static void find_bins(struct program *program, uint64_t thread_pointer,
                      struct cached_class *classes)
{
    uint64_t start =
        program->machine->tls_control_block_size ? thread_pointer : thread_pointer - TLS_REACH;
    uint64_t last_added = 0;
    unsigned class = 0;
    struct cache_bin pair[2];

    for (uint64_t at = start; at < start + TLS_REACH; at += sizeof at) {
        if (!program_read(program, at, pair, sizeof pair) || pair[0].empty != pair[1].full ||
            !is_sound_bin(program, &pair[0]) || !is_sound_bin(program, &pair[1]))
            continue;
        if (last_added != at) {
            class = 0;
            VECTOR_PUSH(&classes[class].bins, at);
        }
        last_added = at + sizeof pair[0];
        if (++class < CLASS_LIMIT)
            VECTOR_PUSH(&classes[class].bins, last_added);
    }
}

static void close_map(struct page_map *map)
{
    struct cached_class *classes = map->allocator;

    for (size_t i = 0; i < CLASS_LIMIT; i++) {
        VECTOR_FREE(&classes[i].bins);
        VECTOR_FREE(&classes[i].objects);
    }
    free(classes);
    free(map);
}

/* With no cache in sight this fails, since the bitmaps would pass off cached objects as used. */
static bool locate_by_cached_objects(struct page_map *map, const struct module *module)
{
    struct cached_class *classes = map->allocator;
    block_queries samples = {0};

    for (size_t i = 0; i < CLASS_LIMIT; i++) {
        read_bins(map->program, &classes[i]);
        VECTOR_FOR_EACH (object, &classes[i].objects)
            VECTOR_PUSH(&samples, (struct block_query){.address = *object});
    }

    bool is_located = samples.count > 0 && page_map_locate(map, module, &samples);

    VECTOR_FREE(&samples);
    return is_located;
}

struct page_map *open_jemalloc(struct program *program)
{
    const struct module *module = program_find_symbol(program, "mallctl", NULL);

    if (!module)
        return NULL;

    struct cached_class *classes = XCNEWVEC(struct cached_class, CLASS_LIMIT);
    struct page_map *map = XNEW(struct page_map);

    *map = (struct page_map){program, PAGE_SHIFT, read_run, is_free, close_map, classes, 0};
    VECTOR_FOR_EACH (thread, &program->threads) {
        if (thread->thread_pointer)
            find_bins(program, thread->thread_pointer, classes);
    }
    if (locate_by_cached_objects(map, module))
        return map;
    close_map(map);
    return NULL;
}
