/* SPDX-License-Identifier: MIT */
/*
 * A circular log of groups of addresses, each ended by 0, and an index into it by address. Every
 * address leads to its group, so a new coroutine under known awaiters costs one more call.
 */
#include "libsframe-coro/memory/history.h"

#include "libsframe-coro/native/cache.h"

enum {
    LOG_SIZE = 8192,
    BUCKET_BITS = 11,
    WAYS = 8,
};

static _Atomic uint64_t entries[LOG_SIZE];
static _Atomic uint32_t entry_count;
static _Atomic uint16_t buckets[1 << BUCKET_BITS][WAYS]; /* positions, the newest first */

static uint64_t entry_at(uint32_t position)
{
    return atomic_load_explicit(&entries[position % LOG_SIZE], memory_order_relaxed);
}

static void put(uint32_t position, uint64_t address)
{
    atomic_store_explicit(&entries[position % LOG_SIZE], address, memory_order_relaxed);
}

static void add_to_index(uint64_t address, uint16_t position)
{
    _Atomic uint16_t *bucket = buckets[hash_bits(address, BUCKET_BITS)];

    for (unsigned way = 0; way < WAYS; way++) {
        uint16_t older = atomic_load_explicit(&bucket[way], memory_order_relaxed);

        atomic_store_explicit(&bucket[way], position, memory_order_relaxed);
        if (entry_at(older) == address)
            return;
        position = older;
    }
}

void sfc_history_add(const uint64_t *addresses, size_t count)
{
    uint32_t first = atomic_fetch_add_explicit(&entry_count, count + 1, memory_order_relaxed);

    for (size_t index = 0; index < count; index++) {
        add_to_index(addresses[index], first + index);
        put(first + index, addresses[index]);
    }
    put(first + count, 0);
}

static size_t copy_group(uint32_t position, uint64_t *addresses, size_t room)
{
    size_t count = 0;

    for (size_t back = 1; back < room && entry_at(position - 1) != 0; back++)
        position--;
    while (count < room && (addresses[count] = entry_at(position + count)) != 0)
        count++;
    return count;
}

static inline bool find(uint64_t address, uint32_t *position)
{
    _Atomic uint16_t *bucket = buckets[hash_bits(address, BUCKET_BITS)];

    for (unsigned way = 0; way < WAYS; way++) {
        *position = atomic_load_explicit(&bucket[way], memory_order_relaxed);
        if (entry_at(*position) == address)
            return true;
    }
    return false;
}

size_t sfc_history_recall(uint64_t address, uint64_t *addresses, size_t room)
{
    uint32_t position;

    return find(address, &position) ? copy_group(position, addresses, room) : 0;
}

bool sfc_history_prefetch(uint64_t address)
{
    uint32_t position;

    if (!find(address, &position))
        return false;
    /* With no test for the group's end, since a misprediction would cost more. */
#pragma GCC unroll HISTORY_PREFETCHES
    for (unsigned ahead = 1; ahead <= HISTORY_PREFETCHES; ahead++)
        __builtin_prefetch((const void *)entry_at(position + ahead));
    return true;
}
