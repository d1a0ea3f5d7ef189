/* SPDX-License-Identifier: MIT */
/* Splits sites into words and shapes, and puts them together again. */
#include "libsframe-coro/native/site-cache.h"

enum {
    SHAPE_WORDS = sizeof(struct site) / WORD_SIZE,
    INDEX_BITS = 12,
    INDEX_SIZE = 1 << INDEX_BITS,
    MAX_PROBES = 32,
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
        /* Tested first too, so that the count cannot grow for ever. */
        number = shape_count < SHAPE_COUNT ? (int)shape_count++ : SHAPE_COUNT;
        if (number >= SHAPE_COUNT)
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
    enum cache_kind kind = request & REQUEST_EXACT ? CACHE_INTERRUPTED : CACHE_CALL;
    int32_t distance = 0;

    if (is_plain(site)) {
        site->flags |= SITE_PLAIN | (site_is_ordinary(site) ? SITE_QUICK : 0);
        distance = site_distance(site);
    }
    site->rule.cfa.offset -= distance;

    int shape = find_or_add_shape(site);

    site->rule.cfa.offset += distance;
    if (shape >= 0)
        sfc_cache_put(&space->view, address, kind, (struct fact){shape, distance});
    return shape >= 0;
}

OWN_FRAME static void find_elsewhere(struct space *space, uint64_t address, unsigned request,
                                     struct site *site)
{
    bool has_view = space_select_view(space, address);

    if (has_view && site_find_cached(space, &space->view, address, request, site))
        return;
    sfc_site_decode(space, address, request & REQUEST_DETAILED, site);
    /* The cache holds only what a walk with every method would find. */
    if (has_view && space->methods == space->arch->methods && (site->flags & SITE_IN_CODE) &&
        site->method != SFRAME_CORO_METHOD_JIT)
        sfc_site_remember(space, address, request, site);
}

void sfc_site_find(struct space *space, uint64_t address, unsigned request, struct site *site)
{
    if (space->target || !site_find_cached(space, &CACHE_PERMANENT_VIEW, address, request, site))
        find_elsewhere(space, address, request, site);
}

uint64_t sfc_site_learn_resume(struct space *space, uint64_t address)
{
    uint64_t resume = sfc_site_decode_resume(space, address);
    uint64_t biased = resume - address + RESUME_BIAS;
    struct fact fact = {biased >> CACHE_LOW_BITS, (uint16_t)biased};

    if (fact.high >> CACHE_HIGH_BITS == 0 && space_select_view(space, address))
        sfc_cache_put(&space->view, address, CACHE_RESUME, fact);
    return resume;
}
