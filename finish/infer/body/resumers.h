/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Which functions may resume a coroutine before they return, by themselves or by direct calls. */
#ifndef FINISH_INFER_BODY_RESUMERS_H
#define FINISH_INFER_BODY_RESUMERS_H

#include "finish/flow/graph.h"

/* What one thread has learnt. It starts zeroed, and no answer depends on earlier questions. */
struct resumers {
    struct interned functions;
};

/* A call, or a tail call. */
static inline bool node_calls_out(const struct node *node)
{
    return node->is_reached &&
           (node_is_call(node) || (node->leaves && node->instruction.control != CONTROL_RETURN));
}

/* Whether such a node is itself a resumption. */
bool node_resumes_handle(const struct graph *graph, const struct node *node);

/* The function that such a node goes to, if that may resume a coroutine; or else 0. */
uint64_t resumers_callee(struct resumers *resumers, struct world *world, const struct node *node);

/* True the first time that it is asked about a function which resumers_callee gave. */
bool resumers_claim(struct resumers *resumers, uint64_t entry);

void resumers_free(struct resumers *resumers);

#endif
