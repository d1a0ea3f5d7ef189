/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * A link has one pointer. So a condition is tested in passing, at the point where the link has
 * followed the same pointers as the condition's path. If that path leads elsewhere, the link first
 * goes there, and then starts again.
 */
#include "finish/describe/guard.h"

#include <string.h>

static bool is_guard(const struct coro_step *step)
{
    return step->operation == CORO_STEP_REQUIRE || step->operation == CORO_STEP_REFUSE;
}

/* Returns how many steps of `way` the link takes too. It has taken `position` steps by then. */
static size_t count_shared_steps(const struct link *link, const struct link *way, size_t *position)
{
    size_t shared = 0;

    for (*position = 0; shared < way->step_count && *position < link->step_count; (*position)++) {
        const struct coro_step *step = &link->steps[*position];

        if (is_guard(step))
            continue;
        if (memcmp(step, &way->steps[shared], sizeof *step) != 0)
            break;
        shared++;
    }
    return shared;
}

static bool append_steps(struct link *link, const struct link *source, size_t start, size_t end)
{
    for (size_t i = start; i < end; i++) {
        if (!link_append(link, source->steps[i]))
            return false;
    }
    return true;
}

/* Makes the link take `test` at the end of `way`. False if it has no room. */
static bool insert_test(struct link *link, const struct link *way, struct coro_step test)
{
    const struct link old = *link;
    size_t position;
    size_t shared = count_shared_steps(&old, way, &position);
    bool is_detour = shared < way->step_count;

    link->step_count = 0;
    return append_steps(link, &old, 0, position) &&
           append_steps(link, way, shared, way->step_count) && link_append(link, test) &&
           (!is_detour || link_append(link, (struct coro_step){.operation = CORO_STEP_RESTART})) &&
           append_steps(link, &old, is_detour ? 0 : position, old.step_count);
}

static bool find_enumerator(struct resolver *resolver, struct type type, const char *name,
                            uint16_t *value)
{
    const char *last_colon = strrchr(name, ':');
    struct type argument;
    uint64_t number;

    if (type_first_argument(resolver->types, &type, &argument))
        type = argument; /* an atomic */
    if (!type_has_tag(&type, DW_TAG_enumeration_type))
        return mismatch(resolver, MISMATCH_WRONG,
                        TYPE_NAME " is not an enumeration; give a number, or `%s + 0` for a member",
                        type_name(resolver->types, &type), name);
    DIE_FOR_EACH_CHILD (enumerator, &type.die) {
        if (die_is_named(&enumerator, last_colon ? last_colon + 1 : name) &&
            die_number(&enumerator, DW_AT_const_value, &number) && number <= UINT16_MAX) {
            *value = number;
            return true;
        }
    }
    return mismatch(resolver, MISMATCH_WRONG, TYPE_NAME " has no enumerator `%s` from 0 to 65535",
                    type_name(resolver->types, &type), name);
}

static bool add_pack_size(struct resolver *resolver, const struct path_scope *scope,
                          const struct path *path, uint16_t *value)
{
    struct lvalue lvalue;

    if (!lvalue_of_path(resolver, scope, path, &lvalue))
        return false;
    lvalue.type.stars = 0;

    size_t size = type_pack_size(resolver->types, &lvalue.type);

    if (size == 0 || __builtin_add_overflow(*value, size, value))
        return mismatch(resolver, MISMATCH_WRONG,
                        TYPE_NAME " has no parameter pack that gives a number from 1 to 65535",
                        type_name(resolver->types, &lvalue.type));
    return true;
}

static bool is_word(struct resolver *resolver, const struct lvalue *lvalue)
{
    uint64_t size;

    return type_size(resolver->types, &lvalue->type, &size) && size == POINTER_SIZE &&
           !lvalue->cleared_bits;
}

/* The link's pointer takes the value of `left`, and the step reads the other word. */
static bool compare_with_word(struct resolver *resolver, const struct path_scope *scope,
                              const struct guard *condition, struct lvalue *left,
                              struct coro_step *test)
{
    struct lvalue right;

    *test = (struct coro_step){.operation = CORO_STEP_REQUIRE_WORD, .value = condition->value};
    if (!lvalue_of_path(resolver, scope, &condition->other, &right))
        return false;
    if (!is_word(resolver, left) || !is_word(resolver, &right) || right.link.step_count > 0)
        return mismatch(resolver, MISMATCH_WRONG,
                        "to compare two paths, both must have 8 bytes, and the second must "
                        "follow no pointer");
    return lvalue_offset(resolver, &right, POINTER_SIZE, &test->offset) &&
           lvalue_load(resolver, left);
}

static bool compare_with_constant(struct resolver *resolver, const struct path_scope *scope,
                                  const struct guard *condition, const struct lvalue *left,
                                  struct coro_step *test)
{
    uint64_t size;

    if (!type_size(resolver->types, &left->type, &size) || size == 0 || POINTER_SIZE % size != 0 ||
        left->cleared_bits)
        return mismatch(resolver, MISMATCH_WRONG,
                        "a condition tests a whole value of 1, 2, 4 or 8 bytes, not " TYPE_NAME,
                        type_name(resolver->types, &left->type));
    *test = (struct coro_step){
        .operation = condition->is_equal ? CORO_STEP_REQUIRE : CORO_STEP_REFUSE,
        .size = size,
        .value = condition->value,
    };
    if (!lvalue_offset(resolver, left, size, &test->offset))
        return false;
    if (condition->comparand == COMPARAND_ENUMERATOR)
        return find_enumerator(resolver, left->type, condition->other.steps.items[0].name,
                               &test->value);
    return condition->comparand == COMPARAND_ZERO ||
           add_pack_size(resolver, scope, &condition->other, &test->value);
}

bool guard_link(struct resolver *resolver, const struct path_scope *scope,
                const struct guard *condition, struct link *link)
{
    struct coro_step test;
    struct lvalue left;

    if (!lvalue_of_path(resolver, scope, &condition->path, &left))
        return false;
    if (condition->comparand == COMPARAND_WORD
            ? !compare_with_word(resolver, scope, condition, &left, &test)
            : !compare_with_constant(resolver, scope, condition, &left, &test))
        return false;
    return insert_test(link, &left.link, test) ||
           mismatch(resolver, MISMATCH_WRONG, "the path takes more than %d steps", CORO_MAX_STEPS);
}
