/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * A reentry is an edge from suspending code to code that a resumption gets to as well. Exceptions
 * do not count: one that an inlined child catches comes back into the middle of await_suspend.
 */
#include "finish/infer/body/reentries.h"

#include <libiberty/libiberty.h>

static bool *mark_resumed_code(const struct graph *graph, const struct node_phase *phases)
{
    bool *is_resumed = XCNEWVEC(bool, graph->nodes.count);
    VECTOR(uint32_t) pending = {0};

    VECTOR_PUSH(&pending, 0);
    while (pending.count > 0) {
        const struct node *node = &graph->nodes.items[pending.items[--pending.count]];

        for (uint32_t which = 0; which < node->edge_count; which++) {
            const struct edge *edge = node_edge(graph, node, which);

            if (edge->kind == EDGE_EXCEPTION || is_resumed[edge->to] ||
                phases[edge->to].phase == CORO_PHASE_SUSPENDING)
                continue;
            is_resumed[edge->to] = true;
            VECTOR_PUSH(&pending, edge->to);
        }
    }
    VECTOR_FREE(&pending);
    return is_resumed;
}

void reentries_find(const struct graph *graph, const struct node_phase *phases,
                    struct coroutine *coroutine)
{
    bool *is_resumed = mark_resumed_code(graph, phases);

    for (uint32_t i = 0; i < graph->nodes.count; i++) {
        const struct node *node = &graph->nodes.items[i];

        for (uint32_t which = 0;
             phases[i].phase == CORO_PHASE_SUSPENDING && which < node->edge_count; which++) {
            const struct edge *edge = node_edge(graph, node, which);
            enum coro_phase next = phases[edge->to].phase;

            if (edge->kind != EDGE_EXCEPTION &&
                (is_resumed[edge->to] || edge->kind == EDGE_RESTART) &&
                (next == CORO_PHASE_RUNNING || next == CORO_PHASE_RUNNING_IF_EVEN))
                VECTOR_PUSH(&coroutine->reentries,
                            graph->nodes.items[edge->to].instruction.address);
        }
    }
    free(is_resumed);
}
