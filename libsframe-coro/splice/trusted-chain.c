/* SPDX-License-Identifier: MIT */
/*
 * Keeps simple coroutines of permanent modules in a form that needs no search and no decoding.
 * An entry is written once and never replaced, so reading it takes no more than a check of its key.
 */
#include "libsframe-coro/splice/trusted-chain.h"

enum {
    SHORTCUT_BITS = 9,
    SHORTCUT_COUNT = 1 << SHORTCUT_BITS,
    WAYS = 4,
    INDEX_LIMIT = 26,

    BEING_WRITTEN = 1,
};

/* Load at `offset`, then add. */
struct simple_link {
    int32_t offset;
    int32_t addend;
};

static struct shortcut {
    _Alignas(64) _Atomic uint64_t resume;
    struct simple_link link;
    uint32_t index_offset;
    uint32_t index_mask;      /* for its low byte; 0 if there is no index */
    int32_t pcs[INDEX_LIMIT]; /* from `resume`, by index; 0 where there is no point */
} shortcuts[SHORTCUT_COUNT];

static inline struct shortcut *slot_of(uint64_t resume, size_t way)
{
    return &shortcuts[hash_bits(resume, SHORTCUT_BITS) ^ way];
}

static inline const struct shortcut *find(uint64_t resume)
{
#pragma GCC unroll WAYS
    for (size_t way = 0; way < WAYS; way++) {
        const struct shortcut *shortcut = slot_of(resume, way);

        if (__builtin_expect(
                atomic_load_explicit(&shortcut->resume, memory_order_acquire) == resume, true))
            return shortcut;
    }
    return NULL;
}

static struct shortcut *claim(uint64_t resume)
{
    for (size_t way = 0; way < WAYS; way++) {
        struct shortcut *shortcut = slot_of(resume, way);
        uint64_t empty = 0;

        if (shortcut->resume == 0 &&
            atomic_compare_exchange_strong(&shortcut->resume, &empty, BEING_WRITTEN))
            return shortcut;
    }
    return NULL;
}

static bool is_simple(const struct coro_table *table, const struct coro_coroutine *coroutine)
{
    const struct coro_link *link = coro_table_link(table, coroutine->link);

    if (!link || link->target != CORO_TARGET_COROUTINE || link->step_count > 2 ||
        coroutine->point_count == 0)
        return false;

    const struct coro_step *load = coro_table_step(table, link, 0);
    const struct coro_step *add = coro_table_step(table, link, 1);
    const struct coro_point *last = coro_table_entry(
        table, CORO_PART_POINTS, (uint64_t)coroutine->first_point + coroutine->point_count - 1);

    return load && load->operation == CORO_STEP_LOAD && load->value < SMALLEST_PAGE &&
           (!add || add->operation == CORO_STEP_ADD) && last && last->index <= UINT8_MAX;
}

void sfc_trusted_chain_add(struct space *space, const struct coro_coroutine *coroutine)
{
    const struct coro_table *table = &space->module.coro;
    uint64_t resume = module_coro_address(&space->module, coroutine->resume);

    if (find(resume) || !is_simple(table, coroutine) || !space_select_view(space, resume) ||
        !cache_view_is_permanent(&space->view))
        return;

    struct shortcut *shortcut = claim(resume);
    const struct coro_link *link = coro_table_link(table, coroutine->link);
    const struct coro_step *add = coro_table_step(table, link, 1);

    if (!shortcut)
        return;
    shortcut->link.offset = coro_table_step(table, link, 0)->offset;
    shortcut->link.addend = add ? add->offset : 0;
    if (coroutine->index_size > 0) {
        shortcut->index_offset = coroutine->index_offset;
        shortcut->index_mask = UINT8_MAX;
    }
    for (unsigned index = 0; index < INDEX_LIMIT; index++) {
        const struct coro_point *point = sfc_coro_find_point(table, coroutine, index);

        shortcut->pcs[index] = point ? (int32_t)(point->pc - coroutine->resume) : 0;
    }
    atomic_store_explicit(&shortcut->resume, resume, memory_order_release);
}

/* The PC of the coroutine at `frame`, and its awaiter's frame; false if no shortcut can say. */
static inline bool hop(uint64_t frame, struct simple_link *link, uint64_t *pc, uint64_t *next)
{
    uint64_t resume = load_word(frame);
    const struct shortcut *shortcut = resume > BEING_WRITTEN ? find(resume) : NULL;

    if (!shortcut)
        return false;

    /*
     * Awaiters tend to have the same link. With a branch here, the processor follows the last
     * one without waiting for the shortcut; the compiler must not learn that the two are equal.
     */
    int32_t difference =
        (link->offset ^ shortcut->link.offset) | (link->addend ^ shortcut->link.addend);

    __asm__("" : "+r"(difference));
    if (__builtin_expect(difference != 0, false))
        *link = *(const volatile struct simple_link *)&shortcut->link;

    unsigned index = *(const uint8_t *)(frame + shortcut->index_offset) & shortcut->index_mask;
    uint64_t linked = load_word(frame + link->offset);

    if (linked < SMALLEST_PAGE || index >= INDEX_LIMIT || shortcut->pcs[index] == 0)
        return false;
    *pc = resume + shortcut->pcs[index];
    *next = linked + link->addend;
    return true;
}

void sfc_trusted_chain_run(struct chain *chain, uint64_t stop, struct shown *shown,
                           struct pc_list *list)
{
    if (chain->end || chain->target != CORO_TARGET_COROUTINE || chain->pointer < SMALLEST_PAGE)
        return;

    /* Copies, which the stores to the list cannot alias. */
    struct chain at = {
        .pointer = chain->pointer, .length = chain->length, .cycle_mark = chain->cycle_mark};
    struct pc_list room = *list;
    struct simple_link link = {0};
    uint32_t shown_count = shown->count;
    uint64_t pc;
    uint64_t next;

    while (room.next < room.end && at.pointer != stop && hop(at.pointer, &link, &pc, &next) &&
           chain_count(&at)) {
        if (shown_count < SHOWN_CAPACITY)
            shown->frames[shown_count] = at.pointer;
        shown_count++;
        *room.next++ = pc;
        at.pointer = next;
    }
    chain->pointer = at.pointer;
    chain->length = at.length;
    chain->cycle_mark = at.cycle_mark;
    shown->count = shown_count;
    list->next = room.next;
}
