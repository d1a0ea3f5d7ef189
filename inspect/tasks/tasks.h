/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Finds suspended coroutines: their frames, which of those are alive, and the chains they form. */
#ifndef INSPECT_TASKS_H
#define INSPECT_TASKS_H

#include "inspect/snapshot.h"

/* Fills in snapshot->tasks. Its threads and fibers must be there. */
void find_tasks(struct snapshot *snapshot);

enum liveness {
    LIVENESS_DEAD,        /* freed, or out of anyone's reach */
    LIVENESS_UNCONFIRMED, /* something points at it, but no allocator vouches for it */
    LIVENESS_CONFIRMED,
};

/* Memory that looks like a coroutine frame. */
struct task {
    uint64_t frame;
    uint64_t resume;
    enum liveness liveness;
    bool is_elided;  /* the compiler put it in its caller's frame, or on a stack */
    bool is_awaiter; /* of another task that is alive */
    bool is_shown;   /* in a stack or a chain */
};

typedef VECTOR(struct task) task_list;

/* The steps of find_tasks. The list is in order of address. */
task_list scan_for_frames(const struct snapshot *snapshot);
void judge_liveness(const struct snapshot *snapshot, task_list *tasks);

#endif
