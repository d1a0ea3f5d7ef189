/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "ld-plugin/finish/infer/handle-stores.h"

enum {
    MAX_OUTER_STEPS = 3 * LEAD_IN
};

static bool observe(struct explorer *explorer, struct path *path,
                    const struct instruction *instruction, const struct effects *effects)
{
    struct coroutine *coroutine = explorer->context;

    (void)instruction;
    for (const struct cell *store = effects->stores; store < effects->stores + effects->store_count;
         store++) {
        struct value address = store->address;

        if (store->value.term == TERM_FRAME && address.term >= FIRST_COMPUTED_TERM &&
            !value_is_on_stack(&explorer->world->terms, address))
            VECTOR_PUSH(&coroutine->handle_stores,
                        (struct handle_store){address.offset, store->value.offset});
    }
    return path->outer_steps < MAX_OUTER_STEPS;
}

void handle_stores_find(const struct suspend_paths *paths, const struct dispatch *dispatch,
                        struct coroutine *coroutine)
{
    const struct graph *graph = &paths->flow->graph;
    struct explorer explorer = suspend_paths_explorer(paths);

    explorer.observe = observe;
    explorer.context = coroutine;
    for (uint32_t i = 0; i < graph->nodes.count && explorer.steps_left > 0; i++) {
        if (graph->nodes.items[i].is_reached && node_stores_index(&graph->nodes.items[i], dispatch))
            suspend_paths_explore(paths, &explorer, i);
    }
}
