/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * glibc's malloc. A heap is a row of chunks, each headed by its size, whose low bit says whether
 * the chunk before it is in use. What precedes the first chunk differs between versions and kinds
 * of heap, so the first chunk is taken to be the first place from which the row adds up.
 */
#include <sys/param.h>

#include "inspect/heap/blocks.h"

enum {
    PREVIOUS_IN_USE = 1,
    IS_MAPPED = 2,
    SIZE_FLAGS = 7,
    USES_HUGE_PAGES = 1, /* in the previous_size of a mapped chunk */
    CHUNK_ALIGNMENT = 16,
    SMALLEST_CHUNK = 32,
    LARGEST_CACHED_CHUNK = 1040,
    SAFE_LINKING_SHIFT = 12,
    THREAD_HEAP_ALIGNMENT = 64 << 20,
    /* A static program's TLS, or an arena's own state, comes before the first chunk. */
    LARGEST_PREAMBLE = 16 * 1024,
    /* A row this long is believed even if it breaks off, as when a thread is inside malloc. */
    CONVINCING_CHUNKS = 64,
};

struct chunk_header {
    uint64_t previous_size; /* only if that chunk is free */
    uint64_t size;
};

/* The start of every heap but the main one. */
struct heap_info {
    uint64_t arena;
    uint64_t previous;
    uint64_t size;
    uint64_t accessible_size;
};

struct heap_walk {
    struct program *program;
    struct address_range heap;
    struct block_query *first; /* the queries that fall in the heap */
    struct block_query *end;
};

static uint64_t chunk_size(struct chunk_header header)
{
    return header.size & ~(uint64_t)SIZE_FLAGS;
}

/* A chunk in a tcache or fastbin looks used, but starts with a link scrambled by its address. */
static bool is_cached(struct program *program, struct address_range block, uint64_t size)
{
    if (size > LARGEST_CACHED_CHUNK)
        return false;

    uint64_t next = program_word(program, block.start) ^ (block.start >> SAFE_LINKING_SHIFT);
    struct chunk_header header;

    return next == 0 || (next % CHUNK_ALIGNMENT == 0 && program_mapping_at(program, next) &&
                         program_read(program, next - sizeof header, &header, sizeof header) &&
                         chunk_size(header) == size);
}

static struct block_query *answer_chunk(const struct heap_walk *walk, struct block_query *query,
                                        uint64_t chunk, uint64_t size, bool is_used)
{
    /* A used chunk also has the next one's previous_size. */
    struct address_range block = {chunk + sizeof(struct chunk_header),
                                  chunk + size + sizeof(uint64_t)};

    for (; query < walk->end && query->address < block.end; query++) {
        if (query->address < block.start || query->is_settled)
            continue;
        query->block = block;
        query->state = is_used && !is_cached(walk->program, block, size) ? BLOCK_USED : BLOCK_FREE;
    }
    return query;
}

/* Returns whether a row of chunks starts at `chunk`. If not, it leaves no answer behind. */
static bool walk_chunks(const struct heap_walk *walk, uint64_t chunk)
{
    struct block_query *query = walk->first;
    struct chunk_header header, next;
    size_t count = 0;

    if (!program_read(walk->program, chunk, &header, sizeof header) ||
        !(header.size & PREVIOUS_IN_USE))
        return false;
    for (; query < walk->end || count < CONVINCING_CHUNKS; count++) {
        uint64_t size = chunk_size(header);
        uint64_t left = walk->heap.end - chunk;

        if (size % CHUNK_ALIGNMENT || size > left || header.size & IS_MAPPED)
            break;
        /* The last chunk is the free top or, in a full heap, an empty fence. */
        if (count > 0 && (size == left || left <= SMALLEST_CHUNK)) {
            answer_chunk(walk, query, chunk, left, false);
            return true;
        }
        if (size < SMALLEST_CHUNK || !program_read(walk->program, chunk + size, &next, sizeof next))
            break;
        if (!(next.size & PREVIOUS_IN_USE) && next.previous_size != size)
            break;
        query = answer_chunk(walk, query, chunk, size, next.size & PREVIOUS_IN_USE);
        chunk += size;
        header = next;
    }
    while (count < CONVINCING_CHUNKS && query > walk->first) {
        if (!(--query)->is_settled)
            query->state = BLOCK_UNKNOWN;
    }
    return count >= CONVINCING_CHUNKS;
}

static bool find_thread_heap(struct program *program, uint64_t address, struct address_range *heap)
{
    uint64_t start = address - address % THREAD_HEAP_ALIGNMENT;
    struct heap_info info;

    if (!program_read(program, start, &info, sizeof info) ||
        info.arena % THREAD_HEAP_ALIGNMENT >= PAGE_BYTES ||
        !program_mapping_at(program, info.arena) || info.accessible_size > THREAD_HEAP_ALIGNMENT ||
        info.size > info.accessible_size || address - start >= info.size)
        return false;
    *heap =
        (struct address_range){start + roundup(sizeof info, CHUNK_ALIGNMENT), start + info.size};
    return true;
}

static bool continues(const struct mapping *below, const struct mapping *above)
{
    return below->end == above->start && below->is_writable && above->is_writable && !below->path &&
           !above->path;
}

/* The main heap can be split into several mappings, or share one with the executable's .bss. */
static struct address_range anonymous_region(const struct program *program, uint64_t address)
{
    const struct mapping *first = program_mapping_at(program, address);
    const struct mapping *last = first;
    const struct module *module = VECTOR_FLOOR(&program->modules, address);

    if (!first)
        return (struct address_range){address, address + 1};
    while (first > program->mappings.items && continues(first - 1, first))
        first--;
    while (last < VECTOR_LAST(&program->mappings) && continues(last, last + 1))
        last++;
    return (struct address_range){
        MAX(first->start, module ? roundup(module->end, PAGE_BYTES) : 0),
        last->end,
    };
}

/*
 * A large block has pages of its own, and is unmapped when freed. Its previous_size is its distance
 * from the first of them. It reaches to the end of the last or, in newer releases, to one header
 * before that.
 */
static void answer_if_mapped(struct program *program, struct block_query *query)
{
    struct chunk_header header;
    uint64_t chunk = query->address - sizeof header;

    if (!program_read(program, chunk, &header, sizeof header) ||
        (header.size & SIZE_FLAGS) != IS_MAPPED)
        return;

    uint64_t start = chunk - (header.previous_size & ~(uint64_t)USES_HUGE_PAGES);
    uint64_t end = chunk + chunk_size(header);
    const struct mapping *mapping = program_mapping_at(program, chunk);

    if (mapping && start % PAGE_BYTES == 0 && start >= mapping->start && start <= chunk &&
        end > query->address &&
        (end % PAGE_BYTES == 0 || (end + sizeof header) % PAGE_BYTES == 0)) {
        query->state = BLOCK_USED;
        query->block = (struct address_range){query->address, end};
    }
}

static void walk_heap(const struct heap_walk *walk)
{
    uint64_t limit = MIN(walk->heap.end, walk->heap.start + LARGEST_PREAMBLE);

    for (uint64_t chunk = walk->heap.start; chunk < limit; chunk += CHUNK_ALIGNMENT) {
        if (walk_chunks(walk, chunk))
            return;
    }
    for (struct block_query *query = walk->first; query < walk->end; query++)
        answer_if_mapped(walk->program, query);
}

void classify_glibc(struct program *program, block_queries *queries)
{
    struct block_query *const end = queries->items + queries->count;
    struct heap_walk walk = {.program = program};
    struct read_log *log = program->read_log;

    /* The walk reads all over the heap, which no excerpt could hold. */
    program->read_log = NULL;
    VECTOR_FOR_EACH (query, queries)
        query->is_settled = query->state != BLOCK_UNKNOWN;
    for (walk.first = queries->items; walk.first < end; walk.first = walk.end) {
        uint64_t address = walk.first->address;

        walk.end = walk.first + 1;
        if (walk.first->is_settled || program_module_at(program, address))
            continue;
        if (!find_thread_heap(program, address, &walk.heap)) {
            walk.heap = anonymous_region(program, address);
            /* A thread's heap may follow in the same mapping. */
            for (uint64_t next = roundup(address + 1, THREAD_HEAP_ALIGNMENT); next < walk.heap.end;
                 next += THREAD_HEAP_ALIGNMENT) {
                if (find_thread_heap(program, next, &(struct address_range){0}))
                    walk.heap.end = next;
            }
        }
        while (walk.end < end && walk.end->address < walk.heap.end)
            walk.end++;
        while (walk.end[-1].is_settled)
            walk.end--;
        walk_heap(&walk);
    }
    program->read_log = log;
}

static bool is_chunk_size(uint64_t size)
{
    return size >= SMALLEST_CHUNK && size % CHUNK_ALIGNMENT == 0 && size <= UINT32_MAX;
}

static bool read_header(struct program *program, uint64_t chunk, struct chunk_header *header)
{
    return program_read(program, chunk, header, sizeof *header) &&
           is_chunk_size(chunk_size(*header)) && !(header->size & IS_MAPPED) &&
           (header->size & PREVIOUS_IN_USE || is_chunk_size(header->previous_size));
}

/* A chunk that was freed into the free one before it keeps a header that no longer fits that. */
static bool was_merged(struct program *program, uint64_t chunk, struct chunk_header header)
{
    struct chunk_header previous, again;

    if (header.size & PREVIOUS_IN_USE)
        return false;
    if (read_header(program, chunk - header.previous_size, &previous) &&
        chunk_size(previous) == header.previous_size)
        return false;
    /* In a running process the two may be of different moments; but malloc has left a dead one. */
    return program->source->read(program->source_data, chunk, &again, sizeof again) !=
               sizeof again ||
           (again.previous_size == header.previous_size && again.size == header.size);
}

/* Goes by a chunk's own header and its neighbours'. One in a tcache or a fastbin looks used. */
static void answer_by_headers(struct program *program, struct block_query *query)
{
    uint64_t chunk = query->address - sizeof(struct chunk_header);
    struct chunk_header header, next;

    if (chunk % CHUNK_ALIGNMENT || !read_header(program, chunk, &header))
        return;

    uint64_t end = chunk + chunk_size(header);

    if (read_header(program, end, &next)) {
        bool is_used = next.size & PREVIOUS_IN_USE && !was_merged(program, chunk, header);

        query->state = is_used ? BLOCK_USED : BLOCK_FREE;
        query->block = (struct address_range){query->address, end + sizeof(uint64_t)};
    } else if (end % PAGE_BYTES == 0 && header.size & PREVIOUS_IN_USE &&
               chunk_size(header) > PAGE_BYTES) {
        /* It is the heap's free top, or once was. */
        query->state = BLOCK_FREE;
    }
}

void classify_glibc_starts(struct program *program, block_queries *queries)
{
    struct address_range used = {0};

    VECTOR_FOR_EACH (query, queries) {
        if (query->state != BLOCK_UNKNOWN)
            continue;
        if (query->address < used.end)
            *query =
                (struct block_query){.address = query->address, .state = BLOCK_USED, .block = used};
        else
            answer_by_headers(program, query);
        if (query->state == BLOCK_USED)
            used = query->block;
    }
}
