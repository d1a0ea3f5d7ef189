/* SPDX-License-Identifier: MIT */
/* From an anchor's native frame to the task that runs under it. */
#ifndef SPLICE_ANCHOR_H
#define SPLICE_ANCHOR_H

#include "libsframe-coro/native/native.h"
#include "libsframe-coro/splice/chain.h"

enum {
    MAX_ANCHORS_PASSED = 4
};

/* The anchors further in, each of which may have pushed a root that hides an outer one. */
struct anchors_passed {
    uint64_t sites[MAX_ANCHORS_PASSED];
    uint16_t counts[MAX_ANCHORS_PASSED];
    uint8_t site_count;
    bool has_overflowed;
};

void sfc_anchor_pass(struct anchors_passed *passed, uint64_t site);

/*
 * A chain at the innermost task of the anchor whose frame `native` is at. If that is a coroutine
 * it is the running one; a node is the running one's first awaiter.
 */
struct chain sfc_anchor_find_task(struct space *space, struct native *native,
                                  const struct site *site, const struct anchors_passed *passed);

#endif
