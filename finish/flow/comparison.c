/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Decides a branch whose operands are constants, or follow from what is supposed of the frame. */
#include "finish/flow/state.h"

static bool condition_holds(enum condition condition, uint64_t left, uint64_t right)
{
    switch (condition) {
    case CONDITION_EQUAL:
        return left == right;
    case CONDITION_NOT_EQUAL:
        return left != right;
    case CONDITION_BELOW:
        return left < right;
    case CONDITION_BELOW_OR_EQUAL:
        return left <= right;
    case CONDITION_ABOVE:
        return left > right;
    case CONDITION_ABOVE_OR_EQUAL:
        return left >= right;
    case CONDITION_LESS:
        return (int64_t)left < (int64_t)right;
    case CONDITION_LESS_OR_EQUAL:
        return (int64_t)left <= (int64_t)right;
    case CONDITION_GREATER:
        return (int64_t)left > (int64_t)right;
    default:
        return (int64_t)left >= (int64_t)right;
    }
}

static bool number_of(const struct world *world, struct value value,
                      const struct supposition *supposition, uint64_t *number)
{
    /* A variable's value in the file says nothing of its value at run time. */
    if (supposition && value_root(&world->terms, value) == TERM_FRAME)
        return value_evaluate(&world->terms, world->image, value, supposition, number);
    *number = value.offset;
    return value.term == TERM_ZERO;
}

enum verdict comparison_decide(const struct world *world, const struct comparison *comparison,
                               enum condition condition, const struct supposition *supposition)
{
    uint64_t left;
    uint64_t right;

    if (condition == CONDITION_OTHER || !number_of(world, comparison->left, supposition, &left) ||
        !number_of(world, comparison->right, supposition, &right))
        return UNDECIDED;
    if (comparison->is_test) {
        left &= right;
        right = 0;
    }
    /* Sign extension keeps the unsigned order too. */
    left = extend(left, comparison->size, true);
    right = extend(right, comparison->size, true);
    return condition_holds(condition, left, right) ? HOLDS : FAILS;
}
