/* SPDX-License-Identifier: MIT */
/* Splits sites into words and shapes, and puts them together again. */
#include "libsframe-coro/native/site-cache.h"

enum {
    SHAPE_WORDS = sizeof(struct site) / WORD_SIZE,
    INDEX_BITS = 12,
    INDEX_SIZE = 1 << INDEX_BITS,
    MAX_PROBES = 32,
    RESUME_BIAS = 1 << (CACHE_HIGH_BITS + CACHE_LOW_BITS - 1),
};

_Static_assert(sizeof(struct site) == 64, "a shape is one cache line");
_Static_assert(SHAPE_COUNT <= 1 << CACHE_HIGH_BITS, "a fact can name any shape");

_Alignas(64) struct site sfc_shapes[SHAPE_COUNT];
static _Atomic uint32_t shape_count;
/* By hash, each shape's number plus 1. The shapes themselves stay together, in a few pages. */
static _Atomic uint16_t shape_index[INDEX_SIZE];

static bool is_same_shape(const struct site *left, const struct site *right)
{
    uint64_t difference = 0;

    for (unsigned word = 0; word < SHAPE_WORDS; word++)
        difference |= ((const loose_word *)left)[word] ^ ((const loose_word *)right)[word];
    return difference == 0;
}

/* Its number, or -1 if there is no room. Threads that race may each add a copy. */
static int find_or_add_shape(const struct site *shape)
{
    uint64_t sum = 0;

    for (unsigned word = 0; word < SHAPE_WORDS; word++)
        sum = sum * 33 + ((const loose_word *)shape)[word];
    for (unsigned probe = 0; probe < MAX_PROBES; probe++) {
        _Atomic uint16_t *place = &shape_index[(hash_bits(sum, INDEX_BITS) + probe) % INDEX_SIZE];
        int number = atomic_load_explicit(place, memory_order_acquire) - 1;

        if (number >= 0 && !is_same_shape(&sfc_shapes[number], shape))
            continue;
        if (number >= 0)
            return number;
        if (shape_count >= SHAPE_COUNT || (number = shape_count++) >= SHAPE_COUNT)
            break;
        sfc_shapes[number] = *shape;
        atomic_store_explicit(place, number + 1, memory_order_release);
        return number;
    }
    return -1;
}

/* Whether a slot at this offset from the CFA lies between the base register and the CFA. */
static bool is_in_frame(const struct frame_rule *rule, struct value_rule slot)
{
    return slot.kind == RULE_AT_CFA && slot.offset <= -WORD_SIZE &&
           (int64_t)rule->cfa.offset + slot.offset >= 0;
}

static bool is_plain(const struct site *site)
{
    const struct frame_rule *rule = &site->rule;

    return (site->method & TABLE_METHODS) &&
           !(rule->flags & (RULE_SIGNAL_FRAME | RULE_OUTERMOST)) &&
           rule->cfa.kind == RULE_REGISTER &&
           (rule->cfa.dwarf_register == HOST_SP || rule->cfa.dwarf_register == HOST_FP) &&
           is_in_frame(rule, rule->return_address) && site_distance(site) <= UINT16_MAX &&
           (rule->frame_pointer.kind == RULE_SAME || is_in_frame(rule, rule->frame_pointer));
}

bool sfc_site_remember(const struct space *space, uint64_t address, unsigned request,
                       struct site *site)
{
    enum cache_kind kind = CACHE_SITE;
    int32_t distance = 0;

    if (is_plain(site)) {
        site->flags |= SITE_PLAIN;
        distance = site_distance(site);
        if (site_is_ordinary(site) && !(request & REQUEST_EXACT))
            kind = CACHE_FRAME;
    }
    site->rule.cfa.offset -= distance;

    int shape = find_or_add_shape(site);

    site->rule.cfa.offset += distance;
    if (shape >= 0)
        sfc_cache_put(&space->view, address, kind, (struct fact){shape, distance});
    return shape >= 0;
}

INLINE bool recall(const struct cache_view *view, uint64_t address, unsigned request,
                   struct fact *fact)
{
    if (!(request & REQUEST_EXACT) && cache_find(view, address, CACHE_FRAME, fact))
        return true;
    /* An ordinary site that was cached for an interrupted frame is cached again, for calls. */
    return cache_find(view, address, CACHE_SITE, fact) &&
           ((request & REQUEST_EXACT) || !site_is_ordinary(fact_shape(*fact)) ||
            !(fact_shape(*fact)->flags & SITE_PLAIN));
}

INLINE bool find_in_view(const struct space *space, const struct cache_view *view, uint64_t address,
                         unsigned request, struct site *site)
{
    struct fact fact;

    if (!recall(view, address, request, &fact))
        return false;

    const struct site *shape = fact_shape(fact);

    if (!(shape->method & space->methods) ||
        ((request & REQUEST_DETAILED) && !(shape->flags & SITE_DETAILED)))
        return false;
    *site = *shape;
    site->rule.cfa.offset += fact.low;
    return true;
}

OWN_FRAME static void find_elsewhere(struct space *space, uint64_t address, unsigned request,
                                     struct site *site)
{
    bool has_view = space_select_view(space, address);

    if (has_view && find_in_view(space, &space->view, address, request, site))
        return;
    sfc_site_decode(space, address, request & REQUEST_DETAILED, site);
    /* The cache holds only what a walk with every method would find. */
    if (has_view && space->methods == space->arch->methods && (site->flags & SITE_IN_CODE) &&
        site->method != SFRAME_CORO_METHOD_JIT)
        sfc_site_remember(space, address, request, site);
}

void sfc_site_find(struct space *space, uint64_t address, unsigned request, struct site *site)
{
    if (space->target || !find_in_view(space, &CACHE_PERMANENT_VIEW, address, request, site))
        find_elsewhere(space, address, request, site);
}

uint64_t sfc_site_resume(struct space *space, uint64_t address)
{
    struct fact fact;

    if (space_find_fact(space, address, CACHE_RESUME, &fact))
        return address + (fact.high << CACHE_LOW_BITS | fact.low) - RESUME_BIAS;

    uint64_t resume = sfc_site_decode_resume(space, address);
    uint64_t biased = resume - address + RESUME_BIAS;

    fact = (struct fact){biased >> CACHE_LOW_BITS, (uint16_t)biased};
    if (fact.high >> CACHE_HIGH_BITS == 0 && space_select_view(space, address))
        sfc_cache_put(&space->view, address, CACHE_RESUME, fact);
    return resume;
}
