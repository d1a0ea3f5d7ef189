/* SPDX-License-Identifier: MIT */
/*
 * Keeps a trace for each live exception, under the address of its object. The runtime is given a
 * destructor of ours, which drops the trace, so the two live exactly as long as each other.
 *
 * The records form a trie on the address's hash. A record stays in its place for good, and serves
 * any later exception whose path passes it. So there is no lock to be held at a fork or a crash.
 * Their memory is not malloc's, which may have run out, or be counting, or be taking traces.
 */
#include "hooks/exceptions/traces.h"

#include "hooks/stand-in.h"

#include <errno.h>
#include <sframe-coro-hooks.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>

enum {
    ROOT_BITS = 8,
    CHILD_BITS = 2,
    FIRST_ROOM = 16,
    CACHE_LINE = 64,
    CHUNK_SIZE = 256 * 1024
};

struct record {
    const void *_Atomic object; /* null while the record is free */
    struct record *_Atomic children[1 << CHILD_BITS];
    destructor_function *destructor;
    bool is_thrown;
    int room;
    uint64_t *pcs; /* room for so many, then for their marks */
    struct throw_trace trace;
};

struct chunk {
    _Atomic size_t used;
    _Alignas(CACHE_LINE) char bytes[CHUNK_SIZE - CACHE_LINE];
};

static struct record *_Atomic roots[1 << ROOT_BITS];
static struct chunk first_chunk;
static struct chunk *_Atomic current_chunk = &first_chunk;

/* Zeroed memory that is never given back, or null. */
static void *allocate(size_t size)
{
    size = (size + CACHE_LINE - 1) / CACHE_LINE * CACHE_LINE;
    for (;;) {
        struct chunk *chunk = current_chunk;
        size_t offset = atomic_fetch_add(&chunk->used, size);

        if (offset + size <= sizeof chunk->bytes)
            return chunk->bytes + offset;

        int saved_errno = errno;
        struct chunk *fresh =
            mmap(NULL, sizeof *fresh, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

        errno = saved_errno;
        if (fresh == MAP_FAILED)
            return NULL;
        if (!atomic_compare_exchange_strong(&current_chunk, &chunk, fresh))
            munmap(fresh, sizeof *fresh);
    }
}

/* A place on an object's way down the trie. */
struct path {
    struct record *_Atomic *link;
    uint64_t turns;
};

static struct path path_of(const void *object)
{
    uint64_t hash = (uintptr_t)object * 0x9e3779b97f4a7c15;

    return (struct path){&roots[hash >> (64 - ROOT_BITS)], hash << ROOT_BITS};
}

static struct path descend(struct path path, struct record *record)
{
    return (struct path){&record->children[path.turns >> (64 - CHILD_BITS)],
                         path.turns << CHILD_BITS};
}

static struct record *find(const void *object)
{
    struct path path = path_of(object);
    struct record *record;

    while ((record = *path.link) && record->object != object)
        path = descend(path, record);
    return record;
}

/* Takes the first free record on the object's path, or adds one at its end. */
static struct record *claim(const void *object)
{
    struct record *spare = NULL;

    for (struct path path = path_of(object);;) {
        struct record *record = *path.link;
        const void *nobody = NULL;

        if (!record) {
            spare = spare ? spare : allocate(sizeof *spare);
            if (!spare)
                return NULL;
            if (atomic_compare_exchange_strong(path.link, &record, spare)) {
                record = spare;
                spare = NULL;
            }
        }
        if (!record->object && atomic_compare_exchange_strong(&record->object, &nobody, object))
            return record;
        path = descend(path, record);
    }
}

static uint8_t *marks_of(const struct record *record)
{
    return (uint8_t *)(record->pcs + record->room);
}

/* Doubles the room of a record that is full. */
static bool grow(struct record *record)
{
    int room = OWN_FRAMES + (record->room ? 2 * (record->room - OWN_FRAMES) : FIRST_ROOM);

    if (room > OWN_FRAMES + SFRAME_CORO_EXCEPTION_FRAMES)
        return false;

    uint64_t *pcs = allocate(room * (sizeof(uint64_t) + sizeof(uint8_t)));

    if (!pcs)
        return false;
    if (record->room > 0) {
        memcpy(pcs, record->pcs, record->room * sizeof *pcs);
        memcpy(pcs + room, marks_of(record), record->room);
    }
    record->pcs = pcs;
    record->room = room;
    return true;
}

/* The hooks' own frames are collected too, since the reader is quickest at a whole stack. */
static void fill(struct record *record, struct sframe_coro_cursor *cursor)
{
    enum sframe_coro_end end = SFRAME_CORO_END_LIMIT;
    int count = 0;

    while (end == SFRAME_CORO_END_LIMIT && (count < record->room || grow(record))) {
        count += sframe_coro_collect(cursor, record->pcs + count, marks_of(record) + count,
                                     record->room - count);
        end = sframe_coro_trace_end(cursor);
    }
    record->trace =
        (struct throw_trace){.trace_end = end, .splice_end = sframe_coro_splice_end(cursor)};
    if (count > OWN_FRAMES) {
        record->trace.pcs = record->pcs + OWN_FRAMES;
        record->trace.marks = marks_of(record) + OWN_FRAMES;
        record->trace.count = count - OWN_FRAMES;
    }
}

static void destroy(void *object)
{
    struct record *record = find(object);
    destructor_function *destructor = record->destructor;

    atomic_store_explicit(&record->object, NULL, memory_order_release);
    if (destructor)
        destructor(object);
}

CALLED_BY_STAND_IN destructor_function *
sframe_coro_hook_exception(void *object, destructor_function *destructor, bool is_thrown)
{
    if (destructor == destroy)
        return destructor;

    struct record *record = find(object);

    /*
     * One exception can pass several stand-ins. Any other record for its address is left from a
     * make_exception_ptr whose constructor threw, and for which no destructor ever ran.
     */
    if (record && record->is_thrown)
        return destructor;
    record = record ? record : claim(object);
    if (!record)
        return destructor;
    record->destructor = destructor;
    record->is_thrown = is_thrown;

    struct sframe_coro_cursor cursor;

    sframe_coro_start(&cursor, NULL);
    fill(record, &cursor);
    return destroy;
}

const struct throw_trace *sfc_throw_trace(const void *object)
{
    struct record *record = find(object);

    return record ? &record->trace : NULL;
}
