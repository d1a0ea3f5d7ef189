/* SPDX-License-Identifier: GPL-3.0-or-later */
/* One function for each query. The comment above it says what it takes and gives. */
#include "inspect/debugger/queries.h"

#include <inttypes.h>
#include <libiberty/libiberty.h>
#include <string.h>

#include "binary/lowering.h"
#include "binary/symbols.h"
#include "inspect/arguments/values.h"
#include "inspect/capture.h"
#include "inspect/debugger/frames.h"
#include "inspect/fibers/fibers.h"
#include "inspect/frame-calls.h"
#include "inspect/registers.h"
#include "inspect/report/report.h"
#include "inspect/variables.h"
#include "libsframe-coro/formats/coro-table.h"

struct query {
    struct program *program;
    struct parameter_finder *finder;
    json_object *request;
    json_object *answer;
    struct problem *problem;
};

static uint64_t number_member(json_object *object, const char *key)
{
    return json_object_get_uint64(json_object_object_get(object, key));
}

struct thread thread_from_json(const struct machine *machine, json_object *object)
{
    json_object *values = json_object_object_get(object, "registers");
    struct thread thread = {
        .id = (pid_t)number_member(object, "id"),
        .thread_pointer = number_member(values, "thread_pointer"),
        .registers = {.size = sizeof thread.registers, .pc = number_member(values, "pc")},
    };
    const char *name;

    /* A thread was interrupted; a fiber stopped in a call. */
    if (thread.id)
        thread.registers.marks = SFRAME_CORO_MARK_EXACT_PC;
    for (unsigned number = 0; (name = machine_register_name(machine, number)); number++) {
        if (json_object_object_get(values, name))
            registers_set(&thread.registers, number, number_member(values, name));
    }
    registers_set(&thread.registers, machine->stack_pointer, number_member(values, "sp"));
    return thread;
}

static struct trace trace_request(const struct query *query, uint32_t flags)
{
    struct thread thread = thread_from_json(query->program->machine, query->request);
    struct thread_view view;
    struct trace trace = {0};

    thread_view_init(&view, query->program, thread.thread_pointer);
    view.options.flags = flags;
    trace_registers(&trace, &view, &thread.registers);
    end_trace_at_fiber_start(query->program, &trace);
    return trace;
}

static json_object *append_edit(json_object *edits, const struct sframe_coro_frame *frame)
{
    json_object *edit = append_object(edits);

    add_number(edit, "pc", frame->pc);
    add_number(edit, "sp", frame->sp);
    add_number(edit, "lookup", frame_lookup_address(frame));
    return edit;
}

static void add_function(const struct query *query, json_object *edit,
                         const struct sframe_coro_frame *frame)
{
    struct source_calls calls = frame_calls(locate_frame(query->program, frame));
    const char *function = calls.items[calls.count - 1].function;

    if (function)
        add_text(edit, "function", function);
}

/*
 * Adds the edit for one native frame, whose `caller` may be NULL. Returns the position in `logical`
 * after what the frame became.
 */
static size_t add_edit(const struct query *query, json_object *edits,
                       const struct sframe_coro_frame *native,
                       const struct sframe_coro_frame *caller, const struct trace *logical,
                       size_t position)
{
    const struct sframe_coro_frame *frames = logical->frames.items;
    json_object *awaiters = NULL;

    if (frames[position].sp != native->sp || frames[position].pc != native->pc) {
        add_boolean(append_edit(edits, native), "hidden", true);
    } else if (frames[position++].kind == SFRAME_CORO_KIND_COROUTINE) {
        json_object *edit = append_edit(edits, native);

        add_function(query, edit, native);
        add_number(edit, "coroutine", frames[position - 1].coroutine);
    }
    for (; position < logical->frames.count && frames[position].kind == SFRAME_CORO_KIND_AWAITER;
         position++) {
        if (!awaiters) {
            json_object *edit = append_edit(edits, native);

            awaiters = add_array(edit, "awaiters");
            if (caller)
                add_caller(edit, query->program, native, caller);
        }
        append_frame_json(awaiters, query->program, &frames[position]);
    }
    return position;
}

/*
 * A thread -> "edits" to its native frames:
 * {"pc", "sp", "hidden", "function", "coroutine", "awaiters", "lookup", "caller", "last"}.
 */
static bool answer_splice(const struct query *query)
{
    struct trace native = trace_request(query, SFRAME_CORO_NO_SPLICE);
    struct trace logical = trace_request(query, 0);
    json_object *edits = add_array(query->answer, "edits");
    size_t position = 0;

    for (size_t i = 0; i < native.frames.count && position < logical.frames.count; i++) {
        const struct sframe_coro_frame *frame = &native.frames.items[i];
        const struct sframe_coro_frame *caller = i + 1 < native.frames.count ? frame + 1 : NULL;

        position = add_edit(query, edits, frame, caller, &logical, position);
    }
    if (native.is_on_fiber) {
        json_object *edit = append_edit(edits, VECTOR_LAST(&native.frames));

        add_boolean(edit, "last", true);
        add_function(query, edit, VECTOR_LAST(&native.frames));
    }
    VECTOR_FREE(&native.frames);
    VECTOR_FREE(&logical.frames);
    return true;
}

/* Frees the trace. */
static void add_frames(const struct query *query, struct trace trace)
{
    json_object *frames = add_array(query->answer, "frames");

    VECTOR_FOR_EACH (frame, &trace.frames)
        append_frame_json(frames, query->program, frame);
    add_text(query->answer, "end", sframe_coro_end_name(trace.end));
    VECTOR_FREE(&trace.frames);
}

/* A thread -> its "frames" and "end", as `stack --json` has them. */
static bool answer_trace(const struct query *query)
{
    add_frames(query, trace_request(query, 0));
    return true;
}

/* The "address" of a suspended coroutine -> "frames" and "end". */
static bool answer_chain(const struct query *query)
{
    uint64_t address = number_member(query->request, "address");
    struct thread_view view;
    struct trace trace = {0};

    thread_view_init(&view, query->program, 0);
    trace_task(&trace, &view, address);
    if (trace.frames.count == 0)
        return fail(query->problem, "no suspended coroutine that a table describes is at %#" PRIx64,
                    address);
    add_frames(query, trace);
    return true;
}

/* The "address" of a coroutine -> its "variables": {"name", "line", "address"}. */
static bool answer_variables(const struct query *query)
{
    uint64_t coroutine = number_member(query->request, "address");
    frame_local_list variables = coroutine_variables(query->program, coroutine);
    json_object *array = add_array(query->answer, "variables");

    VECTOR_FOR_EACH (variable, &variables) {
        json_object *object = append_object(array);

        add_text(object, "name", variable->name);
        add_number(object, "line", variable->line);
        add_number(object, "address", coroutine + variable->offset);
    }
    VECTOR_FREE(&variables);
    return true;
}

/*
 * The "address" of a coroutine -> those of its "arguments" that are kept: {"name", "text"}, and the
 * "address" and "size" of the part that it starts with.
 */
static bool answer_arguments(const struct query *query)
{
    uint64_t coroutine = number_member(query->request, "address");
    const struct parameters *parameters =
        find_parameters(query->finder, program_word(query->program, coroutine));
    struct value_reader reader = {query->program, parameters->types};
    json_object *array = add_array(query->answer, "arguments");

    VECTOR_FOR_EACH (parameter, &parameters->list) {
        if (parameter->variable.slots.count == 0)
            continue;

        struct place place = {.address = coroutine, .variable = &parameter->variable};
        struct shown_value shown = show_parameter(&reader, &parameter->die, place);
        json_object *object = append_object(array);

        add_text(object, "name", parameter->name);
        add_text(object, "text", shown.text);
        VECTOR_FOR_EACH (slot, &parameter->variable.slots) {
            if (slot->start == 0) {
                add_number(object, "address", coroutine + slot->frame_offset);
                add_number(object, "size", slot->size);
            }
        }
        free(shown.text);
        json_object_put(shown.json);
    }
    return true;
}

/* The "pc" of an awaiter -> see add_site. */
static bool answer_site(const struct query *query)
{
    add_site(query->answer, query->program, number_member(query->request, "pc"));
    return true;
}

/* A "pc" in a coroutine's body under GCC -> the "name" of its frame's type. */
static bool answer_frame_type(const struct query *query)
{
    uint64_t pc = number_member(query->request, "pc");
    const struct module *module = program_module_at(query->program, pc);
    Dwarf_Die function;
    Dwarf_Die pointer;

    if (module && object_file_function(module->file, pc - module->bias, &function) &&
        variable_find(&function, gcc_variables.frame, &pointer)) {
        struct type frame = type_of(&pointer);

        add_text(query->answer, "name", frame.die.addr ? dwarf_diename(&frame.die) : NULL);
    }
    return true;
}

/*
 * A "pc", and the "function" that gdb has for it -> whether it "is_fatal" to ask gdb for that
 * function's bounds. If it has several ranges and starts no earlier than the PC's symbol, gdb
 * asserts that one of them holds the PC (find_pc_partial_function_sym in its blockframe.c).
 */
static bool answer_bounds(const struct query *query)
{
    uint64_t pc = number_member(query->request, "pc");
    uint64_t entry = number_member(query->request, "function");
    const struct module *module = program_module_at(query->program, pc);
    size_t ranges = 0;
    Dwarf_Die function;

    if (module && object_file_function(module->file, entry - module->bias, &function) &&
        dwarf_haspc(&function, pc - module->bias) == 0) {
        const struct symbol *symbol =
            image_symbol_containing(object_file_symbols(module->file), pc - module->bias);

        for (struct code_cursor at = {0}; die_next_code(&function, &at);)
            ranges += !symbol || entry - module->bias >= symbol->address;
    }
    add_boolean(query->answer, "is_fatal", ranges > 1);
    return true;
}

/* The addresses of a "chain" -> their "holders". */
static bool answer_holders(const struct query *query)
{
    append_holders(add_array(query->answer, "holders"), query->program,
                   json_object_object_get(query->request, "chain"));
    return true;
}

static void add_spans(json_object *spans, const struct coro_table *table,
                      const struct coro_range *range, uint64_t bias)
{
    uint64_t start = coro_table_address(table, range->start) + bias;

    for (uint64_t i = 0; i < range->row_count; i++) {
        const struct coro_row *row = coro_table_entry(table, CORO_PART_ROWS, range->first_row + i);
        const struct coro_row *next =
            coro_table_entry(table, CORO_PART_ROWS, range->first_row + i + 1);
        const struct coro_state *state =
            row ? coro_table_entry(table, CORO_PART_STATES, row->state) : NULL;

        if (!state)
            return;

        json_object *span = append_object(spans);

        add_number(span, "start", start + row->offset);
        add_number(span, "end",
                   start + (next && i + 1 < range->row_count ? next->offset : range->size));
        add_boolean(span, "runs",
                    state->phase == CORO_PHASE_RUNNING || state->phase == CORO_PHASE_SUSPENDING ||
                        state->phase == CORO_PHASE_RUNNING_IF_EVEN);
        add_boolean(span, "finishes", state->phase == CORO_PHASE_FINISHING);
    }
}

/*
 * The "address" of a coroutine -> its "resume" and "destroy" functions, the register of their
 * "argument", and the "spans" of its code: {"start", "end", "runs", "finishes"}. Nothing, if it has
 * finished.
 */
static bool answer_body(const struct query *query)
{
    struct program *program = query->program;
    uint64_t address = number_member(query->request, "address");
    uint64_t resume = program_word(program, address);
    const struct module *module = program_module_at(program, resume);
    const struct coro_coroutine *coroutine = NULL;
    struct coro_table table;

    if (module && module_open_table(module, &table))
        coroutine = sfc_coro_find_coroutine(&table, resume - module->bias);
    if (!coroutine)
        return true;
    add_number(query->answer, "resume", resume);
    add_number(query->answer, "destroy", program_word(program, address + POINTER_SIZE));
    add_text(query->answer, "argument",
             machine_register_name(program->machine, program->machine->first_argument));

    json_object *spans = add_array(query->answer, "spans");

    for (uint32_t i = 0; i < coro_table_count(&table, CORO_PART_RANGES); i++) {
        const struct coro_range *range = coro_table_entry(&table, CORO_PART_RANGES, i);

        if (coro_table_coroutine(&table, range->coroutine) == coroutine)
            add_spans(spans, &table, range, module->bias);
    }
    return true;
}

/* The "name" of a variable in a coroutine's body -> its "role". */
static bool answer_role(const struct query *query)
{
    static const char *const role_names[] = {
        [VARIABLE_USERS] = "user",
        [VARIABLE_PROMISE] = "promise",
        [VARIABLE_FRAME_PARAMETER] = "frame",
        [VARIABLE_COMPILERS] = "compiler",
    };
    const char *name = json_object_get_string(json_object_object_get(query->request, "name"));

    add_text(query->answer, "role", role_names[variable_role(name)]);
    return true;
}

/* The name of an "end" -> whether it "is_loss". */
static bool answer_end(const struct query *query)
{
    const char *name = json_object_get_string(json_object_object_get(query->request, "end"));
    uint32_t end = 0;

    while (end < UINT8_MAX && strcmp(sframe_coro_end_name(end), name) != 0)
        end++;
    add_boolean(query->answer, "is_loss", sframe_coro_end_is_loss(end));
    return true;
}

/* The "address" of a saved context, or of a pointer to one -> its registers. */
static bool answer_context(const struct query *query)
{
    struct program *program = query->program;
    uint64_t address = number_member(query->request, "address");
    const char *name;
    struct fiber fiber;

    if (!read_fiber_context(program, address, &fiber) &&
        !read_fiber_context(program, program_word(program, address), &fiber))
        return fail(query->problem, "no ucontext_t, jmp_buf or fcontext_t is at %#" PRIx64,
                    address);

    const struct sframe_coro_registers *registers = &fiber.registers;
    unsigned stack_pointer = program->machine->stack_pointer;

    /* gdb will take it for a return address, and look at the byte before. */
    add_number(query->answer, "pc",
               registers->pc + (registers->marks & SFRAME_CORO_MARK_EXACT_PC ? 1 : 0));
    for (unsigned number = 0; (name = machine_register_name(program->machine, number)); number++) {
        if (registers->known >> number & 1)
            add_number(query->answer, number == stack_pointer ? "sp" : name,
                       registers->value[number]);
    }
    return true;
}

static void print_snapshot(FILE *out, struct program *program, unsigned parts)
{
    struct snapshot snapshot = {.program = program, .parts = parts};

    snapshot_take(&snapshot);
    snapshot_check_files(&snapshot);
    report_json(out, &snapshot);
    snapshot_free(&snapshot);
}

bool answer_query(FILE *out, struct program *program, struct parameter_finder *finder,
                  json_object *request, struct problem *problem)
{
    static const struct {
        const char *name;
        bool (*answer)(const struct query *query);
        unsigned snapshot_parts; /* with no function, the answer is what `stack --json` prints */
    } kinds[] = {
        {"splice", answer_splice, 0},       {"trace", answer_trace, 0},
        {"chain", answer_chain, 0},         {"variables", answer_variables, 0},
        {"arguments", answer_arguments, 0}, {"context", answer_context, 0},
        {"tasks", NULL, SNAPSHOT_TASKS},    {"fibers", NULL, SNAPSHOT_FIBERS},
        {"role", answer_role, 0},           {"end", answer_end, 0},
        {"site", answer_site, 0},           {"frame_type", answer_frame_type, 0},
        {"bounds", answer_bounds, 0},       {"holders", answer_holders, 0},
        {"body", answer_body, 0},
    };
    const char *name = json_object_get_string(json_object_object_get(request, "query"));
    size_t kind = 0;

    while (kind < ARRAY_SIZE(kinds) && strcmp(kinds[kind].name, name) != 0)
        kind++;
    if (kind == ARRAY_SIZE(kinds))
        return fail(problem, "the script and its library are of different versions");
    if (!kinds[kind].answer) {
        print_snapshot(out, program, kinds[kind].snapshot_parts);
        return true;
    }

    struct query query = {program, finder, request, json_object_new_object(), problem};
    bool succeeded = kinds[kind].answer(&query);

    if (succeeded)
        fputs(json_object_to_json_string_ext(query.answer, JSON_ONE_LINE), out);
    json_object_put(query.answer);
    return succeeded;
}
