/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A link in words. */
#include "finish/link-text.h"

#include <libiberty/libiberty.h>

static char *step_text(const struct coro_step *step)
{
    switch (step->operation) {
    case CORO_STEP_ADD:
        return xasprintf("add %+d", step->offset);
    case CORO_STEP_LOAD:
        return step->value ? xasprintf("load %+d above %u", step->offset, step->value)
                           : xasprintf("load %+d", step->offset);
    case CORO_STEP_MASK:
        return xasprintf("mask %d", step->offset);
    case CORO_STEP_REQUIRE_BITS:
    case CORO_STEP_REFUSE_BITS:
        return xasprintf("require u%u at %+d & %#x %s 0", step->size * 8U, step->offset,
                         step->value, step->operation == CORO_STEP_REQUIRE_BITS ? "!=" : "==");
    case CORO_STEP_CHECK:
        return xasprintf("%s waits %#x", step->value ? "require" : "check", (unsigned)step->offset);
    case CORO_STEP_RESTART:
        return xstrdup("restart");
    default:
        return xasprintf("require u%u at %+d %s %u", step->size * 8U, step->offset,
                         step->operation == CORO_STEP_REQUIRE ? "==" : "!=", step->value);
    }
}

char *link_text_add_step(char *text, const struct coro_step *step)
{
    char *words = step_text(step);

    if (!text)
        return words;
    text = reconcat(text, text, ", ", words, NULL);
    free(words);
    return text;
}

char *model_link_text(const struct model *model, uint16_t index, bool has_target)
{
    static const char *const targets[] = {
        [CORO_TARGET_COROUTINE] = "coroutine",
        [CORO_TARGET_NODE] = "node",
        [CORO_TARGET_OBJECT] = "object",
    };

    if (index == CORO_NO_LINK)
        return xstrdup("nothing");

    const struct link *link = &model->links.items[index];
    char *text = link->step_count ? NULL : xstrdup("itself");

    for (size_t i = 0; i < link->step_count; i++)
        text = link_text_add_step(text, &link->steps[i]);
    if (has_target)
        text = reconcat(text, text, " -> ", targets[link->target], NULL);
    if (link->otherwise != CORO_NO_LINK) {
        char *alternative = model_link_text(model, link->otherwise, has_target);

        text = reconcat(text, text, "; or ", alternative, NULL);
        free(alternative);
    }
    return text;
}
