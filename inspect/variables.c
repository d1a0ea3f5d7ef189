/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * DWARF locates a coroutine's variables from registers and a stack, which a suspended one does not
 * have. But wherever a location is "the frame, plus a constant", it holds while suspended too.
 */
#include "inspect/variables.h"

#include "libsframe-coro/formats/coro-table.h"

static bool is_in_frame(const void *table, const struct variable_piece *piece, int64_t *offset)
{
    *offset = piece->offset;
    /* Unoptimized code has one location throughout, by a stack slot that holds the frame. */
    if (piece->kind != PIECE_AT_REGISTER)
        return piece->kind == PIECE_AT_STORED_POINTER && piece->code.start == 0;

    const struct coro_state *state = sfc_coro_find_state(table, piece->code.end - 1, NULL);

    return state && state->frame.kind == CORO_LOCATION_REGISTER && state->frame.offset == 0 &&
           state->frame.dwarf_register == piece->dwarf_register;
}

bool module_frame_layout(const struct module *module, uint64_t resume, struct coro_table *table,
                         struct frame_layout *frame)
{
    *frame = (struct frame_layout){.is_in_frame = is_in_frame, .context = table};
    return module && module_open_table(module, table) &&
           object_file_function(module->file, resume - module->bias, &frame->function);
}

frame_local_list coroutine_variables(struct program *program, uint64_t coroutine)
{
    uint64_t resume = program_word(program, coroutine);
    struct coro_table table;
    struct frame_layout frame;

    if (!module_frame_layout(program_module_at(program, resume), resume, &table, &frame))
        return (frame_local_list){0};
    return frame_layout_locals(&frame);
}
