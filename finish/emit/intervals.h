/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Lays the coroutines' spans, their marks and the anchors over each other, giving each address one
 * entry. */
#ifndef FINISH_EMIT_INTERVALS_H
#define FINISH_EMIT_INTERVALS_H

#include "finish/model.h"

struct interval {
    uint64_t start;
    uint64_t end;
    uint32_t coroutine;               /* an index into the model, or CORO_NO_COROUTINE */
    const struct span *span;          /* or NULL */
    const struct coro_anchor *anchor; /* or NULL */
    uint8_t flags;                    /* enum coro_state_flag */
    uint8_t index_byte;
};

typedef VECTOR(struct interval) interval_vector;

/* Sorted, and without overlap. They point into the model. */
interval_vector model_intervals(const struct model *model);

#endif
