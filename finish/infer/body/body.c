/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Coroutines are independent of each other, so they are shared out among the processors. */
#include "finish/infer/body/body.h"

#include <libiberty/libiberty.h>

#include "binary/names.h"
#include "finish/infer/body/dead-ends.h"
#include "finish/infer/body/points.h"
#include "finish/infer/body/reentries.h"
#include "finish/infer/body/spans.h"
#include "finish/infer/body/staleness.h"
#include "finish/infer/link/gather.h"
#include "support/parallel.h"

struct analysis {
    const struct image *views;
    struct model *model;
    char **failures; /* for each coroutine: why it could not be read, or NULL */
    struct resumers resumers[MAX_THREADS];
};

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
        return stores_an_index(graph, &dispatch) ? dispatch : none;
    }
    /* With one point to resume at, clang has no switch, and the first test is the program's own. */
    if (stores_an_index(graph, &dispatch) ||
        destroy_tests_the_same(graph->world, coroutine, &dispatch))
        return dispatch;
    return none;
}

static void read_body(const struct flow *flow, struct resumers *resumers,
                      struct coroutine *coroutine)
{
    struct dispatch dispatch = find_dispatch(&flow->graph, coroutine);
    struct node_phase *phases = phases_find(&flow->graph, &dispatch, coroutine);
    bool lacks_index = coroutine->compiler == COMPILER_GCC && dispatch.index_size == 0;

    coroutine->index_offset = dispatch.index_offset;
    coroutine->index_size = dispatch.index_size;
    if (coroutine->compiler != COMPILER_NONE && !coroutine->index_is_stated && !lacks_index)
        points_find(flow, &dispatch, phases, coroutine);
    reentries_find(&flow->graph, phases, coroutine);
    gather_evidence(flow->graph.world, coroutine);
    dead_ends_mark(&flow->graph, &dispatch, phases);
    phases_follow_exits(flow, phases);
    spans_from_graph(&flow->graph, phases, coroutine);
    staleness_mark(&flow->graph, &dispatch, phases, resumers, &coroutine->marks);
    free(phases);
}

static void remark_on_failure(struct model *model, const struct coroutine *coroutine,
                              const char *cause)
{
    char *name = name_readable(coroutine->symbol ? coroutine->symbol : "a coroutine");

    model_remark(model, REMARK_GAP,
                 "the frame of %s is not tracked, because %s; a trace taken in it shows no "
                 "awaiters unless an anchor leads to it, or .cfi_coroutine_frame says where it is",
                 name, cause);
    free(name);
}

static void analyse_body(size_t position, void *context)
{
    struct analysis *analysis = context;
    const struct image *image = &analysis->views[parallel_thread()];
    struct coroutine *coroutine = &analysis->model->coroutines.items[position];
    struct world world = {image, image->machine, {0}};
    struct problem problem;
    struct flow flow;

    VECTOR_SORT_BY_KEY(&coroutine->stated_locations);
    if (flow_analyse(&flow, &world, coroutine->parts.items[0], coroutine->symbol, &problem)) {
        coroutine->parts.count = 0;
        VECTOR_FOR_EACH (part, &flow.graph.parts)
            VECTOR_PUSH(&coroutine->parts, part->extent);
        read_body(&flow, &analysis->resumers[parallel_thread()], coroutine);
    } else {
        spans_from_directives(coroutine);
        if (coroutine->stated_locations.count == 0)
            analysis->failures[position] = xstrdup(problem.text);
    }
    flow_free(&flow);
    interned_free(&world.terms);
}

void analyse_bodies(const struct image *views, struct model *model)
{
    size_t count = model->coroutines.count;
    struct analysis analysis = {
        .views = views, .model = model, .failures = XCNEWVEC(char *, count)};

    parallel_for(count, analyse_body, &analysis);
    for (size_t i = 0; i < count; i++) {
        if (analysis.failures[i])
            remark_on_failure(model, &model->coroutines.items[i], analysis.failures[i]);
        free(analysis.failures[i]);
    }
    free(analysis.failures);
    for (size_t i = 0; i < MAX_THREADS; i++)
        resumers_free(&analysis.resumers[i]);
}
