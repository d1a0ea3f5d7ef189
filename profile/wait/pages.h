/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Decides which of a process's pages to read when. Those where tasks come and go are read most
 * often, those with tasks that stay less often, and the rest only as a scan passes them. Every
 * reading stands for the time since the last one of that page, so the rates bias nothing.
 */
#ifndef PROFILE_WAIT_PAGES_H
#define PROFILE_WAIT_PAGES_H

#include "profile/wait/target.h"

/* Zero it, and set `target`. */
struct page_watch {
    struct wait_target *target;
    struct htab *pages; /* all that are in the two lists, by address */
    struct page_round {
        VECTOR(struct watched_page *) pages;
        size_t next;
    } changing, steady;
    uint64_t steady_interval_ns;

    struct interned block_keys;
    VECTOR(uint64_t) block_times; /* when each was last scanned */
    struct scan_round {
        uint64_t next;
        uint64_t started_ns;
        uint64_t interval_ns; /* from the start of the one before; 0 in the first */
    } likely, everything;
    VECTOR(uint64_t) likely_blocks;
    size_t discoveries; /* of pages with tasks, after the first scan of their block */
};

/* Each does a small piece of its round, and returns false once that is over. */
bool watch_changing_pages(struct page_watch *watch);
bool watch_steady_pages(struct page_watch *watch);
bool watch_scan_likely_places(struct page_watch *watch);
bool watch_scan_everything(struct page_watch *watch);

/* Searches for pointers to the frames that are in doubt, all in one piece. */
void watch_audit(struct page_watch *watch);

/* Takes what each page last held to have stayed until now, and starts afresh. */
void watch_settle(struct page_watch *watch);

#endif
