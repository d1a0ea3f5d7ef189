/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "finish/infer/body/handle-stores.h"

enum {
    MAX_OUTER_STEPS = 3 * LEAD_IN
};

struct findings {
    const struct dispatch *dispatch;
    struct coroutine *coroutine;
    VECTOR(struct cell) own_stores; /* of an address in its frame, to memory elsewhere */
};

static void note_store(struct findings *findings, const struct world *world,
                       const struct cell *store)
{
    if (store->size != WORD_SIZE || value_is_on_stack(&world->terms, store->address))
        return;
    if (store->address.term == TERM_FRAME) {
        if (store->value.term != TERM_ZERO)
            VECTOR_PUSH(&findings->coroutine->suspend_writes, store->address.offset);
    } else if (store->value.term == TERM_FRAME) {
        VECTOR_PUSH(&findings->own_stores, *store);
    }
}

static bool observe(struct explorer *explorer, struct path *path,
                    const struct instruction *instruction, const struct effects *effects)
{
    struct findings *findings = explorer->context;

    (void)instruction;
    for (const struct cell *store = effects->stores; store < effects->stores + effects->store_count;
         store++) {
        note_store(findings, explorer->world, store);
        path->is_marked |= cell_covers_index(store, findings->dispatch);
    }
    /* A path that has missed the suspension would spend the budget on the coroutine's own work. */
    return path->outer_steps < (path->is_marked ? MAX_OUTER_STEPS : LEAD_IN + 1);
}

/* As in: tail->next = this; tail = this. */
static bool appends(const struct findings *findings, const struct world *world,
                    const struct cell *store)
{
    VECTOR_FOR_EACH (other, &findings->own_stores) {
        if (value_is_fetched_through(&world->terms, store->address, other->address))
            return true;
    }
    return false;
}

void handle_stores_find(const struct suspend_paths *paths, const struct dispatch *dispatch,
                        struct coroutine *coroutine)
{
    const struct graph *graph = &paths->flow->graph;
    struct findings findings = {.dispatch = dispatch, .coroutine = coroutine};
    struct explorer explorer = suspend_paths_explorer(paths);

    explorer.observe = observe;
    explorer.context = &findings;
    for (uint32_t i = 0; i < graph->nodes.count && explorer.steps_left > 0; i++) {
        if (graph->nodes.items[i].is_reached && node_stores_index(&graph->nodes.items[i], dispatch))
            suspend_paths_explore(paths, &explorer, i, AFTER_LAST_CALL);
    }
    VECTOR_FOR_EACH (store, &findings.own_stores) {
        if (store->address.term >= FIRST_COMPUTED_TERM) {
            VECTOR_PUSH(&coroutine->handle_stores,
                        (struct handle_store){store->address.offset, store->value.offset,
                                              appends(&findings, graph->world, store)});
        }
    }
    VECTOR_FREE(&findings.own_stores);
}
