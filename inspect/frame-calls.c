/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "inspect/frame-calls.h"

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

struct source_calls frame_calls(struct located_frame located)
{
    static const struct source_call unknown;
    const struct sframe_coro_frame *frame = located.frame;

    if (!located.file)
        return (struct source_calls){1, &unknown};

    struct frame_site site = {
        .address = frame_lookup_address(frame) - located.bias,
        .is_suspended = frame->kind == SFRAME_CORO_KIND_AWAITER && frame->coroutine,
        .has_no_line = frame->marks & SFRAME_CORO_MARK_NO_LINE,
    };

    return object_file_calls(located.file, site);
}
