/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Finds suspended coroutines: their frames, which of those are alive, and the chains they form. */
#ifndef INSPECT_TASKS_H
#define INSPECT_TASKS_H

#include "inspect/tasks/frames.h"

/* Fills in snapshot->tasks. Its threads and fibers must be there. */
void find_tasks(struct snapshot *snapshot);

/* A step of find_tasks. The list is in order of address. */
void judge_liveness(const struct snapshot *snapshot, task_list *tasks);

#endif
