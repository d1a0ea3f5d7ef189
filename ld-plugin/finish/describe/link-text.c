/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A link in words. */
#include "ld-plugin/finish/describe/link-text.h"

#include <libiberty/libiberty.h>

static char *step_text(const struct coro_step *step)
{
    switch (step->operation) {
    case CORO_STEP_ADD:
        return xasprintf("add %+d", step->offset);
    case CORO_STEP_LOAD:
        return xasprintf("load %+d", step->offset);
    case CORO_STEP_MASK:
        return xasprintf("clear bits %#x", ~step->offset);
    default:
        return xasprintf("if %+d %s %u", step->offset,
                         step->operation == CORO_STEP_REQUIRE ? "==" : "!=", step->value);
    }
}

char *link_text(const struct model *model, uint16_t index, bool has_target)
{
    static const char *const targets[] = {
        [CORO_TARGET_COROUTINE] = ", a coroutine",
        [CORO_TARGET_NODE] = ", a node",
        [CORO_TARGET_OBJECT] = ", an object",
    };

    if (index == CORO_NO_LINK)
        return xstrdup("nothing");

    const struct link *link = &model->links.items[index];
    char *text = xstrdup(link->step_count ? "" : "add +0");

    for (size_t i = 0; i < link->step_count; i++) {
        char *step = step_text(&link->steps[i]);

        text = reconcat(text, text, i ? ", " : "", step, NULL);
        free(step);
    }
    if (has_target)
        text = reconcat(text, text, targets[link->target], NULL);
    if (link->otherwise != CORO_NO_LINK) {
        char *alternative = link_text(model, link->otherwise, has_target);

        text = reconcat(text, text, "; or ", alternative, NULL);
        free(alternative);
    }
    return text;
}
