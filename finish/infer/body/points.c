/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * A suspend point shows twice: as a store of its index, and as a case of the dispatch. Either may
 * be out of sight: the store can be in the ramp, or merged with others into the store of a
 * register, and cases that go on alike are merged too. So both are listed.
 */
#include "finish/infer/body/points.h"

#include "finish/infer/body/await-line.h"

enum {
    MAX_POINTS = UINT16_MAX / 2
};

typedef VECTOR(struct suspend_site) site_vector;

struct numbering {
    uint64_t first;
    uint64_t step;
    bool has_final_case; /* the dispatch has a case for the final suspend, reached or not */
};

static struct suspend_site *site_for(site_vector *sites, struct numbering numbering, uint64_t index)
{
    uint64_t position = (index - numbering.first) / numbering.step;

    if (index < numbering.first || (index - numbering.first) % numbering.step != 0 ||
        position >= MAX_POINTS)
        return NULL;
    while (sites->count <= position) {
        uint64_t next = numbering.first + sites->count * numbering.step;

        VECTOR_PUSH(sites, (struct suspend_site){next, NO_NODE, NO_NODE});
    }
    return &sites->items[position];
}

/* An index that has no case leads to a trap, which may lie in the cold part. */
static bool is_case(const struct graph *graph, uint32_t target)
{
    if (target == NO_NODE)
        return false;

    const struct node *node = &graph->nodes.items[target];

    if (node->instruction.control == CONTROL_JUMP && node->edge_count == 1)
        node = &graph->nodes.items[node_edge(graph, node, 0)->to];
    return node->instruction.control != CONTROL_TRAP;
}

static bool is_new_case(const site_vector *sites, uint32_t target)
{
    VECTOR_FOR_EACH (site, sites) {
        if (site->target == target)
            return false;
    }
    return true;
}

/* Nobody waits at the final suspend: there, the resume pointer is null. */
static bool is_final(const struct flow *flow, const struct node_phase *phases, uint32_t store)
{
    enum {
        MAX_STORE_GAP = 4
    };
    const struct graph *graph = &flow->graph;

    if (phases[store].phase == CORO_PHASE_FINISHING)
        return true;
    for (uint32_t i = store; i < store + MAX_STORE_GAP && i < graph->nodes.count; i++) {
        if (graph->nodes.items[i].instruction.control != CONTROL_NEXT)
            break;
        if (node_marks_finished(&graph->nodes.items[i]))
            return true;
    }
    return false;
}

static site_vector list_sites(const struct flow *flow, const struct dispatch *dispatch,
                              const struct node_phase *phases, struct numbering numbering)
{
    const struct graph *graph = &flow->graph;
    uint64_t final_index = UINT64_MAX;
    site_vector sites = {0};
    uint64_t index;

    site_for(&sites, numbering, numbering.first);
    for (uint32_t i = 0; i < graph->nodes.count; i++) {
        const struct node *node = &graph->nodes.items[i];

        if (!node->is_reached || !node_stored_index(node, dispatch, &index))
            continue;

        struct suspend_site *site = site_for(&sites, numbering, index);

        if (!site)
            continue;
        if (is_final(flow, phases, i))
            final_index = index;
        else if (site->store == NO_NODE)
            site->store = i;
    }
    VECTOR_FOR_EACH (site, &sites)
        site->target = dispatch_target(graph, dispatch, site->index);

    /* The final suspend has the highest index, so no other case follows it. */
    if (VECTOR_LAST(&sites)->index == final_index) {
        sites.count--;
        return sites;
    }
    while (sites.count < MAX_POINTS) {
        index = VECTOR_LAST(&sites)->index + numbering.step;

        uint32_t target = dispatch_target(graph, dispatch, index);

        if (!is_case(graph, target)) {
            /* A body that can only throw or abort never stores the final index. */
            if (numbering.has_final_case && sites.count > 1 &&
                VECTOR_LAST(&sites)->store == NO_NODE)
                sites.count--;
            break;
        }
        if (!is_new_case(&sites, target))
            break;
        site_for(&sites, numbering, index)->target = target;
    }
    return sites;
}

static bool is_stated(const struct coroutine *coroutine, size_t stated_count, uint64_t index)
{
    for (size_t i = 0; i < stated_count; i++) {
        if (coroutine->points.items[i].index == index)
            return true;
    }
    return false;
}

static void mark_awaits(const struct graph *graph, const struct dispatch *dispatch,
                        const site_vector *sites, struct coroutine *coroutine)
{
    uint64_t index;

    VECTOR_FOR_EACH (node, &graph->nodes) {
        if (node->is_reached && node_stored_index(node, dispatch, &index))
            VECTOR_PUSH(&coroutine->await_marks,
                        (struct await_mark){node->instruction.address, index, .continues = false});
    }
    VECTOR_FOR_EACH (site, sites) {
        if (site->target != NO_NODE)
            VECTOR_PUSH(&coroutine->await_marks,
                        (struct await_mark){graph->nodes.items[site->target].instruction.address,
                                            site->index, .continues = true});
    }
}

static void note_lines(struct function_lines *lines, struct coroutine *coroutine)
{
    VECTOR_FOR_EACH (point, &coroutine->points)
        point->line = source_line_key(function_lines_place(lines, point->pc - 1).line);
}

void points_find(const struct flow *flow, const struct dispatch *dispatch,
                 const struct node_phase *phases, struct coroutine *coroutine)
{
    const struct numbering for_gcc = {GCC_INITIAL_SUSPEND, GCC_INDEX_STEP, true};
    const struct numbering for_clang = {0, 1, false};
    site_vector sites = list_sites(flow, dispatch, phases,
                                   coroutine->compiler == COMPILER_GCC ? for_gcc : for_clang);
    struct await_lines lines = {
        .flow = flow,
        .dispatch = dispatch,
        .phases = phases,
        .coroutine = coroutine,
    };
    bool has_lines = await_lines_open(&lines);
    size_t stated_count = coroutine->points.count;

    VECTOR_FOR_EACH (site, &sites) {
        uint32_t near = site->store != NO_NODE ? site->store : site->target;

        if (near == NO_NODE || is_stated(coroutine, stated_count, site->index))
            continue;

        bool is_approximate = false;
        uint64_t pc = has_lines ? await_lines_pc(&lines, site, &is_approximate) : 0;

        VECTOR_PUSH(&coroutine->points,
                    (struct resume_point){
                        .index = site->index,
                        .pc = pc ? pc : node_end(&flow->graph.nodes.items[near]),
                        .is_approximate = is_approximate || (has_lines && !pc),
                    });
    }
    mark_awaits(&flow->graph, dispatch, &sites, coroutine);
    if (has_lines) {
        note_lines(&lines.body.lines, coroutine);
        await_lines_free(&lines);
    }
    VECTOR_FREE(&sites);
}
