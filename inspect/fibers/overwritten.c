/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * A stale context can still have a trace that reaches the start of its fiber: its own frames
 * survive in unused stack, and lead into a return address that a later call has put there. The
 * seam shows as a frame that the call before its return address cannot have led to.
 */
#include <string.h>

#include "inspect/fibers/contexts.h"
#include "inspect/frame-calls.h"
#include "inspect/symbols/instructions.h"

static const char *symbol_at(const struct program *program, uint64_t address)
{
    const struct module *module = program_module_at(program, address);

    return module ? object_file_symbol_at(module->file, address - module->bias) : NULL;
}

/* A function's cold part has its symbol with a suffix. */
static bool is_same_function(const char *left, const char *right)
{
    size_t length = strcspn(left, ".");

    return right && strcspn(right, ".") == length && strncmp(left, right, length) == 0;
}

/* A call into the middle of the function itself is a retpoline's jump. */
static bool may_leave(const struct module *module, const struct instruction *instruction,
                      const char *function)
{
    enum control control = instruction->control;

    if (control != CONTROL_CALL && control != CONTROL_BRANCH && control != CONTROL_JUMP)
        return false;

    bool stays = instruction->target.kind == OPERAND_CONSTANT &&
                 is_same_function(
                     function, object_file_symbol_at(module->file, instruction->target.constant));

    return control == CONTROL_CALL ? stays : !stays;
}

static bool may_make_tail_call(const struct program *program, uint64_t start, const char *function)
{
    const struct module *module = program_module_at(program, start);
    struct instruction next;

    for (uint64_t at = start; symbol_at(program, at) == function; at += next.length) {
        if (!image_instruction_at(module->image, at - module->bias, &next) ||
            may_leave(module, &next, function))
            return true;
    }
    return false;
}

static bool can_lead_to(struct context_reader *reader, uint64_t called, const char *callee)
{
    const char *function = symbol_at(reader->program, called);
    uint64_t first = reader->machine->skip_landing(reader->program, called);

    if (reader->machine->is_ontop_switch(reader->program, called))
        return false;
    VECTOR_FOR_EACH (layout, &reader->fcontext_layouts) {
        if (first == layout->switch_function)
            return false;
    }
    if (!function || !callee || is_same_function(function, callee))
        return true;

    /* Thousands of fibers pass through the same few tail calls. */
    uint64_t *known = &reader->tail_callers[called / sizeof called % REMEMBERED_TAIL_CALLERS];

    if (*known != called && may_make_tail_call(reader->program, called, function))
        *known = called;
    return *known == called;
}

bool is_overwritten(struct context_reader *reader, const struct fiber *fiber)
{
    struct program *program = reader->program;
    struct thread_view view;
    struct trace native = {0};
    bool has_seam = false;

    thread_view_init(&view, program, 0);
    view.options.flags = SFRAME_CORO_NO_SPLICE;
    trace_registers(&native, &view, &fiber->registers);
    for (size_t i = 1; i < native.frames.count && !has_seam; i++) {
        const struct sframe_coro_frame *frame = &native.frames.items[i];

        if (frame->sp > fiber->stack_base)
            break;
        has_seam = !(frame->marks & SFRAME_CORO_MARK_EXACT_PC) &&
                   !can_lead_to(reader, call_target(program, frame->pc),
                                symbol_at(program, frame_lookup_address(frame - 1)));
    }
    VECTOR_FREE(&native.frames);
    return has_seam;
}
