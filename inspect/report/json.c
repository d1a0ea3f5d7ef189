/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A snapshot as one JSON object. Stacks are written one by one, so that memory stays small. */
#include "inspect/report/report.h"

#include <inttypes.h>
#include <libiberty/libiberty.h>

#include "inspect/frame-calls.h"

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
    const struct module *module = program_module_at(program, frame_lookup_address(frame));

    add_address(object, "pc", frame->pc);
    add_address(object, "sp", frame->sp);
    add_text(object, "module", module ? module->file->path : NULL);
    add_address(object, "module_pc", module ? frame->pc - module->bias : 0);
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

static void print_stack(FILE *out, json_object *object, const struct program *program,
                        const struct trace *trace, bool is_first)
{
    add_text(object, "end", sframe_coro_end_name(trace->end));

    json_object *frames = add_array(object, "frames");

    VECTOR_FOR_EACH (frame, &trace->frames)
        append_frame_json(frames, program, frame);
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
        print_stack(out, object, snapshot->program, &traced->trace,
                    traced == snapshot->threads.items);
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
        print_stack(out, object, snapshot->program, &fiber->trace, fiber == snapshot->fibers.items);
    }
}

static void print_tasks(FILE *out, const struct snapshot *snapshot)
{
    VECTOR_FOR_EACH (group, &snapshot->tasks) {
        json_object *object = json_object_new_object();

        add_number(object, "count", group->coroutines.count);
        add_boolean(object, "confirmed", group->is_confirmed);
        add_text(object, "awaits", trace_awaited_operation(snapshot->program, &group->trace));

        json_object *coroutines = add_array(object, "coroutines");

        VECTOR_FOR_EACH (coroutine, &group->coroutines)
            json_object_array_add(coroutines, address_string(*coroutine));
        print_stack(out, object, snapshot->program, &group->trace, group == snapshot->tasks.items);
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
    if (snapshot->parts & SNAPSHOT_FIBERS) {
        fputs("],\n\"fibers\":[", out);
        print_fibers(out, snapshot);
    }
    if (snapshot->parts & SNAPSHOT_TASKS) {
        fputs("],\n\"tasks\":[", out);
        print_tasks(out, snapshot);
    }
    fputs("],\n\"modules\":[", out);
    print_modules(out, program);
    fputs("],\n\"warnings\":[", out);
    VECTOR_FOR_EACH (warning, &program->warnings)
        print_element(out, owned_string(xstrdup(*warning)), warning == program->warnings.items);
    fputs("]}\n", out);
}
