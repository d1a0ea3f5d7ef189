/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * On its way to a failed assert or to std::terminate, a coroutine will never need its frame again,
 * so the address may be in no register and no slot. A reader can still find the frame by
 * elimination: it is in memory somewhere, and if only one frame there fits, that is the one.
 *
 * That holds only if the frame surely still exists and fits. So each path carries the suspend
 * indexes that the frame may have, and whether anybody else could have taken the frame over.
 * Searching is slow, which is why code that may go on running never asks for it.
 */
#include "finish/infer/body/dead-ends.h"

#include <libiberty/libiberty.h>

#include "finish/flow/callee.h"
#include "finish/flow/holders.h"

#define ANY_INDEX UINT32_MAX

struct facts {
    uint32_t indexes; /* as for CORO_LOCATION_SEARCH; 0 until the node is reached */
    bool may_have_finished;
    bool may_be_gone;
};

struct search {
    const struct graph *graph;
    const struct dispatch *dispatch;
    const struct node_phase *phases;
    bool *is_dead_end;
    struct facts *facts;
    VECTOR(uint32_t) pending;
};

/* The frame is not kept for the code that follows, so that belongs to another path. */
static bool abandons_frame(const struct search *search, uint32_t current)
{
    const struct node *nodes = search->graph->nodes.items;

    if (!node_is_call(&nodes[current]) || search->phases[current].phase != CORO_PHASE_RUNNING ||
        !holders_are_empty(nodes[current].during_call))
        return false;

    uint32_t first = current;
    uint32_t next = current + 1;

    while (first > 0 && !nodes[first].is_target && holders_are_empty(nodes[first].before))
        first--;
    while (next < search->graph->nodes.count && node_is_padding(&nodes[next]) &&
           !nodes[next].is_target)
        next++;
    return !holders_are_empty(nodes[first].before) && next < search->graph->nodes.count &&
           nodes[next].is_target;
}

static bool leads_only_to_dead_ends(const struct search *search, uint32_t current)
{
    const struct node *node = &search->graph->nodes.items[current];

    if (!node->is_reached || node->leaves || callee_goes_on_elsewhere(node->callee))
        return false;
    for (uint32_t which = 0; which < node->edge_count; which++) {
        const struct edge *edge = node_edge(search->graph, node, which);

        if (!search->is_dead_end[edge->to] &&
            !(edge->kind == EDGE_NEXT && abandons_frame(search, current)))
            return false;
    }
    return true;
}

static bool lacks_frame(const struct node *node)
{
    return holders_are_empty(node_is_call(node) ? node->during_call : node->before);
}

/* A loop is never one. Returns whether any of them lacks the frame. */
static bool find_dead_ends(struct search *search)
{
    bool needs_search = false;

    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        for (uint32_t i = search->graph->nodes.count; i-- > 0;) {
            if (search->is_dead_end[i] || !leads_only_to_dead_ends(search, i))
                continue;
            search->is_dead_end[i] = has_changed = true;
            needs_search |= lacks_frame(&search->graph->nodes.items[i]);
        }
    }
    return needs_search;
}

/* GCC nulls the resume pointer around unhandled_exception, but that is no suspension. */
static bool handles_exception(struct facts facts)
{
    return facts.may_have_finished && facts.indexes == coro_search_bit(0);
}

/* Once a coroutine has suspended, others are free to resume it or to destroy it. */
static bool is_released(struct facts facts, enum coro_phase phase)
{
    return phase != CORO_PHASE_RUNNING && phase != CORO_PHASE_RUNNING_IF_EVEN &&
           !handles_exception(facts);
}

/* Where the dataflow has merely lost the frame, it misses what is stored there. */
static bool may_change_unseen(const struct search *search, uint32_t current)
{
    const struct node *node = &search->graph->nodes.items[current];
    bool stores_through_pointer = node->stores_elsewhere && !node->stores_lasting_data;
    bool may_store = node->stores_elsewhere || node_is_call(node);

    return lacks_frame(node) && (search->is_dead_end[current] ? stores_through_pointer : may_store);
}

static struct facts after(const struct search *search, uint32_t current)
{
    const struct node *node = &search->graph->nodes.items[current];
    struct facts facts = search->facts[current];
    bool may_pass_it_on = node_is_call(node) || node->stores_elsewhere;
    uint64_t index;

    if ((may_pass_it_on && is_released(facts, search->phases[current].phase)) ||
        node->frees_frame || may_change_unseen(search, current))
        facts.may_be_gone = true;
    if (node_stored_index(node, search->dispatch, &index))
        facts.indexes = coro_search_bit(index);
    else if (node_stores_index(node, search->dispatch))
        facts.indexes = ANY_INDEX;
    facts.may_have_finished |= node_marks_finished(node);
    return facts;
}

static void reach(struct search *search, uint32_t node, struct facts arriving)
{
    struct facts *known = &search->facts[node];

    if (arriving.indexes == 0 || ((arriving.indexes & ~known->indexes) == 0 &&
                                  arriving.may_have_finished <= known->may_have_finished &&
                                  arriving.may_be_gone <= known->may_be_gone))
        return;
    known->indexes |= arriving.indexes;
    known->may_have_finished |= arriving.may_have_finished;
    known->may_be_gone |= arriving.may_be_gone;
    VECTOR_PUSH(&search->pending, node);
}

static void follow_edges(struct search *search, uint32_t current)
{
    const struct node *node = &search->graph->nodes.items[current];
    struct facts leaving = after(search, current);
    bool decides = dispatch_is_decision(search->graph, search->dispatch, node);
    uint32_t targets[CORO_SEARCH_LAST_BIT];

    for (unsigned index = 0; decides && index < CORO_SEARCH_LAST_BIT; index++)
        targets[index] = dispatch_decide(search->graph, search->dispatch, current, index);
    for (uint32_t which = 0; which < node->edge_count; which++) {
        const struct edge *edge = node_edge(search->graph, node, which);
        struct facts facts = leaving;

        for (unsigned index = 0; decides && index < CORO_SEARCH_LAST_BIT; index++) {
            if (targets[index] != NO_NODE && targets[index] != edge->to)
                facts.indexes &= ~coro_search_bit(index);
        }
        if (edge->kind == EDGE_RESTART)
            facts = (struct facts){.indexes = ANY_INDEX};
        if (edge->kind != EDGE_NEXT || !search->is_dead_end[current] ||
            search->is_dead_end[edge->to])
            reach(search, edge->to, facts);
    }
}

static bool can_be_found(const struct node *node, struct facts facts, enum coro_phase phase)
{
    /* The phase tells a reader whether to look for a null resume pointer. */
    if (phase == CORO_PHASE_FINISHING ? !handles_exception(facts) : facts.may_have_finished)
        return false;
    if (node_is_call(node) && is_released(facts, phase) && !callee_aborts(node->callee))
        return false;
    return !facts.may_be_gone && !node->frees_frame;
}

/* Under GCC the body stores every index but the first. The fewer can be, the fewer frames fit. */
static uint32_t possible_indexes(const struct search *search)
{
    const uint32_t high = coro_search_bit(CORO_SEARCH_LAST_BIT);
    uint64_t index;

    if (search->dispatch->index_size != GCC_INDEX_SIZE)
        return ANY_INDEX;
    VECTOR_FOR_EACH (node, &search->graph->nodes) {
        if (node_stores_index(node, search->dispatch) &&
            (!node_stored_index(node, search->dispatch, &index) ||
             coro_search_bit(index + 1) == high))
            return ANY_INDEX;
    }
    return ~high;
}

static void mark_searches(struct search *search, struct node_phase *phases)
{
    search->facts = XCNEWVEC(struct facts, search->graph->nodes.count);
    reach(search, 0, (struct facts){.indexes = possible_indexes(search)});
    while (search->pending.count > 0)
        follow_edges(search, search->pending.items[--search->pending.count]);
    for (uint32_t i = 0; i < search->graph->nodes.count; i++) {
        const struct node *node = &search->graph->nodes.items[i];

        if (search->is_dead_end[i] && can_be_found(node, search->facts[i], phases[i].phase))
            phases[i].search_indexes = search->facts[i].indexes;
    }
    VECTOR_FREE(&search->pending);
    free(search->facts);
}

void dead_ends_mark(const struct graph *graph, const struct dispatch *dispatch,
                    struct node_phase *phases)
{
    struct search search = {
        .graph = graph,
        .dispatch = dispatch,
        .phases = phases,
        .is_dead_end = XCNEWVEC(bool, graph->nodes.count),
    };

    if (find_dead_ends(&search))
        mark_searches(&search, phases);
    free(search.is_dead_end);
}
