/* SPDX-License-Identifier: MIT */
/* The least that a walk must carry from one native frame to the next. */
#ifndef NATIVE_POSITION_H
#define NATIVE_POSITION_H

#include <stdbool.h>
#include <stdint.h>

struct position {
    uint64_t site; /* the PC, plus 1 if it is exact */
    uint64_t sp;
    uint64_t fp; /* 0 if it is not known */
    uint32_t depth;
    bool is_exact;
    bool sp_is_estimate;
    uint8_t stack_switches;
};

static inline uint64_t position_pc(const struct position *position)
{
    return position->site - position->is_exact;
}

#endif
