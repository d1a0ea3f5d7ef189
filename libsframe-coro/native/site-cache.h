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
    const struct site *shape = &sfc_shapes[fact.high];

    /* Or the compiler works the address out again for each member. */
    __asm__("" : "+r"(shape));
    return shape;
}

/* For a site that is SITE_PLAIN. */
static inline uint64_t site_distance(const struct site *site)
{
    return site->rule.cfa.offset + site->rule.return_address.offset;
}

/* What a walk wants of a site. */
enum site_request {
    REQUEST_DETAILED = 1,
    REQUEST_EXACT = 2, /* for an interrupted frame */
};

static inline unsigned position_request(const struct position *position)
{
    return position->is_exact ? REQUEST_EXACT : 0;
}

static inline bool site_find_cached(const struct space *space, const struct cache_view *view,
                                    uint64_t address, unsigned request, struct site *site)
{
    struct fact fact;

    if (request & REQUEST_EXACT ? !cache_find(view, address, CACHE_INTERRUPTED, &fact)
                                : !cache_find(view, address, CACHE_CALL, &fact))
        return false;

    const struct site *shape = fact_shape(fact);

    if (!(shape->method & space->methods) ||
        ((request & REQUEST_DETAILED) && !(shape->flags & SITE_DETAILED)))
        return false;
    *site = *shape;
    site->rule.cfa.offset = shape->rule.cfa.offset + fact.low;
    return true;
}

/* Looks in the cache, then in the tables. The result may be detailed without being asked. */
void sfc_site_find(struct space *space, uint64_t address, unsigned request, struct site *site);

/* Caches a site of space->view, and marks it SITE_PLAIN if it is. False if there is no room. */
bool sfc_site_remember(const struct space *space, uint64_t address, unsigned request,
                       struct site *site);

enum {
    RESUME_BIAS = 1 << (CACHE_HIGH_BITS + CACHE_LOW_BITS - 1)
};

static inline uint64_t fact_resume(struct fact fact, uint64_t address)
{
    return address + (fact.high << CACHE_LOW_BITS | fact.low) - RESUME_BIAS;
}

uint64_t sfc_site_learn_resume(struct space *space, uint64_t address);

/* The resume function of the coroutine whose code this is, or 0. */
static inline uint64_t site_resume(struct space *space, uint64_t address)
{
    struct fact fact;

    if (!space_find_fact(space, address, CACHE_RESUME, &fact))
        return sfc_site_learn_resume(space, address);
    return fact_resume(fact, address);
}

#endif
