/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "inspect/frame-calls.h"

uint64_t frame_lookup_address(const struct sframe_coro_frame *frame)
{
    return frame->marks & SFRAME_CORO_MARK_EXACT_PC ? frame->pc : frame->pc - 1;
}

struct source_calls frame_calls(const struct program *program,
                                const struct sframe_coro_frame *frame)
{
    static const struct source_call unknown;
    uint64_t address = frame_lookup_address(frame);
    const struct module *module = program_module_at(program, address);

    if (!module)
        return (struct source_calls){1, &unknown};

    struct frame_site site = {
        .address = address - module->bias,
        .is_suspended = frame->kind == SFRAME_CORO_KIND_AWAITER && frame->coroutine,
        .has_no_line = frame->marks & SFRAME_CORO_MARK_NO_LINE,
    };

    return object_file_calls(module->file, site);
}
