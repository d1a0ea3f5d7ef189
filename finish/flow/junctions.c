/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "finish/flow/junctions.h"

#include <libiberty/libiberty.h>
#include <string.h>

static bool replace_state(struct junction *junction, const struct state *state)
{
    size_t size = state_size(state);

    junction->state = xrealloc(junction->state, size);
    memcpy(junction->state, state, size);
    return true;
}

static void reach_junction(struct pass *pass, uint32_t from, uint32_t to, bool is_from_handler,
                           const struct state *state)
{
    struct junction *junction = &pass->flow->junctions[to];
    struct node *node = &pass->graph->nodes.items[to];

    if (!node->is_target && node->is_reached)
        pass->must_start_over = true;
    node->is_target = true;
    if (!junction->state) {
        junction->source = from;
        junction->is_in_handler = true;
    }
    junction->is_in_handler &= is_from_handler;
    junction->has_several_sources |= junction->source != from;

    bool changed = junction->has_several_sources
                       ? state_merge(junction->state, state, site_before(to))
                       : replace_state(junction, state);

    if (changed && !junction->is_queued) {
        junction->is_queued = true;
        VECTOR_PUSH(&pass->queue, to);
    }
}

/* Whether the code at `to` has its frame in registers where `state` has only the offspring. */
static bool restarts_at(const struct pass *pass, uint32_t to, const struct state *state)
{
    const struct state *known = pass->flow->junctions[to].state;
    bool has_offspring = false;

    if (!known || state->offspring.term == TERM_UNKNOWN)
        return false;
    for (unsigned number = 0; number < SCRATCH_REGISTER; number++) {
        if (known->registers[number].term != TERM_FRAME)
            continue;
        if (value_equal(state->registers[number], known->registers[number]))
            return false;
        has_offspring |= value_equal(state->registers[number], state->offspring);
    }
    return has_offspring;
}

void junctions_follow(struct pass *pass, uint32_t from, uint32_t to, enum edge_kind kind,
                      struct state *state)
{
    if (kind != EDGE_EXCEPTION && restarts_at(pass, to, state)) {
        state_adopt_offspring(state);
        kind = EDGE_RESTART;
    }
    VECTOR_PUSH(&pass->graph->edges, (struct edge){to, kind});
    pass->graph->nodes.items[from].edge_count++;
    if (kind != EDGE_NEXT || pass->graph->nodes.items[to].is_target)
        reach_junction(pass, from, to, pass->is_in_handler || kind == EDGE_EXCEPTION, state);
}

static void forget_states(struct flow *flow)
{
    for (size_t i = 0; flow->junctions && i < flow->junction_count; i++) {
        struct junction *junction = &flow->junctions[i];

        free(junction->state);
        *junction = (struct junction){0};
    }
}

void junctions_start(struct pass *pass, const struct state *entry)
{
    struct flow *flow = pass->flow;
    struct graph *graph = &flow->graph;

    forget_states(flow);
    flow->junctions = XRESIZEVEC(struct junction, flow->junctions, graph->nodes.count);
    while (flow->junction_count < graph->nodes.count)
        flow->junctions[flow->junction_count++] = (struct junction){0};
    graph->edges.count = 0;

    VECTOR_FOR_EACH (node, &graph->nodes) {
        const struct instruction *instruction = &node->instruction;
        bool is_call = node_is_call(node);
        uint32_t target = NO_NODE;

        node->is_reached = false;
        node->edge_count = 0;
        if (is_call && node->landing_pad)
            target = graph_node_at(graph, node->landing_pad);
        else if (!is_call && instruction->target.kind == OPERAND_CONSTANT)
            target = graph_node_at(graph, instruction->target.constant);
        if (target != NO_NODE) {
            graph->nodes.items[target].is_target = true;
            flow->junctions[target].is_landing_pad |= is_call;
        }
    }
    reach_junction(pass, NO_NODE, 0, false, entry);
}

void junctions_free(struct flow *flow)
{
    forget_states(flow);
    free(flow->junctions);
}
