/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Each path carries an activity, which a store of the index or of a null resume pointer changes.
 * An instruction collects the activities of all paths through it, and its phase is the one claim
 * that is safe for them all.
 *
 * Once a call returns to a coroutine that has suspended, its frame may be gone, or another's. If
 * only the epilogue is left, that is marked as handing over; so is the call itself, if it resumes
 * a handle.
 */
#include "finish/infer/body/phases.h"

#include <libiberty/libiberty.h>

#include "binary/lowering.h"
#include "finish/flow/callee.h"
#include "finish/flow/holders.h"

enum activity {
    RUNS = 1,
    SUSPENDS = 2,
    FINISHES = 4,
    DESTROYS = 8,
};

enum {
    MAX_EPILOGUE = 1024,
    MAX_DECIDED_EXIT = 64,
};

/* Stands for the point of paths that have nulled the resume pointer. */
#define FINAL_POINT (NO_POINT - 1)

struct paths {
    unsigned activities;
    uint32_t point;
};

struct search {
    const struct graph *graph;
    const struct dispatch *dispatch;
    struct paths *paths;
    VECTOR(uint32_t) pending;
    uint32_t resuming_side; /* of GCC's first decision, or NO_NODE */
};

/* A coroutine that frees its own frame has finished, though clang does not store that. */
static struct paths during(const struct node *node, struct paths paths)
{
    if (node->frees_frame && (paths.activities & ~DESTROYS))
        return (struct paths){(paths.activities & DESTROYS) | FINISHES, NO_POINT};
    return paths;
}

static void reach(struct search *search, uint32_t node, struct paths arriving)
{
    arriving = during(&search->graph->nodes.items[node], arriving);

    struct paths *known = &search->paths[node];
    struct paths merged = {known->activities | arriving.activities, arriving.point};

    if (known->activities && known->point != arriving.point)
        merged.point = NO_POINT;
    if (merged.activities != known->activities || merged.point != known->point) {
        *known = merged;
        VECTOR_PUSH(&search->pending, node);
    }
}

static struct paths after(const struct search *search, const struct node *node, struct paths paths)
{
    uint64_t index;

    if (node_marks_finished(node))
        return (struct paths){FINISHES, FINAL_POINT};
    if (!node_stores_index(node, search->dispatch) || paths.activities == FINISHES)
        return paths;
    /* Compilers merge the store of the final index with that of another. */
    if (paths.activities & FINISHES)
        return (struct paths){FINISHES | SUSPENDS, NO_POINT};
    return (struct paths){SUSPENDS,
                          node_stored_index(node, search->dispatch, &index) ? index : NO_POINT};
}

static void follow_edges(struct search *search, uint32_t current)
{
    const struct node *node = &search->graph->nodes.items[current];
    struct paths leaving = after(search, node, search->paths[current]);
    bool splits = current == search->dispatch->first_decision && search->resuming_side != NO_NODE;

    for (uint32_t which = 0; which < node->edge_count; which++) {
        const struct edge *edge = node_edge(search->graph, node, which);
        struct paths paths = leaving;

        if (splits) {
            paths.activities = edge->to == search->resuming_side ? RUNS : DESTROYS;
        } else if (edge->kind == EDGE_RESTART) {
            paths = (struct paths){RUNS, NO_POINT};
        } else if (edge->kind == EDGE_EXCEPTION && (paths.activities & SUSPENDS)) {
            /* An exception out of await_suspend resumes the coroutine. */
            paths = (struct paths){(paths.activities & ~SUSPENDS) | RUNS, NO_POINT};
        }
        reach(search, edge->to, paths);
    }
}

/* Where GCC's body goes for an even index, if its first decision is on nothing else. */
static uint32_t find_resuming_side(const struct graph *graph, const struct dispatch *dispatch)
{
    uint32_t first = dispatch->first_decision;

    if (first == NO_NODE)
        return NO_NODE;

    uint32_t even = dispatch_decide(graph, dispatch, first, 0);

    for (uint64_t index = 1; index <= 2 * GCC_INDEX_STEP; index++) {
        if ((dispatch_decide(graph, dispatch, first, index) == even) != (index % 2 == 0))
            return NO_NODE;
    }
    return even;
}

static enum coro_phase phase_of(unsigned activities)
{
    if (activities & RUNS)
        return activities & DESTROYS ? CORO_PHASE_RUNNING_IF_EVEN : CORO_PHASE_RUNNING;
    if (activities == 0 || (activities & DESTROYS))
        return CORO_PHASE_NONE;
    return activities & FINISHES ? CORO_PHASE_FINISHING : CORO_PHASE_SUSPENDING;
}

struct epilogue {
    uint32_t nodes[MAX_EPILOGUE];
    size_t count;
};

static bool is_listed(const struct epilogue *epilogue, uint32_t node)
{
    for (size_t i = epilogue->count; i-- > 0;) {
        if (epilogue->nodes[i] == node)
            return true;
    }
    return false;
}

/* Unoptimised clang branches on constants, towards code that destroys the frame. */
static bool is_never_taken(const struct graph *graph, const struct node *node,
                           const struct edge *edge)
{
    if (node->instruction.control != CONTROL_BRANCH)
        return false;
    return comparison_decide(graph->world, &node->condition, node->instruction.condition, NULL) ==
           (edge->kind == EDGE_NEXT ? HOLDS : FAILS);
}

/* Lists what runs after a call, if that does nothing but leave. The call itself comes first. */
static bool find_epilogue(const struct graph *graph, uint32_t call, struct epilogue *epilogue)
{
    bool leaves = false;

    epilogue->nodes[0] = call;
    epilogue->count = 1;
    for (size_t i = 0; i < epilogue->count; i++) {
        const struct node *node = &graph->nodes.items[epilogue->nodes[i]];

        if (i > 0 && node_is_call(node) && !callee_is_instrumentation(node->callee))
            return false;
        /* clang inlines the coroutine that is awaited, which then goes on working. */
        if (node->stores_lasting_data)
            return false;
        leaves |= node->leaves;
        for (uint32_t which = 0; which < node->edge_count; which++) {
            const struct edge *edge = node_edge(graph, node, which);

            if (edge->kind == EDGE_EXCEPTION || is_listed(epilogue, edge->to) ||
                is_never_taken(graph, node, edge))
                continue;
            if (epilogue->count == MAX_EPILOGUE)
                return false;
            epilogue->nodes[epilogue->count++] = edge->to;
        }
    }
    return leaves;
}

static bool resumes_a_handle(const struct graph *graph, const struct node *call)
{
    struct value handle;

    if (call->target.term == TERM_ZERO)
        return is_body_name(call->callee);
    if (value_is_word_at(&graph->world->terms, call->target, &handle))
        return value_equal(handle, call->first_argument);
    /* Several suspend points share the call, and each has loaded its target already. */
    return call->target.term >= FIRST_OPAQUE_TERM;
}

static bool ends_in_tail_call(const struct graph *graph, const struct epilogue *epilogue)
{
    for (size_t i = 0; i < epilogue->count; i++) {
        const struct node *node = &graph->nodes.items[epilogue->nodes[i]];

        if (node->leaves && node->instruction.control == CONTROL_JUMP)
            return true;
    }
    return false;
}

static void mark_hand_over(const struct graph *graph, uint32_t call, bool is_stated,
                           struct node_phase *phases)
{
    struct epilogue epilogue;
    bool only_leaves = find_epilogue(graph, call, &epilogue);

    for (size_t i = 1; only_leaves && i < epilogue.count; i++)
        phases[epilogue.nodes[i]].phase = CORO_PHASE_HANDING_OVER;
    if (is_stated || (only_leaves && resumes_a_handle(graph, &graph->nodes.items[call])))
        phases[call].phase = CORO_PHASE_HANDING_OVER;
    else if (only_leaves && phases[call].phase == CORO_PHASE_FINISHING)
        phases[call].may_release_awaiter = !ends_in_tail_call(graph, &epilogue);
}

/*
 * An epilogue may be shared with paths that only seem to run, such as GCC's resumption at the final
 * suspend. Those that have suspended must not take it for running, with a frame that is another's.
 */
static void mark_shared_epilogues(const struct search *search, uint32_t from,
                                  struct node_phase *phases)
{
    const struct graph *graph = search->graph;
    const struct node *node = &graph->nodes.items[from];

    for (uint32_t which = 0; which < node->edge_count; which++) {
        uint32_t to = node_edge(graph, node, which)->to;
        struct epilogue epilogue;

        if (!(search->paths[to].activities & RUNS) || node_is_call(&graph->nodes.items[to]) ||
            !find_epilogue(graph, to, &epilogue) || ends_in_tail_call(graph, &epilogue))
            continue;
        for (size_t i = 0; i < epilogue.count; i++)
            phases[epilogue.nodes[i]].phase = CORO_PHASE_HANDING_OVER;
    }
}

/* The last instructions, which run after the frame's register has been restored. */
static void mark_exit(const struct graph *graph, uint32_t last, struct node_phase *phases)
{
    for (uint32_t i = last; i > 0 && holders_are_empty(graph->nodes.items[i].before); i--) {
        if (phases[i].phase != CORO_PHASE_NONE)
            phases[i].phase = CORO_PHASE_HANDING_OVER;
        if (graph->nodes.items[i - 1].instruction.control != CONTROL_NEXT)
            break;
    }
}

static void mark_stated_hand_overs(const struct graph *graph, const struct coroutine *coroutine,
                                   struct node_phase *phases)
{
    VECTOR_FOR_EACH (address, &coroutine->stated_hand_overs) {
        uint32_t node = graph_node_at(graph, *address);

        while (node < graph->nodes.count && !node_is_call(&graph->nodes.items[node]))
            node++;
        if (node < graph->nodes.count)
            mark_hand_over(graph, node, true, phases);
    }
}

struct node_phase *phases_find(const struct graph *graph, const struct dispatch *dispatch,
                               const struct coroutine *coroutine)
{
    bool body_destroys = coroutine->compiler == COMPILER_GCC && dispatch->index_size > 0;
    struct node_phase *phases = XNEWVEC(struct node_phase, graph->nodes.count);
    struct search search = {
        .graph = graph,
        .dispatch = dispatch,
        .paths = XCNEWVEC(struct paths, graph->nodes.count),
        .resuming_side = body_destroys ? find_resuming_side(graph, dispatch) : NO_NODE,
    };

    reach(&search, 0, (struct paths){body_destroys ? RUNS | DESTROYS : RUNS, NO_POINT});
    while (search.pending.count > 0)
        follow_edges(&search, search.pending.items[--search.pending.count]);

    for (uint32_t i = 0; i < graph->nodes.count; i++) {
        struct paths paths = search.paths[i];

        phases[i] = (struct node_phase){
            .phase = phase_of(paths.activities),
            .point = paths.activities == SUSPENDS ? paths.point : NO_POINT,
            .has_finished = paths.point == FINAL_POINT,
        };
    }
    for (uint32_t i = 0; i < graph->nodes.count; i++) {
        const struct node *node = &graph->nodes.items[i];

        if (node_is_call(node) && (search.paths[i].activities & (SUSPENDS | FINISHES)) &&
            !callee_is_instrumentation(node->callee))
            mark_hand_over(graph, i, false, phases);
        if (search.paths[i].activities == SUSPENDS || search.paths[i].activities == FINISHES)
            mark_shared_epilogues(&search, i, phases);
        if (node->is_reached && node->leaves && node->instruction.control != CONTROL_BRANCH &&
            coroutine->compiler != COMPILER_NONE)
            mark_exit(graph, i, phases);
    }
    mark_stated_hand_overs(graph, coroutine, phases);
    VECTOR_FREE(&search.pending);
    free(search.paths);
    return phases;
}

static uint32_t next_if_decided(const struct graph *graph, const struct node *node,
                                const struct comparison *condition)
{
    if (node->instruction.control != CONTROL_BRANCH)
        return node->edge_count == 1 ? node_edge(graph, node, 0)->to : NO_NODE;

    enum verdict verdict =
        comparison_decide(graph->world, condition, node->instruction.condition, NULL);

    for (uint32_t which = 0; which < node->edge_count; which++) {
        const struct edge *edge = node_edge(graph, node, which);

        if (verdict == (edge->kind == EDGE_NEXT ? FAILS : HOLDS))
            return edge->to;
    }
    return NO_NODE;
}

/* Lists the way out from a node, if constants decide every branch and it does nothing else. */
static bool find_decided_exit(const struct flow *flow, uint32_t from, struct epilogue *exit)
{
    const struct graph *graph = &flow->graph;
    struct state state;
    struct effects effects;
    uint32_t current = flow_state_leading_to(flow, from, 0, &state);

    for (exit->count = 0; exit->count < MAX_DECIDED_EXIT;) {
        const struct node *node = &graph->nodes.items[current];

        if (node_is_call(node) || node->stores_lasting_data)
            return false;
        exit->nodes[exit->count++] = current;
        if (node->leaves)
            return node->instruction.control == CONTROL_RETURN;
        state_step(&state, graph->world, &node->instruction, site_of(current), UNDECIDED, &effects);
        current = next_if_decided(graph, node, &effects.condition);
        if (current == NO_NODE)
            return false;
    }
    return false;
}

static bool leads_to_running(const struct graph *graph, const struct node *node,
                             const struct node_phase *phases)
{
    return node->edge_count == 1 &&
           phases[node_edge(graph, node, 0)->to].phase == CORO_PHASE_RUNNING;
}

void phases_follow_exits(const struct flow *flow, struct node_phase *phases)
{
    const struct graph *graph = &flow->graph;

    for (uint32_t i = 0; i < graph->nodes.count; i++) {
        struct epilogue exit;

        if (phases[i].phase != CORO_PHASE_SUSPENDING ||
            !leads_to_running(graph, &graph->nodes.items[i], phases) ||
            !find_decided_exit(flow, i, &exit))
            continue;
        for (size_t step = 1; step < exit.count; step++) {
            struct node_phase *shared = &phases[exit.nodes[step]];

            if (shared->phase == CORO_PHASE_RUNNING)
                *shared =
                    (struct node_phase){.phase = CORO_PHASE_SUSPENDING, .point = phases[i].point};
            else if (shared->point != phases[i].point)
                shared->point = NO_POINT;
        }
    }
}
