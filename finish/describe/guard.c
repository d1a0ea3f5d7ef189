/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * A link has one pointer and cannot go back. So a condition is tested in passing, at the point
 * where the link has followed the same pointers as the condition's path.
 */
#include "finish/describe/guard.h"

#include <string.h>

static bool is_guard(const struct coro_step *step)
{
    return step->operation == CORO_STEP_REQUIRE || step->operation == CORO_STEP_REFUSE;
}

/* How many of the link's steps it takes to get as far as `prefix` does. */
static bool find_position(const struct link *link, const struct link *prefix, size_t *position)
{
    size_t matched = 0;

    for (*position = 0; matched < prefix->step_count; (*position)++) {
        if (*position == link->step_count)
            return false;

        const struct coro_step *step = &link->steps[*position];

        if (!is_guard(step) && memcmp(step, &prefix->steps[matched++], sizeof *step) != 0)
            return false;
    }
    return true;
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
        return mismatch(resolver, MISMATCH_WRONG, TYPE_NAME " is not an enumeration; give a number",
                        type_name(resolver->types, &type));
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

bool guard_link(struct resolver *resolver, const struct path_scope *scope,
                const struct guard *condition, struct link *link)
{
    struct coro_step step = {
        .operation = condition->is_equal ? CORO_STEP_REQUIRE : CORO_STEP_REFUSE,
        .value = condition->value,
    };
    struct lvalue lvalue;
    uint64_t size;
    size_t position;

    if (!lvalue_of_path(resolver, scope, &condition->path, &lvalue))
        return false;
    if (!type_size(resolver->types, &lvalue.type, &size) || size == 0 || POINTER_SIZE % size != 0 ||
        lvalue.cleared_bits)
        return mismatch(resolver, MISMATCH_WRONG,
                        "a condition tests a whole value of 1, 2, 4 or 8 bytes, not " TYPE_NAME,
                        type_name(resolver->types, &lvalue.type));
    step.size = size;
    if (!lvalue_offset(resolver, &lvalue, size, &step.offset))
        return false;
    if (condition->enumerator &&
        !find_enumerator(resolver, lvalue.type, condition->enumerator, &step.value))
        return false;
    if (!find_position(link, &lvalue.link, &position))
        return mismatch(resolver, MISMATCH_WRONG,
                        "a condition can follow only the pointers that its path follows");
    if (link->step_count == CORO_MAX_STEPS)
        return mismatch(resolver, MISMATCH_WRONG, "the path takes more than %d steps",
                        CORO_MAX_STEPS);
    memmove(&link->steps[position + 1], &link->steps[position],
            (link->step_count++ - position) * sizeof step);
    link->steps[position] = step;
    return true;
}
