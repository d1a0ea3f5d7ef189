/* SPDX-License-Identifier: MIT */
/* Packs coroutines and resume points into words, and follows links by such words. */
#include "libsframe-coro/core/trusted-chain.h"

/* A coroutine's fact, kept under its resume function. */
enum {

    LINK_MASK = 0xff, /* the link's offset in the frame */
    INDEX_SHIFT = 8,  /* the suspend index's */
    INDEX_MASK = 0x3fff,
    INDEX_SIZE_SHIFT = 22,
    INDEX_SIZE_MASK = 0x3,
    BACK_SHIFT = 24, /* how many words into the awaiter's frame the link points */
    BACK_MASK = 0x7,
};

/*
 * A point's fact is kept under resume + 1 + index. It repeats the index, since two coroutines can
 * share that sum, and has the distance from the resume function to the PC.
 */
enum {
    POINT_INDEX_MASK = 0x7f,
    POINT_DISTANCE_SHIFT = 7,
    POINT_DISTANCE_MASK = 0xfffff,
    POINT_DISTANCE_BIAS = 0x80000,
};

static bool pack_coroutine(const struct coro_table *table, const struct coro_coroutine *coroutine,
                           uint32_t *fact)
{
    const struct coro_link *link = coro_table_link(table, coroutine->link);

    if (!link || link->target != CORO_TARGET_COROUTINE || link->step_count > 2)
        return false;

    const struct coro_step *load = coro_table_step(table, link, 0);
    const struct coro_step *add = coro_table_step(table, link, 1);
    uint32_t back = add ? -(uint32_t)add->offset : 0;

    if (!load || load->operation != CORO_STEP_LOAD || load->value >= SMALLEST_PAGE ||
        (uint32_t)load->offset > LINK_MASK || (add && add->operation != CORO_STEP_ADD) ||
        back % WORD_SIZE != 0 || back / WORD_SIZE > BACK_MASK ||
        coroutine->index_offset > INDEX_MASK || coroutine->index_size > sizeof(uint16_t))
        return false;
    *fact = load->offset | coroutine->index_offset << INDEX_SHIFT |
            coroutine->index_size << INDEX_SIZE_SHIFT | back / WORD_SIZE << BACK_SHIFT;
    return true;
}

void sfc_trusted_chain_add(struct space *space, const struct coro_coroutine *coroutine,
                           const struct coro_point *point)
{
    uint64_t resume = module_coro_address(&space->module, coroutine->resume);
    uint64_t distance = (uint64_t)point->pc - coroutine->resume + POINT_DISTANCE_BIAS;
    uint32_t fact;

    if (point->index > POINT_INDEX_MASK || distance > POINT_DISTANCE_MASK ||
        !pack_coroutine(&space->module.coro, coroutine, &fact) || !space_select_view(space, resume))
        return;
    cache_add(&space->view, resume, CACHE_COROUTINE, fact);
    cache_add(&space->view, resume + 1 + point->index, CACHE_POINT,
              point->index | distance << POINT_DISTANCE_SHIFT);
}

static inline uint64_t load_index(uint64_t frame, uint64_t fact)
{
    const void *index = (const void *)(frame + (fact >> INDEX_SHIFT & INDEX_MASK));
    unsigned size = fact >> INDEX_SIZE_SHIFT & INDEX_SIZE_MASK;

    if (size == sizeof(uint16_t))
        return *(const uint16_t *)index;
    return size == sizeof(uint8_t) ? *(const uint8_t *)index : 0;
}

/* The PC of the coroutine at `frame`, and its awaiter's frame; false if the cache cannot say. */
static inline bool hop(const struct cache_view *view, uint64_t frame, uint64_t *pc, uint64_t *next)
{
    uint64_t resume = load_word(frame);
    uint64_t fact;
    uint64_t point;

    if (!cache_view_holds(view, resume) || !cache_find(view, resume, CACHE_COROUTINE, &fact))
        return false;

    uint64_t index = load_index(frame, fact);
    uint64_t linked = load_word(frame + (fact & LINK_MASK));

    if (linked < 2 * SMALLEST_PAGE || index > POINT_INDEX_MASK ||
        !cache_find(view, resume + 1 + index, CACHE_POINT, &point) ||
        (point & POINT_INDEX_MASK) != index)
        return false;
    *pc = resume + (point >> POINT_DISTANCE_SHIFT & POINT_DISTANCE_MASK) - POINT_DISTANCE_BIAS;
    *next = linked - (fact >> BACK_SHIFT & BACK_MASK) * WORD_SIZE;
    return true;
}

void sfc_trusted_chain_run(struct chain *chain, struct space *space, uint64_t stop,
                           struct shown *shown, struct pc_list *list)
{
    if (chain->end || chain->target != CORO_TARGET_COROUTINE || chain->pointer < SMALLEST_PAGE ||
        !space_select_view(space, load_word(chain->pointer)))
        return;

    /* Copies, which the stores to the list cannot alias. */
    const struct cache_view view = space->view;
    struct chain at = *chain;
    struct pc_list room = *list;
    uint64_t pc;
    uint64_t next;

    while (room.next < room.end && at.pointer != stop && hop(&view, at.pointer, &pc, &next) &&
           chain_count(&at)) {
        shown_add(shown, at.pointer);
        *room.next++ = pc;
        at.pointer = next;
    }
    *chain = at;
    list->next = room.next;
}
