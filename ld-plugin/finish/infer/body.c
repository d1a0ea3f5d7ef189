/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "ld-plugin/finish/infer/body.h"

#include "ld-plugin/finish/infer/final-transfer.h"
#include "ld-plugin/finish/infer/points.h"
#include "ld-plugin/finish/infer/spans.h"
#include "support/names.h"

static bool stores_an_index(const struct graph *graph, const struct dispatch *dispatch)
{
    uint64_t index;

    VECTOR_FOR_EACH (node, &graph->nodes) {
        if (node->is_reached && node_stored_index(node, dispatch, &index) && index > 0)
            return true;
    }
    return false;
}

static bool destroy_tests_the_same(struct world *world, const struct coroutine *coroutine,
                                   const struct dispatch *dispatch)
{
    const struct function *function = image_function_containing(world->image, coroutine->destroy);
    struct problem ignored;
    struct flow flow;

    if (!function)
        return false;

    bool is_same = flow_analyse(&flow, world, (struct extent){function->start, function->end}, NULL,
                                &ignored) &&
                   dispatch_find(&flow.graph).index_offset == dispatch->index_offset;

    flow_free(&flow);
    return is_same;
}

static struct dispatch find_dispatch(const struct graph *graph, const struct coroutine *coroutine)
{
    const struct dispatch none = {.first_decision = NO_NODE};

    if (coroutine->index_is_stated || coroutine->compiler == COMPILER_NONE)
        return (struct dispatch){coroutine->index_offset, coroutine->index_size, NO_NODE};

    struct dispatch dispatch = dispatch_find(graph);

    if (dispatch.first_decision == NO_NODE)
        return none;
    if (coroutine->compiler == COMPILER_GCC) {
        dispatch.index_size = GCC_INDEX_SIZE;
        return dispatch;
    }
    /* With one point to resume at, clang has no switch, and the first test is the program's own. */
    if (stores_an_index(graph, &dispatch) ||
        destroy_tests_the_same(graph->world, coroutine, &dispatch))
        return dispatch;
    return none;
}

static void read_body(const struct flow *flow, struct coroutine *coroutine)
{
    struct dispatch dispatch = find_dispatch(&flow->graph, coroutine);
    struct node_phase *phases = phases_find(&flow->graph, &dispatch, coroutine);
    bool lacks_index = coroutine->compiler == COMPILER_GCC && dispatch.index_size == 0;

    coroutine->index_offset = dispatch.index_offset;
    coroutine->index_size = dispatch.index_size;
    spans_from_graph(&flow->graph, phases, coroutine);
    if (coroutine->compiler != COMPILER_NONE && !coroutine->index_is_stated && !lacks_index)
        points_find(flow, &dispatch, phases, coroutine);
    if (coroutine->link_source != CORO_SOURCE_DIRECTIVE)
        final_transfer_find(flow, &dispatch, coroutine);
    free(phases);
}

static void remark_on_failure(struct model *model, const struct coroutine *coroutine,
                              const struct problem *problem)
{
    char *name = name_readable(coroutine->symbol ? coroutine->symbol : "a coroutine");

    model_remark(model, REMARK_GAP,
                 "the frame of %s is not tracked, because %s; a trace taken in it shows no "
                 "awaiters unless an anchor leads to it, or .cfi_coroutine_frame says where it is",
                 name, problem->text);
    free(name);
}

static void analyse_body(const struct image *image, struct model *model,
                         struct coroutine *coroutine)
{
    struct world world = {image, architecture_for(image->header.e_machine), EMPTY_TERMS};
    struct problem problem;
    struct flow flow;

    VECTOR_SORT_BY_KEY(&coroutine->stated_locations);
    if (flow_analyse(&flow, &world, coroutine->parts.items[0], coroutine->symbol, &problem)) {
        coroutine->parts.count = 0;
        VECTOR_FOR_EACH (part, &flow.graph.parts)
            VECTOR_PUSH(&coroutine->parts, part->extent);
        read_body(&flow, coroutine);
    } else {
        spans_from_directives(coroutine);
        if (coroutine->stated_locations.count == 0)
            remark_on_failure(model, coroutine, &problem);
    }
    flow_free(&flow);
    interned_free(&world.terms);
}

void analyse_bodies(const struct image *image, struct model *model)
{
    VECTOR_FOR_EACH (coroutine, &model->coroutines)
        analyse_body(image, model, coroutine);
}
