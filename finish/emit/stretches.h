/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Lays the coroutines' spans and the anchors over each other, so that each address has one entry.
 */
#ifndef FINISH_EMIT_STRETCHES_H
#define FINISH_EMIT_STRETCHES_H

#include "finish/model.h"

struct stretch {
    uint64_t start;
    uint64_t end;
    uint32_t coroutine;               /* an index into the model, or CORO_NO_COROUTINE */
    const struct span *span;          /* or NULL */
    const struct coro_anchor *anchor; /* or NULL */
};

typedef VECTOR(struct stretch) stretch_vector;

/* Sorted, and without overlap. They point into the model. */
stretch_vector model_stretches(const struct model *model);

#endif
