/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * A stale context can still have a trace that reaches the start of its fiber: its own frames
 * survive in unused stack, and lead into a return address that a later call has put there. The
 * seam shows as a frame that the call before its return address cannot have led to.
 */
#include <Zydis/Zydis.h>
#include <string.h>

#include "inspect/fibers/contexts.h"
#include "inspect/frame-calls.h"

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
static bool may_leave(const struct program *program, const ZydisDisassembledInstruction *decoded,
                      const char *function)
{
    ZydisInstructionCategory category = decoded->info.meta.category;
    ZyanU64 target = 0;

    if (category != ZYDIS_CATEGORY_CALL && category != ZYDIS_CATEGORY_COND_BR &&
        category != ZYDIS_CATEGORY_UNCOND_BR)
        return false;
    if (decoded->operands[0].type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
        ZydisCalcAbsoluteAddress(&decoded->info, decoded->operands, decoded->runtime_address,
                                 &target);

    bool stays = is_same_function(function, symbol_at(program, target));

    return category == ZYDIS_CATEGORY_CALL ? stays : !stays;
}

static bool may_make_tail_call(const struct program *program, uint64_t start, const char *function)
{
    size_t size = 0;
    const uint8_t *code = module_bytes_at(program_module_at(program, start), start, &size);
    ZydisDisassembledInstruction decoded;
    size_t at = 0;

    for (; code && symbol_at(program, start + at) == function; at += decoded.info.length) {
        if (!ZYAN_SUCCESS(ZydisDisassembleIntel(ZYDIS_MACHINE_MODE_LONG_64, start + at, code + at,
                                                size - at, &decoded)) ||
            may_leave(program, &decoded, function))
            return true;
    }
    return at == 0;
}

static bool can_lead_to(struct context_reader *reader, uint64_t called, const char *callee)
{
    const char *function = symbol_at(reader->program, called);

    if (is_ontop_switch(reader->program, called))
        return false;
    VECTOR_FOR_EACH (layout, &reader->fcontext_layouts) {
        if (is_same_entry(reader->program, called, layout->switch_function))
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
