/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * While await_suspend runs, its coroutine can be resumed and finish, and another can get the
 * frame's address. The frame mostly shows that, by its suspend index or its resume pointer. But the
 * new one may wait at the very same co_await, and then only the PC can tell: it lies after a
 * resumption.
 *
 * In the functions that a body calls, the code before any resumption is marked, and not that after
 * it. A resumption may be a tail call, which leaves code on the stack that we have never seen.
 */
#include "finish/infer/body/staleness.h"

#include <libiberty/libiberty.h>

#include "finish/flow/flow.h"

/* A function whose marks are being found. */
struct marking {
    const struct graph *graph;
    const struct dispatch *dispatch; /* these two are NULL unless it is a body */
    const struct node_phase *phases;
    struct resumers *resumers;
    VECTOR(uint64_t) callees; /* that may resume, and have yet to be marked */
    uint8_t *flags;           /* for each node */
};

static bool has_suspended(const struct marking *marking, uint32_t node)
{
    return !marking->phases || marking->phases[node].phase == CORO_PHASE_SUSPENDING ||
           marking->phases[node].phase == CORO_PHASE_FINISHING;
}

/* Only a coroutine that runs does this, so the frame is its own again. */
static bool suspends_anew(const struct marking *marking, const struct node *node)
{
    return marking->phases &&
           (node_stores_index(node, marking->dispatch) || node_marks_finished(node));
}

static void flag_what_follows(struct marking *marking, uint32_t call)
{
    VECTOR(uint32_t) pending = {0};

    VECTOR_PUSH(&pending, call);
    while (pending.count > 0) {
        const struct node *node = &marking->graph->nodes.items[pending.items[--pending.count]];

        for (uint32_t which = 0; which < node->edge_count && !suspends_anew(marking, node);
             which++) {
            uint32_t next = node_edge(marking->graph, node, which)->to;

            if (!has_suspended(marking, next) || (marking->flags[next] & CORO_STATE_AFTER_RESUME))
                continue;
            marking->flags[next] |= CORO_STATE_AFTER_RESUME;
            VECTOR_PUSH(&pending, next);
        }
    }
    VECTOR_FREE(&pending);
}

static void flag_resumptions(struct marking *marking)
{
    const struct graph *graph = marking->graph;

    for (uint32_t i = 0; i < graph->nodes.count; i++) {
        const struct node *node = &graph->nodes.items[i];

        if (!node_calls_out(node) || !has_suspended(marking, i))
            continue;

        uint64_t resumer = resumers_callee(marking->resumers, graph->world, node);

        if (resumer && resumers_claim(marking->resumers, resumer))
            VECTOR_PUSH(&marking->callees, resumer);
        if (node_is_call(node) && (resumer || node_resumes_handle(graph, node))) {
            marking->flags[i] |= CORO_STATE_CALL_MAY_RESUME;
            flag_what_follows(marking, i);
        }
    }
}

static struct code_mark mark_of(const struct marking *marking, uint32_t node)
{
    struct code_mark mark = {.flags = marking->flags[node]};

    if (!marking->phases) {
        mark.flags =
            mark.flags & CORO_STATE_AFTER_RESUME ? 0 : mark.flags | CORO_STATE_BEFORE_RESUME;
        return mark;
    }

    const struct node_phase *found = &marking->phases[node];

    if (mark.flags & CORO_STATE_AFTER_RESUME)
        mark.flags = CORO_STATE_AFTER_RESUME;
    if (found->phase == CORO_PHASE_FINISHING && found->has_finished)
        mark.flags |= CORO_STATE_HAS_FINISHED;
    if (found->phase == CORO_PHASE_SUSPENDING && found->point != NO_POINT) {
        mark.flags |= CORO_STATE_HAS_INDEX;
        mark.index_byte = found->point;
    }
    return mark;
}

static bool continues(const struct code_mark *last, struct code_mark mark, uint64_t start)
{
    return last->end == start && last->flags == mark.flags && last->index_byte == mark.index_byte;
}

static void add_mark(mark_list *marks, struct code_mark mark, uint64_t start, uint64_t end)
{
    if (marks->count > 0 && continues(VECTOR_LAST(marks), mark, start))
        VECTOR_LAST(marks)->end = end;
    else if (mark.flags)
        VECTOR_PUSH(marks, (struct code_mark){start, end, mark.flags, mark.index_byte});
}

static void mark_function(struct marking *marking, mark_list *marks)
{
    const struct graph *graph = marking->graph;

    marking->flags = XCNEWVEC(uint8_t, graph->nodes.count);
    flag_resumptions(marking);
    for (uint32_t i = 0; i < graph->nodes.count; i++) {
        const struct node *node = &graph->nodes.items[i];

        if (!node->is_reached || !has_suspended(marking, i))
            continue;

        struct code_mark during = mark_of(marking, i);
        struct code_mark before = during;

        before.flags &= ~CORO_STATE_CALL_MAY_RESUME;
        add_mark(marks, before, node->instruction.address, node_end(node) - 1);
        add_mark(marks, during, node_end(node) - 1, node_end(node));
    }
    free(marking->flags);
}

static bool analyse_callee(struct flow *flow, struct world *world, uint64_t entry)
{
    const struct function *function = image_function_containing(world->image, entry);
    const struct symbol *symbol = image_symbol_at(world->image, entry);
    struct problem ignored;

    return flow_analyse(flow, world, (struct extent){entry, function->end},
                        symbol ? symbol->name : NULL, &ignored);
}

void staleness_mark(const struct graph *graph, const struct dispatch *dispatch,
                    const struct node_phase *phases, struct resumers *resumers, mark_list *marks)
{
    struct marking marking = {
        .graph = graph, .dispatch = dispatch, .phases = phases, .resumers = resumers};

    mark_function(&marking, marks);
    marking.dispatch = NULL;
    marking.phases = NULL;
    while (marking.callees.count > 0) {
        struct flow flow;

        marking.graph = &flow.graph;
        if (analyse_callee(&flow, graph->world, marking.callees.items[--marking.callees.count]))
            mark_function(&marking, marks);
        flow_free(&flow);
    }
    VECTOR_FREE(&marking.callees);
}
