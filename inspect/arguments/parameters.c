/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * GCC copies the parameters into the frame's struct, before its suspend index. clang keeps them as
 * the parameters of the resume function, but when it optimises only the code says where they are.
 */
#include "inspect/arguments/parameters.h"

#include <libiberty/libiberty.h>
#include <string.h>

#include "binary/clones.h"
#include "finish/describe/parameters.h"
#include "inspect/frame-calls.h"
#include "inspect/variables.h"
#include "libsframe-coro/formats/coro-table.h"

static void clear_parameters(void *record)
{
    struct parameters *parameters = record;

    VECTOR_FOR_EACH (parameter, &parameters->list)
        VECTOR_FREE(&parameter->variable.slots);
    VECTOR_FREE(&parameters->list);
}

static void clear_ramps(void *record)
{
    VECTOR_FREE(&((struct inlined_ramps *)record)->copies);
}

struct parameter_finder parameter_finder_open(struct program *program)
{
    return (struct parameter_finder){
        .program = program,
        .coroutines.clear_record = clear_parameters,
        .ramps.clear_record = clear_ramps,
    };
}

void parameter_finder_close(struct parameter_finder *finder)
{
    interned_free(&finder->coroutines);
    interned_free(&finder->ramps);
}

static void add_parameter(struct parameters *parameters, const struct frame_layout *frame,
                          Dwarf_Die *die)
{
    struct parameter parameter = {.name = dwarf_diename(die), .die = *die};

    if (parameter.name && variable_role(parameter.name) == VARIABLE_USERS &&
        strcmp(parameter.name, GCC_CLOSURE_PARAMETER) != 0 &&
        frame_layout_variable(frame, parameter.name, &parameter.variable))
        VECTOR_PUSH(&parameters->list, parameter);
}

static void list_gcc_parameters(struct parameters *parameters, const struct frame_layout *frame,
                                Dwarf_Die frame_struct)
{
    DIE_FOR_EACH_CHILD (member, &frame_struct) {
        if (die_is_named(&member, GCC_INDEX_MEMBER))
            break;
        add_parameter(parameters, frame, &member);
    }
}

static void list_clang_parameters(struct parameters *parameters, const struct frame_layout *frame)
{
    Dwarf_Die function = frame->function;

    die_reference(&function, DW_AT_abstract_origin, &function);
    DIE_FOR_EACH_CHILD (child, &function) {
        if (dwarf_tag(&child) == DW_TAG_formal_parameter)
            add_parameter(parameters, frame, &child);
    }
}

static void place_by_code(struct parameter_finder *finder, const struct module *module,
                          const struct coro_table *table, uint64_t resume,
                          struct parameters *parameters)
{
    const struct image *image = &module->file->image;
    const struct coro_coroutine *entry = sfc_coro_find_coroutine(table, resume);
    struct coroutine coroutine = {.resume = resume, .ramp = image_ramp_of(image, resume)};
    uintptr_t file = (uintptr_t)module->file;
    struct inlined_ramps *ramps =
        interned_record(&finder->ramps, &file, sizeof file, sizeof *ramps);
    Dwarf_Die body;

    if (!entry || !object_file_function(module->file, resume, &body))
        return;
    if (entry->destroy != CORO_NO_ADDRESS)
        coroutine.destroy = coro_table_address(table, entry->destroy);
    VECTOR_FOR_EACH (parameter, &parameters->list) {
        if (parameter->variable.slots.count == 0)
            parameter_add_slots(image, ramps, &coroutine, body, parameter->name,
                                &parameter->variable);
    }
}

static bool is_template(const struct program *program, uint64_t resume)
{
    struct sframe_coro_frame frame = {.pc = resume, .marks = SFRAME_CORO_MARK_EXACT_PC};
    struct source_calls calls = frame_calls(locate_frame(program, &frame));
    const char *function = calls.items[calls.count - 1].function;

    return function && strchr(function, '<');
}

static void list_parameters(struct parameter_finder *finder, const struct module *module,
                            uint64_t resume, struct parameters *parameters)
{
    struct types *types = object_file_types(module->file);
    struct coro_table table;
    struct frame_layout frame;
    Dwarf_Die gcc_frame;

    if (!module_frame_layout(module, resume, &table, &frame) ||
        !frame_layout_read(types, COMPILER_NONE, &frame))
        return;
    parameters->types = types;
    parameters->is_of_template = is_template(finder->program, resume);
    if (variable_find(&frame.function, gcc_variables.frame, &gcc_frame)) {
        list_gcc_parameters(parameters, &frame, type_of(&gcc_frame).die);
    } else {
        list_clang_parameters(parameters, &frame);
        place_by_code(finder, module, &table, resume - module->bias, parameters);
    }
}

const struct parameters *find_parameters(struct parameter_finder *finder, uint64_t resume)
{
    const struct module *module = program_module_at(finder->program, resume);
    /* Under gdb a finder may outlast a library, and another be loaded in its place. */
    uint64_t key[] = {resume, module ? (uintptr_t)module->file : 0, module ? module->bias : 0};
    bool is_known = interned_has(&finder->coroutines, key, sizeof key);
    struct parameters *parameters =
        interned_record(&finder->coroutines, key, sizeof key, sizeof *parameters);

    if (module && !is_known)
        list_parameters(finder, module, resume, parameters);
    return parameters;
}
