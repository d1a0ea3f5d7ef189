/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "finish/infer/body/suspend-paths.h"

enum {
    MAX_STEPS = 6000,
    MAX_START_STEPS = 400,
};

static bool observe_start(struct explorer *explorer, struct path *path,
                          const struct instruction *instruction, const struct effects *effects)
{
    const struct cell *store = &effects->stores[0];

    (void)path;
    (void)instruction;
    if (effects->store_count > 0 && store->address.term == TERM_FRAME &&
        value_equal(store->value, (struct value){TERM_FRAME, 0})) {
        *(struct cell *)explorer->context = *store;
        explorer->steps_left = 0;
    }
    return true;
}

static bool end_path(struct explorer *explorer, struct path *path)
{
    (void)explorer;
    (void)path;
    return false;
}

/* GCC 12 keeps a handle to the frame in the frame, and passes that to await_suspend. */
static struct cell find_own_handle(const struct flow *flow, const struct dispatch *dispatch)
{
    uint32_t start = dispatch_target(&flow->graph, dispatch, 0);
    struct cell own = {0};
    struct path path = {0};
    struct explorer explorer = {
        .world = flow->graph.world,
        .next_site = flow_unused_site(flow),
        .steps_left = MAX_START_STEPS,
        .observe = observe_start,
        .observe_opaque_call = end_path,
        .context = &own,
    };

    if (start != NO_NODE) {
        flow_state_leading_to(flow, start, 0, &path.state);
        path.address = flow->graph.nodes.items[start].instruction.address;
        explore(&explorer, &path);
    }
    return own;
}

struct suspend_paths suspend_paths_new(const struct flow *flow, const struct dispatch *dispatch,
                                       enum compiler compiler)
{
    struct suspend_paths paths = {.flow = flow};

    if (compiler == COMPILER_GCC)
        paths.own_handle = find_own_handle(flow, dispatch);
    return paths;
}

struct explorer suspend_paths_explorer(const struct suspend_paths *paths)
{
    return (struct explorer){
        .world = paths->flow->graph.world,
        .next_site = flow_unused_site(paths->flow),
        .steps_left = MAX_STEPS,
    };
}

/* A path cannot be run through a jump table, such as the one that dispatches on the index. */
static unsigned measure_lead_in(const struct flow *flow, uint32_t node, enum lead_in lead_in)
{
    unsigned distance = 0;

    for (; distance < LEAD_IN - 1 && (node = flow_predecessor(flow, node)) != NO_NODE; distance++) {
        const struct node *earlier = &flow->graph.nodes.items[node];

        if (earlier->instruction.control == CONTROL_JUMP && earlier->target.term != TERM_ZERO)
            break;
        if (lead_in == AFTER_LAST_CALL && node_is_call(earlier))
            break;
    }
    return distance;
}

void suspend_paths_explore(const struct suspend_paths *paths, struct explorer *explorer,
                           uint32_t node, enum lead_in lead_in)
{
    struct path path = {0};
    unsigned distance = measure_lead_in(paths->flow, node, lead_in);
    uint32_t start = flow_state_leading_to(paths->flow, node, distance, &path.state);

    path.address = paths->flow->graph.nodes.items[start].instruction.address;
    if (paths->own_handle.size > 0 && path.state.cell_count < MAX_CELLS)
        path.state.cells[path.state.cell_count++] = paths->own_handle;
    explore(explorer, &path);
}
