/* SPDX-License-Identifier: MIT */
/*
 * What one step of a link does, and what a link's checks make of what they find. Like policy.h, it
 * reads no memory and needs no library.
 */
#ifndef SPLICE_LINK_STEP_H
#define SPLICE_LINK_STEP_H

#include "libsframe-coro/formats/coro-format.h"

#include <sframe-coro.h>
#include <stdbool.h>

enum {
    MAX_SILENT_HOPS = 64, /* awaiters that are not shown, in a row */
    PROMISE_OFFSET = 16,
};

enum step_result {
    STEP_GOES_ON,
    STEP_GIVES_NOTHING,
    STEP_NEEDS_CHECK, /* CORO_STEP_CHECK, which takes the tables */
    STEP_IS_UNKNOWN,
};

/*
 * Counts a hop to `pointer`. Returns false if it has been passed before, by Brent's test: the mark
 * is renewed whenever the length reaches a power of two.
 */
static inline bool link_count_hop(uint64_t pointer, uint64_t *cycle_mark, uint32_t *length)
{
    if (pointer == *cycle_mark)
        return false;
    ++*length;
    if ((*length & (*length - 1)) == 0)
        *cycle_mark = pointer;
    return true;
}

/* Where the step reads. `first` is the pointer that the link started from. */
static inline uint64_t link_step_address(const struct coro_step *step, uint64_t first,
                                         uint64_t pointer)
{
    return (step->operation == CORO_STEP_REQUIRE_WORD ? first : pointer) + step->offset;
}

/* How many bytes it needs from there. */
static inline unsigned link_step_read_size(const struct coro_step *step)
{
    switch (step->operation) {
    case CORO_STEP_LOAD:
    case CORO_STEP_REQUIRE_WORD:
        return sizeof(uint64_t);
    case CORO_STEP_REQUIRE:
    case CORO_STEP_REFUSE:
    case CORO_STEP_REQUIRE_BITS:
    case CORO_STEP_REFUSE_BITS:
        return step->size <= sizeof(uint64_t) ? step->size : 0;
    default:
        return 0;
    }
}

static inline enum step_result link_step_test(const struct coro_step *step, bool passes)
{
    if (link_step_read_size(step) == 0)
        return STEP_IS_UNKNOWN;
    return passes ? STEP_GOES_ON : STEP_GIVES_NOTHING;
}

/* `loaded` holds those bytes. */
static inline enum step_result link_step_apply(const struct coro_step *step, uint64_t first,
                                               uint64_t loaded, uint64_t *pointer)
{
    switch (step->operation) {
    case CORO_STEP_ADD:
        *pointer += step->offset;
        return STEP_GOES_ON;
    case CORO_STEP_LOAD:
        *pointer = loaded;
        return link_step_test(step, loaded > step->value);
    case CORO_STEP_MASK:
        *pointer &= (uint64_t)(int64_t)step->offset;
        return *pointer != 0 ? STEP_GOES_ON : STEP_GIVES_NOTHING;
    case CORO_STEP_REQUIRE:
        return link_step_test(step, loaded == step->value);
    case CORO_STEP_REFUSE:
        return link_step_test(step, loaded != step->value);
    case CORO_STEP_REQUIRE_BITS:
        return link_step_test(step, (loaded & step->value) != 0);
    case CORO_STEP_REFUSE_BITS:
        return link_step_test(step, (loaded & step->value) == 0);
    case CORO_STEP_CHECK:
        return STEP_NEEDS_CHECK;
    case CORO_STEP_RESTART:
        *pointer = first;
        return STEP_GOES_ON;
    case CORO_STEP_REQUIRE_WORD:
        return link_step_test(step, *pointer == loaded + step->value);
    default:
        return STEP_IS_UNKNOWN;
    }
}

static inline enum sframe_coro_end link_end_if_absent(const struct coro_coroutine *coroutine)
{
    return coroutine->link_source == CORO_SOURCE_NONE ? SFRAME_CORO_END_NO_LINK
                                                      : SFRAME_CORO_END_COMPLETE;
}

/* Each file numbers its kinds of waits for itself. */
static inline uint32_t link_wanted_waits(const struct coro_step *check, bool is_in_same_file)
{
    return is_in_same_file ? (uint32_t)check->offset : CORO_WAIT_ANY;
}

/* The next three return COMPLETE where a link gives nothing, and NO_LINK where it is in doubt. */
static inline enum sframe_coro_end link_end_at_failed_check(const struct coro_step *check,
                                                            uint32_t waits, bool is_at_noop)
{
    bool may_be_data = check->value != 0 && !(waits & CORO_WAIT_ANY);

    return is_at_noop || may_be_data ? SFRAME_CORO_END_COMPLETE : SFRAME_CORO_END_NO_LINK;
}

/* For a checked link. `object` is NULL if no table has it. */
static inline enum sframe_coro_end link_end_at_object(const struct coro_object *object)
{
    if (!object)
        return SFRAME_CORO_END_NO_LINK;
    return object->pc == CORO_NO_ADDRESS && object->link == CORO_NO_LINK ? SFRAME_CORO_END_COMPLETE
                                                                         : SFRAME_CORO_END_NONE;
}

static inline enum sframe_coro_end link_end_after_steps(const struct coro_link *link,
                                                        enum sframe_coro_end last_step)
{
    bool may_be_another = (link->flags & CORO_LINK_CHECKED) && link->otherwise != CORO_NO_LINK;

    return last_step == SFRAME_CORO_END_UNREADABLE && may_be_another ? SFRAME_CORO_END_NO_LINK
                                                                     : last_step;
}

static inline bool link_checks_object(const struct coro_link *link)
{
    return (link->flags & CORO_LINK_CHECKED) && link->target == CORO_TARGET_OBJECT;
}

/* The frame that the awaiter's child slot must point at, after a link from it; or 0 for no test. */
static inline uint64_t link_child(uint64_t frame, bool is_checked, unsigned loads)
{
    return is_checked && loads == 1 ? frame : 0;
}

static inline bool slot_points_at(uint64_t word, uint64_t child)
{
    return word - child <= PROMISE_OFFSET;
}

static inline bool link_tries_otherwise(enum sframe_coro_end end)
{
    return end == SFRAME_CORO_END_COMPLETE || end == SFRAME_CORO_END_NO_LINK;
}

enum awaiter_verdict {
    AWAITER_IS_SHOWN,
    AWAITER_IS_PASSED,
    AWAITER_IS_IN_DOUBT,
};

/* For a coroutine that a checked link has led to, by what its resume point can wait for. */
static inline enum awaiter_verdict link_judge_awaiter(uint32_t waits)
{
    if (waits & CORO_WAIT_NOT_STARTED)
        return AWAITER_IS_PASSED;
    return waits & CORO_WAIT_ANY ? AWAITER_IS_SHOWN : AWAITER_IS_IN_DOUBT;
}

#endif
