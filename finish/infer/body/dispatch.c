/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * The switch may be compares, bit tests or a table, with a sanitizer's checks in between. The
 * dataflow has left each decision as an expression over the index, so it is simply evaluated.
 */
#include "finish/infer/body/dispatch.h"

#include <limits.h>

#include "finish/flow/callee.h"

enum {
    /* In instructions. A sanitizer's prologue poisons the stack before the first decision. */
    MAX_PROLOGUE = 4096,
    MAX_DECISION_GAP = 96,
    MAX_DECISIONS = 64,
    MAX_INDEX_SIZE = 2,
};

struct field {
    int64_t offset;
    int64_t size; /* 0: none */
};

/* The field of the frame that a branch or a jump depends on. */
static struct field deciding_field(const struct graph *graph, const struct node *node)
{
    const struct interned *terms = &graph->world->terms;
    enum control control = node->instruction.control;
    struct value value = control == CONTROL_BRANCH ? node->condition.left : node->target;
    bool decides = control == CONTROL_BRANCH || control == CONTROL_JUMP;
    const struct term *load = decides ? value_frame_load(terms, value) : NULL;

    if (!load)
        return (struct field){0};

    struct field field = {load->operand_offset, load->constant};

    /* To save a byte of code, a compiler loads more than the field and uses the low part. */
    for (const struct term *term = value_term(terms, value); term != load;
         term = value_term(terms, term_operand(term))) {
        if (term->kind == TERM_ZERO_EXTEND && value_term(terms, term_operand(term)) == load)
            field.size = term->constant;
    }
    return field;
}

static bool is_decision(const struct graph *graph, const struct dispatch *dispatch,
                        const struct node *node)
{
    struct field field = deciding_field(graph, node);

    if (field.size == 0)
        return false;
    if (dispatch->index_size)
        return field.offset == dispatch->index_offset;
    return field.size <= MAX_INDEX_SIZE && field.offset >= FRAME_HEADER_SIZE &&
           field.offset <= UINT32_MAX;
}

bool dispatch_is_decision(const struct graph *graph, const struct dispatch *dispatch,
                          const struct node *node)
{
    return dispatch->index_size > 0 && is_decision(graph, dispatch, node);
}

/* The nearest decision that comes before the body does anything, or NO_NODE. */
static uint32_t next_decision(const struct graph *graph, const struct dispatch *dispatch,
                              uint32_t start, size_t limit)
{
    uint32_t queue[MAX_PROLOGUE];
    size_t count = 0;

    queue[count++] = start;

    for (size_t i = 0; i < count; i++) {
        const struct node *node = &graph->nodes.items[queue[i]];

        if (is_decision(graph, dispatch, node))
            return queue[i];
        if (node_stores_index(node, dispatch) ||
            (node_is_call(node) && !callee_is_instrumentation(node->callee)))
            continue;
        for (uint32_t which = 0; which < node->edge_count && count < limit; which++) {
            const struct edge *edge = node_edge(graph, node, which);

            if (edge->kind == EDGE_NEXT || edge->kind == EDGE_JUMP)
                queue[count++] = edge->to;
        }
    }
    return NO_NODE;
}

struct dispatch dispatch_find(const struct graph *graph)
{
    struct dispatch dispatch = {0};

    dispatch.first_decision = next_decision(graph, &dispatch, 0, MAX_PROLOGUE);
    if (dispatch.first_decision != NO_NODE) {
        struct field field = deciding_field(graph, &graph->nodes.items[dispatch.first_decision]);

        dispatch.index_offset = field.offset;
        dispatch.index_size = field.size;
    }
    return dispatch;
}

uint32_t dispatch_decide(const struct graph *graph, const struct dispatch *dispatch,
                         uint32_t decision, uint64_t index)
{
    const struct world *world = graph->world;
    const struct node *node = &graph->nodes.items[decision];
    struct supposition supposition = {
        .number = index,
        .field_offset = dispatch->index_offset,
        .field_size = dispatch->index_size,
    };
    uint64_t address;

    if (node->instruction.control == CONTROL_BRANCH) {
        enum verdict verdict =
            comparison_decide(world, &node->condition, node->instruction.condition, &supposition);

        if (verdict == UNDECIDED)
            return NO_NODE;
        if (verdict == FAILS)
            return graph_node_at(graph, node_end(node));
    }
    if (!value_evaluate(&world->terms, world->image, node->target, &supposition, &address))
        return NO_NODE;
    return graph_node_at(graph, address);
}

uint32_t dispatch_target(const struct graph *graph, const struct dispatch *dispatch, uint64_t index)
{
    uint32_t decision = dispatch->first_decision;
    uint32_t target = 0;

    for (int i = 0; decision != NO_NODE; i++) {
        target = dispatch_decide(graph, dispatch, decision, index);
        if (target == NO_NODE || i == MAX_DECISIONS || !graph->nodes.items[target].is_reached)
            return NO_NODE;
        decision = next_decision(graph, dispatch, target, MAX_DECISION_GAP);
    }
    return target;
}

bool cell_covers_index(const struct cell *store, const struct dispatch *dispatch)
{
    int64_t skipped = dispatch->index_offset - store->address.offset;

    return store->address.term == TERM_FRAME && dispatch->index_size > 0 && skipped >= 0 &&
           skipped + dispatch->index_size <= store->size;
}

bool node_stores_index(const struct node *node, const struct dispatch *dispatch)
{
    return cell_covers_index(&node->frame_store, dispatch);
}

bool node_stored_index(const struct node *node, const struct dispatch *dispatch, uint64_t *index)
{
    const struct cell *store = &node->frame_store;

    if (!node_stores_index(node, dispatch) || store->value.term != TERM_ZERO ||
        store->size > WORD_SIZE)
        return false;

    /* The compiler may have merged the store with its neighbours. */
    int64_t skipped = dispatch->index_offset - store->address.offset;

    *index =
        extend((uint64_t)store->value.offset >> (skipped * CHAR_BIT), dispatch->index_size, false);
    return true;
}

bool cell_marks_finished(const struct cell *store)
{
    return store->size == WORD_SIZE && value_equal(store->address, (struct value){TERM_FRAME, 0}) &&
           value_equal(store->value, value_constant(0));
}
