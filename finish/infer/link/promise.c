/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "finish/infer/link/promise.h"

enum {
    MOST_MEMBERS = 4096
};

struct search {
    struct types *types;
    const struct frame_layout *frame;
    struct promise *promise;
};

static bool points_to_promise(const struct search *search, struct type pointee)
{
    struct types *types = search->types;

    pointee.stars--;
    if (!type_is_class(&pointee))
        return false;
    /* Following every declared class to its definition would read all of the DWARF. */
    return layout_base(types, type_layout(types, &search->frame->promise),
                       type_name(types, &pointee)) ||
           (!dwarf_hasattr(&pointee.die, DW_AT_declaration) &&
            type_layout(types, &pointee)->is_promise);
}

/* A member that is itself a task is passed over: its handle is to a coroutine that this one owns.
 */
static bool consider_member(void *context, const struct nested_member *nested)
{
    struct search *search = context;
    const struct type *type = &nested->member->type;

    if (type->stars ? points_to_promise(search, *type) : type_is_handle(type)) {
        VECTOR_PUSH(
            &search->promise->handles,
            (struct handle_member){(int32_t)(search->frame->promise_offset + nested->offset),
                                   nested->member->name});
        return false;
    }
    return !type->stars && !type_layout(search->types, type)->is_task;
}

static void free_promise(void *record)
{
    VECTOR_FREE(&((struct promise *)record)->handles);
    free(record);
}

struct promises promises_new(const struct image *image, struct types *types)
{
    return (struct promises){image, types, die_table_new(free_promise)};
}

void promises_free(struct promises *promises)
{
    htab_delete(promises->records);
}

struct promise *promise_of(struct promises *promises, const struct coroutine *coroutine)
{
    struct frame_layout frame;
    uint64_t size;
    bool is_new;

    if (!frame_layout_find(promises->image, promises->types, coroutine, &frame) ||
        !type_size(promises->types, &frame.promise, &size))
        return NULL;

    struct promise *promise =
        die_table_record(promises->records, &frame.promise.die, sizeof *promise, &is_new);

    if (is_new) {
        struct search search = {promises->types, &frame, promise};

        promise->name = type_name(promises->types, &frame.promise);
        promise->extent = (struct extent){frame.promise_offset, frame.promise_offset + size};
        type_walk_members(promises->types, &frame.promise, MOST_MEMBERS, consider_member, &search);
    }
    return promise;
}
