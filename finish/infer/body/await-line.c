/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * No compiler records the line of a suspend point in a way that survives optimisation, so the
 * evidence is tried in the order of its worth: the calls that the co_await makes by name, the store
 * of the index, and last whatever code is near.
 */
#include "finish/infer/body/await-line.h"

#include <string.h>

#include "finish/flow/callee.h"

enum {
    /* In instructions, from a store or a resume target. */
    MAX_DISTANCE = 256,
    MAX_SCHEDULING_DISTANCE = 6,
};

static const struct source_line no_line;

static const struct node *node_at(const struct await_lines *lines, uint32_t node)
{
    return &lines->flow->graph.nodes.items[node];
}

static bool is_in_body(const struct await_lines *lines, struct source_line line)
{
    struct source_line first = lines->opening;

    if (source_line_equal(line, lines->closing))
        return false;
    /* GCC leaves the lines of inlined code on instructions that are outside it. */
    return line.number > first.number &&
           source_line_equal((struct source_line){line.file, first.number}, first);
}

static struct source_line body_line_of(const struct await_lines *lines, uint32_t node)
{
    if (node == NO_NODE || !is_in_body(lines, lines->body.places[node].line))
        return no_line;
    return lines->body.places[node].line;
}

/* Whether the node is part of a call to this member of an awaiter, inlined or not. */
static bool calls(const struct await_lines *lines, uint32_t node, const char *member)
{
    const struct source_place *place = &lines->body.places[node];

    return place->line.number > 0 &&
           strstr(place->inlined ? place->inlined : node_at(lines, node)->callee, member);
}

static bool starts_to_suspend(const struct await_lines *lines, uint32_t node)
{
    return calls(lines, node, "await_suspend") || calls(lines, node, "await_ready");
}

/* Whether a sanitizer's complaint follows at once. */
static bool leads_to_report(const struct await_lines *lines, uint32_t node)
{
    const struct graph *graph = &lines->flow->graph;

    for (int i = 0; i < MAX_SCHEDULING_DISTANCE && node + 1 < graph->nodes.count; i++, node++) {
        if (node_at(lines, node)->instruction.control != CONTROL_NEXT)
            break;
    }
    return callee_is_instrumentation(node_at(lines, node)->callee);
}

/* The next node on the likeliest path: straight on, or where a jump goes. */
static uint32_t successor(const struct await_lines *lines, uint32_t current)
{
    const struct node *node = node_at(lines, current);
    uint32_t next = NO_NODE;

    for (uint32_t which = 0; which < node->edge_count; which++) {
        const struct edge *edge = node_edge(&lines->flow->graph, node, which);

        if (edge->kind == EDGE_EXCEPTION || edge->kind == EDGE_RESTART)
            continue;
        if (next == NO_NODE || (edge->kind == EDGE_NEXT && !leads_to_report(lines, edge->to)))
            next = edge->to;
    }
    return next;
}

/* Code that suspend points share has the line of any one of them, so it is left out. */
static void list_suspending_code(struct await_lines *lines)
{
    for (uint32_t node = 0; node < lines->flow->graph.nodes.count; node++) {
        uint32_t point = lines->phases[node].point;

        if (point != NO_POINT && starts_to_suspend(lines, node))
            VECTOR_PUSH(&lines->suspend_calls, (struct suspend_call){point, node});
    }
    VECTOR_SORT_BY_KEY(&lines->suspend_calls);
}

static struct source_line line_of_await_suspend(struct await_lines *lines,
                                                const struct suspend_site *site)
{
    const struct suspend_call *call = VECTOR_FLOOR(&lines->suspend_calls, site->index);

    if (call && call->index == site->index)
        return lines->body.places[call->node].line;

    /* The scheduler may have put all of it before the store. */
    uint32_t node = site->store;

    for (int i = 0; node != NO_NODE && i < MAX_SCHEDULING_DISTANCE; i++) {
        if (node_is_call(node_at(lines, node)))
            break;
        if (starts_to_suspend(lines, node))
            return lines->body.places[node].line;
        node = flow_predecessor(lines->flow, node);
    }
    return no_line;
}

static struct source_line line_of_store(struct await_lines *lines, const struct suspend_site *site)
{
    return body_line_of(lines, site->store);
}

/* The first node from the resume target on that the user's own code accounts for. */
static uint32_t first_in_body(const struct await_lines *lines, const struct suspend_site *site)
{
    uint32_t node = site->target;

    for (int i = 0; node != NO_NODE && i < MAX_DISTANCE; i++) {
        if (calls(lines, node, "await_resume") || body_line_of(lines, node).number)
            return node;
        if (node_stores_index(node_at(lines, node), lines->dispatch))
            break;
        node = successor(lines, node);
    }
    return NO_NODE;
}

static struct source_line line_of_await_resume(struct await_lines *lines,
                                               const struct suspend_site *site)
{
    uint32_t first = first_in_body(lines, site);
    uint32_t node = first;

    /* Its arguments come first, on the same line. */
    for (int i = 0; node != NO_NODE && i < MAX_DISTANCE; i++) {
        struct source_line line = lines->body.places[node].line;

        if (calls(lines, node, "await_resume"))
            return line;
        if (node_stores_index(node_at(lines, node), lines->dispatch) ||
            (is_in_body(lines, line) && !source_line_equal(line, lines->body.places[first].line)))
            break;
        node = successor(lines, node);
    }
    return no_line;
}

static bool open_ramp(struct await_lines *lines)
{
    struct world *world = lines->flow->graph.world;
    const struct function *function =
        image_function_containing(world->image, lines->coroutine->ramp);
    struct problem ignored;

    if (!lines->has_tried_ramp && function) {
        lines->ramp_graph.world = world;
        if (graph_add_part(&lines->ramp_graph, (struct extent){function->start, function->end},
                           &ignored))
            placed_code_open(&lines->ramp, &lines->ramp_graph);
    }
    lines->has_tried_ramp = true;
    return lines->ramp.places != NULL;
}

static bool stores_in_ramp(const struct instruction *instruction, const struct dispatch *dispatch,
                           uint64_t index)
{
    const struct operation *move = &instruction->operations[0];

    return instruction->operation_count == 1 && move->opcode == OP_MOVE &&
           move->destination.kind == OPERAND_MEMORY &&
           move->destination.size == dispatch->index_size &&
           move->destination.constant == dispatch->index_offset &&
           move->left.kind == OPERAND_CONSTANT && (uint64_t)move->left.constant == index;
}

/* clang runs an eager coroutine's first stretch in the ramp, where the frame is not tracked. */
static struct source_line line_in_ramp(struct await_lines *lines, const struct suspend_site *site)
{
    if (site->store != NO_NODE || !open_ramp(lines))
        return no_line;

    struct source_line found = no_line;

    for (uint32_t i = 0; i < lines->ramp_graph.nodes.count; i++) {
        const struct source_place *place = &lines->ramp.places[i];
        const struct instruction *instruction = &lines->ramp_graph.nodes.items[i].instruction;

        if (!place->inlined && place->line.number > 0 &&
            stores_in_ramp(instruction, lines->dispatch, site->index))
            return place->line;
        if (lines->dispatch->index_size == 0 && place->inlined &&
            strstr(place->inlined, "await_suspend") && is_in_body(lines, place->line))
            found = place->line;
    }
    return found;
}

/* A co_await that gives nothing back still ends by destroying the task that it awaited. */
static struct source_line line_of_destructor(struct await_lines *lines,
                                             const struct suspend_site *site)
{
    uint32_t node = site->target;

    for (int i = 0; node != NO_NODE && i < MAX_SCHEDULING_DISTANCE; i++) {
        const char *inlined = lines->body.places[node].inlined;

        if (inlined && *inlined == '~' && body_line_of(lines, node).number)
            return body_line_of(lines, node);
        if (node_is_call(node_at(lines, node)))
            break;
        node = successor(lines, node);
    }
    return no_line;
}

static struct source_line line_before_store(struct await_lines *lines,
                                            const struct suspend_site *site)
{
    uint32_t node = site->store;

    for (int i = 0; node != NO_NODE && i < MAX_DISTANCE; i++) {
        if (body_line_of(lines, node).number)
            return body_line_of(lines, node);
        node = flow_predecessor(lines->flow, node);
    }
    return no_line;
}

static struct source_line line_at_target(struct await_lines *lines, const struct suspend_site *site)
{
    return body_line_of(lines, first_in_body(lines, site));
}

typedef struct source_line (*line_rule)(struct await_lines *, const struct suspend_site *);

static struct source_line line_of(struct await_lines *lines, const struct suspend_site *site,
                                  bool *is_approximate)
{
    static const line_rule for_gcc[] = {
        line_of_await_suspend, line_of_store, line_of_await_resume, line_of_destructor, NULL,
    };
    static const line_rule for_clang[] = {
        line_of_store, line_of_await_suspend, line_of_await_resume,
        line_in_ramp,  line_of_destructor,    NULL,
    };
    bool is_gcc = lines->coroutine->compiler == COMPILER_GCC;
    struct source_line line = no_line;

    if (is_gcc && site->index == GCC_INITIAL_SUSPEND)
        return lines->opening;
    for (const line_rule *rule = is_gcc ? for_gcc : for_clang; *rule && !line.number; rule++)
        line = (*rule)(lines, site);
    if (line.number)
        return line;
    line = line_before_store(lines, site);
    /* With no sign of a co_await, clang's first point is the initial suspend. */
    if (!line.number && site->index == 0)
        return lines->opening;
    *is_approximate = true;
    return line.number ? line : line_at_target(lines, site);
}

uint64_t await_lines_pc(struct await_lines *lines, const struct suspend_site *site,
                        bool *is_approximate)
{
    struct source_line line = line_of(lines, site, is_approximate);

    if (line.number == 0)
        return 0;

    uint64_t pc = placed_code_pc(&lines->body, line);

    return pc || !open_ramp(lines) ? pc : placed_code_pc(&lines->ramp, line);
}

bool await_lines_open(struct await_lines *lines)
{
    const struct graph *graph = &lines->flow->graph;

    if (!placed_code_open(&lines->body, graph))
        return false;

    const struct source_place *places = lines->body.places;

    lines->opening = places[0].line;
    if (lines->dispatch->first_decision != NO_NODE)
        lines->closing = places[lines->dispatch->first_decision].line;
    list_suspending_code(lines);
    return true;
}

void await_lines_free(struct await_lines *lines)
{
    placed_code_free(&lines->body);
    placed_code_free(&lines->ramp);
    graph_free(&lines->ramp_graph);
    VECTOR_FREE(&lines->suspend_calls);
}
