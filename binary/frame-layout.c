/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * GCC gives the resume function a parameter that points at a struct with everything in it. clang
 * gives it a variable for the promise, and such a struct only at times. The places of its other
 * variables are then read off their locations, wherever those are relative to the frame.
 */
#include "binary/frame-layout.h"

#include <string.h>

/* Each coroutine has a struct of its own, so a cached layout would only cost time and memory. */
static bool find_in_struct(Dwarf_Die *function, const struct body_variables *names,
                           const char *name, struct member *member)
{
    bool allows_numbers = names == &gcc_variables;
    Dwarf_Die frame;

    if (!variable_find(function, names->frame, &frame))
        return false;
    frame = type_of(&frame).die;
    if (!frame.addr)
        return false;
    DIE_FOR_EACH_CHILD (part, &frame) {
        if (die_is_named(&part, name) ||
            (allows_numbers && is_member_for_local(dwarf_diename(&part), name))) {
            member->type = type_of(&part);
            return die_number(&part, DW_AT_data_member_location, &member->offset);
        }
    }
    return false;
}

bool frame_layout_read(struct types *types, enum compiler compiler, struct frame_layout *frame)
{
    struct member member;
    Dwarf_Die variable;

    if (compiler != COMPILER_CLANG &&
        find_in_struct(&frame->function, &gcc_variables, gcc_variables.promise, &member)) {
        frame->promise = member.type;
        frame->promise_offset = member.offset;
    } else if (variable_find(&frame->function, clang_variables.promise, &variable)) {
        frame->promise = type_of(&variable);
        frame->promise_offset = type_promise_offset(types, &frame->promise);
    }
    return type_is_class(&frame->promise);
}

static void add_located_slots(const struct frame_layout *frame, Dwarf_Die *die,
                              struct frame_variable *variable)
{
    struct variable_pieces located = variable_locate(die, NULL);

    VECTOR_FOR_EACH (piece, &located.pieces) {
        struct frame_slot slot = {.start = piece->start, .size = piece->size};

        if (frame->is_in_frame(frame->context, piece, &slot.frame_offset) &&
            slot.frame_offset >= FRAME_HEADER_SIZE)
            VECTOR_PUSH(&variable->slots, slot);
    }
    VECTOR_FREE(&located.pieces);
}

/* The destructor of the class, or of a base that is all of it. */
static bool destroys_whole(struct types *types, const struct type *type, Dwarf_Die *copy,
                           Dwarf_Die *self)
{
    const char *name = dwarf_diename(copy);
    uint64_t size;
    uint64_t whole_size;

    if (!name || *name != '~' || !variable_find(copy, "this", self))
        return false;

    struct type destroyed = {.die = type_of(self).die};

    return layout_base(types, type_layout(types, type), type_name(types, &destroyed)) &&
           type_size(types, &destroyed, &size) && type_size(types, type, &whole_size) &&
           size == whole_size;
}

/*
 * When it optimises, clang gives no location for an object that stays whole in the frame. But it
 * gives the object's place as the location of `this` in the inlined destructor.
 */
void frame_layout_guess_slot(struct types *types, const struct frame_layout *frame,
                             struct frame_variable *variable)
{
    struct frame_variable found = {0};
    Dwarf_Die self;

    if (variable->slots.count > 0 || !type_is_class(&variable->type))
        return;
    DIE_WALK (walk, &frame->function) {
        walk.descends = die_is_scope(walk.die);
        if (walk.descends && destroys_whole(types, &variable->type, walk.die, &self))
            add_located_slots(frame, &self, &found);
    }

    const struct frame_slot *first = found.slots.items;
    bool is_alone = first;

    VECTOR_FOR_EACH (slot, &found.slots)
        is_alone &= slot->frame_offset == first->frame_offset;
    if (is_alone)
        VECTOR_PUSH(&variable->slots, *first);
    VECTOR_FREE(&found.slots);
}

bool frame_layout_variable(const struct frame_layout *frame, const char *name,
                           struct frame_variable *variable)
{
    Dwarf_Die function = frame->function;
    Dwarf_Die die;
    struct member member;
    bool is_member = find_in_struct(&function, &gcc_variables, name, &member);

    *variable = (struct frame_variable){0};
    if (is_member) {
        variable->type = member.type;
    } else if (variable_find(&function, name, &die)) {
        variable->type = type_of(&die);
        add_located_slots(frame, &die, variable);
        is_member = find_in_struct(&function, &clang_variables, name, &member);
    } else {
        return false;
    }
    if (is_member && variable->slots.count == 0)
        VECTOR_PUSH(&variable->slots, (struct frame_slot){0, UINT64_MAX, (int64_t)member.offset});
    return true;
}

/* clang may keep one variable in different places at different suspend points. */
static void add_if_certain(const struct frame_layout *frame, Dwarf_Die *die,
                           frame_local_list *locals)
{
    struct frame_local local = {.name = dwarf_diename(die)};
    struct frame_variable variable = {0};
    bool is_certain = local.name;

    add_located_slots(frame, die, &variable);
    VECTOR_FOR_EACH (slot, &variable.slots) {
        if (slot->size != UINT64_MAX)
            continue;
        is_certain &= !local.offset || local.offset == slot->frame_offset;
        local.offset = slot->frame_offset;
    }
    VECTOR_FREE(&variable.slots);
    dwarf_decl_line(die, &local.line);
    if (is_certain && local.offset)
        VECTOR_PUSH(locals, local);
}

frame_local_list frame_layout_locals(const struct frame_layout *frame)
{
    frame_local_list locals = {0};
    Dwarf_Die function = frame->function;
    const char *name = dwarf_diename(&function);

    DIE_WALK (walk, &function) {
        /* GCC may split a coroutine's body and inline it in itself again. */
        walk.descends = dwarf_tag(walk.die) == DW_TAG_lexical_block ||
                        (die_is_scope(walk.die) && name && die_is_named(walk.die, name));
        if (die_is_variable(walk.die))
            add_if_certain(frame, walk.die, &locals);
    }
    return locals;
}
