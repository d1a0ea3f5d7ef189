/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "inspect/frame-calls.h"

#include <string.h>

#include "binary/lowering.h"
#include "binary/names.h"
#include "inspect/symbols/awaited.h"

uint64_t frame_lookup_address(const struct sframe_coro_frame *frame)
{
    return frame->marks & SFRAME_CORO_MARK_EXACT_PC ? frame->pc : frame->pc - 1;
}

struct located_frame locate_frame(const struct program *program,
                                  const struct sframe_coro_frame *frame)
{
    const struct module *module = program_module_at(program, frame_lookup_address(frame));

    return (struct located_frame){
        .frame = frame,
        .file = module ? module->file : NULL,
        .bias = module ? module->bias : 0,
        .is_32_bit = program->machine->word_size == 4,
    };
}

static bool is_suspended(const struct sframe_coro_frame *frame)
{
    return frame->kind == SFRAME_CORO_KIND_AWAITER && frame->coroutine;
}

uint64_t frame_shown_pc(struct located_frame located)
{
    uint64_t pc = located.frame->pc;
    uint64_t rounded = located.file && is_suspended(located.frame)
                           ? object_file_round_up(located.file, pc - located.bias)
                           : 0;

    return rounded ? rounded + located.bias : pc;
}

struct source_calls frame_calls(struct located_frame located)
{
    static const struct source_call unknown;
    const struct sframe_coro_frame *frame = located.frame;

    if (!located.file)
        return (struct source_calls){1, &unknown};

    struct frame_site site = {
        .address = frame_lookup_address(frame) - located.bias,
        .is_suspended = is_suspended(frame),
        .has_no_line = frame->marks & SFRAME_CORO_MARK_NO_LINE,
    };

    return object_file_calls(located.file, site);
}

bool frame_lacks_table(struct located_frame located)
{
    if (!located.file || !located.file->image.elf)
        return false;

    const char *symbol =
        object_file_symbol_at(located.file, frame_lookup_address(located.frame) - located.bias);

    return symbol && is_body_part_name(symbol) && !object_file_has_coro_table(located.file);
}

static const char *awaited_at(struct located_frame located)
{
    const struct sframe_coro_frame *frame = located.frame;

    if (!located.file || !is_suspended(frame) || frame->marks & SFRAME_CORO_MARK_NO_LINE)
        return NULL;
    return object_file_awaited(located.file, frame_lookup_address(frame) - located.bias);
}

static bool is_function(struct located_frame located, const char *name)
{
    const char *function = frame_calls(located).items->function;
    char *own = name_without_arguments(function ? function : "");
    bool is_same = strcmp(own, name) == 0;

    free(own);
    return is_same;
}

/*
 * A library may make a coroutine of its own for each operation, which awaits something nameless, or
 * is started only to wake its awaiter. The awaiter then knows the operation.
 */
const char *chain_awaited_operation(struct located_frame leaf, struct located_frame awaiter)
{
    const char *own = awaited_at(leaf);
    bool is_unnamed = own && strcmp(own, AWAITS_UNNAMED) == 0;

    if (!is_unnamed && !(own && strcmp(own, AWAITS_START) == 0))
        return own;

    const char *outer = awaited_at(awaiter);

    if (outer && strcmp(outer, AWAITS_UNNAMED) != 0 && !is_function(leaf, outer))
        return outer;
    return is_unnamed ? NULL : own;
}

const char *trace_awaited_operation(const struct program *program, const struct trace *trace)
{
    struct located_frame innermost[2] = {0};

    for (size_t i = 0; i < 2 && i < trace->frames.count; i++)
        innermost[i] = locate_frame(program, &trace->frames.items[i]);
    return chain_awaited_operation(innermost[0], innermost[1]);
}
