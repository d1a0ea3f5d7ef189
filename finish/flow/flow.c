/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Forward dataflow with a work queue. A walk runs from a junction to the next, and records what it
 * sees in the nodes; states only lose knowledge, so the last walk over a node has the truth.
 *
 * The analysis starts over when it finds a cold part, or a target in the middle of code already
 * walked.
 */
#include "finish/flow/flow.h"

#include <inttypes.h>
#include <string.h>

#include "finish/flow/callee.h"
#include "finish/flow/edges.h"
#include "finish/flow/holders.h"

enum {
    MAX_PASSES = 64,
    MAX_STEPS_PER_NODE = 200,
};

static void note_stores(const struct pass *pass, struct node *node, const struct effects *effects,
                        struct state *state)
{
    struct value entry = value_constant(pass->graph->nodes.items[0].instruction.address);

    node->frame_store = (struct cell){0};
    node->stores_lasting_data = false;
    node->stores_elsewhere = false;
    for (const struct cell *store = effects->stores; store < effects->stores + effects->store_count;
         store++) {
        if (store->address.term == TERM_FRAME && node->frame_store.value.term != TERM_ZERO)
            node->frame_store = *store;
        if (store->address.term == TERM_ZERO ||
            value_root(&pass->world->terms, store->address) == TERM_FRAME)
            node->stores_lasting_data = true;
        if (store->address.term != TERM_FRAME &&
            !value_is_on_stack(&pass->world->terms, store->address))
            node->stores_elsewhere = true;
        if (store->address.term >= FIRST_OPAQUE_TERM && value_equal(store->value, entry))
            state->offspring = store->address;
    }
}

static void visit(struct pass *pass, uint32_t current, struct state *state)
{
    const struct machine *machine = pass->world->machine;
    struct node *node = &pass->graph->nodes.items[current];
    struct effects effects;

    /* The CFI knows better after an exception, which pops the arguments of the call. */
    if (node->cfa_offset != NO_CFA_OFFSET)
        state->registers[machine->stack_pointer] = (struct value){TERM_CFA, -node->cfa_offset};
    node->is_reached = true;
    node->leaves = node->instruction.control == CONTROL_RETURN;
    node->first_edge = pass->graph->edges.count;
    node->edge_count = 0;
    node->before = holders_in(state, pass->world);
    node->first_argument = state->registers[machine->first_argument];

    state_step(state, pass->world, &node->instruction, site_of(current), UNDECIDED, &effects);
    node->condition = effects.condition;
    node->target = effects.target;
    note_stores(pass, node, &effects, state);
}

static void walk(struct pass *pass, uint32_t current)
{
    struct junction *junctions = pass->flow->junctions;
    struct state state;

    junctions[current].is_queued = false;
    memcpy(&state, junctions[current].state, state_size(junctions[current].state));
    pass->is_in_handler = junctions[current].is_in_handler;
    do {
        pass->steps++;
        visit(pass, current, &state);
    } while (edges_follow(pass, current++, &state));
}

static bool run_pass(struct pass *pass, struct problem *problem)
{
    size_t step_limit = pass->graph->nodes.count * MAX_STEPS_PER_NODE;
    struct state entry;

    if (edges_find_new_part(pass))
        return graph_add_part(pass->graph, pass->new_part, problem);
    state_enter(&entry, pass->world);
    junctions_start(pass, &entry);
    for (size_t i = 0; i < pass->queue.count && pass->steps < step_limit; i++)
        walk(pass, pass->queue.items[i]);
    VECTOR_FREE(&pass->queue);

    if (pass->new_part.end)
        return graph_add_part(pass->graph, pass->new_part, problem);
    if (pass->steps >= step_limit)
        return fail(problem, "its control flow is too tangled");
    if (pass->lost_at && !pass->must_start_over)
        return fail(problem, "the jump at %#" PRIx64 " cannot be followed", pass->lost_at);
    return true;
}

bool flow_analyse(struct flow *flow, struct world *world, struct extent function,
                  const char *symbol, struct problem *problem)
{
    *flow = (struct flow){.graph.world = world};
    if (!graph_add_part(&flow->graph, function, problem))
        return false;
    for (int i = 0; i < MAX_PASSES; i++) {
        struct pass pass = {.flow = flow, .graph = &flow->graph, .world = world, .symbol = symbol};

        if (!run_pass(&pass, problem))
            return false;
        if (!pass.must_start_over)
            return true;
    }
    return fail(problem, "its control flow is too tangled");
}

uint32_t flow_state_leading_to(const struct flow *flow, uint32_t node, unsigned distance,
                               struct state *state)
{
    const struct node *nodes = flow->graph.nodes.items;
    struct effects effects;

    for (; distance > 0 && flow_predecessor(flow, node) != NO_NODE; distance--)
        node = flow_predecessor(flow, node);

    uint32_t current = node;

    while (!flow->junctions[current].state)
        current--;
    memcpy(state, flow->junctions[current].state, state_size(flow->junctions[current].state));
    for (; current < node; current++) {
        state_step(state, flow->graph.world, &nodes[current].instruction, site_of(current),
                   UNDECIDED, &effects);
        if (node_is_call(&nodes[current])) {
            uint64_t spared = callee_spares(flow->graph.world, state, effects.target);

            state_call(state, flow->graph.world, site_of(current), spared);
        }
    }
    return node;
}

uint32_t flow_predecessor(const struct flow *flow, uint32_t node)
{
    const struct junction *junction = &flow->junctions[node];

    if (!junction->state)
        return node - 1;
    return junction->has_several_sources ? NO_NODE : junction->source;
}

uint32_t flow_unused_site(const struct flow *flow)
{
    return site_of(flow->graph.nodes.count);
}

void flow_free(struct flow *flow)
{
    junctions_free(flow);
    graph_free(&flow->graph);
}
