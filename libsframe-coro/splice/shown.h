/* SPDX-License-Identifier: MIT */
/* The coroutines that a trace has shown: the innermost few of them, and how many in all. */
#ifndef SPLICE_SHOWN_H
#define SPLICE_SHOWN_H

#include <stdbool.h>
#include <stdint.h>

enum {
    SHOWN_CAPACITY = 12
};

struct shown {
    uint64_t frames[SHOWN_CAPACITY];
    uint32_t count;
    uint32_t chain_start; /* the count when the latest chain began */
};

static inline void shown_add(struct shown *shown, uint64_t frame)
{
    if (shown->count < SHOWN_CAPACITY)
        shown->frames[shown->count] = frame;
    shown->count++;
}

/* Whether it is among those from number `first` on. */
static inline bool shown_since(const struct shown *shown, uint32_t first, uint64_t frame)
{
    for (uint32_t index = first; index < shown->count && index < SHOWN_CAPACITY; index++) {
        if (shown->frames[index] == frame)
            return true;
    }
    return false;
}

static inline bool shown_has(const struct shown *shown, uint64_t frame)
{
    return shown_since(shown, 0, frame);
}

#endif
