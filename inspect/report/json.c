/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A snapshot as one JSON object. Stacks are written one by one, so that memory stays small. */
#include "inspect/report/report.h"

#include <inttypes.h>
#include <libiberty/libiberty.h>

#include "inspect/frame-calls.h"
#include "inspect/report/like-stacks.h"
#include "inspect/tasks/tree.h"

static json_object *address_string(uint64_t address)
{
    return owned_string(xasprintf("%#" PRIx64, address));
}

void add_address(json_object *object, const char *key, uint64_t address)
{
    json_object_object_add(object, key, address ? address_string(address) : NULL);
}

static void add_unless_zero(json_object *object, const char *key, uint64_t number)
{
    json_object_object_add(object, key, number ? json_object_new_uint64(number) : NULL);
}

static void add_walk(json_object *object, const struct program *program,
                     const struct sframe_coro_frame *frame)
{
    struct located_frame located = locate_frame(program, frame);
    uint64_t pc = frame_shown_pc(located);

    add_address(object, "pc", pc);
    add_address(object, "sp", frame->sp);
    add_text(object, "module", located.file ? located.file->path : NULL);
    add_address(object, "module_pc", located.file ? pc - located.bias : 0);
    add_text(object, "kind", sframe_coro_kind_name(frame->kind));
    add_boolean(object, "anchor", frame->marks & SFRAME_CORO_MARK_ANCHOR);
    add_address(object, "coroutine", frame->coroutine);
    add_text(object, "method", frame->method ? sframe_coro_method_name(frame->method) : NULL);
    add_text(object, "splice_end",
             frame->splice_end ? sframe_coro_end_name(frame->splice_end) : NULL);
}

void append_frame_json(json_object *array, const struct program *program,
                       const struct sframe_coro_frame *frame)
{
    struct source_calls calls = frame_calls(locate_frame(program, frame));

    for (size_t i = 0; i < calls.count; i++) {
        const struct source_call *call = &calls.items[i];
        json_object *object = append_object(array);

        add_text(object, "function", call->function);
        add_text(object, "symbol", call->symbol);
        add_text(object, "file", call->file);
        add_unless_zero(object, "line", call->line);
        add_boolean(object, "inlined", i + 1 < calls.count);
        add_walk(object, program, frame);
    }
}

/* Prints an element of an array, and frees it. */
static void print_element(FILE *out, json_object *element, bool is_first)
{
    fprintf(out, "%s\n%s", is_first ? "" : ",",
            json_object_to_json_string_ext(element, JSON_ONE_LINE));
    json_object_put(element);
}

static json_object *address_array(const uint64_t *addresses, size_t count)
{
    json_object *array = json_object_new_array();

    for (size_t i = 0; i < count; i++)
        json_object_array_add(array, addresses[i] ? address_string(addresses[i]) : NULL);
    return array;
}

static void add_arguments(json_object *object, const struct snapshot *snapshot, uint64_t coroutine)
{
    const struct arguments *arguments = snapshot_arguments(snapshot, coroutine);

    if (snapshot->read_arguments)
        json_object_object_add(object, "arguments",
                               arguments ? json_tokener_parse(arguments->json) : NULL);
}

static void print_stack(FILE *out, json_object *object, const struct snapshot *snapshot,
                        const struct trace *trace, bool is_first)
{
    add_text(object, "end", sframe_coro_end_name(trace->end));

    json_object *frames = add_array(object, "frames");

    VECTOR_FOR_EACH (frame, &trace->frames) {
        size_t first = json_object_array_length(frames);

        append_frame_json(frames, snapshot->program, frame);
        for (size_t i = first, end = json_object_array_length(frames); i < end; i++)
            add_arguments(json_object_array_get_idx(frames, i), snapshot,
                          i + 1 == end ? frame->coroutine : 0);
    }
    print_element(out, object, is_first);
}

static void print_threads(FILE *out, const struct snapshot *snapshot)
{
    VECTOR_FOR_EACH (traced, &snapshot->threads) {
        const struct thread *thread = traced->thread;
        json_object *object = json_object_new_object();

        add_number(object, "id", thread->id);
        add_text(object, "name", thread->name[0] ? thread->name : NULL);
        add_unless_zero(object, "signal", thread->signal);
        print_stack(out, object, snapshot, &traced->trace, traced == snapshot->threads.items);
    }
}

static void print_fibers(FILE *out, const struct snapshot *snapshot)
{
    VECTOR_FOR_EACH (fiber, &snapshot->fibers) {
        json_object *object = json_object_new_object();

        add_number(object, "id", fiber - snapshot->fibers.items + 1);
        add_text(object, "context_type", fiber->context_type);
        add_address(object, "context", fiber->context);
        add_unless_zero(object, "thread", fiber->home_thread);
        add_boolean(object, "confirmed", fiber->is_confirmed);
        print_stack(out, object, snapshot, &fiber->trace, fiber == snapshot->fibers.items);
    }
}

static void print_thread_groups(FILE *out, const struct snapshot *snapshot)
{
    stack_groups groups = group_threads(snapshot);

    VECTOR_FOR_EACH (group, &groups) {
        json_object *object = json_object_new_object();

        add_number(object, "count", group->members.count);

        json_object *ids = add_array(object, "threads");

        VECTOR_FOR_EACH (member, &group->members)
            json_object_array_add(ids,
                                  json_object_new_int(snapshot->threads.items[*member].thread->id));
        print_element(out, object, group == groups.items);
    }
    stack_groups_free(&groups);
}

static void add_chains(json_object *object, const struct task_group *group)
{
    json_object *chains = add_array(object, "chains");
    size_t length = group->trace.frames.count;

    for (size_t i = 0; i < group->coroutines.count; i++)
        json_object_array_add(chains, address_array(group->chains.items + i * length, length));
}

static void print_tasks(FILE *out, const struct snapshot *snapshot)
{
    VECTOR_FOR_EACH (group, &snapshot->tasks) {
        json_object *object = json_object_new_object();

        add_number(object, "count", group->coroutines.count);
        add_boolean(object, "confirmed", group->is_confirmed);
        add_text(object, "awaits", trace_awaited_operation(snapshot->program, &group->trace));
        json_object_object_add(object, "coroutines",
                               address_array(group->coroutines.items, group->coroutines.count));
        if (snapshot->read_arguments)
            add_chains(object, group);
        print_stack(out, object, snapshot, &group->trace, group == snapshot->tasks.items);
    }
}

static json_object *branch_object(const struct snapshot *snapshot, const struct branch *branch,
                                  size_t position)
{
    const struct task_state *state = &branch->state;
    struct located_frame located = locate_frame(snapshot->program, branch->frame);
    struct source_calls calls = frame_calls(located);
    const struct source_call *call = &calls.items[calls.count - 1];
    json_object *object = json_object_new_object();

    add_number(object, "id", position + 1);
    add_unless_zero(object, "parent", branch->depth > 0 ? branch->parent + 1 : 0);
    add_number(object, "depth", branch->depth);
    add_number(object, "count", branch->count);
    add_text(object, "function", call->function);
    add_text(object, "file", call->file);
    add_unless_zero(object, "line", call->line);
    add_address(object, "pc", frame_shown_pc(located));
    add_text(object, "awaits", state->awaited);
    add_unless_zero(object, "thread", state->thread);
    add_unless_zero(object, "fiber", state->fiber);
    add_boolean(object, "confirmed", !state->is_unconfirmed);
    add_text(object, "end", branch->depth == 0 ? sframe_coro_end_name(state->end) : NULL);
    json_object_object_add(object, "coroutines",
                           address_array(branch->coroutines.items, branch->coroutines.count));
    add_arguments(object, snapshot, branch->coroutines.items[0]);
    return object;
}

/* It is a list, since readers of JSON limit how deep it may nest. */
static void print_tree(FILE *out, const struct snapshot *snapshot)
{
    branch_list branches = task_tree(snapshot);

    for (size_t i = 0; i < branches.count; i++)
        print_element(out, branch_object(snapshot, &branches.items[i], i), i == 0);
    task_tree_free(&branches);
}

static void print_all_arguments(FILE *out, const struct snapshot *snapshot)
{
    for (size_t i = 0; i < interned_count(&snapshot->arguments); i++) {
        const uint64_t *coroutine = interned_at(&snapshot->arguments, i, NULL);

        fprintf(out, "%s\n\"%#" PRIx64 "\":%s", i == 0 ? "" : ",", *coroutine,
                snapshot_arguments(snapshot, *coroutine)->json);
    }
}

static void print_modules(FILE *out, const struct program *program)
{
    VECTOR_FOR_EACH (module, &program->modules) {
        const struct build_id *id = &module->file->build_id;
        json_object *object = json_object_new_object();

        add_text(object, "path", module->file->path);
        json_object_object_add(object, "build_id",
                               id->size ? owned_string(build_id_text(id)) : NULL);
        add_address(object, "start", module->start);
        add_address(object, "end", module->end);
        print_element(out, object, module == program->modules.items);
    }
}

void report_json(FILE *out, const struct snapshot *snapshot)
{
    const struct program *program = snapshot->program;

    fprintf(out, "{\"pid\":%d,\"threads\":[", program->pid);
    print_threads(out, snapshot);
    fputs("],\n\"thread_groups\":[", out);
    print_thread_groups(out, snapshot);
    if (snapshot->parts & SNAPSHOT_FIBERS) {
        fputs("],\n\"fibers\":[", out);
        print_fibers(out, snapshot);
    }
    if (snapshot->parts & SNAPSHOT_TASKS) {
        fputs("],\n\"tasks\":[", out);
        print_tasks(out, snapshot);
    }
    if (snapshot->parts & SNAPSHOT_TREE) {
        fputs("],\n\"tree\":[", out);
        print_tree(out, snapshot);
    }
    fputs("],\n", out);
    if (snapshot->read_arguments) {
        fputs("\"arguments\":{", out);
        print_all_arguments(out, snapshot);
        fputs("},\n", out);
    }
    fputs("\"modules\":[", out);
    print_modules(out, program);
    fputs("],\n\"warnings\":[", out);
    VECTOR_FOR_EACH (warning, &program->warnings)
        print_element(out, owned_string(xstrdup(*warning)), warning == program->warnings.items);
    fputs("]}\n", out);
}
