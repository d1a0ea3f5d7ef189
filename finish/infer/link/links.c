/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * A link has two ends: an await_suspend stores the awaiter somewhere, and the awaited coroutine
 * reads it from there and wakes it. gather.c finds both in the code, and match.c pairs them. Most
 * coroutines are settled by a quick look. The rest are run again, thoroughly, and only for them are
 * the debug information and the rest of the program consulted.
 */
#include "finish/infer/link/links.h"

#include <libiberty/libiberty.h>

#include "binary/names.h"
#include "finish/infer/link/callbacks.h"
#include "finish/infer/link/gather.h"
#include "finish/infer/link/promise.h"
#include "finish/infer/link/route.h"
#include "support/parallel.h"

#define DESCRIBE_IT "give its `awaiter`, or `none`, in a description, and pass that with --runtime"

/* A coroutine that has no link from a directive or a description. */
struct subject {
    struct coroutine *coroutine;
    bool is_confirmed; /* awaiters are seen to store themselves where its promise looks */
    enum wake_time confirmed_at;
    bool has_promise_looked_up;
    struct promise *promise;
    bool has_creators;
    position_list creators;
    candidate_list candidates;
};

struct inference {
    struct world world;
    struct model *model;
    struct promises promises;
    struct matcher matcher;
    struct references *references; /* NULL until they are needed */
    bool has_unexplained; /* some point leaves its handle where no promise is known to look */
    VECTOR(struct subject) subjects;
    size_t next_example; /* the first subject that has not been tried as one */
    VECTOR(struct coroutine *) doubtful;
};

static struct promise *promise_for(struct inference *inference, struct subject *subject)
{
    if (!subject->has_promise_looked_up)
        subject->promise = promise_of(&inference->promises, subject->coroutine);
    subject->has_promise_looked_up = true;
    return subject->promise;
}

static struct references *references_for(struct inference *inference)
{
    if (!inference->references)
        inference->references = references_scan(&inference->world, inference->model);
    return inference->references;
}

static const position_list *creators_of(struct inference *inference, struct subject *subject)
{
    if (!subject->has_creators)
        subject->creators = references_creators(references_for(inference), subject->coroutine);
    subject->has_creators = true;
    return &subject->creators;
}

/* Whether a coroutine that creates this one leaves its handle where no promise is known to look. */
static bool has_waiting_creator(struct inference *inference, struct subject *subject)
{
    return inference->has_unexplained &&
           matcher_has_unexplained(&inference->matcher, creators_of(inference, subject));
}

static bool destroys_a_task(const struct wake *wake)
{
    const struct call_shape *call = &wake->call;

    return wake->kind == WAKE_CALLS && call->slot == NO_OFFSET && call->argument.count == 0 &&
           call->argument.addend == -WORD_SIZE;
}

static enum waker waker_of(struct inference *inference, struct subject *subject,
                           const struct wake *wake)
{
    const struct load_path *route = &wake->route;
    uint64_t offset = route->count > 0 ? route->loads[0].offset : route->addend;

    if (wake->time == WAKE_FINAL && wake->kind == WAKE_RESUMES && route->count == 1)
        return WAKER_PROMISE;

    const struct promise *promise = promise_for(inference, subject);

    if (promise)
        return offset >= promise->extent.start && offset < promise->extent.end ? WAKER_PROMISE
                                                                               : WAKER_BODY;
    /* A frame that frees itself destroys its parameters after the final suspend. */
    if (subject->coroutine->evidence.ending.frees_frame && destroys_a_task(wake))
        return WAKER_BODY;
    return wake->time == WAKE_FINAL ? WAKER_PROMISE : WAKER_BODY;
}

static void look_into_inlined_ramps(struct inference *inference)
{
    VECTOR_FOR_EACH (coroutine, &inference->model->coroutines) {
        const struct wait *first = coroutine->evidence.waits.items;

        if (!first || first->is_seen || coroutine->compiler != COMPILER_CLANG)
            continue;

        uint64_t address = references_creation(references_for(inference), coroutine);

        if (address)
            gather_inlined_ramp(&inference->world, coroutine, address);
    }
}

static void explain_waits(struct inference *inference)
{
    matcher_init(&inference->matcher, inference->model);
    VECTOR_FOR_EACH (subject, &inference->subjects) {
        subject->is_confirmed = false;
        /* The final suspend has the last word, so it is asked first. */
        for (int time = WAKE_FINAL; time <= WAKE_YIELD && !subject->is_confirmed; time++) {
            subject->confirmed_at = time;
            VECTOR_FOR_EACH (wake, &subject->coroutine->evidence.ending.wakes) {
                if (wake->time == time && waker_of(inference, subject, wake) == WAKER_PROMISE)
                    subject->is_confirmed |= matcher_explain(&inference->matcher, wake);
            }
        }
    }
    inference->has_unexplained = matcher_has_unexplained(&inference->matcher, NULL);
}

static void gather_thoroughly(size_t position, void *context)
{
    struct inference *inference = context;
    struct world world = {inference->world.image, inference->world.machine, {0}};

    gather_ending_again(&world, inference->doubtful.items[position]);
    interned_free(&world.terms);
}

static void look_again(struct inference *inference)
{
    VECTOR_FOR_EACH (subject, &inference->subjects) {
        const struct ending *ending = &subject->coroutine->evidence.ending;

        if ((ending->last_calls.count > 0 || ending->is_cut_short) &&
            (!subject->is_confirmed || has_waiting_creator(inference, subject)))
            VECTOR_PUSH(&inference->doubtful, subject->coroutine);
    }
    if (inference->doubtful.count == 0)
        return;
    parallel_for(inference->doubtful.count, gather_thoroughly, inference);
    matcher_free(&inference->matcher);
    explain_waits(inference);
}

/* A body disposes of its variables as it ends, and destroys each task that it has awaited. */
static bool is_housekeeping(const struct wake *wake)
{
    return (wake->is_local && wake->kind != WAKE_RESUMES) || destroys_a_task(wake);
}

/* To release a shared state is to call a virtual function, which looks like a callback. */
static bool only_releases_state(const struct ending *ending, const struct wake *wake)
{
    return ending->frees_frame && wake->kind != WAKE_RESUMES && wake->route.count > 0 &&
           ending->count_offset != 0 && wake->route.loads[0].offset == ending->count_offset;
}

static bool posts_too(const struct ending *ending, const struct wake *resumed)
{
    VECTOR_FOR_EACH (wake, &ending->wakes) {
        if (wake->kind == WAKE_POSTS && route_equal(&wake->route, &resumed->route))
            return true;
    }
    return false;
}

static void add_candidates(struct inference *inference, struct subject *subject,
                           const struct wake *wake)
{
    bool is_handle = wake->kind != WAKE_CALLS;

    if (subject->is_confirmed && only_releases_state(&subject->coroutine->evidence.ending, wake))
        return;
    /* Every wait has its link already. */
    if (subject->is_confirmed && !inference->has_unexplained &&
        (wake->time > subject->confirmed_at || !is_handle))
        return;

    struct claimant claimant = {
        .waker = waker_of(inference, subject, wake),
        .has_link = subject->is_confirmed,
        .frees_frame = subject->coroutine->evidence.ending.frees_frame,
        .also_posts = posts_too(&subject->coroutine->evidence.ending, wake),
    };

    if (claimant.waker == WAKER_BODY && is_housekeeping(wake))
        return;
    if (claimant.waker == WAKER_BODY && (subject->is_confirmed || !is_handle) &&
        !has_waiting_creator(inference, subject))
        return;
    claimant.has_link &= claimant.waker == WAKER_BODY;
    if (!subject->is_confirmed || wake->kind == WAKE_POSTS || wake->route.count > 1 ||
        claimant.waker == WAKER_BODY)
        claimant.creators = creators_of(inference, subject);
    matcher_add_candidates(&inference->matcher, wake, claimant, &subject->candidates);
}

static bool is_posted(const struct ending *ending, const struct load_path *route)
{
    VECTOR_FOR_EACH (wake, &ending->wakes) {
        if (route_equal(&wake->route, route))
            return true;
    }
    return false;
}

/* For a word that no code is seen to resume: a loop may, once it finds the coroutine done. */
static bool add_unconfirmed_at(struct inference *inference, struct subject *subject, int32_t offset)
{
    const struct ending *ending = &subject->coroutine->evidence.ending;
    struct wake wake = {.route = {1, {{offset, 0}}, 0}, .kind = WAKE_POSTS};
    struct claimant claimant = {
        .waker = WAKER_UNSEEN,
        .creators = creators_of(inference, subject),
        .passes_on_handle = is_posted(ending, &wake.route),
        /* Without types, what fits another kind of task may be a parameter or a variable here. */
        .has_link = (ending->is_reached && !ending->is_obscure) || !promise_for(inference, subject),
    };
    size_t count = subject->candidates.count;

    matcher_add_candidates(&inference->matcher, &wake, claimant, &subject->candidates);
    return subject->candidates.count > count;
}

static void add_unconfirmed(struct inference *inference, struct subject *subject)
{
    const struct promise *promise = promise_for(inference, subject);

    if (promise) {
        VECTOR_FOR_EACH (member, &promise->handles) {
            if (add_unconfirmed_at(inference, subject, member->offset))
                model_remark(inference->model, REMARK_FACT,
                             "the link of promise type %s is unconfirmed: `%s` is taken for its "
                             "awaiter, which is stored there, but no code is seen to resume it",
                             promise->name, member->name);
        }
        return;
    }
    if (subject->coroutine->evidence.ending.is_reached && !inference->has_unexplained)
        return;
    VECTOR_FOR_EACH (creator, creators_of(inference, subject)) {
        VECTOR_FOR_EACH (wait, &inference->model->coroutines.items[*creator].evidence.waits) {
            for (size_t i = 0; i < wait->store_count; i++) {
                if (wait->stores[i].frame_offset != NO_OFFSET)
                    add_unconfirmed_at(inference, subject, wait->stores[i].frame_offset);
            }
        }
    }
}

static void set_link(struct inference *inference, struct subject *subject,
                     enum coro_link_source source)
{
    struct coroutine *coroutine = subject->coroutine;

    coroutine->link = candidates_to_link(inference->model, &subject->candidates);
    if (coroutine->link != CORO_NO_LINK)
        coroutine->link_source = source;
}

static void remark_on_gap(struct inference *inference, struct subject *subject, const char *doubt)
{
    const char *symbol = subject->coroutine->symbol;

    if (promise_for(inference, subject)) {
        model_remark(inference->model, REMARK_GAP, "no link for promise type %s: %s; " DESCRIBE_IT,
                     subject->promise->name, doubt);
        return;
    }

    char *name = name_readable(symbol ? symbol : "a coroutine");

    model_remark(
        inference->model, REMARK_GAP,
        "no link for %s: %s, and its promise type is not in the debug information; build with -g",
        name, doubt);
    free(name);
}

/* Why a wake that has given no link may be that of an awaiter, or NULL. */
static const char *sign_of_awaiter(struct inference *inference, struct subject *subject)
{
    const struct ending *ending = &subject->coroutine->evidence.ending;

    VECTOR_FOR_EACH (wake, &ending->wakes) {
        if (wake->kind == WAKE_RESUMES && wake->lacks_guard)
            return "only the first to finish resumes the awaiter, and a loser cannot be told";
        if (wake->kind == WAKE_RESUMES)
            return "what it resumes as it ends is not seen to wait for it";
    }
    if (ending->is_cut_short && has_waiting_creator(inference, subject))
        return "the code with which it ends is too long to follow";
    return NULL;
}

static bool has_only_callbacks(const candidate_list *candidates)
{
    VECTOR_FOR_EACH (candidate, candidates) {
        if (candidate->rank != RANK_CALLBACK)
            return false;
    }
    return candidates->count > 0;
}

/* Any destructor looks like a callback, so one that leads nowhere does not end the chain. */
static void add_doubt(struct inference *inference, struct subject *subject)
{
    const char *sign = sign_of_awaiter(inference, subject);

    if (!sign)
        return;
    VECTOR_PUSH(&subject->candidates, (struct candidate){link_not_known(), .rank = RANK_DOUBT});
    remark_on_gap(inference, subject, sign);
}

static void link_by_wakes(struct inference *inference)
{
    struct callbacks callbacks = {&inference->world, &inference->matcher, .shape_count = 0};

    VECTOR_FOR_EACH (subject, &inference->subjects) {
        VECTOR_FOR_EACH (wake, &subject->coroutine->evidence.ending.wakes)
            add_candidates(inference, subject, wake);
        callbacks_want(&callbacks, &subject->candidates);
    }
    if (callbacks.shape_count > 0)
        callbacks_resolve(&callbacks, references_for(inference));
    VECTOR_FOR_EACH (subject, &inference->subjects) {
        callbacks_drop_dead_ends(&callbacks, &subject->candidates);
        if (!subject->is_confirmed && has_only_callbacks(&subject->candidates))
            add_doubt(inference, subject);
        set_link(inference, subject, CORO_SOURCE_CODE);
    }
    callbacks_free(&callbacks);
}

/* Why the coroutine may have an awaiter though it has no link, or NULL. */
static const char *doubt_about(struct inference *inference, struct subject *subject)
{
    const struct ending *ending = &subject->coroutine->evidence.ending;
    const struct promise *promise = promise_for(inference, subject);
    const char *sign = sign_of_awaiter(inference, subject);
    bool holds_nothing = promise && promise->extent.end - promise->extent.start < WORD_SIZE;

    if (sign)
        return sign;
    VECTOR_FOR_EACH (wake, &ending->wakes) {
        if (waker_of(inference, subject, wake) == WAKER_PROMISE)
            return "its promise passes a handle on, but no await_suspend is seen to store one "
                   "there";
    }
    if (ending->wakes.count > 0 && has_waiting_creator(inference, subject))
        return "it passes a handle on as it ends, which may be that of the coroutine that made it";
    if (holds_nothing)
        return NULL;
    if (!ending->is_reached)
        return "its code has no final suspend to go by";
    if (ending->is_obscure && !(ending->frees_frame && !promise))
        return "its final suspend calls code that cannot be followed";
    return NULL;
}

static void do_without_link(struct inference *inference, struct subject *subject)
{
    const char *doubt = doubt_about(inference, subject);

    if (doubt)
        remark_on_gap(inference, subject, doubt);
    else
        subject->coroutine->link_source = CORO_SOURCE_CODE;
}

/* The promise's code is the same for all coroutines of its type, though some never get to it. */
static void link_by_example(struct inference *inference, struct subject *subject)
{
    struct promise *promise = promise_for(inference, subject);

    if (!promise)
        return;
    for (; !promise->example && inference->next_example < inference->subjects.count;
         inference->next_example++) {
        struct subject *other = &inference->subjects.items[inference->next_example];

        if (other->is_confirmed && promise_for(inference, other) && !other->promise->example)
            other->promise->example = other->coroutine;
    }
    if (!promise->example)
        return;
    VECTOR_FOR_EACH (wake, &promise->example->evidence.ending.wakes) {
        if (wake->kind != WAKE_CALLS && waker_of(inference, subject, wake) == WAKER_PROMISE)
            add_candidates(inference, subject, wake);
    }
}

static void link_the_rest(struct inference *inference, struct subject *subject)
{
    struct coroutine *coroutine = subject->coroutine;
    const struct ending *ending = &coroutine->evidence.ending;

    if (!ending->is_reached || ending->is_obscure) {
        link_by_example(inference, subject);
        set_link(inference, subject, CORO_SOURCE_CODE);
    }
    if (coroutine->link == CORO_NO_LINK && !ending->frees_frame) {
        add_unconfirmed(inference, subject);
        set_link(inference, subject, CORO_SOURCE_UNCONFIRMED);
        if (coroutine->link != CORO_NO_LINK && subject->promise)
            subject->promise->unconfirmed = coroutine;
    }
}

static void settle(struct inference *inference, struct subject *subject)
{
    const struct promise *promise = promise_for(inference, subject);

    if (!promise || !promise->unconfirmed) {
        do_without_link(inference, subject);
        return;
    }
    subject->coroutine->link = promise->unconfirmed->link;
    subject->coroutine->link_source = CORO_SOURCE_UNCONFIRMED;
}

/*
 * An awaiter may give its child another coroutine to resume, which has not started and does nothing
 * but resume the awaiter. Any other that has not started is a job in a queue.
 */
static bool is_go_between(struct inference *inference, struct subject *subject)
{
    const struct evidence *evidence = &subject->coroutine->evidence;

    if (evidence->waits.count != 1 || !evidence->waits.items[0].is_initial ||
        subject->coroutine->link == CORO_NO_LINK || !inference->matcher.has_relay)
        return false;
    VECTOR_FOR_EACH (creator, creators_of(inference, subject)) {
        VECTOR_FOR_EACH (wait, &inference->model->coroutines.items[*creator].evidence.waits) {
            if (wait_relays(wait))
                return true;
        }
    }
    return false;
}

void infer_links(const struct image *image, struct types *types, struct model *model)
{
    struct inference inference = {
        .world = {image, image->machine, {0}},
        .model = model,
        .promises = promises_new(image, types),
    };

    VECTOR_FOR_EACH (coroutine, &model->coroutines) {
        if (coroutine->link_source == CORO_SOURCE_NONE)
            VECTOR_PUSH(&inference.subjects, (struct subject){.coroutine = coroutine});
    }
    if (inference.subjects.count > 0)
        look_into_inlined_ramps(&inference);
    explain_waits(&inference);
    look_again(&inference);
    link_by_wakes(&inference);
    VECTOR_FOR_EACH (subject, &inference.subjects) {
        if (subject->coroutine->link == CORO_NO_LINK)
            link_the_rest(&inference, subject);
    }
    VECTOR_FOR_EACH (subject, &inference.subjects) {
        if (subject->coroutine->link == CORO_NO_LINK)
            settle(&inference, subject);
    }
    matcher_mark_points(&inference.matcher);

    VECTOR_FOR_EACH (subject, &inference.subjects) {
        if (is_go_between(&inference, subject))
            subject->coroutine->points.items[0].waits = CORO_WAIT_NOT_STARTED;
        VECTOR_FREE(&subject->creators);
    }
    VECTOR_FREE(&inference.subjects);
    VECTOR_FREE(&inference.doubtful);
    references_free(inference.references);
    matcher_free(&inference.matcher);
    promises_free(&inference.promises);
    interned_free(&inference.world.terms);
}
