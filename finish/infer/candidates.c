/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Searches a promise's members, and the structs among them. A member that is itself a task is
 * passed over: its handle is to a coroutine that this one owns or has for its result.
 */
#include "finish/infer/candidates.h"

#include <libiberty/libiberty.h>
#include <string.h>

enum {
    MOST_MEMBERS = 4096
};

/* Where the search is: a member of the promise, or a member of one. */
struct position {
    const struct nested_member *nested;
    uint64_t offset; /* in the frame */
    bool is_in_union;
    bool is_in_optional;
    uint64_t flag_offset; /* of the byte that says whether the optional has a value, or 0 */
};

struct search {
    struct types *types;
    const struct frame_layout *frame;
    struct candidates found;
    struct position by_depth[DEEPEST_MEMBER + 1]; /* the promise, and each member on the way */
};

static char *path_of(const struct nested_member *nested)
{
    char *outer = nested->outer ? path_of(nested->outer) : xstrdup("");

    return reconcat(outer, outer, nested->outer ? "." : "", nested->member->name, NULL);
}

/* A name never makes a link, but it can forbid a guess. */
static bool names_other_than_awaiter(const char *path)
{
    static const char *const words[] = {"child", "callee", "inner", "nested", "leaf", "self"};

    for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
        if (strcasestr(path, words[i]))
            return true;
    }
    return false;
}

static void add_candidate(struct search *search, const struct position *at, uint64_t past_frame)
{
    struct candidate candidate = {path_of(at->nested), (int32_t)at->offset, EMPTY_LINK, NULL,
                                  past_frame > 0};
    struct coro_step has_value = {CORO_STEP_REQUIRE, 1, 1, (int32_t)at->flag_offset};

    if (at->flag_offset)
        link_append(&candidate.link, has_value);
    link_append(&candidate.link, (struct coro_step){CORO_STEP_LOAD, .offset = candidate.offset});
    link_append(&candidate.link, (struct coro_step){CORO_STEP_ADD, .offset = -(int32_t)past_frame});
    if (at->is_in_union && !at->flag_offset)
        candidate.doubt = "is in a union";
    else if (names_other_than_awaiter(candidate.path))
        candidate.doubt = "is not named like an awaiter";
    VECTOR_PUSH(&search->found.all, candidate);
}

static void consider_pointer(struct search *search, const struct position *at, struct type pointee)
{
    const struct frame_layout *frame = search->frame;

    pointee.stars--;
    if (!type_is_class(&pointee))
        return;

    const struct base *own = layout_base(search->types, type_layout(search->types, &frame->promise),
                                         type_name(search->types, &pointee));

    /* Following every declared class to its definition would read all of the DWARF. */
    if (own)
        add_candidate(search, at, frame->promise_offset + own->offset);
    else if (!dwarf_hasattr(&pointee.die, DW_AT_declaration) &&
             type_layout(search->types, &pointee)->is_promise)
        add_candidate(search, at, type_promise_offset(search->types, &pointee));
}

/* An optional is a union beside one bool, at whatever depth its library puts them. */
static void find_flag(const struct layout *layout, struct position *at)
{
    VECTOR_FOR_EACH (member, &layout->members) {
        if (!member->is_in_union && type_has_tag(&member->type, DW_TAG_base_type) &&
            die_is_named(&member->type.die, "bool")) {
            at->flag_offset = at->offset + member->offset;
            at->is_in_optional = false;
        }
    }
}

static bool consider_member(void *context, const struct nested_member *nested)
{
    struct search *search = context;
    const struct member *member = nested->member;
    struct position *at = &search->by_depth[nested->depth];

    *at = at[-1];
    at->nested = nested;
    at->offset += member->offset;
    if (at->is_in_union && member->is_in_union)
        at->flag_offset = 0; /* a union within the optional's own */
    at->is_in_union |= member->is_in_union;
    if (type_is_handle(&member->type)) {
        add_candidate(search, at, 0);
        return false;
    }
    if (member->type.stars) {
        consider_pointer(search, at, member->type);
        return false;
    }

    const struct layout *layout = type_layout(search->types, &member->type);

    at->is_in_optional |= !at->is_in_union && type_is_instance_of(&member->type, "optional");
    if (at->is_in_optional)
        find_flag(layout, at);
    return !layout->is_task;
}

struct candidates candidates_find(struct types *types, const struct frame_layout *frame)
{
    struct search search = {types, frame, .by_depth = {{.offset = frame->promise_offset}}};
    bool is_whole =
        type_walk_members(types, &frame->promise, MOST_MEMBERS, consider_member, &search);

    search.found.may_be_more = !is_whole || !type_layout(types, &frame->promise)->is_complete;
    return search.found;
}

void candidates_free(struct candidates *candidates)
{
    VECTOR_FOR_EACH (candidate, &candidates->all)
        free(candidate->path);
    VECTOR_FREE(&candidates->all);
}
