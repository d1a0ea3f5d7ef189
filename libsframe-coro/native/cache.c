/* SPDX-License-Identifier: MIT */
/* The storage of the cache of one-word facts, and the labels that it gives out. */
#include "libsframe-coro/native/cache.h"

_Atomic uint64_t sfc_cache[CACHE_SLOTS];

void sfc_cache_put(const struct cache_view *view, uint64_t address, enum cache_kind kind,
                   struct fact fact)
{
    _Atomic uint64_t *home = cache_slot(address, kind, 0);
    _Atomic uint64_t *next_door = cache_slot(address, kind, 1);
    uint64_t label = cache_label(view, address, kind);
    uint64_t occupant = atomic_load_explicit(home, memory_order_acquire);
    uint64_t word = (label | fact.high << CACHE_GRAIN_BITS) << CACHE_LOW_BITS | fact.low;
    struct fact old;

    if (occupant != 0 && !cache_match(home, label, &old))
        atomic_store_explicit(next_door, occupant ^ (uint64_t)CACHE_MOVED << CACHE_LOW_BITS,
                              memory_order_release);
    if (occupant != word)
        atomic_store_explicit(home, word, memory_order_release);
}

struct cache_view sfc_cache_new_view(uint64_t start, uint64_t end)
{
    enum {
        BLOCK_BITS = CACHE_GRAIN_BITS + CACHE_SLOT_BITS
    };
    static _Atomic uint64_t blocks_given;
    uint64_t natural = start >> BLOCK_BITS;
    uint64_t count = (end >> BLOCK_BITS) - natural + 1;
    uint64_t first = atomic_fetch_add(&blocks_given, count);

    if (first + count >= CACHE_PERMANENT_VIEW.size >> BLOCK_BITS)
        return (struct cache_view){0};
    return (struct cache_view){
        .start = start,
        .size = end - start,
        .label_offset = ((first - natural) << BLOCK_BITS) + CACHE_UNLOADABLE,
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
