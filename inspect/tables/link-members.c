/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Runs a link's steps over types in place of memory, to name the members that they read. Steps that
 * only adjust or check the last pointer are left out, since the list of links has them.
 */
#include "inspect/tables/explanation.h"

#include <libiberty/libiberty.h>

#include "inspect/tables/notation.h"

enum {
    MOST_ALTERNATIVES = 8
};

/* `offset` bytes into an object. */
struct position {
    char *name;       /* of the object or of the pointer to it; NULL for the frame */
    const char *join; /* what stands between that and a member's name */
    struct type type; /* void where it is not known */
    int64_t offset;
};

struct naming {
    struct types *types;
    const struct frame_layout *frame;
};

static bool holds(struct types *types, const struct type *type, int64_t offset, uint64_t size)
{
    uint64_t whole;

    if (type_is_class(type) && type_layout(types, type)->members.count == 0)
        return false;
    return offset >= 0 && type_size(types, type, &whole) && (uint64_t)offset + size <= whole;
}

/* NULL if there is none, or if a union has several. */
static const struct member *member_holding(struct types *types, const struct position *at,
                                           uint64_t size)
{
    const struct member *found = NULL;

    VECTOR_FOR_EACH (member, &type_layout(types, &at->type)->members) {
        if (!holds(types, &member->type, at->offset - (int64_t)member->offset, size))
            continue;
        if (found)
            return NULL;
        found = member;
    }
    return found && !found->is_bit_field ? found : NULL;
}

static bool is_exactly(struct types *types, const struct position *at, uint64_t size)
{
    uint64_t whole;

    return at->offset == 0 && type_size(types, &at->type, &whole) && whole == size;
}

static bool enter_element(struct types *types, struct position *at, uint64_t size)
{
    if (!type_has_tag(&at->type, DW_TAG_array_type))
        return false;

    struct type element = type_of(&at->type.die);
    uint64_t stride;

    if (!type_size(types, &element, &stride) || stride < size)
        return false;
    text_append(&at->name, "[%lld]", (long long)(at->offset / (int64_t)stride));
    at->type = element;
    at->offset %= (int64_t)stride;
    return true;
}

/* The promise, or else a parameter or a local, where the compiler has a struct of them. */
static void enter_frame(const struct naming *naming, struct position *at, uint64_t size)
{
    const struct frame_layout *frame = naming->frame;
    int64_t in_promise = at->offset - (int64_t)frame->promise_offset;
    Dwarf_Die function = frame->function;
    Dwarf_Die variable;

    if (holds(naming->types, &frame->promise, in_promise, size))
        *at = (struct position){xstrdup("promise"), ".", frame->promise, in_promise};
    else if (function.addr && variable_find(&function, gcc_variables.frame, &variable))
        at->type = (struct type){.die = type_of(&variable).die};
}

/* Names the `size` bytes at an offset from `from`. The result's type is theirs, if it is known. */
static struct position name_bytes(const struct naming *naming, const struct position *from,
                                  int64_t offset, uint64_t size)
{
    struct position at = {from->name ? xstrdup(from->name) : NULL, from->join, from->type,
                          from->offset + offset};
    bool is_named = false;

    if (!at.name)
        enter_frame(naming, &at, size);
    for (int depth = 0; depth < DEEPEST_MEMBER; depth++) {
        const struct member *member = member_holding(naming->types, &at, size);

        if (member) {
            /* What is inside a handle, an atomic or a smart pointer is the library's business. */
            if (!is_named)
                text_append(&at.name, "%s%s", at.name ? at.join : "", member->name);
            at = (struct position){at.name, ".", member->type, at.offset - (int64_t)member->offset};
        } else if (is_named || depth == 0 || !enter_element(naming->types, &at, size)) {
            break;
        }
        is_named |= is_exactly(naming->types, &at, size);
    }
    if (is_named)
        return at;

    char *words = xasprintf("the %s at offset %lld of %s", size == POINTER_SIZE ? "word" : "number",
                            (long long)at.offset, at.name ? at.name : "the frame");

    free(at.name);
    return (struct position){.name = words};
}

static void follow_pointer(const struct naming *naming, struct position *at, int64_t offset)
{
    struct position pointer = name_bytes(naming, at, offset, POINTER_SIZE);

    free(at->name);
    *at = (struct position){.name = pointer.name, .join = "->"};
    if (pointer.type.stars == 1)
        at->type.die = pointer.type.die;
}

static void append_condition(const struct naming *naming, const struct position *at,
                             const struct coro_step *step, char **conditions)
{
    char *subject = name_bytes(naming, at, step->offset, step->size).name;
    char *condition = explain_condition(step, subject);

    text_append(conditions, "%s %s", *conditions ? " and" : ", if", condition);
    free(condition);
    free(subject);
}

static void append_comparison(const struct naming *naming, const struct position *at,
                              const struct coro_step *step, char **conditions)
{
    char *other = name_bytes(naming, &(struct position){0}, step->offset, POINTER_SIZE).name;

    text_append(conditions, "%s %s is %s + %u", *conditions ? " and" : ", if",
                at->name ? at->name : "the frame", other, step->value);
    free(other);
}

static void append_link(const struct naming *naming, const struct coro_table *table,
                        const struct coro_link *link, char **text)
{
    struct position at = {0};
    char *conditions = NULL;

    for (unsigned number = 0; number < link->step_count; number++) {
        const struct coro_step *step = coro_table_step(table, link, number);

        if (step->operation == CORO_STEP_ADD) {
            at.offset += step->offset;
        } else if (step->operation == CORO_STEP_LOAD) {
            follow_pointer(naming, &at, step->offset);
        } else if (step->operation == CORO_STEP_RESTART) {
            free(at.name);
            at = (struct position){0};
        } else if (step->operation == CORO_STEP_REQUIRE_WORD) {
            append_comparison(naming, &at, step, &conditions);
        } else if (step->operation != CORO_STEP_MASK && step->operation != CORO_STEP_CHECK) {
            append_condition(naming, &at, step, &conditions);
        }
    }
    if (at.name)
        text_append(text, "%s", at.name);
    else if (at.offset)
        text_append(text, "what lies at offset %lld of the frame", (long long)at.offset);
    else
        text_append(text, "not known");
    text_append(text, "%s", conditions ? conditions : "");
    free(conditions);
    free(at.name);
}

char *name_link_members(const struct coro_table *table, uint16_t index, struct types *types,
                        const struct frame_layout *frame)
{
    const struct coro_link *link = coro_table_link(table, index);
    char *text = link ? NULL : xstrdup("none");

    for (int count = 0; link && count < MOST_ALTERNATIVES; count++) {
        text_append(&text, "%s", count > 0 ? "; or else " : "");
        append_link(&(struct naming){types, frame}, table, link, &text);
        link = coro_table_link(table, link->otherwise);
    }
    return text;
}
