/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Forward dataflow with a work queue. A walk runs from a junction to the next, and records what it
 * sees in the nodes; states only lose knowledge, so the last walk over a node has the truth.
 *
 * An edge too many costs precision, while one too few makes a claim wrong. So a call returns unless
 * there is reason to know better, and a jump that cannot be resolved fails the whole function. The
 * analysis starts over when it finds a cold part, or a target in the middle of code already walked.
 */
#include "finish/flow/flow.h"

#include <inttypes.h>
#include <libiberty/libiberty.h>
#include <string.h>

#include "binary/lowering.h"
#include "finish/flow/callee.h"
#include "finish/flow/holders.h"
#include "finish/flow/jump-table.h"

enum {
    MAX_PASSES = 64,
    MAX_STEPS_PER_NODE = 200,
};

struct pass {
    struct flow *flow;
    struct graph *graph;
    struct world *world;
    const char *symbol;
    VECTOR(uint32_t) queue;
    size_t steps;
    struct extent new_part;
    bool must_start_over;
    uint64_t lost_at; /* the address of a jump that could not be followed, or 0 */
};

/* Sites name opaque values: those that an instruction makes, and those that meet before it. */
static uint32_t site_of(uint32_t node)
{
    return 2 * node + 1;
}

static uint32_t site_before(uint32_t node)
{
    return 2 * node + 2;
}

static bool replace_state(struct junction *junction, const struct state *state)
{
    size_t size = state_size(state);

    junction->state = xrealloc(junction->state, size);
    memcpy(junction->state, state, size);
    return true;
}

static void reach_junction(struct pass *pass, uint32_t from, uint32_t to, const struct state *state)
{
    struct junction *junction = &pass->flow->junctions[to];

    if (!junction->is_target && pass->graph->nodes.items[to].is_reached)
        pass->must_start_over = true;
    junction->is_target = true;
    if (!junction->state)
        junction->source = from;
    junction->has_several_sources |= junction->source != from;

    bool changed = junction->has_several_sources
                       ? state_merge(junction->state, state, site_before(to))
                       : replace_state(junction, state);

    if (changed && !junction->is_queued) {
        junction->is_queued = true;
        VECTOR_PUSH(&pass->queue, to);
    }
}

static void add_edge(struct pass *pass, uint32_t from, uint32_t to, enum edge_kind kind)
{
    VECTOR_PUSH(&pass->graph->edges, (struct edge){to, kind});
    pass->graph->nodes.items[from].edge_count++;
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

static void follow_edge(struct pass *pass, uint32_t from, uint32_t to, enum edge_kind kind,
                        struct state *state)
{
    if (kind != EDGE_EXCEPTION && restarts_at(pass, to, state)) {
        state_adopt_offspring(state);
        kind = EDGE_RESTART;
    }
    add_edge(pass, from, to, kind);
    reach_junction(pass, from, to, state);
}

/* The function's cold part at this address, if there is one. It is added for the next pass. */
static bool find_cold_part(struct pass *pass, uint64_t address, bool must_share_name)
{
    if (graph_part_containing(pass->graph, address))
        return false;

    const struct image *image = pass->world->image;
    const struct function *function = image_function_containing(image, address);
    const struct symbol *symbol = function ? image_symbol_at(image, function->start) : NULL;

    if (!symbol || !is_cold_part_name(symbol->name))
        return false;
    if (must_share_name &&
        (!pass->symbol || strncmp(symbol->name, pass->symbol, strlen(pass->symbol)) != 0))
        return false;
    pass->new_part = (struct extent){function->start, function->end};
    pass->must_start_over = true;
    return true;
}

/* Compilers point a case that cannot happen at the end of the function. */
static bool is_end_of_part(const struct graph *graph, uint64_t address)
{
    const struct graph_part *part = graph_part_containing(graph, address - 1);

    return part && part->extent.end == address;
}

static bool has_left_its_frame(const struct pass *pass, const struct state *state)
{
    const struct machine *machine = pass->world->machine;

    return value_equal(state->registers[machine->stack_pointer],
                       (struct value){TERM_CFA, -machine->return_address_size});
}

static bool stack_agrees(const struct node *from, const struct node *to)
{
    return from->cfa_offset == NO_CFA_OFFSET || to->cfa_offset == NO_CFA_OFFSET ||
           from->cfa_offset == to->cfa_offset;
}

static void tail_call(struct pass *pass, struct node *node, const struct state *state)
{
    if (!has_left_its_frame(pass, state))
        pass->lost_at = node->instruction.address;
    node->leaves = true;
    node->callee = callee_of(pass->world, node->target).name;
}

static void follow_direct_jump(struct pass *pass, uint32_t from, struct state *state)
{
    struct node *node = &pass->graph->nodes.items[from];
    uint64_t address = node->target.offset;
    uint32_t to = graph_node_at(pass->graph, address);

    /* A jump to its own entry is a new activation, with another frame. */
    if (to != NO_NODE && to != 0)
        follow_edge(pass, from, to, EDGE_JUMP, state);
    else if (to == NO_NODE && graph_part_containing(pass->graph, address))
        pass->lost_at = node->instruction.address;
    else if (is_end_of_part(pass->graph, address) && !has_left_its_frame(pass, state))
        return;
    else if (!find_cold_part(pass, address, false))
        tail_call(pass, node, state);
}

static void follow_table(struct pass *pass, uint32_t from, const struct jump_table *table,
                         struct state *state)
{
    const struct node *nodes = pass->graph->nodes.items;
    uint64_t address;

    for (uint64_t i = 0; i < table->size && jump_table_entry(pass->world, table, i, &address);
         i++) {
        uint32_t to = graph_node_at(pass->graph, address);

        if (to != NO_NODE && to != 0 && stack_agrees(&nodes[from], &nodes[to]))
            follow_edge(pass, from, to, EDGE_JUMP, state);
        else if (is_end_of_part(pass->graph, address))
            continue;
        else if (find_cold_part(pass, address, !table->is_bounded) || !table->is_bounded)
            break;
    }
}

static void follow_indirect_jump(struct pass *pass, uint32_t from, struct state *state)
{
    struct node *node = &pass->graph->nodes.items[from];
    struct jump_table table;

    if (jump_table_find(pass->world, state, node->target, &table))
        follow_table(pass, from, &table, state);
    if (node->edge_count == 0 && !pass->must_start_over)
        tail_call(pass, node, state);
}

/* The dispatch's default cannot happen, and clang lets it land on whatever code comes next. */
static bool is_impossible_default(const struct pass *pass, const struct node *node)
{
    uint32_t to = graph_node_at(pass->graph, node->target.offset);

    return node->instruction.condition == CONDITION_ABOVE && to != NO_NODE &&
           pass->flow->junctions[to].is_landing_pad &&
           value_frame_load(&pass->world->terms, node->condition.left);
}

static void follow_branch(struct pass *pass, uint32_t from, struct state *state)
{
    const struct node *node = &pass->graph->nodes.items[from];
    struct value bounded = state->bounded;
    uint64_t bound = state->bound;

    state_assume(state, pass->world, &node->condition, node->instruction.condition, HOLDS);
    if (!is_impossible_default(pass, node))
        follow_direct_jump(pass, from, state);
    state->bounded = bounded;
    state->bound = bound;
    state_assume(state, pass->world, &node->condition, node->instruction.condition, FAILS);
}

/* Returns whether the callee may return. */
static bool follow_call(struct pass *pass, uint32_t from, struct state *state)
{
    struct node *node = &pass->graph->nodes.items[from];

    node->callee = callee_of(pass->world, node->target).name;
    if (value_equal(node->first_argument, (struct value){TERM_FRAME, 0}) &&
        callee_frees(node->callee))
        state_forget(state, TERM_FRAME);

    uint64_t spared = callee_spares_frame_in(pass->world, state, node->target);

    state_call(state, pass->world, site_of(from));
    /* No unwinder recovers a register that the callee merely happens to leave alone. */
    node->during_call = holders_in(state, pass->world);
    state_keep_frame_in(state, spared);

    /* Freeing never throws, though GCC may leave the call in a range that has a landing pad. */
    if (node->landing_pad && !callee_frees(node->callee)) {
        uint32_t pad = graph_node_at(pass->graph, node->landing_pad);

        if (pad != NO_NODE)
            follow_edge(pass, from, pad, EDGE_EXCEPTION, state);
        else if (!find_cold_part(pass, node->landing_pad, false))
            pass->lost_at = node->instruction.address;
    }
    return !callee_never_returns(node->callee);
}

static void note_stores(const struct pass *pass, struct node *node, const struct effects *effects,
                        struct state *state)
{
    struct value entry = value_constant(pass->graph->nodes.items[0].instruction.address);

    node->frame_store = (struct cell){0};
    node->stores_lasting_data = false;
    for (const struct cell *store = effects->stores; store < effects->stores + effects->store_count;
         store++) {
        if (store->address.term == TERM_FRAME && node->frame_store.value.term != TERM_ZERO)
            node->frame_store = *store;
        if (store->address.term == TERM_ZERO ||
            value_root(&pass->world->terms, store->address) == TERM_FRAME)
            node->stores_lasting_data = true;
        if (store->address.term >= FIRST_OPAQUE_TERM && value_equal(store->value, entry))
            state->offspring = store->address;
    }
}

/* Returns whether control may go on to the next instruction. */
static bool visit(struct pass *pass, uint32_t current, struct state *state)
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

    switch (node->instruction.control) {
    case CONTROL_NEXT:
        return true;
    case CONTROL_CALL:
        return follow_call(pass, current, state);
    case CONTROL_BRANCH:
        follow_branch(pass, current, state);
        return true;
    case CONTROL_JUMP:
        if (node->target.term == TERM_ZERO)
            follow_direct_jump(pass, current, state);
        else
            follow_indirect_jump(pass, current, state);
        return false;
    default:
        return false;
    }
}

static bool falls_into_next(const struct pass *pass, uint32_t current)
{
    const struct node *node = &pass->graph->nodes.items[current];

    if (is_end_of_part(pass->graph, node_end(node)))
        return false;
    /* What follows a call that does not return belongs to another path. */
    return !node_is_call(node) ||
           (stack_agrees(node, node + 1) && !pass->flow->junctions[current + 1].is_landing_pad);
}

static void walk(struct pass *pass, uint32_t current)
{
    struct junction *junctions = pass->flow->junctions;
    struct state state;

    junctions[current].is_queued = false;
    memcpy(&state, junctions[current].state, state_size(junctions[current].state));
    for (; visit(pass, current, &state) && falls_into_next(pass, current); current++) {
        pass->steps++;
        if (junctions[current + 1].is_target) {
            follow_edge(pass, current, current + 1, EDGE_NEXT, &state);
            break;
        }
        add_edge(pass, current, current + 1, EDGE_NEXT);
    }
    pass->steps++;
}

static void forget_states(struct flow *flow)
{
    for (size_t i = 0; flow->junctions && i < flow->junction_count; i++) {
        struct junction *junction = &flow->junctions[i];

        free(junction->state);
        *junction = (struct junction){.is_target = junction->is_target};
    }
}

static void prepare_junctions(struct flow *flow)
{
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
            flow->junctions[target].is_target = true;
            flow->junctions[target].is_landing_pad |= is_call;
        }
    }
}

/* A walk would come to the same part, but would be wasted. */
static bool jumps_to_new_part(struct pass *pass)
{
    VECTOR_FOR_EACH (node, &pass->graph->nodes) {
        const struct operand *target = &node->instruction.target;

        if (target->kind == OPERAND_CONSTANT && !node_is_call(node) &&
            !is_end_of_part(pass->graph, target->constant) &&
            find_cold_part(pass, target->constant, false))
            return true;
    }
    return false;
}

static bool run_pass(struct pass *pass, struct problem *problem)
{
    size_t step_limit = pass->graph->nodes.count * MAX_STEPS_PER_NODE;
    struct state entry;

    if (jumps_to_new_part(pass))
        return graph_add_part(pass->graph, pass->new_part, problem);
    prepare_junctions(pass->flow);
    state_enter(&entry, pass->world);
    reach_junction(pass, NO_NODE, 0, &entry);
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
            uint64_t spared = callee_spares_frame_in(flow->graph.world, state, effects.target);

            state_call(state, flow->graph.world, site_of(current));
            state_keep_frame_in(state, spared);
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
    forget_states(flow);
    free(flow->junctions);
    graph_free(&flow->graph);
}
