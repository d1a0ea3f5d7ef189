/* SPDX-License-Identifier: MIT */
/*
 * Keeps decoded sites. An ordinary frame needs only its word in the one-word cache. Coroutines,
 * signal frames and frames whose saved registers are wanted get a whole record here.
 */
#include "libsframe-coro/memory/seqlock.h"
#include "libsframe-coro/native/replay.h"
#include "libsframe-coro/native/site.h"

enum {
    RECORD_BITS = 11,
    RECORD_COUNT = 1 << RECORD_BITS,
};

static struct record {
    seqlock lock;
    _Atomic uint64_t key;
    struct site site;
} records[RECORD_COUNT];

/* The address, with its view's tag in place of the upper bits. */
static uint64_t key_of(const struct cache_view *view, uint64_t address)
{
    return cache_label(view, address, CACHE_FRAME) << CACHE_SLOT_BITS | (uint16_t)address;
}

/* A key is in this record or in the other of its pair. */
static unsigned record_of(uint64_t address)
{
    return hash_bits(address, RECORD_BITS);
}

static bool load(struct record *record, uint64_t key, struct site *site)
{
    uint64_t count = seqlock_count(&record->lock);

    if (atomic_load_explicit(&record->key, memory_order_relaxed) != key)
        return false;
    *site = record->site;
    return seqlock_is_unchanged(&record->lock, count);
}

static bool recall(const struct cache_view *view, uint64_t address, struct site *site)
{
    uint64_t key = key_of(view, address);
    unsigned number = record_of(address);

    return cache_view_holds(view, address) &&
           (load(&records[number], key, site) || load(&records[number ^ 1], key, site));
}

bool sfc_site_is_recorded(uint64_t address)
{
    uint64_t key = key_of(&CACHE_PERMANENT_VIEW, address);
    unsigned number = record_of(address);

    return atomic_load_explicit(&records[number].key, memory_order_relaxed) == key ||
           atomic_load_explicit(&records[number ^ 1].key, memory_order_relaxed) == key;
}

static void remember(const struct cache_view *view, uint64_t address, const struct site *site)
{
    struct record *record = &records[record_of(address)];
    struct record *other = &records[record_of(address) ^ 1];

    /* The count tells how often each was written, so the two take turns. */
    if (seqlock_count(&other->lock) < seqlock_count(&record->lock))
        record = other;
    if (!seqlock_try_write(&record->lock, seqlock_count(&record->lock)))
        return;
    atomic_store_explicit(&record->key, key_of(view, address), memory_order_relaxed);
    record->site = *site;
    seqlock_end_write(&record->lock);
}

static bool recall_in_any_view(struct space *space, uint64_t address, struct site *site)
{
    const struct cache_view permanent = CACHE_PERMANENT_VIEW;

    if (recall(&permanent, address, site)) {
        space->view = permanent;
        return true;
    }
    return space_select_view(space, address) && recall(&space->view, address, site);
}

void sfc_site_find(struct space *space, uint64_t address, bool detailed, struct site *site)
{
    /* The caches hold only what a walk with every method would find. */
    bool may_add = !space->target && space->methods == space->arch->methods;
    uint64_t word;

    if (!space->target && recall_in_any_view(space, address, site) &&
        (site->method & space->methods)) {
        if (!detailed)
            sfc_plain_add(&space->view, address, site);
        return;
    }
    /* The fast path has passed this one up, so only a record will save decoding it again. */
    detailed |= may_add && cache_view_holds(&space->view, address) &&
                cache_find(&space->view, address, CACHE_FRAME, &word);
    sfc_site_decode(space, address, detailed, site);

    if (!may_add || !(site->flags & SITE_IN_CODE) || site->method == SFRAME_CORO_METHOD_JIT ||
        !space_select_view(space, address))
        return;
    if (sfc_plain_add(&space->view, address, site) && !detailed)
        return;
    if (!detailed)
        sfc_site_decode(space, address, true, site);
    remember(&space->view, address, site);
}

void sfc_site_forget_all(void)
{
    for (unsigned number = 0; number < RECORD_COUNT; number++) {
        if (atomic_load_explicit(&records[number].key, memory_order_relaxed) != 0)
            atomic_store_explicit(&records[number].key, 0, memory_order_relaxed);
    }
    sfc_cache_clear();
    sfc_replay_forget_all();
}
