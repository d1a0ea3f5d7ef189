/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * The frame is often in several places at once. A span keeps the places that all its instructions
 * have in common, and grows until none is left; so the longest-lived place is the one named.
 */
#include "finish/infer/body/spans.h"

#include "finish/flow/holders.h"

struct builder {
    const struct machine *machine;
    struct coroutine *coroutine;
    bool is_open;
    struct holders holders; /* of the last span */
};

static bool has_frame(enum coro_phase phase)
{
    return phase != CORO_PHASE_NONE && phase != CORO_PHASE_HANDING_OVER;
}

static void add_code(struct builder *builder, struct extent code, enum coro_phase phase,
                     struct holders holders)
{
    struct coroutine *coroutine = builder->coroutine;
    struct span *last = builder->is_open ? VECTOR_LAST(&coroutine->spans) : NULL;

    if (!has_frame(phase))
        holders = (struct holders){0};

    struct holders common = holders_common(builder->holders, holders);
    bool both_unknown = holders_are_empty(holders) && holders_are_empty(builder->holders);

    if (last && last->phase == phase && (both_unknown || !holders_are_empty(common))) {
        builder->holders = common;
    } else {
        VECTOR_PUSH(&coroutine->spans, (struct span){.start = code.start, .phase = phase});
        builder->holders = holders;
        builder->is_open = true;
    }
    last = VECTOR_LAST(&coroutine->spans);
    last->end = code.end;
    last->frame = holders_best(builder->holders, builder->machine);
}

/* A directive holds to the next one, or to the end of its part. */
static const struct stated_location *stated_at(const struct coroutine *coroutine,
                                               struct extent part, uint64_t address)
{
    const struct stated_location *stated = VECTOR_FLOOR(&coroutine->stated_locations, address);

    return stated && stated->address >= part.start ? stated : NULL;
}

static struct holders or_search(struct holders holders, struct node_phase found)
{
    if (holders_are_empty(holders) && found.search_indexes)
        holders.other =
            (struct coro_location){CORO_LOCATION_SEARCH, .offset = (int32_t)found.search_indexes};
    return holders;
}

static void add_node(struct builder *builder, const struct node *node, struct node_phase found,
                     struct extent part)
{
    enum coro_phase phase = found.phase;
    bool loses_frame =
        found.may_release_awaiter && ending_may_resume(&builder->coroutine->evidence.ending);
    struct extent code = {node->instruction.address, node_end(node)};
    const struct stated_location *stated = stated_at(builder->coroutine, part, code.start);

    if (stated) {
        add_code(builder, code, node->is_reached ? phase : CORO_PHASE_RUNNING,
                 (struct holders){.other = stated->location});
    } else if (!node->is_reached && builder->is_open && node_is_padding(node)) {
        /* It never runs, so it can go with whatever precedes it. */
        VECTOR_LAST(&builder->coroutine->spans)->end = code.end;
    } else if (!node->is_reached) {
        add_code(builder, code, CORO_PHASE_RUNNING, (struct holders){0});
    } else if (node_is_call(node)) {
        add_code(builder, (struct extent){code.start, code.end - 1}, phase,
                 or_search(node->before, found));
        add_code(builder, (struct extent){code.end - 1, code.end}, phase,
                 loses_frame ? (struct holders){0} : or_search(node->during_call, found));
    } else {
        add_code(builder, code, phase, or_search(node->before, found));
    }
}

void spans_from_graph(const struct graph *graph, const struct node_phase *phases,
                      struct coroutine *coroutine)
{
    VECTOR_FOR_EACH (part, &graph->parts) {
        struct builder builder = {.machine = graph->world->machine, .coroutine = coroutine};

        for (uint32_t i = part->first_node; i < part->first_node + part->node_count; i++)
            add_node(&builder, &graph->nodes.items[i], phases[i], part->extent);
    }
}

void spans_from_directives(struct coroutine *coroutine)
{
    VECTOR_FOR_EACH (part, &coroutine->parts) {
        struct span span = {part->start, part->end, .phase = CORO_PHASE_RUNNING};

        VECTOR_FOR_EACH (stated, &coroutine->stated_locations) {
            if (stated->address < part->start || stated->address >= part->end)
                continue;
            span.end = stated->address;
            VECTOR_PUSH(&coroutine->spans, span);
            span = (struct span){stated->address, part->end, CORO_PHASE_RUNNING, stated->location};
        }
        VECTOR_PUSH(&coroutine->spans, span);
    }
}
