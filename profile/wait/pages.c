/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "profile/wait/pages.h"

#include <libiberty/hashtab.h>
#include <libiberty/libiberty.h>
#include <sys/param.h>

#include "profile/wait/audit.h"
#include "support/clock.h"

#define SHORTEST_STEADY_NS NS_PER_SECOND

enum {
    BLOCK_BYTES = 1 << 20, /* the unit of scanning */
    PAGE_WORDS = PAGE_BYTES / sizeof(uint64_t),
    /* The end of a wait is seen up to one interval late, so only much longer waits are steady. */
    STEADY_INTERVALS = 16,
};

struct watched_page {
    uint64_t address;
    uint64_t read_ns;
    uint64_t changed_ns;
    sighting_list sightings;
    bool is_new; /* it has been read only by the scan that found it */
};

static hashval_t hash_page(const void *page)
{
    return *(const uint64_t *)page / PAGE_BYTES;
}

static int is_same_page(const void *left, const void *right)
{
    return vector_compare_keys(left, right) == 0;
}

static void free_page(void *item)
{
    struct watched_page *page = item;

    VECTOR_FREE(&page->sightings);
    free(page);
}

static void charge(struct wait_target *target, struct watched_page *page, struct wait_rate *rate)
{
    uint64_t now = target_now(target);

    if (now <= page->read_ns)
        return;
    VECTOR_FOR_EACH (sighting, &page->sightings)
        target_charge(target, sighting, now - page->read_ns);
    if (rate) {
        rate->readings++;
        rate->covered_ns += now - page->read_ns;
    }
    page->read_ns = now;
}

static void look_at(struct wait_target *target, struct watched_page *page, struct wait_rate *rate)
{
    bool has_changed;

    if (!target_read_page(target, page->address, &page->sightings, &has_changed))
        return;
    charge(target, page, rate);
    page->is_new = false;
    if (has_changed)
        page->changed_ns = page->read_ns;
}

static bool is_steady(const struct page_watch *watch, const struct watched_page *page)
{
    return page->read_ns - page->changed_ns >
           MAX(SHORTEST_STEADY_NS, STEADY_INTERVALS * watch->steady_interval_ns);
}

static struct watched_page *next_page(struct page_round *round)
{
    if (round->next < round->pages.count)
        return round->pages.items[round->next++];
    round->next = 0;
    return NULL;
}

/* Removes the page that next_page has just given. */
static void remove_page(struct page_round *round)
{
    round->pages.items[--round->next] = *VECTOR_LAST(&round->pages);
    round->pages.count--;
}

bool watch_changing_pages(struct page_watch *watch)
{
    struct watched_page *page = next_page(&watch->changing);

    if (!page)
        return false;
    look_at(watch->target, page, &watch->target->tally->recording->waits.changing);
    if (is_steady(watch, page)) {
        remove_page(&watch->changing);
        VECTOR_PUSH(&watch->steady.pages, page);
    }
    return true;
}

/* A page that has long been empty is left to the scans again. */
static bool is_abandoned(const struct page_watch *watch, const struct watched_page *page)
{
    return page->sightings.count == 0 && is_steady(watch, page) &&
           page->read_ns - page->changed_ns > 2 * watch->everything.interval_ns &&
           page->read_ns - watch->target->started_ns > STEADY_INTERVALS * SHORTEST_STEADY_NS;
}

bool watch_steady_pages(struct page_watch *watch)
{
    struct watched_page *page = next_page(&watch->steady);

    if (!page)
        return false;

    uint64_t before_ns = page->read_ns;

    look_at(watch->target, page, &watch->target->tally->recording->waits.steady);
    watch->steady_interval_ns = page->read_ns - before_ns;
    if (page->changed_ns > before_ns) {
        remove_page(&watch->steady);
        VECTOR_PUSH(&watch->changing.pages, page);
    } else if (is_abandoned(watch, page)) {
        remove_page(&watch->steady);
        htab_remove_elt(watch->pages, page);
    }
    return true;
}

struct block_scan {
    struct page_watch *watch;
    uint64_t last_ns; /* when the block was scanned before */
};

static bool is_first(const struct block_scan *scan)
{
    return scan->last_ns == scan->watch->target->started_ns;
}

/* Reads a page that is not watched, and goes on watching it if it has frames or `had_frames`. */
static void try_page(const struct block_scan *scan, uint64_t address, bool had_frames)
{
    struct page_watch *watch = scan->watch;
    struct watched_page *page = XNEW(struct watched_page);

    *page = (struct watched_page){address, .read_ns = scan->last_ns, .changed_ns = scan->last_ns};
    look_at(watch->target, page, NULL);
    if (!had_frames && page->sightings.count == 0) {
        free_page(page);
        return;
    }
    *htab_find_slot(watch->pages, page, INSERT) = page;
    page->is_new = page->sightings.count > 0 && !is_first(scan);
    watch->discoveries += page->is_new;
    /* What was there at the start may have been there for ever. */
    VECTOR_PUSH(is_first(scan) ? &watch->steady.pages : &watch->changing.pages, page);
}

/*
 * A finished frame may leave one of its pointers, and another frame is likely to take its place.
 * Reading new pages takes time, in which short tasks move. To read only the pages where they were
 * would miss those, so after one new page the others of these words are read too.
 *
 * The pages that the last scan found were chosen for having tasks. If the process ended before they
 * were read again, those tasks would count until then, and so would the ones that this scan finds.
 */
static void search_words(void *context, struct words words)
{
    const struct block_scan *scan = context;
    const struct frame_finder *finder = &scan->watch->target->finder;
    size_t next = frame_finder_next_pointer(finder, words, 0);
    bool is_outdated = false;

    for (size_t end = PAGE_WORDS; end <= words.count; end += PAGE_WORDS) {
        uint64_t page = word_address(words, end - PAGE_WORDS);
        struct watched_page *watched = htab_find(scan->watch->pages, &page);
        bool had_frames = next < end;

        if (had_frames)
            next = frame_finder_next_pointer(finder, words, end);
        if (watched && watched->is_new) {
            look_at(scan->watch->target, watched, NULL);
            is_outdated = true;
        } else if (!watched && (had_frames || is_outdated)) {
            try_page(scan, page, had_frames);
            is_outdated = !is_first(scan);
        }
    }
}

/* A block that has never been scanned was not in use when the round before this one began. */
static void scan_block(struct page_watch *watch, const struct scan_round *round, uint64_t block)
{
    struct wait_target *target = watch->target;
    size_t number = interned_index(&watch->block_keys, &block, sizeof block);

    if (!watch->pages)
        watch->pages = htab_create(0, hash_page, is_same_page, free_page);
    if (number == watch->block_times.count)
        VECTOR_PUSH(&watch->block_times, watch->everything.interval_ns
                                             ? round->started_ns - round->interval_ns
                                             : target->started_ns);

    struct block_scan scan = {watch, watch->block_times.items[number]};

    watch->block_times.items[number] = target_now(target);
    if (scan.last_ns < target->end_ns)
        scan_range(target->process, (struct address_range){block, block + BLOCK_BYTES},
                   search_words, &scan);
}

static void start_round(const struct page_watch *watch, struct scan_round *round)
{
    uint64_t now = target_now(watch->target);

    round->interval_ns = round->started_ns ? now - round->started_ns : 0;
    round->started_ns = now;
}

static uint64_t block_of(uint64_t address)
{
    return address - address % BLOCK_BYTES;
}

/* New frames go where a heap grows, or near to others that come and go. */
static void list_likely_blocks(struct page_watch *watch)
{
    uint64_t previous = UINT64_MAX;

    watch->likely_blocks.count = 0;
    VECTOR_FOR_EACH (mapping, &watch->target->process->mappings) {
        if (!mapping->is_writable)
            continue;
        VECTOR_PUSH(&watch->likely_blocks, block_of(mapping->end - 1));
        VECTOR_PUSH(&watch->likely_blocks,
                    block_of(mapping->end - MIN(BLOCK_BYTES, mapping->end - mapping->start)));
    }
    VECTOR_FOR_EACH (page, &watch->changing.pages)
        VECTOR_PUSH(&watch->likely_blocks, block_of((*page)->address));
    VECTOR_SORT_BY_KEY(&watch->likely_blocks);

    size_t kept = 0;

    VECTOR_FOR_EACH (block, &watch->likely_blocks) {
        if (*block != previous)
            watch->likely_blocks.items[kept++] = previous = *block;
    }
    watch->likely_blocks.count = kept;
}

bool watch_scan_likely_places(struct page_watch *watch)
{
    struct scan_round *round = &watch->likely;

    if (round->next == 0) {
        start_round(watch, round);
        list_likely_blocks(watch);
    }
    if (round->next == watch->likely_blocks.count) {
        round->next = 0;
        return false;
    }
    scan_block(watch, round, watch->likely_blocks.items[round->next++]);
    return true;
}

bool watch_scan_everything(struct page_watch *watch)
{
    struct scan_round *round = &watch->everything;
    struct address_range rest = {round->next, UINT64_MAX};

    if (round->next == 0)
        start_round(watch, round);
    if (!scan_next_used(watch->target->process, &rest)) {
        round->next = 0;
        return false;
    }
    scan_block(watch, round, block_of(rest.start));
    round->next = block_of(rest.start) + BLOCK_BYTES;
    return true;
}

static void list_sightings(const struct page_round *round, sighting_pointers *sightings)
{
    VECTOR_FOR_EACH (page, &round->pages) {
        VECTOR_FOR_EACH (sighting, &(*page)->sightings)
            VECTOR_PUSH(sightings, sighting);
    }
}

void watch_audit(struct page_watch *watch)
{
    sighting_pointers sightings = {0};

    list_sightings(&watch->changing, &sightings);
    list_sightings(&watch->steady, &sightings);
    audit_sightings(watch->target, &sightings);
    VECTOR_FREE(&sightings);
}

static void settle_round(struct wait_target *target, struct page_round *round)
{
    VECTOR_FOR_EACH (page, &round->pages) {
        charge(target, *page, NULL);
        VECTOR_FOR_EACH (sighting, &(*page)->sightings)
            target_release(target, sighting);
    }
    VECTOR_FREE(&round->pages);
}

void watch_settle(struct page_watch *watch)
{
    settle_round(watch->target, &watch->changing);
    settle_round(watch->target, &watch->steady);
    if (watch->pages)
        htab_delete(watch->pages);
    interned_free(&watch->block_keys);
    VECTOR_FREE(&watch->block_times);
    VECTOR_FREE(&watch->likely_blocks);
    *watch = (struct page_watch){.target = watch->target};
}
