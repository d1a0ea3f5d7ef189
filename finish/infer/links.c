/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * The code decides where it can: the awaiter is what the final suspend resumes. That is the
 * promise's doing, so what one coroutine's code shows holds for all with that promise type. Where
 * no code shows it, a lone candidate among the promise's members stands, unconfirmed. Otherwise
 * there is no link, and a remark says why.
 *
 * A final suspend that resumes nothing leaves a lone candidate in doubt: it may be a child. It is
 * the awaiter if the final suspend passes it on, or if awaiters store themselves in it. It is
 * not, if a coroutine sets it on suspending or appends itself there: that makes a list of waiters.
 */
#include "finish/infer/links.h"

#include <libiberty/libiberty.h>
#include <string.h>

#include "binary/names.h"
#include "finish/infer/candidates.h"

#define DESCRIBE_IT "give its `awaiter`, or `none`, in a description, and pass that with --runtime"

/* What is known of a promise type, in one unit. */
struct promise {
    Dwarf_Die die;
    const struct link *shown; /* by the code of a coroutine, or NULL */
    bool is_disputed;         /* the code of another shows something else */
    bool is_searched;
    struct candidates candidates;
};

struct inference {
    const struct image *image;
    struct types *types;
    struct model *model;
    htab_t promises;
    htab_t filled_by_awaiters; /* names of promise types, whose lone candidate is */
    htab_t set_on_suspending;  /* likewise */
};

static void free_promise(void *record)
{
    candidates_free(&((struct promise *)record)->candidates);
    free(record);
}

static struct promise *find_promise(struct inference *inference, const struct coroutine *coroutine,
                                    struct frame_layout *frame)
{
    bool is_new;

    if (!frame_layout_find(inference->image, inference->types, coroutine, frame))
        return NULL;
    return die_table_record(inference->promises, &frame->promise.die, sizeof(struct promise),
                            &is_new);
}

static void set_link(struct model *model, struct coroutine *coroutine, const struct link *link,
                     enum coro_link_source source)
{
    coroutine->link = model_add_link(model, link);
    if (coroutine->link != CORO_NO_LINK)
        coroutine->link_source = source;
}

static void take_from_code(struct inference *inference, struct coroutine *coroutine)
{
    struct frame_layout frame;
    struct promise *promise = find_promise(inference, coroutine, &frame);
    const struct link *link = &coroutine->code_link;
    uint64_t size;

    set_link(inference->model, coroutine, link, CORO_SOURCE_CODE);
    if (!promise || link->step_count == 0 || !type_size(inference->types, &frame.promise, &size))
        return;

    /* A link that starts outside the promise depends on this coroutine's own frame. */
    if (link->steps[0].offset - frame.promise_offset >= size ||
        (promise->shown && !link_equal(promise->shown, link)))
        promise->is_disputed = true;
    promise->shown = link;
}

static const struct candidates *candidates_of(struct inference *inference, struct promise *promise,
                                              const struct frame_layout *frame)
{
    if (!promise->is_searched)
        promise->candidates = candidates_find(inference->types, frame);
    promise->is_searched = true;
    return &promise->candidates;
}

/* The awaited task is reached by its handle or by its promise, and is given either. */
static bool fills_candidate(const struct handle_store *store, const struct candidate *candidate,
                            int64_t promise_offset)
{
    return (store->offset == candidate->offset ||
            store->offset == candidate->offset - promise_offset) &&
           (store->addend == 0 || store->addend == promise_offset);
}

static void add_name(htab_t names, const char *name)
{
    *htab_find_slot(names, name, INSERT) = (void *)name;
}

static void note_handle_stores(struct inference *inference, const struct coroutine *coroutine)
{
    struct frame_layout frame;
    struct promise *promise = find_promise(inference, coroutine, &frame);
    const struct candidates *candidates =
        promise ? candidates_of(inference, promise, &frame) : NULL;

    if (!candidates || candidates->all.count != 1)
        return;

    const char *name = type_name(inference->types, &frame.promise);

    VECTOR_FOR_EACH (store, &coroutine->handle_stores) {
        if (fills_candidate(store, candidates->all.items, frame.promise_offset))
            add_name(store->appends ? inference->set_on_suspending : inference->filled_by_awaiters,
                     name);
    }
    VECTOR_FOR_EACH (offset, &coroutine->suspend_writes) {
        if (*offset == candidates->all.items->offset)
            add_name(inference->set_on_suspending, name);
    }
}

/* Why a promise's only candidate is not its awaiter, or NULL. */
static const char *objection_to(const struct inference *inference,
                                const struct coroutine *coroutine, const struct candidate *lone,
                                const char *promise_name)
{
    VECTOR_FOR_EACH (offset, &coroutine->final_reads) {
        if (*offset == lone->offset)
            return lone->doubt;
    }
    if (htab_find(inference->set_on_suspending, promise_name))
        return "is set on suspending, like the link of a queue";
    if (htab_find(inference->filled_by_awaiters, promise_name))
        return lone->doubt;
    if (coroutine->final_transfer == FINAL_TRANSFER_NONE)
        return "plays no part in the final suspend";
    if (strcasestr(lone->path, "next"))
        return "is named like the link of a queue";
    /* This is how a scheduler chains its detached jobs. */
    if (lone->points_to_promise && coroutine->frees_itself)
        return "may be the link of a queue, as the coroutine frees itself";
    return lone->doubt;
}

static char *explain_no_link(const struct candidates *candidates, const char *objection)
{
    const struct candidate *first = candidates->all.items;

    if (candidates->may_be_more)
        return xstrdup("the debug information lacks some of its members");
    if (!first)
        return xstrdup("no member is a handle or points to a promise");
    if (candidates->all.count == 1)
        return xasprintf("its one candidate, `%s`, %s", first->path, objection);

    char *text = xstrdup("the code does not tell its candidates apart (");

    VECTOR_FOR_EACH (candidate, &candidates->all)
        text = reconcat(text, text, candidate == first ? "`" : ", `", candidate->path, "`", NULL);
    return reconcat(text, text, ")", NULL);
}

static void take_from_candidates(struct inference *inference, struct coroutine *coroutine,
                                 const struct candidates *candidates, const char *promise_name)
{
    const struct candidate *lone =
        candidates->all.count == 1 && !candidates->may_be_more ? candidates->all.items : NULL;
    const char *objection = lone ? objection_to(inference, coroutine, lone, promise_name) : NULL;
    bool is_unawaited = coroutine->final_transfer == FINAL_TRANSFER_NONE &&
                        candidates->all.count == 0 && coroutine->final_reads.count == 0;

    if (lone && !objection) {
        set_link(inference->model, coroutine, &lone->link, CORO_SOURCE_UNCONFIRMED);
        model_remark(inference->model, REMARK_FACT,
                     "the link of promise type %s is unconfirmed: `%s` is its one candidate",
                     promise_name, lone->path);
    } else if (is_unawaited) {
        coroutine->link_source = CORO_SOURCE_CODE;
    } else {
        char *cause = explain_no_link(candidates, objection);

        model_remark(inference->model, REMARK_GAP, "no link for promise type %s: %s; " DESCRIBE_IT,
                     promise_name, cause);
        free(cause);
    }
}

static void do_without_types(struct model *model, struct coroutine *coroutine)
{
    if (coroutine->final_transfer == FINAL_TRANSFER_NONE && coroutine->final_reads.count == 0) {
        coroutine->link_source = CORO_SOURCE_CODE;
        return;
    }

    char *name = name_readable(coroutine->symbol ? coroutine->symbol : "a coroutine");

    model_remark(model, REMARK_GAP,
                 "no link for %s: its code does not show one, and its promise type is not in the "
                 "debug information; build with -g",
                 name);
    free(name);
}

static void take_from_promise(struct inference *inference, struct coroutine *coroutine)
{
    struct frame_layout frame;
    struct promise *promise = find_promise(inference, coroutine, &frame);

    if (!promise) {
        do_without_types(inference->model, coroutine);
        return;
    }
    if (promise->shown && !promise->is_disputed) {
        set_link(inference->model, coroutine, promise->shown, CORO_SOURCE_CODE);
        return;
    }
    take_from_candidates(inference, coroutine, candidates_of(inference, promise, &frame),
                         type_name(inference->types, &frame.promise));
}

void infer_links(const struct image *image, struct types *types, struct model *model)
{
    struct inference inference = {
        image,
        types,
        model,
        die_table_new(free_promise),
        htab_create(16, htab_hash_string, htab_eq_string, NULL),
        htab_create(16, htab_hash_string, htab_eq_string, NULL),
    };

    VECTOR_FOR_EACH (coroutine, &model->coroutines) {
        if (coroutine->link_source == CORO_SOURCE_NONE &&
            coroutine->final_transfer == FINAL_TRANSFER_RESUMES)
            take_from_code(&inference, coroutine);
        else if (coroutine->handle_stores.count > 0 || coroutine->suspend_writes.count > 0)
            note_handle_stores(&inference, coroutine);
    }
    VECTOR_FOR_EACH (coroutine, &model->coroutines) {
        if (coroutine->link_source == CORO_SOURCE_NONE)
            take_from_promise(&inference, coroutine);
    }
    htab_delete(inference.promises);
    htab_delete(inference.filled_by_awaiters);
    htab_delete(inference.set_on_suspending);
}
