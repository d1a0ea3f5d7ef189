/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "inspect/filter.h"

#include <libiberty/libiberty.h>

#include "inspect/frame-calls.h"

bool filter_add(struct stack_filter *filter, enum pattern_kind kind, const char *text,
                struct problem *problem)
{
    struct filter_pattern pattern = {.kind = kind};
    int error = regcomp(&pattern.expression, text, REG_EXTENDED | REG_NOSUB);

    if (error) {
        char reason[128];

        regerror(error, &pattern.expression, reason, sizeof reason);
        return fail(problem,
                    "'%s' is not a regular expression: %s; "
                    "put a backslash before each ( [ * + that stands for itself",
                    text, reason);
    }
    VECTOR_PUSH(&filter->patterns, pattern);
    filter->kinds |= kind;
    return true;
}

void filter_free(struct stack_filter *filter)
{
    VECTOR_FOR_EACH (pattern, &filter->patterns)
        regfree(&pattern->expression);
    VECTOR_FREE(&filter->patterns);
}

static bool matches(const struct filter_pattern *pattern, const char *text)
{
    return text && regexec(&pattern->expression, text, 0, NULL, 0) == 0;
}

unsigned filter_match(const struct stack_filter *filter, const struct source_call *call)
{
    /* Not the directory: a project's name in it would match every frame. */
    char *place = call->file ? xasprintf("%s:%d", lbasename(call->file), call->line) : NULL;
    unsigned matched = 0;

    VECTOR_FOR_EACH (pattern, &filter->patterns) {
        if (matches(pattern, call->function) || matches(pattern, place))
            matched |= pattern->kind;
    }
    free(place);
    return matched;
}

bool filter_keeps(const struct stack_filter *filter, unsigned matched)
{
    return matched == (filter->kinds & PATTERN_FOCUS);
}

/* Frees a trace that does not count. */
static bool keeps_trace(const struct stack_filter *filter, const struct program *program,
                        struct trace *trace)
{
    unsigned matched = 0;

    VECTOR_FOR_EACH (frame, &trace->frames) {
        struct source_calls calls = frame_calls(locate_frame(program, frame));

        for (size_t i = 0; i < calls.count; i++)
            matched |= filter_match(filter, &calls.items[i]);
    }
    if (filter_keeps(filter, matched))
        return true;
    VECTOR_FREE(&trace->frames);
    return false;
}

bool filter_snapshot(const struct stack_filter *filter, struct snapshot *snapshot)
{
    const struct program *program = snapshot->program;

    if (!filter->kinds)
        return false;
    VECTOR_KEEP_IF(thread, &snapshot->threads, keeps_trace(filter, program, &thread->trace));
    VECTOR_KEEP_IF(fiber, &snapshot->fibers, keeps_trace(filter, program, &fiber->trace));
    VECTOR_FOR_EACH (group, &snapshot->tasks) {
        if (!keeps_trace(filter, program, &group->trace)) {
            VECTOR_FREE(&group->coroutines);
            VECTOR_FREE(&group->chains);
        }
    }
    VECTOR_KEEP_IF(group, &snapshot->tasks, group->coroutines.count > 0);

    size_t fibers_shown = snapshot->parts & SNAPSHOT_FIBERS ? snapshot->fibers.count : 0;

    return snapshot->threads.count + fibers_shown + snapshot->tasks.count == 0;
}
