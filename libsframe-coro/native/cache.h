/* SPDX-License-Identifier: MIT */
/*
 * The cache of one-word facts about addresses in this process.
 *
 * A word holds a tag and a fact, so it is read and written whole, with no lock. Its slot is the
 * address's low 16 bits, with no hash: a trace costs one chain of dependent loads, and a hash would
 * lengthen each link of it. A word that finds its slot taken moves the occupant next door.
 *
 * In a module that cannot be unloaded, the tag is the rest of the address. Any other module gets
 * a run of tags that is never given out again, so its successor cannot inherit its facts.
 */
#ifndef NATIVE_CACHE_H
#define NATIVE_CACHE_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    CACHE_SLOT_BITS = 16,
    CACHE_SLOTS = 1 << CACHE_SLOT_BITS,
    CACHE_TAG_SHIFT = 32,
    /* The five bits under the tag hold a kind and these two flags; the fact has the rest. */
    CACHE_FACT_BITS = 27,
    CACHE_UNLOADABLE = 8,
    CACHE_MOVED = 16,
};

enum cache_kind {
    CACHE_FRAME = 1,    /* how to step over an ordinary frame: see plain-rule.h */
    CACHE_HIDDEN_FRAME, /* the same, for one that only hands over */
    CACHE_LAST_FRAME,
};

/* How to tag the addresses of one module, or of all permanent ones. With size 0, of none. */
struct cache_view {
    uint64_t start;
    uint64_t size;
    uint64_t label_offset;
};

#define CACHE_PERMANENT_VIEW ((struct cache_view){.size = UINT64_C(1) << 48})

extern _Atomic uint64_t sfc_cache[CACHE_SLOTS] __attribute__((visibility("hidden")));

static inline bool cache_view_holds(const struct cache_view *view, uint64_t address)
{
    return address - view->start < view->size;
}

static inline bool cache_view_is_permanent(const struct cache_view *view)
{
    return view->label_offset == 0;
}

/* Fibonacci hashing, for the tables whose look-ups nothing waits for. */
static inline uint64_t hash_bits(uint64_t key, unsigned bits)
{
    return key * UINT64_C(0x9e3779b97f4a7c15) >> (64 - bits);
}

/* What a word must have above its fact. */
static inline uint64_t cache_label(const struct cache_view *view, uint64_t address,
                                   enum cache_kind kind)
{
    uint64_t tag = address >> CACHE_SLOT_BITS;

    return (tag << (CACHE_TAG_SHIFT - CACHE_FACT_BITS)) + view->label_offset + kind;
}

/* The fact is the low CACHE_FACT_BITS of `word`. The view must hold the address. */
static inline bool cache_find(const struct cache_view *view, uint64_t address, enum cache_kind kind,
                              uint64_t *word)
{
    uint64_t label = cache_label(view, address, kind);

    *word = atomic_load_explicit(&sfc_cache[(uint16_t)address], memory_order_relaxed);
    if (__builtin_expect(*word >> CACHE_FACT_BITS == label, true))
        return true;
    *word = atomic_load_explicit(&sfc_cache[(uint16_t)address ^ 1], memory_order_relaxed);
    return *word >> CACHE_FACT_BITS == label + CACHE_MOVED;
}

/* Returns false if the fact is there already, or cannot be. A race loses a word at worst. */
static inline bool cache_add(const struct cache_view *view, uint64_t address, enum cache_kind kind,
                             uint32_t fact)
{
    const uint64_t moved = (uint64_t)CACHE_MOVED << CACHE_FACT_BITS;
    uint16_t slot = address;
    uint64_t word;

    if (!cache_view_holds(view, address) || cache_find(view, address, kind, &word))
        return false;
    word = atomic_load_explicit(&sfc_cache[slot], memory_order_relaxed);
    if (word != 0)
        atomic_store_explicit(&sfc_cache[slot ^ 1], word ^ moved, memory_order_relaxed);
    word = cache_label(view, address, kind) << CACHE_FACT_BITS | fact;
    atomic_store_explicit(&sfc_cache[slot], word, memory_order_relaxed);
    return true;
}

/* A view with tags of its own. Its size is 0 once they have run out. */
struct cache_view sfc_cache_new_view(uint64_t start, uint64_t end);

void sfc_cache_clear(void);

#endif
