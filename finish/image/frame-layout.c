/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * GCC gives the resume function a parameter that points at a struct with everything in it. clang
 * gives it a variable for the promise, and such a struct only at times. The places of its other
 * variables are then read off their locations, wherever those are relative to the frame.
 */
#include "finish/image/frame-layout.h"

#include <libiberty/safe-ctype.h>
#include <string.h>

#include "finish/image/variables.h"

#define GCC_FRAME_POINTER "frame_ptr"
#define GCC_PROMISE "_Coro_promise"
#define CLANG_FRAME "__coro_frame"
#define CLANG_PROMISE "__promise"

enum {
    DEEPEST_INLINING = 32
};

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
        if (addresses[i] &&
            dwarf_index_function(image->dwarf_index, addresses[i], &frame->function) &&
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

/* A search for the objects of one class that the coroutine destroys in its frame. */
struct destructions {
    struct types *types;
    const struct coroutine *coroutine;
    struct type type;
    struct frame_variable found;
};

/* The destructor of the class, or of a base that is all of it. */
static bool destroys_whole(struct destructions *search, Dwarf_Die *copy, Dwarf_Die *self)
{
    const char *name = dwarf_diename(copy);
    uint64_t size;
    uint64_t whole_size;

    if (!name || *name != '~' || !variable_find(copy, "this", self))
        return false;

    struct type destroyed = {.die = type_of(self).die};

    return layout_base(search->types, type_layout(search->types, &search->type),
                       type_name(search->types, &destroyed)) &&
           type_size(search->types, &destroyed, &size) &&
           type_size(search->types, &search->type, &whole_size) && size == whole_size;
}

static void find_destructions(struct destructions *search, Dwarf_Die *scope, int depth)
{
    DIE_FOR_EACH_CHILD(child, scope)
    {
        int tag = dwarf_tag(&child);
        Dwarf_Die self;

        if (tag == DW_TAG_inlined_subroutine && destroys_whole(search, &child, &self))
            add_located_slots(search->coroutine, &self, &search->found);
        if ((tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block) &&
            depth < DEEPEST_INLINING)
            find_destructions(search, &child, depth + 1);
    }
}

/*
 * When it optimises, clang gives no location for an object that stays whole in the frame. But it
 * gives the object's place as the location of `this` in the inlined destructor.
 */
static void add_slot_by_destructor(struct types *types, const struct frame_layout *frame,
                                   struct frame_variable *variable)
{
    struct destructions search = {
        .types = types, .coroutine = frame->coroutine, .type = variable->type};
    Dwarf_Die function = frame->function;

    find_destructions(&search, &function, 0);

    const struct frame_slot *first = search.found.slots.items;
    bool is_alone = first;

    VECTOR_FOR_EACH (slot, &search.found.slots)
        is_alone &= slot->frame_offset == first->frame_offset;
    if (is_alone)
        VECTOR_PUSH(&variable->slots, *first);
    VECTOR_FREE(&search.found.slots);
}

bool frame_layout_variable(struct types *types, const struct frame_layout *frame, const char *name,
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
    if (variable->slots.count == 0 && type_is_class(&variable->type))
        add_slot_by_destructor(types, frame, variable);
    return true;
}
