/* SPDX-License-Identifier: MIT */
/* What one step of a link does. Like policy.h, it reads no memory and needs no library. */
#ifndef SPLICE_LINK_STEP_H
#define SPLICE_LINK_STEP_H

#include "libsframe-coro/formats/coro-format.h"

#include <stdbool.h>

enum step_result {
    STEP_GOES_ON,
    STEP_GIVES_NOTHING,
    STEP_NEEDS_CHECK, /* CORO_STEP_CHECK, which takes the tables */
    STEP_IS_UNKNOWN,
};

/* How many bytes the step needs from the pointer + step->offset. */
static inline unsigned link_step_read_size(const struct coro_step *step)
{
    switch (step->operation) {
    case CORO_STEP_LOAD:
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

/* `first` is the pointer that the link started from, and `loaded` holds those bytes. */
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
    default:
        return STEP_IS_UNKNOWN;
    }
}

#endif
