/* SPDX-License-Identifier: MIT */
/*
 * A coroutine's resume function is the key to a word with its link and the place of its suspend
 * index. Together with the index, it is the key to a word with the PC of that co_await.
 */
#include "libsframe-coro/splice/cached-chain.h"

enum {
    /* The high part of a link's fact: the offset to load from and what to subtract, in words. */
    LINK_OFFSET_MASK = 0x7f, /* with 0 there is no link, and the other field is the chain's end */
    LINK_BACK_SHIFT = 7,
    LINK_BACK_MASK = 0xf,
    /* Its low part. */
    LINK_INDEX_MASK = 0x3fff, /* the offset of the index's low byte; 0 if there is no index */
    LINK_IS_CHECKED = 0x4000,
    LINK_HAS_ALTERNATIVE = 0x8000,

    /* A point's fact is its index, and the distance from the resume function to its PC. */
    POINT_INDEX_LIMIT = GUARDED_LOAD_FAILED,

    NOOP_BITS = 3,
};

/* Each module may have a frame of its own. */
static _Atomic uint64_t noop_frames[1 << NOOP_BITS];

static inline _Atomic uint64_t *noop_slot(uint64_t frame)
{
    return &noop_frames[frame / WORD_SIZE % (1 << NOOP_BITS)];
}

void sfc_cached_chain_add_noop(struct space *space, uint64_t frame)
{
    if (space_select_view(space, frame) && cache_view_is_permanent(&space->view))
        atomic_store_explicit(noop_slot(frame), frame, memory_order_relaxed);
}

static inline uint64_t point_key(uint64_t resume, uint64_t index)
{
    return resume + index * WORD_SIZE;
}

static bool fits_in_words(int64_t distance, int64_t mask)
{
    return distance >= 0 && distance % WORD_SIZE == 0 && distance / WORD_SIZE <= mask;
}

static bool pack_link(const struct coro_table *table, const struct coro_coroutine *coroutine,
                      struct fact *fact)
{
    if (coroutine->link == CORO_NO_LINK) {
        fact->high = (uint64_t)chain_end_without_link(coroutine) << LINK_BACK_SHIFT;
        return true;
    }

    const struct coro_link *link = coro_table_link(table, coroutine->link);

    if (!link || link->target != CORO_TARGET_COROUTINE)
        return false;

    const struct coro_step *load = coro_table_step(table, link, 0);
    const struct coro_step *add = coro_table_step(table, link, 1);
    int64_t back = add ? -(int64_t)add->offset : 0;

    if (!load || load->operation != CORO_STEP_LOAD || load->value >= SMALLEST_PAGE ||
        load->offset == 0 || !fits_in_words(load->offset, LINK_OFFSET_MASK) ||
        link->step_count != (add && add->operation == CORO_STEP_ADD ? 2 : 1) ||
        !fits_in_words(back, LINK_BACK_MASK))
        return false;
    fact->high = load->offset / WORD_SIZE | back / WORD_SIZE << LINK_BACK_SHIFT;
    fact->low |= (link->flags & CORO_LINK_CHECKED ? LINK_IS_CHECKED : 0) |
                 (link->otherwise != CORO_NO_LINK ? LINK_HAS_ALTERNATIVE : 0);
    return true;
}

/* Whether a link of any kind shows the point, and the index's low byte tells it from the others. */
static bool is_simple_point(const struct coro_table *table, const struct coro_coroutine *coroutine,
                            const struct coro_point *point)
{
    const struct coro_point *last = coro_table_point(table, coroutine, coroutine->point_count - 1);

    return (coro_table_waits(table, point) & (CORO_WAIT_ANY | CORO_WAIT_NOT_STARTED)) ==
               CORO_WAIT_ANY &&
           last && last->index < POINT_INDEX_LIMIT && point->index < POINT_INDEX_LIMIT &&
           (coroutine->index_size == 0 || coroutine->index_offset - 1 < LINK_INDEX_MASK);
}

void sfc_cached_chain_add(struct space *space, const struct coro_coroutine *coroutine,
                          const struct coro_point *point)
{
    const struct coro_table *table = &space->module.coro;
    uint64_t resume = module_coro_address(&space->module, coroutine->resume);
    struct fact link = {0};

    if (coroutine->index_size > 0 && coroutine->index_offset <= LINK_INDEX_MASK)
        link.low = coroutine->index_offset;
    if (!pack_link(table, coroutine, &link) || !space_select_view(space, resume))
        return;
    sfc_cache_put(&space->view, resume, CACHE_LINK, link);
    if (!point || !is_simple_point(table, coroutine, point))
        return;

    int32_t distance = point->pc - coroutine->resume;

    if (distance == (int16_t)distance)
        sfc_cache_put(&space->view, point_key(resume, point->index), CACHE_POINT,
                      (struct fact){point->index, (uint16_t)distance});
}

INLINE bool read_word(struct space *space, bool trusts, uint64_t address, uint64_t *value)
{
    if (!trusts)
        return space_read_doubtful(space, address, sizeof *value, 0, value);
    *value = load_word(address);
    return true;
}

/* Where a link leads: to a frame, or else to the end. */
struct hop {
    uint64_t frame;
    uint8_t end;
};

/* `way` is the high part of `link`. */
INLINE bool follow(struct space *space, bool trusts, uint64_t frame, uint64_t way, struct fact link,
                   struct hop *hop)
{
    uint64_t offset = (way & LINK_OFFSET_MASK) * WORD_SIZE;
    uint64_t back = way >> LINK_BACK_SHIFT;
    uint64_t linked;

    if (__builtin_expect(offset == 0, false)) {
        *hop = (struct hop){.end = back};
        return true;
    }
    if (!read_word(space, trusts, frame + offset, &linked))
        return false;
    if (__builtin_expect(linked < 2 * SMALLEST_PAGE, false)) {
        *hop = (struct hop){.end = SFRAME_CORO_END_COMPLETE};
        return linked == 0 && !(link.low & LINK_HAS_ALTERNATIVE);
    }
    *hop = (struct hop){.frame = linked - back * WORD_SIZE};
    return true;
}

static inline bool is_noop(uint64_t frame)
{
    return atomic_load_explicit(noop_slot(frame), memory_order_relaxed) == frame;
}

bool sfc_cached_chain_leave(struct chain *chain, struct space *space, uint64_t resume,
                            uint64_t frame)
{
    struct fact link;
    struct hop hop;

    if (!space_find_fact(space, resume, CACHE_LINK, &link) ||
        !follow(space, space->trusts_links, frame, link.high, link, &hop))
        return false;
    *chain = chain_at(hop.frame);
    chain->end = hop.end;
    chain->is_checked = link.low & LINK_IS_CHECKED;
    return true;
}

INLINE bool find_pc(struct space *space, bool trusts, uint64_t frame, uint64_t resume,
                    struct fact link, uint64_t next, uint64_t *pc)
{
    uint64_t offset = link.low & LINK_INDEX_MASK;
    uint64_t index = 0;
    struct fact point;

    if (trusts)
        index = *(const uint8_t *)(frame + offset);
    else if (!space_read_doubtful(space, frame + offset, 1, next, &index))
        return false;
    index = offset != 0 ? index : 0;
    if (!own_find_fact(space, resume, point_key(resume, index), CACHE_POINT, &point) ||
        point.high != index)
        return false;
    *pc = resume + (int16_t)point.low;
    return true;
}

INLINE void run(struct chain *chain, struct space *space, bool trusts, uint64_t upcoming,
                struct shown *shown, struct pc_list *list)
{
    loose_word *next = list->next;
    uint64_t frame = chain->pointer;
    uint64_t way = 0;
    uint64_t last_low = chain->is_checked ? LINK_IS_CHECKED : 0;

    while (next < list->end) {
        uint64_t resume;
        uint64_t pc;
        struct fact link;
        struct hop hop;

        if (is_noop(frame)) {
            chain->end = SFRAME_CORO_END_COMPLETE;
            break;
        }
        if (!read_word(space, trusts, frame, &resume) ||
            !own_find_fact(space, resume, resume, CACHE_LINK, &link))
            break;

        /*
         * Awaiters tend to have the same link. With a branch here, the processor follows the last
         * one without waiting for the word; the compiler must not learn that the two are equal.
         */
        uint64_t difference = way ^ link.high;

        __asm__("" : "+r"(difference));
        if (__builtin_expect(difference != 0, false)) {
            way ^= difference;
            __asm__ volatile("" : "+r"(way));
        }
        if (!follow(space, trusts, frame, way, link, &hop) ||
            !find_pc(space, trusts, frame, resume, link, hop.frame, &pc))
            break;

        enum sframe_coro_end refusal = shown_admit(shown, frame, upcoming, &chain->is_joined);

        if (!refusal)
            *next++ = pc;
        if (refusal || hop.end) {
            chain->end = refusal ? refusal : hop.end;
            break;
        }
        frame = hop.frame;
        last_low = link.low;
    }
    chain->pointer = frame;
    chain->is_checked = last_low & LINK_IS_CHECKED;
    list->next = next;
}

void sfc_cached_chain_run(struct chain *chain, struct space *space, uint64_t upcoming,
                          struct shown *shown, struct pc_list *list)
{
    if (space->target || !chain_is_at_coroutine(chain) || chain->pointer < SMALLEST_PAGE)
        return;
    if (space->trusts_links)
        run(chain, space, true, upcoming, shown, list);
    else
        run(chain, space, false, upcoming, shown, list);
}
