/* SPDX-License-Identifier: MIT */
/* The storage of the cache of one-word facts, and the tags that it gives out. */
#include "libsframe-coro/native/cache.h"

_Atomic uint64_t sfc_cache[CACHE_SLOTS];

struct cache_view sfc_cache_new_view(uint64_t start, uint64_t end)
{
    static _Atomic uint64_t tags_given;
    uint64_t natural = start >> CACHE_SLOT_BITS;
    uint64_t count = (end >> CACHE_SLOT_BITS) - natural + 1;
    uint64_t first = atomic_fetch_add(&tags_given, count);

    if (first + count > UINT32_MAX)
        return (struct cache_view){0};
    return (struct cache_view){
        .start = start,
        .size = end - start,
        .label_offset =
            ((first - natural) << (CACHE_TAG_SHIFT - CACHE_FACT_BITS)) + CACHE_UNLOADABLE,
    };
}

void sfc_cache_clear(void)
{
    for (unsigned slot = 0; slot < CACHE_SLOTS; slot++) {
        /* Pages that were never written stay unbacked. */
        if (atomic_load_explicit(&sfc_cache[slot], memory_order_relaxed) != 0)
            atomic_store_explicit(&sfc_cache[slot], 0, memory_order_relaxed);
    }
}
