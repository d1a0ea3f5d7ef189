/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Links and anchors for people. The JSON keeps the short texts of notation.c. */
#include "inspect/tables/explanation.h"

#include <inttypes.h>
#include <libiberty/libiberty.h>

#include "inspect/tables/notation.h"

char *explain_condition(const struct coro_step *step, const char *subject)
{
    switch (step->operation) {
    case CORO_STEP_REQUIRE:
        return xasprintf("%s is %u", subject, step->value);
    case CORO_STEP_REFUSE:
        return xasprintf("%s is not %u", subject, step->value);
    case CORO_STEP_REQUIRE_BITS:
        return xasprintf("%s has a bit of %#x", subject, step->value);
    default:
        return xasprintf("%s has no bit of %#x", subject, step->value);
    }
}

static void append_test(char **text, const struct coro_step *step)
{
    char *subject = xasprintf("the %u-bit number at offset %d", step->size * 8U, step->offset);
    char *condition = explain_condition(step, subject);

    text_append(text, "go on if %s", condition);
    free(condition);
    free(subject);
}

static void append_step(char **text, const struct coro_step *step)
{
    switch (step->operation) {
    case CORO_STEP_ADD:
        text_append(text, "%s %lld", step->offset < 0 ? "subtract" : "add", llabs(step->offset));
        break;
    case CORO_STEP_LOAD:
        text_append(text, "read the pointer at offset %d", step->offset);
        if (step->value)
            text_append(text, " if it is above %u", step->value);
        break;
    case CORO_STEP_MASK:
        text_append(text, "clear the bits %#x", ~(unsigned)step->offset);
        break;
    case CORO_STEP_CHECK:
        text_append(text, "%s it waits at a co_await of the kinds %#x",
                    step->value ? "go on if" : "check that", (unsigned)step->offset);
        break;
    case CORO_STEP_RESTART:
        text_append(text, "go back to the first pointer");
        break;
    case CORO_STEP_REQUIRE_WORD:
        text_append(text,
                    "go on if that is %u more than the word at offset %d of the first pointer",
                    step->value, step->offset);
        break;
    default:
        append_test(text, step);
    }
}

char *explain_link(const struct coro_table *table, uint32_t index)
{
    const struct coro_link *link = coro_table_link(table, index);
    char *text = NULL;

    for (unsigned number = 0; number < link->step_count; number++) {
        append_step(&text, coro_table_step(table, link, number));
        text_append(&text, ", ");
    }
    text_append(&text, "%s ", text ? "to reach" : "the pointer itself leads to");
    if (link->target == CORO_TARGET_NODE)
        text_append(&text, "a node of an async stack, with a return address at offset %d",
                    link->pc_offset);
    else
        text_append(&text, link->target == CORO_TARGET_OBJECT ? "an object" : "a coroutine");
    if (link->flags & CORO_LINK_SKIP_LAST_NODE)
        text_append(&text, "; the last node is not shown");
    append_link_number(&text, "the next node is found by", link->next);
    append_link_number(&text, "failing that, try", link->otherwise);
    return text;
}

char *explain_anchor(const struct coro_table *table, uint32_t index)
{
    const struct coro_anchor *anchor = coro_table_entry(table, CORO_PART_ANCHORS, index);
    char *text = xstrdup("a function that resumes a chain of coroutines, such as an event loop");

    if (anchor->origin == CORO_ORIGIN_NONE)
        return text;

    char *origin = origin_text(table->header->machine, anchor);

    text_append(&text, "; the task that it runs is found %s", origin);
    free(origin);
    append_link_number(&text, "its record of that task by", anchor->root_link);
    append_link_number(&text, "an outer loop's record by", anchor->next_root_link);
    append_link_number(&text, "the task by", anchor->task_link);
    if (anchor->flags & CORO_ANCHOR_DESCENDS)
        text_append(&text, "; then down to the innermost coroutine that it awaits");
    if (anchor->flags & CORO_ANCHOR_HAS_STOP_FRAME)
        text_append(&text, "; a record has its loop's stack address at offset %d",
                    anchor->stop_frame_offset);
    return text;
}
