/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Which registers and slots hold the frame, and which of them the table should name. */
#ifndef FINISH_FLOW_HOLDERS_H
#define FINISH_FLOW_HOLDERS_H

#include <string.h>

#include "finish/flow/graph.h"

struct holders holders_in(const struct state *state, const struct world *world);

/* The places that are in both. */
static inline struct holders holders_common(struct holders left, struct holders right)
{
    left.registers &= right.registers;
    if (memcmp(&left.other, &right.other, sizeof left.other) != 0)
        left.other = (struct coro_location){0};
    return left;
}

bool holders_are_empty(struct holders holders);

/* The one that is cheapest for a reader; unknown if there is none. */
struct coro_location holders_best(struct holders holders, const struct machine *machine);

#endif
