/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "inspect/report/like-stacks.h"

struct grouping {
    stack_groups groups;
    struct interned keys;
    size_t member_count;
};

/* Only stacks with the same `distinction` are alike. */
static void add_stack(struct grouping *grouping, const struct trace *trace, uint64_t distinction)
{
    VECTOR(uint64_t) key = {0};

    VECTOR_PUSH(&key, distinction);
    VECTOR_PUSH(&key, trace->end);
    VECTOR_FOR_EACH (frame, &trace->frames) {
        VECTOR_PUSH(&key, frame->pc);
        VECTOR_PUSH(&key, frame->splice_end);
    }

    size_t position = interned_index(&grouping->keys, key.items, key.count * sizeof *key.items);

    if (position == grouping->groups.count)
        VECTOR_PUSH(&grouping->groups, (struct stack_group){.trace = trace});

    struct stack_group *group = &grouping->groups.items[position];

    VECTOR_PUSH(&group->members, grouping->member_count++);
    VECTOR_FOR_EACH (frame, &trace->frames)
        VECTOR_PUSH(&group->chains, frame->coroutine);
    VECTOR_FREE(&key);
}

stack_groups group_threads(const struct snapshot *snapshot)
{
    struct grouping grouping = {0};

    VECTOR_FOR_EACH (traced, &snapshot->threads)
        add_stack(&grouping, &traced->trace, traced->thread->signal);
    interned_free(&grouping.keys);
    return grouping.groups;
}

stack_groups group_fibers(const struct snapshot *snapshot, bool merges)
{
    struct grouping grouping = {0};

    VECTOR_FOR_EACH (fiber, &snapshot->fibers) {
        bool stands_alone = !merges || fiber->home_thread;

        add_stack(&grouping, &fiber->trace, stands_alone ? fiber->context : fiber->is_confirmed);
    }
    interned_free(&grouping.keys);
    return grouping.groups;
}

void stack_groups_free(stack_groups *groups)
{
    VECTOR_FOR_EACH (group, groups) {
        VECTOR_FREE(&group->members);
        VECTOR_FREE(&group->chains);
    }
    VECTOR_FREE(groups);
}
