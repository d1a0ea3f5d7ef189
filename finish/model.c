/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "finish/model.h"

#include <libiberty/hashtab.h>
#include <libiberty/libiberty.h>
#include <string.h>

struct indexed_link {
    struct link link;
    uint16_t index;
};

struct coroutine coroutine_new(struct extent function, const char *symbol)
{
    struct coroutine coroutine = {
        .resume = function.start,
        .symbol = symbol,
        .code_link = EMPTY_LINK,
        .link = CORO_NO_LINK,
        .child_link = CORO_NO_LINK,
    };

    VECTOR_PUSH(&coroutine.parts, function);
    return coroutine;
}

struct coroutine *model_coroutine_at(const struct model *model, uint64_t resume)
{
    struct coroutine *coroutine = VECTOR_FLOOR(&model->coroutines, resume);

    return coroutine && coroutine->resume == resume ? coroutine : NULL;
}

bool link_append(struct link *link, struct coro_step step)
{
    struct coro_step *last = link->step_count ? &link->steps[link->step_count - 1] : NULL;
    bool absorbs_addition = step.operation == CORO_STEP_ADD || step.operation == CORO_STEP_LOAD;

    if (last && last->operation == CORO_STEP_ADD && absorbs_addition) {
        if (__builtin_add_overflow(step.offset, last->offset, &step.offset))
            return false;
        *last = (struct coro_step){0};
        link->step_count--;
    }
    if (step.operation == CORO_STEP_ADD && step.offset == 0)
        return true;
    if (link->step_count == CORO_MAX_STEPS)
        return false;
    link->steps[link->step_count++] = step;
    return true;
}

bool link_equal(const struct link *left, const struct link *right)
{
    return left->step_count == right->step_count && left->target == right->target &&
           left->flags == right->flags && left->otherwise == right->otherwise &&
           left->next == right->next && left->pc_offset == right->pc_offset &&
           memcmp(left->steps, right->steps, left->step_count * sizeof *left->steps) == 0;
}

static hashval_t hash_link(const void *entry)
{
    const struct link *link = entry;

    return iterative_hash(link->steps, link->step_count * sizeof *link->steps, link->otherwise);
}

static int same_link(const void *left, const void *right)
{
    return link_equal(left, right);
}

uint16_t model_add_link(struct model *model, const struct link *link)
{
    if (!model->link_indexes)
        model->link_indexes = htab_create(16, hash_link, same_link, free);

    struct indexed_link *known = htab_find(model->link_indexes, link);

    if (known)
        return known->index;
    if (model->links.count == LINK_ITSELF)
        return CORO_NO_LINK;
    known = XNEW(struct indexed_link);
    *known = (struct indexed_link){*link, model->links.count};
    *htab_find_slot(model->link_indexes, known, INSERT) = known;
    VECTOR_PUSH(&model->links, *link);
    return known->index;
}

void model_remark(struct model *model, enum remark_kind kind, const char *format, ...)
{
    va_list arguments;
    char *text;

    /* xvasprintf would do, but that it misreads %zu. */
    va_start(arguments, format);
    if (vasprintf(&text, format, arguments) < 0)
        xmalloc_failed(strlen(format));
    va_end(arguments);

    if (!model->remark_texts)
        model->remark_texts = htab_create(16, htab_hash_string, htab_eq_string, free);

    void **slot = htab_find_slot(model->remark_texts, text, INSERT);

    if (*slot) {
        free(text);
        return;
    }
    *slot = text;
    VECTOR_PUSH(&model->remarks, (struct remark){kind, text});
}

void model_free(struct model *model)
{
    VECTOR_FOR_EACH (coroutine, &model->coroutines) {
        VECTOR_FREE(&coroutine->parts);
        VECTOR_FREE(&coroutine->stated_locations);
        VECTOR_FREE(&coroutine->stated_hand_overs);
        VECTOR_FREE(&coroutine->points);
        VECTOR_FREE(&coroutine->spans);
        VECTOR_FREE(&coroutine->final_reads);
        VECTOR_FREE(&coroutine->handle_stores);
        VECTOR_FREE(&coroutine->suspend_writes);
    }
    VECTOR_FREE(&model->coroutines);
    VECTOR_FREE(&model->links);
    VECTOR_FREE(&model->anchors);
    VECTOR_FREE(&model->objects);
    VECTOR_FREE(&model->remarks);
    free(model->warning);
    if (model->link_indexes)
        htab_delete(model->link_indexes);
    if (model->remark_texts)
        htab_delete(model->remark_texts);
    *model = (struct model){0};
}
