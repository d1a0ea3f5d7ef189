/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * An edge too many costs precision, while one too few makes a claim wrong. So a call returns unless
 * there is reason to know better, and a jump that cannot be resolved fails the whole function.
 */
#include "finish/flow/edges.h"

#include <string.h>

#include "binary/lowering.h"
#include "finish/flow/callee.h"
#include "finish/flow/holders.h"
#include "finish/flow/jump-table.h"

enum {
    MAX_SCANNED_SIZE = 4096
};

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

/*
 * A jump that cannot happen, such as to a switch's unreachable default, is aimed at whatever code
 * comes next. That shows where it is a landing pad, which needs an exception that only a handler
 * has to give. A pad that just aborts needs none, and may be shared.
 */
static bool can_enter(const struct pass *pass, uint32_t to)
{
    const struct instruction *first = &pass->graph->nodes.items[to].instruction;

    if (!pass->flow->junctions[to].is_landing_pad || pass->is_in_handler)
        return true;
    if (first->control != CONTROL_CALL || first->target.kind != OPERAND_CONSTANT)
        return first->control == CONTROL_TRAP;
    return callee_never_returns(
        callee_of(pass->world, value_constant(first->target.constant)).name);
}

static void jump_to(struct pass *pass, uint32_t from, uint32_t to, struct state *state)
{
    if (can_enter(pass, to))
        junctions_follow(pass, from, to, EDGE_JUMP, state);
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
        jump_to(pass, from, to, state);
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
            jump_to(pass, from, to, state);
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

static void follow_branch(struct pass *pass, uint32_t from, struct state *state)
{
    const struct node *node = &pass->graph->nodes.items[from];
    struct value bounded = state->bounded;
    uint64_t bound = state->bound;

    state_assume(state, pass->world, &node->condition, node->instruction.condition, HOLDS);
    follow_direct_jump(pass, from, state);
    state->bounded = bounded;
    state->bound = bound;
    state_assume(state, pass->world, &node->condition, node->instruction.condition, FAILS);
}

/* Whether a function of the image has no instruction that returns or jumps out of it. */
static bool has_no_way_out(const struct world *world, uint64_t entry)
{
    const struct function *function = image_function_containing(world->image, entry);
    struct instruction instruction = {0};

    if (!function || function->start != entry || function->end - entry > MAX_SCANNED_SIZE)
        return false;
    for (uint64_t at = entry; at < function->end; at += instruction.length) {
        if (!decode_at(world, at, &instruction) || instruction.control == CONTROL_RETURN)
            return false;
        if (instruction.control != CONTROL_JUMP && instruction.control != CONTROL_BRANCH)
            continue;
        if (instruction.target.kind != OPERAND_CONSTANT ||
            (uint64_t)instruction.target.constant - entry >= function->end - entry)
            return false;
    }
    return true;
}

/* Returns whether the callee may return. */
static bool follow_call(struct pass *pass, uint32_t from, struct state *state)
{
    struct node *node = &pass->graph->nodes.items[from];
    struct callee callee = callee_of(pass->world, node->target);

    node->callee = callee.name;
    node->frees_frame = value_equal(node->first_argument, (struct value){TERM_FRAME, 0}) &&
                        callee_frees(node->callee);
    if (node->frees_frame)
        state_forget(state, TERM_FRAME);

    uint64_t spared = callee_spares(pass->world, state, node->target);

    state_call(state, pass->world, site_of(from), spared);
    node->during_call = holders_in(state, pass->world);

    /* Freeing never throws, though GCC may leave the call in a range that has a landing pad. */
    if (node->landing_pad && !callee_frees(node->callee)) {
        uint32_t pad = graph_node_at(pass->graph, node->landing_pad);

        if (pad != NO_NODE)
            junctions_follow(pass, from, pad, EDGE_EXCEPTION, state);
        else if (!find_cold_part(pass, node->landing_pad, false))
            pass->lost_at = node->instruction.address;
    }
    if (callee_never_returns(node->callee))
        return false;
    /* Reading a callee takes time, so that is kept for calls that leave the frame nowhere. */
    return !holders_are_empty(node->during_call) || !has_no_way_out(pass->world, callee.address);
}

/* Returns whether control may go on to the next instruction. */
static bool follow_control(struct pass *pass, uint32_t current, struct state *state)
{
    const struct node *node = &pass->graph->nodes.items[current];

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

bool edges_follow(struct pass *pass, uint32_t current, struct state *state)
{
    if (!follow_control(pass, current, state) || !falls_into_next(pass, current))
        return false;
    junctions_follow(pass, current, current + 1, EDGE_NEXT, state);
    return !pass->graph->nodes.items[current + 1].is_target;
}

bool edges_find_new_part(struct pass *pass)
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
