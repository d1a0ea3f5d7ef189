/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Groups the threads, or the fibers, whose stacks are at the same places. */
#ifndef INSPECT_REPORT_LIKE_STACKS_H
#define INSPECT_REPORT_LIKE_STACKS_H

#include "inspect/snapshot.h"

struct stack_group {
    const struct trace *trace; /* of the first */
    VECTOR(size_t) members;    /* positions in the snapshot's list */
    VECTOR(uint64_t) chains;   /* as in a task_group */
};

/* In the order of their first members. */
typedef VECTOR(struct stack_group) stack_groups;

stack_groups group_threads(const struct snapshot *snapshot);

/* With `merges` false, each fiber is a group. */
stack_groups group_fibers(const struct snapshot *snapshot, bool merges);

void stack_groups_free(stack_groups *groups);

#endif
