/* SPDX-License-Identifier: MIT */
/*
 * The cache of one-word facts about addresses in this process.
 *
 * A word holds a label and a fact, so it is read and written whole, with no lock. Its slot is 16
 * bits of the address, with no hash: a trace costs one chain of dependent loads, and a hash would
 * lengthen each link of it. A word that finds its slot taken moves the occupant next door.
 *
 * The upper 48 bits of a word are the address, with the kind, two flags and the high part of the
 * fact in place of the bits that chose the slot. A module that can be unloaded has its addresses
 * moved to a range that is never given out again, so its successor cannot inherit its facts.
 */
#ifndef NATIVE_CACHE_H
#define NATIVE_CACHE_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    /* Calls are seldom closer than this, and a denser table takes fewer TLB entries. */
    CACHE_GRAIN_BITS = 2,
    CACHE_SLOT_BITS = 16,
    CACHE_SLOTS = 1 << CACHE_SLOT_BITS,
    CACHE_LOW_BITS = 16,
    CACHE_HIGH_BITS = 11,

    /* In a label. */
    CACHE_SLOT_MASK = (CACHE_SLOTS - 1) << CACHE_GRAIN_BITS,
    CACHE_HIGH_MASK = ((1 << CACHE_HIGH_BITS) - 1) << CACHE_GRAIN_BITS,
    CACHE_KIND_SHIFT = CACHE_GRAIN_BITS + CACHE_HIGH_BITS,
    CACHE_UNLOADABLE = 8 << CACHE_KIND_SHIFT,
    CACHE_MOVED = 16 << CACHE_KIND_SHIFT,

    CACHE_KIND_STRIDE = 0x2468, /* slots, so that the facts about one address do not collide */
};

enum cache_kind {
    CACHE_CALL = 1,    /* the site of a call: see site-cache.h */
    CACHE_INTERRUPTED, /* the same for an exact PC. These lie densely, and would crowd calls out */
    CACHE_RESUME,      /* from a site to its coroutine's resume function */
    CACHE_LINK,        /* a coroutine's link and suspend index: see cached-chain.c */
    CACHE_POINT,       /* where a coroutine waits */
};

struct fact {
    uint64_t high; /* of CACHE_HIGH_BITS */
    uint64_t low;  /* of CACHE_LOW_BITS */
};

/* How to label the addresses of one module, or of all permanent ones. With size 0, of none. */
struct cache_view {
    uint64_t start;
    uint64_t size;
    uint64_t label_offset;
};

#define CACHE_PERMANENT_VIEW ((struct cache_view){.size = UINT64_C(1) << (64 - CACHE_LOW_BITS)})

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

/* `way` is 1 for the slot next door. Written so that one instruction finds a call's. */
static inline _Atomic uint64_t *cache_slot(uint64_t address, enum cache_kind kind, unsigned way)
{
    uint64_t flipped = ((kind - CACHE_CALL) * CACHE_KIND_STRIDE ^ way) << CACHE_GRAIN_BITS;
    uint64_t bits = (address ^ flipped) & CACHE_SLOT_MASK;

    return (_Atomic uint64_t *)((char *)sfc_cache + bits * (sizeof(uint64_t) >> CACHE_GRAIN_BITS));
}

static inline uint64_t cache_label(const struct cache_view *view, uint64_t address,
                                   enum cache_kind kind)
{
    return (address & ~(uint64_t)CACHE_SLOT_MASK) + view->label_offset + (kind << CACHE_KIND_SHIFT);
}

static inline bool cache_match(const _Atomic uint64_t *slot, uint64_t label, struct fact *fact)
{
    /* What a fact refers to is found through it, so the processor keeps the loads in order. */
    uint64_t word = atomic_load_explicit(slot, memory_order_relaxed);
    uint64_t difference = word >> CACHE_LOW_BITS ^ label;

    fact->high = difference >> CACHE_GRAIN_BITS;
    fact->low = (uint16_t)word;
    return (difference & ~(uint64_t)CACHE_HIGH_MASK) == 0;
}

/* The view must hold the address, unless it is the permanent one. */
static inline bool cache_find(const struct cache_view *view, uint64_t address, enum cache_kind kind,
                              struct fact *fact)
{
    if (__builtin_expect(
            cache_match(cache_slot(address, kind, 0), cache_label(view, address, kind), fact),
            true))
        return true;
    /* Or the compiler shares work with the look-up below, and the one above waits for it. */
    __asm__("" : "+r"(address));
    return cache_match(cache_slot(address, kind, 1), cache_label(view, address, kind) + CACHE_MOVED,
                       fact);
}

/* An address can have many facts of one kind, whose high parts are their numbers. */
static inline uint64_t cache_numbered(uint64_t address, uint64_t number)
{
    return (address & ~(uint64_t)CACHE_SLOT_MASK) |
           ((address + (number << (CACHE_GRAIN_BITS + 1))) & CACHE_SLOT_MASK);
}

/* Gives the low part of the fact that was put at cache_numbered(address, number). */
static inline bool cache_find_numbered(const struct cache_view *view, uint64_t address,
                                       enum cache_kind kind, uint64_t number, uint16_t *low)
{
    uint64_t label = cache_label(view, address, kind) + (number << CACHE_GRAIN_BITS);
    uint64_t key = address + (number << (CACHE_GRAIN_BITS + 1));
    uint64_t word = atomic_load_explicit(cache_slot(key, kind, 0), memory_order_relaxed);

    if (__builtin_expect(word >> CACHE_LOW_BITS != label, false)) {
        __asm__("" : "+r"(key));
        word = atomic_load_explicit(cache_slot(key, kind, 1), memory_order_relaxed);
        if (word >> CACHE_LOW_BITS != label + CACHE_MOVED)
            return false;
    }
    *low = word;
    return true;
}

/* Adds a fact, or replaces the one of its kind. A race loses a word at worst. */
void sfc_cache_put(const struct cache_view *view, uint64_t address, enum cache_kind kind,
                   struct fact fact);

/* A view with labels of its own. Its size is 0 once they have run out. */
struct cache_view sfc_cache_new_view(uint64_t start, uint64_t end);

void sfc_cache_clear(void);

#endif
