/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The chains form a tree, from the outermost awaiter inward. A chain's number is its last node's.
 */
#include "profile/wait/tally.h"

#include <stdio.h>
#include <sys/param.h>

#define NO_NODE UINT32_MAX

enum {
    /* What is left of an awaiter's time counts only beyond so many standard errors. */
    SIGNIFICANT_ERRORS = 3
};

struct node_key {
    struct sample_frame frame;
    uint32_t parent;
    uint32_t program_name;
    uint32_t end;
    uint32_t is_in_task; /* the frame is not a native one */
};

struct tally_node {
    struct node_key key;
    uint32_t awaiter; /* the next node outward that is a suspended coroutine, if this is one too */
    uint64_t sightings;
    double total_ns;
    double unconfirmed_ns; /* of that */
    double inner_ns;       /* of that, what other chains have been charged */
    double variance;       /* an upper bound, for the total less the inner time */
};

struct frame_context {
    struct profile *profile;
    const struct program *process;
};

static struct sample_frame locate(void *data, uint64_t address)
{
    const struct frame_context *context = data;
    const struct module *module = program_module_at(context->process, address);

    if (!module)
        return (struct sample_frame){.module = SAMPLE_NO_MODULE};
    return (struct sample_frame){.module = profile_add_module(context->profile, module->file),
                                 .address = address - module->bias};
}

uint32_t tally_chain(struct tally *tally, const struct program *process, uint32_t program_name,
                     const struct trace *trace)
{
    struct frame_context context = {&tally->recording->profile, process};
    uint32_t number = NO_NODE;
    uint32_t awaiter = NO_NODE;

    for (size_t i = MIN(trace->frames.count, SAMPLE_DEPTH_MAX); i-- > 0;) {
        const struct sframe_coro_frame *frame = &trace->frames.items[i];
        struct node_key key = {
            .frame = sample_frame_of(frame, locate, &context),
            .parent = number,
            .program_name = program_name,
            .end = trace->frames.count > SAMPLE_DEPTH_MAX ? SFRAME_CORO_END_LIMIT : trace->end,
            .is_in_task = frame->kind != SFRAME_CORO_KIND_NATIVE,
        };

        number = interned_index(&tally->keys, &key, sizeof key);
        if (number == tally->nodes.count)
            VECTOR_PUSH(
                &tally->nodes,
                (struct tally_node){key, .awaiter = key.frame.is_suspended ? awaiter : NO_NODE});
        if (key.frame.is_suspended)
            awaiter = number;
    }
    return number;
}

/* A group of sightings adds the square of its whole weight. */
static double variance_of(struct weight weight)
{
    return (double)weight.ns * (double)weight.ns * (1.0 + weight.companions);
}

void tally_take_back(struct tally *tally, uint32_t chain, struct weight weight)
{
    struct tally_node *node = &tally->nodes.items[chain];

    node->inner_ns += (double)weight.ns;
    node->variance += variance_of(weight);
}

void tally_add(struct tally *tally, uint32_t chain, struct weight weight, bool is_confirmed)
{
    struct tally_node *node = &tally->nodes.items[chain];

    node->sightings++;
    node->total_ns += (double)weight.ns;
    node->unconfirmed_ns += is_confirmed ? 0 : (double)weight.ns;
    node->variance += variance_of(weight);
    if (node->awaiter != NO_NODE)
        tally_take_back(tally, node->awaiter, weight);
    else
        tally->recording->samples++; /* a running count, for the status line */
}

static double own_ns(const struct tally_node *node)
{
    double left = node->total_ns - node->inner_ns;
    bool is_noise = left * left < SIGNIFICANT_ERRORS * SIGNIFICANT_ERRORS * node->variance;

    return node->inner_ns > 0 && (left < 0 || is_noise) ? 0 : left;
}

static void record_chain(struct tally *tally, const struct tally_node *last, uint64_t periods)
{
    struct recording *recording = tally->recording;
    struct sample sample = {0};

    snprintf(sample.program, sizeof sample.program, "%s",
             profile_text(&recording->profile, last->key.program_name));
    for (const struct tally_node *node = last;; node = &tally->nodes.items[node->key.parent]) {
        sample.frames[sample.depth++] = node->key.frame;
        if (node->key.is_in_task)
            sample.task_depth = sample.depth;
        if (node->key.parent == NO_NODE)
            break;
    }
    profile_add_samples(&recording->profile, &sample, last->sightings, periods);
    recording->samples += last->sightings;
    recording->periods += periods;
    recording->waits.unconfirmed_periods += (double)periods * last->unconfirmed_ns / last->total_ns;
    if (sframe_coro_end_is_loss(last->key.end))
        recording->short_stacks[last->key.end] += last->sightings;
}

void tally_finish(struct tally *tally)
{
    double period_ns = (double)tally->recording->profile.period_ns;

    tally->recording->samples = 0;
    VECTOR_FOR_EACH (node, &tally->nodes) {
        uint64_t periods = (uint64_t)((own_ns(node) + period_ns / 2) / period_ns);

        if (periods > 0)
            record_chain(tally, node, periods);
    }
    interned_free(&tally->keys);
    VECTOR_FREE(&tally->nodes);
}
