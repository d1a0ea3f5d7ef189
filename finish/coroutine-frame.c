/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "finish/coroutine-frame.h"

static bool is_in_frame(const void *context, const struct variable_piece *piece, int64_t *offset)
{
    const struct coroutine *coroutine = context;

    *offset = piece->offset;
    VECTOR_FOR_EACH (span, &coroutine->spans) {
        if (span->end <= piece->code.start || piece->code.end <= span->start)
            continue;

        /* The frame is the resume function's one parameter. */
        if (piece->kind == PIECE_AT_ENTRY_VALUE)
            return true;
        if (piece->kind == PIECE_AT_REGISTER && span->frame.kind == CORO_LOCATION_REGISTER &&
            span->frame.dwarf_register == piece->dwarf_register) {
            *offset -= span->frame.offset;
            return true;
        }
    }
    return false;
}

bool frame_layout_find(const struct image *image, struct types *types,
                       const struct coroutine *coroutine, struct frame_layout *frame)
{
    const uint64_t addresses[] = {coroutine->resume, coroutine->destroy, coroutine->ramp};

    *frame = (struct frame_layout){.is_in_frame = is_in_frame, .context = coroutine};
    for (size_t i = 0; i < sizeof addresses / sizeof *addresses; i++) {
        if (addresses[i] &&
            dwarf_index_function(image->dwarf_index, addresses[i], &frame->function) &&
            frame_layout_read(types, coroutine->compiler, frame))
            return true;
    }
    return false;
}
