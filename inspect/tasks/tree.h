/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A snapshot's chains as trees of who awaits whom, with like subtrees merged. */
#ifndef INSPECT_TASKS_TREE_H
#define INSPECT_TASKS_TREE_H

#include "inspect/snapshot.h"

/* What is known of a coroutine beside its place. All but `end` are for one that awaits no other. */
struct task_state {
    const char *awaited; /* or NULL */
    uint32_t end;        /* for an outermost one, why no awaiter follows */
    pid_t thread;        /* that it runs on, or 0 */
    uint32_t fiber;      /* the number of the one that it is on, or 0 */
    uint32_t is_unconfirmed;
};

/* Coroutines that wait at the same place, for subtrees that are alike. */
struct branch {
    const struct sframe_coro_frame *frame; /* the snapshot's, and of a like coroutine */
    struct task_state state;
    size_t depth;                /* 0: nothing awaits them */
    size_t parent;               /* a position in the list, unless the depth is 0 */
    size_t count;                /* for each coroutine of the parent */
    bool is_last;                /* of its parent's branches */
    VECTOR(uint64_t) coroutines; /* all of them; 0 for an awaiter that is no coroutine */
};

/* Each branch is followed by those below it, the most numerous first. */
typedef VECTOR(struct branch) branch_list;

branch_list task_tree(const struct snapshot *snapshot);
void task_tree_free(branch_list *branches);

#endif
