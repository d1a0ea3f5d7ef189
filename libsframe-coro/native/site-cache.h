/* SPDX-License-Identifier: MIT */
/*
 * Sites, as one word each in the cache.
 *
 * Most sites differ only in the size of their frame. So the word holds the distance from the base
 * register to the return address, which is all that the next load waits for, and the number of a
 * shape: a site with that distance left out. Shapes are shared, and never change.
 */
#ifndef NATIVE_SITE_CACHE_H
#define NATIVE_SITE_CACHE_H

#include "libsframe-coro/native/position.h"
#include "libsframe-coro/native/site.h"

enum {
    SHAPE_COUNT = 1536
};

extern struct site sfc_shapes[SHAPE_COUNT] __attribute__((visibility("hidden")));

static inline const struct site *fact_shape(struct fact fact)
{
    return &sfc_shapes[fact.high];
}

/* For a site that is SITE_PLAIN. */
static inline uint64_t site_distance(const struct site *site)
{
    return site->rule.cfa.offset + site->rule.return_address.offset;
}

/* What a walk wants of a site. */
enum site_request {
    REQUEST_DETAILED = 1,
    REQUEST_EXACT = 2, /* for an interrupted frame: such sites must not crowd out those of calls */
};

static inline unsigned position_request(const struct position *position)
{
    return position->is_exact ? REQUEST_EXACT : 0;
}

/* Looks in the cache, then in the tables. The result may be detailed without being asked. */
void sfc_site_find(struct space *space, uint64_t address, unsigned request, struct site *site);

/* Caches a site of space->view, and marks it SITE_PLAIN if it is. False if there is no room. */
bool sfc_site_remember(const struct space *space, uint64_t address, unsigned request,
                       struct site *site);

/* The resume function of the coroutine whose code this is, or 0. */
uint64_t sfc_site_resume(struct space *space, uint64_t address);

#endif
