/* SPDX-License-Identifier: MIT */
/* Follows links from awaiter to awaiter, as the reader's splice/chain.c does. */
#ifndef BPF_WALKER_CHAIN_H
#define BPF_WALKER_CHAIN_H

#include "bpf/walker/modules.h"

SFC_INLINE void sfc_end_chain(struct sfc_chain *chain, enum sframe_coro_end end)
{
    *chain = (struct sfc_chain){.end = end};
}

SFC_INLINE bool sfc_is_at_coroutine(const struct sfc_chain *chain)
{
    return !chain->end && chain->target == CORO_TARGET_COROUTINE;
}

/* Counts what is at chain->pointer. Returns false if it has been passed before. */
SFC_INLINE bool sfc_count_hop(struct sfc_chain *chain)
{
    return link_count_hop(chain->pointer, &chain->cycle_mark, &chain->length);
}

/* The entry for a resume function, whose module is then the last one used. */
SFC_INLINE const struct coro_coroutine *sfc_coroutine(struct sfc_walk *walk, uint64_t resume)
{
    if (!sfc_select(walk, resume))
        return NULL;

    int index = sfc_find_address(walk, SFC_COROUTINES, resume);

    return SFC_ENTRY(walk, SFC_COROUTINES, struct coro_coroutine, index);
}

/* Returns COMPLETE for noop_coroutine, which alone has one function to resume and to destroy it. */
SFC_INLINE enum sframe_coro_end sfc_identify_frame(struct sfc_walk *walk, uint64_t frame,
                                                   const struct coro_coroutine **coroutine)
{
    *coroutine = NULL;
    if (!sfc_read_word(walk, frame))
        return SFRAME_CORO_END_UNREADABLE;

    uint64_t resume = walk->word;

    if (resume == 0)
        return SFRAME_CORO_END_FINISHED;
    *coroutine = sfc_coroutine(walk, resume);
    if (*coroutine)
        return SFRAME_CORO_END_NONE;
    return sfc_select_code(walk, resume) && sfc_read_word(walk, frame + sizeof resume) &&
                   walk->word == resume
               ? SFRAME_CORO_END_COMPLETE
               : SFRAME_CORO_END_UNKNOWN_TARGET;
}

SFC_INLINE const struct coro_object *sfc_object(struct sfc_walk *walk, uint64_t vtable)
{
    if (!sfc_select(walk, vtable))
        return NULL;

    int index = sfc_find_address(walk, SFC_OBJECTS, vtable);

    return SFC_ENTRY(walk, SFC_OBJECTS, struct coro_object, index);
}

/* Returns false if the suspend index is unreadable. */
SFC_INLINE bool sfc_find_point(struct sfc_walk *walk, const struct coro_coroutine *coroutine,
                               uint64_t frame, const struct sfc_point **point)
{
    walk->word = 0;
    if (coroutine->index_size > 0 &&
        !sfc_read(walk, frame + coroutine->index_offset, coroutine->index_size))
        return false;

    int index =
        sfc_find(walk, SFC_POINTS, coroutine->first_point, coroutine->point_count, walk->word);

    *point = SFC_ENTRY(walk, SFC_POINTS, struct sfc_point, index);
    return true;
}

/* The next four return COMPLETE where a link gives nothing, and NO_LINK where it is in doubt. */
SFC_INLINE enum sframe_coro_end sfc_check_awaiter(struct sfc_walk *walk, struct sfc_chain *chain,
                                                  const struct coro_step *step)
{
    const struct coro_coroutine *coroutine;
    const struct sfc_point *point;
    enum sframe_coro_end end = sfc_identify_frame(walk, chain->pointer, &coroutine);
    uint32_t wanted = link_wanted_waits(step, sfc_module(walk)->start == chain->owner);
    uint32_t waits = 0;

    if (coroutine && sfc_find_point(walk, coroutine, chain->pointer, &point))
        waits = point ? point->waits : CORO_WAIT_ANY;
    if (!sfc_select(walk, chain->owner))
        return SFRAME_CORO_END_BAD_TABLE;
    return waits & wanted ? SFRAME_CORO_END_NONE
                          : link_end_at_failed_check(step, waits, end == SFRAME_CORO_END_COMPLETE);
}

SFC_GLOBAL int sfc_check_object(struct sfc_walk *walk, struct sfc_chain *chain)
{
    if (!walk || !chain)
        return SFRAME_CORO_END_BAD_ARGUMENT;

    const struct coro_object *object =
        sfc_read_word(walk, chain->pointer) ? sfc_object(walk, walk->word) : NULL;

    return sfc_select(walk, chain->owner) ? link_end_at_object(object) : SFRAME_CORO_END_BAD_TABLE;
}

SFC_GLOBAL int sfc_run_step(struct sfc_walk *walk, struct sfc_chain *chain, uint32_t index,
                            uint64_t first)
{
    if (!walk || !chain || ++walk->work > SFC_WORK_MAX)
        return SFRAME_CORO_END_LIMIT;

    const struct coro_step *step = SFC_ENTRY(walk, SFC_STEPS, struct coro_step, index);

    if (!step)
        return SFRAME_CORO_END_BAD_TABLE;

    unsigned size = link_step_read_size(step);

    chain->loads += step->operation == CORO_STEP_LOAD;
    walk->word = 0;
    if (size > 0 && !sfc_read(walk, link_step_address(step, first, chain->pointer), size))
        return SFRAME_CORO_END_UNREADABLE;
    switch (link_step_apply(step, first, walk->word, &chain->pointer)) {
    case STEP_GOES_ON:
        return SFRAME_CORO_END_NONE;
    case STEP_GIVES_NOTHING:
        return SFRAME_CORO_END_COMPLETE;
    case STEP_NEEDS_CHECK:
        return sfc_check_awaiter(walk, chain, step);
    default:
        return SFRAME_CORO_END_BAD_TABLE;
    }
}

SFC_INLINE enum sframe_coro_end sfc_run_steps(struct sfc_walk *walk, struct sfc_chain *chain,
                                              const struct coro_link *link, uint64_t first)
{
    enum sframe_coro_end end = SFRAME_CORO_END_NONE;

    if (link->step_count > CORO_MAX_STEPS)
        return SFRAME_CORO_END_BAD_TABLE;
    chain->pointer = first;
    chain->child = 0;
    chain->loads = 0;
    for (unsigned number = 0; number < CORO_MAX_STEPS && number < link->step_count && !end;
         number++)
        end = sfc_run_step(walk, chain, link->first_step + number, first);
    return !end && link_checks_object(link) ? sfc_check_object(walk, chain)
                                            : link_end_after_steps(link, end);
}

/* Moves on from `pointer` by a link of the last module used, or by its alternatives. */
SFC_GLOBAL int sfc_follow(struct sfc_walk *walk, struct sfc_chain *chain, uint32_t link,
                          uint64_t pointer)
{
    enum sframe_coro_end last_end = SFRAME_CORO_END_COMPLETE;

    if (!walk || !chain)
        return 0;
    for (unsigned tried = 0; tried < CORO_MAX_ALTERNATIVES && link != CORO_NO_LINK; tried++) {
        const struct coro_link *way = SFC_ENTRY(walk, SFC_LINKS, struct coro_link, link);

        if (!way) {
            last_end = SFRAME_CORO_END_BAD_TABLE;
            break;
        }
        chain->owner = sfc_module(walk)->start;
        chain->link = link;
        chain->target = way->target;
        chain->is_checked = way->flags & CORO_LINK_CHECKED;

        enum sframe_coro_end end = sfc_run_steps(walk, chain, way, pointer);

        if (end != SFRAME_CORO_END_COMPLETE)
            last_end = end;
        if (!link_tries_otherwise(end))
            break;
        link = way->otherwise;
    }
    chain->end = last_end;
    return 0;
}

/* Moves on from a frame of a coroutine of the last module used to its awaiter. */
SFC_INLINE void sfc_leave(struct sfc_walk *walk, struct sfc_chain *chain,
                          const struct coro_coroutine *coroutine, uint64_t frame)
{
    if (coroutine->link == CORO_NO_LINK) {
        chain->end = link_end_if_absent(coroutine);
        return;
    }
    sfc_follow(walk, chain, coroutine->link, frame);
    chain->child = link_child(frame, chain->is_checked, chain->loads);
}

/* Whether the frame that the chain has come to, with this child slot, cannot be the awaiter. */
SFC_GLOBAL bool sfc_slot_refuses(struct sfc_walk *walk, const struct sfc_chain *chain,
                                 uint32_t slot)
{
    return walk && chain && chain->child != 0 && slot != CORO_SLOT_UNCHECKED &&
           (slot == CORO_SLOT_REFUSES || !sfc_read_word(walk, chain->pointer + slot) ||
            !slot_points_at(walk->word, chain->child));
}

/* The visit functions return why the awaiter cannot be shown, and set chain->end for the next. */
SFC_INLINE enum sframe_coro_end sfc_visit_suspended(struct sfc_walk *walk, struct sfc_chain *chain)
{
    uint64_t frame = chain->pointer;
    const struct coro_coroutine *coroutine;
    const struct sfc_point *point;
    enum sframe_coro_end end = sfc_identify_frame(walk, frame, &coroutine);

    if (!coroutine)
        return end;
    if (!sfc_find_point(walk, coroutine, frame, &point))
        return SFRAME_CORO_END_UNREADABLE;

    enum awaiter_verdict verdict =
        chain->is_checked && point ? link_judge_awaiter(point->waits) : AWAITER_IS_SHOWN;

    if (verdict == AWAITER_IS_IN_DOUBT)
        return SFRAME_CORO_END_NO_LINK;
    if (verdict == AWAITER_IS_SHOWN) {
        if (point && sfc_slot_refuses(walk, chain, point->child_slot))
            return SFRAME_CORO_END_NO_LINK;
        chain->pc = sfc_coro_base(walk) + (point ? point->point.pc : coroutine->resume + 1);
        chain->coroutine = frame;
        chain->has_line = point != NULL;
    }
    sfc_leave(walk, chain, coroutine, frame);
    return SFRAME_CORO_END_NONE;
}

SFC_INLINE enum sframe_coro_end sfc_visit_node(struct sfc_walk *walk, struct sfc_chain *chain)
{
    if (!sfc_select(walk, chain->owner))
        return SFRAME_CORO_END_BAD_TABLE;

    const struct coro_link *link = SFC_ENTRY(walk, SFC_LINKS, struct coro_link, chain->link);

    if (!link)
        return SFRAME_CORO_END_BAD_TABLE;
    if (!sfc_read_word(walk, chain->pointer + link->pc_offset))
        return SFRAME_CORO_END_UNREADABLE;

    uint64_t pc = walk->word;

    if (pc == 0)
        return SFRAME_CORO_END_COMPLETE;
    sfc_follow(walk, chain, link->next, chain->pointer);
    if (chain->end == SFRAME_CORO_END_COMPLETE && (link->flags & CORO_LINK_SKIP_LAST_NODE))
        return SFRAME_CORO_END_COMPLETE;
    if (!sfc_select_code(walk, pc - 1))
        return SFRAME_CORO_END_UNKNOWN_TARGET;
    chain->pc = pc;
    chain->is_node = true;
    chain->has_line = true;
    return SFRAME_CORO_END_NONE;
}

SFC_INLINE enum sframe_coro_end sfc_visit_object(struct sfc_walk *walk, struct sfc_chain *chain)
{
    if (!sfc_read_word(walk, chain->pointer))
        return SFRAME_CORO_END_UNREADABLE;

    const struct coro_object *object = sfc_object(walk, walk->word);

    if (!object)
        return SFRAME_CORO_END_UNKNOWN_TARGET;
    if (object->pc != CORO_NO_ADDRESS)
        chain->pc = sfc_coro_base(walk) + object->pc;
    sfc_follow(walk, chain, object->link, chain->pointer);
    return SFRAME_CORO_END_NONE;
}

SFC_INLINE enum sframe_coro_end sfc_visit(struct sfc_walk *walk, struct sfc_chain *chain)
{
    if (chain->silent_hops++ >= MAX_SILENT_HOPS)
        return SFRAME_CORO_END_CYCLE;
    if (chain->pointer < SFC_PAGE_SIZE)
        return SFRAME_CORO_END_UNREADABLE;
    if (chain->target != CORO_TARGET_COROUTINE && !sfc_count_hop(chain))
        return SFRAME_CORO_END_CYCLE;
    switch (chain->target) {
    case CORO_TARGET_COROUTINE:
        return sfc_visit_suspended(walk, chain);
    case CORO_TARGET_NODE:
        return sfc_visit_node(walk, chain);
    case CORO_TARGET_OBJECT:
        return sfc_visit_object(walk, chain);
    default:
        return SFRAME_CORO_END_BAD_TABLE;
    }
}

/* Passes one awaiter of a chain that has not ended. Returns whether it is one to show. */
SFC_GLOBAL bool sfc_hop(struct sfc_walk *walk, struct sfc_chain *chain)
{
    if (!walk || !chain)
        return false;
    chain->pc = 0;
    chain->coroutine = 0;
    chain->is_node = false;
    chain->has_line = false;

    enum sframe_coro_end end = sfc_visit(walk, chain);

    if (end)
        chain->end = end;
    if (chain->pc == 0)
        return false;
    chain->silent_hops = 0;
    return true;
}

#endif
