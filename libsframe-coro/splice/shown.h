/* SPDX-License-Identifier: MIT */
/* The coroutines that a trace has shown: the innermost few of them, and how many in all. */
#ifndef SPLICE_SHOWN_H
#define SPLICE_SHOWN_H

#include <sframe-coro.h>

enum {
    SHOWN_CAPACITY = 12,
    FRAME_ALIGNMENT = 16,
};

/* A walk starts with the first three members zero. */
struct shown {
    uint64_t filter; /* a bit, by its low bits, for each frame below */
    uint32_t count;
    uint32_t chain_start; /* the count when the latest chain began */
    uint64_t frames[SHOWN_CAPACITY];
    /* Beyond those, Brent's test for cycles: the frame at which the chain's length last doubled. */
    uint64_t cycle_mark;
};

static inline unsigned shown_bit(uint64_t frame)
{
    return frame / FRAME_ALIGNMENT % 64;
}

static inline void shown_add(struct shown *shown, uint64_t frame)
{
    uint32_t count = shown->count++;

    if (__builtin_expect(count < SHOWN_CAPACITY, true)) {
        shown->frames[count] = frame;
    } else {
        uint32_t length = count - shown->chain_start;

        if (count > SHOWN_CAPACITY && (length & (length - 1)) != 0)
            return;
        shown->cycle_mark = frame;
    }
    shown->filter |= UINT64_C(1) << shown_bit(frame);
}

/* CYCLE if it is in the latest chain, JOINED if it was shown before that, and otherwise NONE. */
static inline enum sframe_coro_end shown_find(const struct shown *shown, uint64_t frame)
{
    if (__builtin_expect(!(shown->filter >> shown_bit(frame) & 1), true))
        return SFRAME_CORO_END_NONE;
    for (uint32_t index = 0; index < shown->count && index < SHOWN_CAPACITY; index++) {
        if (shown->frames[index] == frame)
            return index >= shown->chain_start ? SFRAME_CORO_END_CYCLE : SFRAME_CORO_END_JOINED;
    }
    if (shown->count > SHOWN_CAPACITY && frame == shown->cycle_mark)
        return SFRAME_CORO_END_CYCLE;
    return SFRAME_CORO_END_NONE;
}

static inline bool shown_has(const struct shown *shown, uint64_t frame)
{
    return shown_find(shown, frame) != SFRAME_CORO_END_NONE;
}

/* Why an awaiter is not to be shown, if there is a reason. `upcoming` is on the native stack. */
static inline enum sframe_coro_end shown_admit(struct shown *shown, uint64_t frame,
                                               uint64_t upcoming, bool *is_upcoming)
{
    enum sframe_coro_end end = shown_find(shown, frame);

    if (end)
        return end;
    if (frame == upcoming) {
        *is_upcoming = true;
        return SFRAME_CORO_END_JOINED;
    }
    shown_add(shown, frame);
    return SFRAME_CORO_END_NONE;
}

#endif
