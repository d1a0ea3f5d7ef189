/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * GCC gives the resume function a parameter that points at a struct with everything in it. clang
 * gives it a variable for the promise, and such a struct only at times. The places of its other
 * variables are then read off their locations, wherever those are relative to the frame.
 */
#include "ld-plugin/finish/image/frame-layout.h"

#include <libiberty/safe-ctype.h>
#include <string.h>

#include "ld-plugin/finish/image/debug-index.h"
#include "ld-plugin/finish/image/variables.h"

#define GCC_FRAME_POINTER "frame_ptr"
#define GCC_PROMISE "_Coro_promise"
#define CLANG_FRAME "__coro_frame"
#define CLANG_PROMISE "__promise"

/* GCC appends numbers to the name of a local: `row_1_2`. */
static bool is_numbered_form(const char *member, const char *name)
{
    size_t length = strlen(name);

    if (!member || strncmp(member, name, length) != 0)
        return false;

    const char *suffix = member + length;

    return suffix[0] == '_' && ISDIGIT(suffix[1]) && suffix[strspn(suffix, "_0123456789")] == '\0';
}

/* Each coroutine has a struct of its own, so a cached layout would only cost time and memory. */
static bool find_in_struct(Dwarf_Die *function, const char *frame_name, const char *name,
                           struct member *member)
{
    bool allows_numbers = strcmp(frame_name, GCC_FRAME_POINTER) == 0;
    Dwarf_Die frame;

    if (!variable_find(function, frame_name, &frame))
        return false;
    frame = type_of(&frame).die;
    if (!frame.addr)
        return false;
    DIE_FOR_EACH_CHILD(part, &frame)
    {
        if (die_is_named(&part, name) ||
            (allows_numbers && is_numbered_form(dwarf_diename(&part), name))) {
            member->type = type_of(&part);
            return die_number(&part, DW_AT_data_member_location, &member->offset);
        }
    }
    return false;
}

static bool find_promise(struct types *types, Dwarf_Die *function, struct frame_layout *frame)
{
    struct member member;
    Dwarf_Die variable;

    if (frame->coroutine->compiler != COMPILER_CLANG &&
        find_in_struct(function, GCC_FRAME_POINTER, GCC_PROMISE, &member)) {
        frame->promise = member.type;
        frame->promise_offset = member.offset;
    } else if (variable_find(function, CLANG_PROMISE, &variable)) {
        frame->promise = type_of(&variable);
        frame->promise_offset = type_promise_offset(types, &frame->promise);
    }
    return type_is_class(&frame->promise);
}

bool frame_layout_find(const struct image *image, struct types *types,
                       const struct coroutine *coroutine, struct frame_layout *frame)
{
    const uint64_t addresses[] = {coroutine->resume, coroutine->destroy, coroutine->ramp};

    *frame = (struct frame_layout){.coroutine = coroutine};
    for (size_t i = 0; i < sizeof addresses / sizeof *addresses; i++) {
        if (addresses[i] && debug_function_at(image, addresses[i], &frame->function, NULL) &&
            find_promise(types, &frame->function, frame))
            return true;
    }
    return false;
}

/* Whether the piece is in memory at a known distance from the frame. */
static bool is_in_frame(const struct coroutine *coroutine, const struct variable_piece *piece,
                        int64_t *offset)
{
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

static void add_located_slots(const struct coroutine *coroutine, Dwarf_Die *die,
                              struct frame_variable *variable)
{
    struct variable_pieces located = variable_locate(die, NULL);

    VECTOR_FOR_EACH (piece, &located.pieces) {
        struct frame_slot slot = {.start = piece->start, .size = piece->size};

        if (is_in_frame(coroutine, piece, &slot.frame_offset) &&
            slot.frame_offset >= FRAME_HEADER_SIZE)
            VECTOR_PUSH(&variable->slots, slot);
    }
    VECTOR_FREE(&located.pieces);
}

bool frame_layout_variable(const struct frame_layout *frame, const char *name,
                           struct frame_variable *variable)
{
    Dwarf_Die function = frame->function;
    Dwarf_Die die;
    struct member member;
    bool is_member = find_in_struct(&function, GCC_FRAME_POINTER, name, &member);

    *variable = (struct frame_variable){0};
    if (is_member) {
        variable->type = member.type;
    } else if (variable_find(&function, name, &die)) {
        variable->type = type_of(&die);
        add_located_slots(frame->coroutine, &die, variable);
        is_member = find_in_struct(&function, CLANG_FRAME, name, &member);
    } else {
        return false;
    }
    if (is_member && variable->slots.count == 0)
        VECTOR_PUSH(&variable->slots, (struct frame_slot){0, UINT64_MAX, (int64_t)member.offset});
    return true;
}
