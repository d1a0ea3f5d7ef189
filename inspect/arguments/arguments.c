/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "inspect/arguments/arguments.h"

#include <libiberty/libiberty.h>

#include "inspect/arguments/parameters.h"
#include "inspect/arguments/values.h"
#include "inspect/frame-calls.h"

static void clear_arguments(void *record)
{
    struct arguments *arguments = record;

    free(arguments->text);
    free(arguments->json);
}

static void add_coroutine(struct snapshot *snapshot, struct parameter_finder *finder,
                          uint64_t coroutine, bool is_operation)
{
    if (!coroutine || snapshot_arguments(snapshot, coroutine))
        return;

    const struct parameters *parameters =
        find_parameters(finder, program_word(snapshot->program, coroutine));
    struct value_reader reader = {snapshot->program, parameters->types};
    struct shown_value all = {0};

    if (!parameters->types)
        return;
    all.json = json_object_new_object();
    VECTOR_FOR_EACH (parameter, &parameters->list) {
        struct place place = {.address = coroutine, .variable = &parameter->variable};

        add_shown_member(&all, parameter->name, show_parameter(&reader, &parameter->die, place));
    }

    struct arguments *arguments =
        interned_record(&snapshot->arguments, &coroutine, sizeof coroutine, sizeof *arguments);

    /* Such are a library's own coroutines, whose executors and handlers name no request. */
    if (parameters->is_of_template && (all.is_opaque || is_operation))
        free(all.text);
    else
        arguments->text = all.text;
    arguments->json = xstrdup(json_object_to_json_string_ext(all.json, JSON_ONE_LINE));
    json_object_put(all.json);
}

static void add_trace(struct snapshot *snapshot, struct parameter_finder *finder,
                      const struct trace *trace)
{
    VECTOR_FOR_EACH (frame, &trace->frames)
        add_coroutine(snapshot, finder, frame->coroutine, false);
}

/* Whether the innermost coroutine only carries out an operation that its awaiter names. */
static bool ends_in_operation(const struct program *program, const struct trace *trace)
{
    return trace_awaited_operation(program, trace) &&
           !chain_awaited_operation(locate_frame(program, trace->frames.items),
                                    (struct located_frame){0});
}

static void add_group(struct snapshot *snapshot, struct parameter_finder *finder,
                      const struct task_group *group)
{
    bool has_operation = ends_in_operation(snapshot->program, &group->trace);

    for (size_t i = 0; i < group->chains.count; i++)
        add_coroutine(snapshot, finder, group->chains.items[i],
                      has_operation && i % group->trace.frames.count == 0);
}

void read_arguments(struct snapshot *snapshot)
{
    struct parameter_finder finder = parameter_finder_open(snapshot->program);

    snapshot->arguments.clear_record = clear_arguments;
    VECTOR_FOR_EACH (traced, &snapshot->threads)
        add_trace(snapshot, &finder, &traced->trace);
    VECTOR_FOR_EACH (fiber, &snapshot->fibers)
        add_trace(snapshot, &finder, &fiber->trace);
    VECTOR_FOR_EACH (group, &snapshot->tasks)
        add_group(snapshot, &finder, group);
    if (snapshot->tasks.count > 0 && interned_count(&snapshot->arguments) == 0)
        program_warn(snapshot->program,
                     "no coroutine has debug information for its arguments; compile with -g");
    parameter_finder_close(&finder);
}
