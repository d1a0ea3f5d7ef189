/* SPDX-License-Identifier: MIT */
/*
 * A coroutine's resume function is the key to a word with its link and the place of its suspend
 * index. Together with the index, it is the key to a word with the distance to that co_await.
 */
#include "libsframe-coro/splice/cached-chain.h"

#include "libsframe-coro/memory/history.h"
#include "libsframe-coro/splice/link-step.h"

enum {
    /* The high part of a link's fact: the offset to load from and what to subtract, in words. */
    LINK_OFFSET_MASK = 0x7f, /* with 0 there is no link, and the other field is the chain's end */
    LINK_BACK_SHIFT = 7,
    LINK_BACK_MASK = 0xf,
    /* Its low part. */
    LINK_INDEX_MASK = 0x3fff, /* the offset of the index's low byte; 0 if there is no index */
    LINK_IS_CHECKED = 0x4000,
    LINK_HAS_ALTERNATIVE = 0x8000,

    NOOP_BITS = 3,

    /* The history is shared, so a thread adds a chain to it after one miss in so many. */
    MISSES_PER_ADDITION = 8,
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

static bool fits_in_words(int64_t distance, int64_t mask)
{
    return distance >= 0 && distance % WORD_SIZE == 0 && distance / WORD_SIZE <= mask;
}

static bool pack_link(const struct coro_table *table, const struct coro_coroutine *coroutine,
                      struct fact *fact)
{
    if (coroutine->link == CORO_NO_LINK) {
        fact->high = (uint64_t)link_end_if_absent(coroutine) << LINK_BACK_SHIFT;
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

    return link_judge_awaiter(coro_table_waits(table, point)) == AWAITER_IS_SHOWN &&
           coro_table_child_slot(table, point) == CORO_SLOT_UNCHECKED && last &&
           last->index <= UINT8_MAX && point->index <= UINT8_MAX &&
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
    /* With no index, the byte that is read in its place is the resume pointer's lowest. */
    uint64_t number = coroutine->index_size > 0 ? point->index : (uint8_t)resume;

    if (distance == (int16_t)distance)
        sfc_cache_put(&space->view, cache_numbered(resume, number), CACHE_POINT,
                      (struct fact){number, (uint16_t)distance});
}

static inline bool is_noop(uint64_t frame)
{
    return atomic_load_explicit(noop_slot(frame), memory_order_relaxed) == frame;
}

static inline uint64_t link_offset(uint64_t way)
{
    return (way & LINK_OFFSET_MASK) * WORD_SIZE;
}

static inline uint64_t link_back(uint64_t way)
{
    return (way >> LINK_BACK_SHIFT) * WORD_SIZE;
}

/* Whether what a link loaded is small enough to be a mark, or to leave no frame after it. */
static inline bool is_small(uint64_t linked)
{
    return linked < SMALLEST_PAGE + LINK_BACK_MASK * WORD_SIZE;
}

/* The end of a chain at a coroutine with no link, or a small one. NONE if only the tables know. */
static inline enum sframe_coro_end end_of(struct fact link, uint64_t linked)
{
    if (link_offset(link.high) == 0)
        return link.high >> LINK_BACK_SHIFT;
    return linked == 0 && !(link.low & LINK_HAS_ALTERNATIVE) ? SFRAME_CORO_END_COMPLETE
                                                             : SFRAME_CORO_END_NONE;
}

/* Each copy of the loops below reads in one way. Where that fails, the tables' way is tried. */
enum reading {
    READING_DOUBTFUL,
    READING_GUARDED,
    READING_TRUSTED,
};

INLINE bool read_field(struct space *space, enum reading reading, uint64_t address, size_t size,
                       uint64_t next, uint64_t *value)
{
    if (reading == READING_GUARDED)
        return read_guarded(address, size, value);
    if (reading == READING_DOUBTFUL)
        return space_read_doubtful(space, address, size, next, value);
    *value = size == 1 ? *(const uint8_t *)address : load_word(address);
    return true;
}

static inline enum reading reading_of(const struct space *space)
{
    if (space->trusts_links)
        return READING_TRUSTED;
    return space->guard == GUARD_READY ? READING_GUARDED : READING_DOUBTFUL;
}

INLINE bool leave(struct chain *chain, struct space *space, enum reading reading, uint64_t resume,
                  uint64_t frame)
{
    struct fact link;
    uint64_t linked = 0;

    if (!space_find_fact(space, resume, CACHE_LINK, &link) ||
        (link_offset(link.high) != 0 &&
         !read_field(space, reading, frame + link_offset(link.high), WORD_SIZE, 0, &linked)))
        return false;
    if (is_small(linked)) {
        *chain = chain_ended(end_of(link, linked));
        return chain->end;
    }
    *chain = chain_at(linked - link_back(link.high));
    chain->is_checked = link.low & LINK_IS_CHECKED;
    chain->child = link_child(frame, chain->is_checked, 1);
    return true;
}

bool sfc_cached_chain_leave(struct chain *chain, struct space *space, uint64_t resume,
                            uint64_t frame)
{
    return frame >= SMALLEST_PAGE && leave(chain, space, reading_of(space), resume, frame);
}

bool sfc_cached_chain_index_byte(struct space *space, uint64_t resume, uint64_t frame,
                                 uint64_t *byte)
{
    struct fact link;
    uint64_t offset =
        space_find_fact(space, resume, CACHE_LINK, &link) ? link.low & LINK_INDEX_MASK : 0;

    if (offset == 0) {
        const struct coro_coroutine *coroutine = sfc_chain_coroutine(space, resume);

        if (!coroutine)
            return false;
        offset = coroutine->index_offset;
    }
    return space_read_linked(space, frame + offset, 1, 0, byte);
}

/* Returns the resume function that it stopped at for lack of a word in this view; or 0. */
INLINE uint64_t run(struct chain *chain, struct space *space, const struct cache_view view,
                    enum reading reading, uint64_t upcoming, struct shown *shown,
                    struct pc_list *list)
{
    loose_word *next = list->next;
    loose_word *end = list->end;
    uint64_t frame = chain->pointer;
    uint64_t child = chain->child;
    uint64_t uncached = 0;
    /* The last link. */
    uint64_t way = UINT64_MAX;
    uint64_t offset = 0;
    uint64_t back = 0;
    uint64_t flags = chain->is_checked ? LINK_IS_CHECKED : 0;

    while (next < end && (reading == READING_TRUSTED || !is_noop(frame))) {
        uint64_t resume;
        uint64_t linked = 0;
        uint64_t index;
        uint16_t distance;
        struct fact link;

        if (!read_field(space, reading, frame, WORD_SIZE, 0, &resume))
            break;
        if ((!cache_view_is_permanent(&view) && !cache_view_holds(&view, resume)) ||
            !cache_find(&view, resume, CACHE_LINK, &link)) {
            uncached = resume;
            break;
        }
        /* Awaiters tend to have one link, so the processor can follow it before the word comes. */
        if (__builtin_expect(link.high != way, false)) {
            way = link.high;
            offset = link_offset(way);
            back = link_back(way);
            __asm__ volatile("" : "+r"(offset), "+r"(back));
        }
        if ((offset != 0 && !read_field(space, reading, frame + offset, WORD_SIZE, 0, &linked)) ||
            !read_field(space, reading, frame + (link.low & LINK_INDEX_MASK), 1, linked, &index) ||
            !cache_find_numbered(&view, resume, CACHE_POINT, index, &distance))
            break;

        if (__builtin_expect(is_small(linked), false) && !end_of(link, linked))
            break;

        enum sframe_coro_end refusal =
            shown ? shown_admit(shown, frame, upcoming, &chain->is_joined) : SFRAME_CORO_END_NONE;

        if (refusal) {
            chain->end = refusal;
            break;
        }
        *next++ = resume + (int16_t)distance;
        if (__builtin_expect(is_small(linked), false)) {
            chain->end = end_of(link, linked);
            break;
        }
        child = frame;
        frame = linked - back;
        flags = link.low;
    }
    chain->is_checked = flags & LINK_IS_CHECKED;
    chain->child = link_child(child, chain->is_checked, 1);
    if (!chain->end && next < end && is_noop(frame))
        chain->end = SFRAME_CORO_END_COMPLETE;
    chain->pointer = frame;
    list->next = next;
    return chain->end ? 0 : uncached;
}

OWN_FRAME __attribute__((nonnull)) static uint64_t
run_trusted(struct chain *chain, uint64_t upcoming, struct shown *shown, struct pc_list *list)
{
    return run(chain, NULL, CACHE_PERMANENT_VIEW, READING_TRUSTED, upcoming, shown, list);
}

OWN_FRAME static uint64_t run_doubtful(struct chain *chain, struct space *space, uint64_t upcoming,
                                       struct shown *shown, struct pc_list *list)
{
    if (space->guard == GUARD_READY)
        return run(chain, space, CACHE_PERMANENT_VIEW, READING_GUARDED, upcoming, shown, list);
    return run(chain, space, CACHE_PERMANENT_VIEW, READING_DOUBTFUL, upcoming, shown, list);
}

OWN_FRAME static void run_unloadable(struct chain *chain, struct space *space, uint64_t upcoming,
                                     struct shown *shown, struct pc_list *list)
{
    run(chain, space, space->view, reading_of(space), upcoming, shown, list);
}

void sfc_cached_chain_run(struct chain *chain, struct space *space, uint64_t upcoming,
                          struct shown *shown, struct pc_list *list)
{
    if (space->target || !chain_is_at_coroutine(chain) || chain->pointer < SMALLEST_PAGE)
        return;

    uint64_t uncached = space->trusts_links ? run_trusted(chain, upcoming, shown, list)
                                            : run_doubtful(chain, space, upcoming, shown, list);

    if (uncached != 0 && space_select_view(space, uncached) &&
        !cache_view_is_permanent(&space->view))
        run_unloadable(chain, space, upcoming, shown, list);
}

/* Apart from the addresses that snapshots add, whose groups are in another order. */
static inline uint64_t history_key(uint64_t frame)
{
    return frame + 1;
}

OWN_FRAME static void add_to_history(struct space *space, uint64_t frame)
{
    uint64_t group[1 + HISTORY_PREFETCHES];
    struct chain chain = chain_at(frame);
    size_t count = 0;

    do
        group[count++] = history_key(chain.pointer);
    while (count <= HISTORY_PREFETCHES &&
           sfc_cached_chain_leave(&chain, space, load_word(chain.pointer), chain.pointer) &&
           !chain.end);
    sfc_history_add(group, count);
}

/* Frames that are not in the processor's cache would otherwise come one after the other. */
static inline void prefetch_awaiters(struct space *space, uint64_t frame)
{
    static THREAD_LOCAL unsigned misses;

    if (!sfc_history_prefetch(history_key(frame)) && ++misses % MISSES_PER_ADDITION == 0)
        add_to_history(space, frame);
}

INLINE enum sframe_coro_end list_all(struct space *space, enum reading reading, uint64_t resume,
                                     uint64_t frame, struct pc_list *list)
{
    struct chain chain;
    uint64_t found;

    if (frame < SMALLEST_PAGE)
        return SFRAME_CORO_END_NONE;
    /* The first read would do this, from deeper down; each return after it is mispredicted. */
    if (reading == READING_DOUBTFUL && !stack_range_holds(space->stack, frame))
        sfc_snapshot_extend(&space->snapshot, frame, 0);
    if (!read_field(space, reading, frame, WORD_SIZE, 0, &found) || found != resume ||
        !leave(&chain, space, reading, resume, frame))
        return SFRAME_CORO_END_NONE;
    if (chain.end)
        return chain.end;
    if (reading == READING_TRUSTED)
        prefetch_awaiters(space, frame);
    run(&chain, space, CACHE_PERMANENT_VIEW, reading, 0, NULL, list);
    return chain.end;
}

enum sframe_coro_end sfc_cached_chain_list_all(struct space *space, uint64_t resume, uint64_t frame,
                                               struct pc_list *list)
{
    if (space->trusts_links)
        return list_all(space, READING_TRUSTED, resume, frame, list);
    if (space_check_guard(space))
        return list_all(space, READING_GUARDED, resume, frame, list);
    return list_all(space, READING_DOUBTFUL, resume, frame, list);
}
