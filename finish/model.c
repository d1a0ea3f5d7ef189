/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "finish/model.h"

#include <libiberty/libiberty.h>
#include <string.h>

#include "support/text.h"

struct coroutine coroutine_new(struct extent function, const char *symbol)
{
    struct coroutine coroutine = {
        .resume = function.start,
        .symbol = symbol,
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

struct link link_not_known(void)
{
    struct link link = EMPTY_LINK;

    link_append(&link, (struct coro_step){.operation = CORO_STEP_CHECK}); /* nothing passes it */
    return link;
}

bool link_equal(const struct link *left, const struct link *right)
{
    return left->step_count == right->step_count && left->target == right->target &&
           left->flags == right->flags && left->otherwise == right->otherwise &&
           left->next == right->next && left->pc_offset == right->pc_offset &&
           memcmp(left->steps, right->steps, left->step_count * sizeof *left->steps) == 0;
}

uint16_t model_add_link(struct model *model, const struct link *link)
{
    struct link key = *link;

    memset(key.steps + key.step_count, 0, (CORO_MAX_STEPS - key.step_count) * sizeof *key.steps);

    size_t index = interned_index(&model->link_keys, &key, sizeof key);

    if (index >= LINK_ITSELF)
        return CORO_NO_LINK;
    if (index == model->links.count)
        VECTOR_PUSH(&model->links, *link);
    return index;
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

    size_t index = interned_text_index(&model->remark_texts, text_make_printable(text));

    free(text);
    if (index == model->remarks.count)
        VECTOR_PUSH(&model->remarks,
                    (struct remark){kind, interned_at(&model->remark_texts, index, NULL)});
}

void model_free(struct model *model)
{
    VECTOR_FOR_EACH (coroutine, &model->coroutines) {
        VECTOR_FREE(&coroutine->parts);
        VECTOR_FREE(&coroutine->stated_locations);
        VECTOR_FREE(&coroutine->stated_hand_overs);
        VECTOR_FREE(&coroutine->points);
        VECTOR_FREE(&coroutine->await_marks);
        VECTOR_FREE(&coroutine->spans);
        VECTOR_FREE(&coroutine->marks);
        VECTOR_FREE(&coroutine->reentries);
        evidence_free(&coroutine->evidence);
    }
    VECTOR_FREE(&model->coroutines);
    VECTOR_FREE(&model->links);
    VECTOR_FREE(&model->anchors);
    VECTOR_FREE(&model->objects);
    VECTOR_FREE(&model->inlined_calls);
    VECTOR_FREE(&model->remarks);
    free(model->warning);
    interned_free(&model->link_keys);
    interned_free(&model->remark_texts);
    *model = (struct model){0};
}
